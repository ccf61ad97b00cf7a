"Runs the scripts of eval and repl, each in a process of its own. This do-it never returns.

A dialect's statements come first. They may call stop, and they set these blocks:
	ask value: anArray       sends a request (see requests.rs) and answers its result
	decode, encode           turn UTF-8 into one of the image's strings, and back
	evaluate value: text     answers the value of statements
	supervise value: aBlock  runs a script, and makes whatever would wait for the user stop it"
| ask decode encode evaluate supervise send stop runScript worker wake |
send := [:name :text | ask value: (Array with: name with: (encode value: text))].
stop := [:process :context :description | | frame count |
	send value: 'report' value: description.
	frame := context.
	count := 0.
	[frame notNil and: [frame method ~~ thisContext method and: [(count := count + 1) <= 50]]] whileTrue: [
		send value: 'report' value: (String with: Character tab), frame printString.
		frame := frame sender].
	ask value: #('failed').
	process terminate].

"DIALECT"

runScript := [| step value reader |
	[(step := ask value: #('nextStep')) isNil] whileFalse: [
		step first
			ifTrue: [
				reader scanFrom: (ReadStream on: (decode value: step last)).
				value := nil]
			ifFalse: [value := reader := evaluate value: (decode value: step last)]].
	send value: 'answer' value: value printString].

wake := Semaphore new.
ask value: (Array with: 'listen' with: wake).
Processor activeProcess priority: Processor highIOPriority.
[true] whileTrue: [
	((ask value: #('takeInterrupt')) and: [worker notNil]) ifTrue: [
		"The worker's unwind blocks may need interrupting too, so the driver does not wait for them."
		[worker ifNotNil: [stop value: worker value: worker suspendedContext value: 'UserInterrupt']] fork].
	(ask value: #('takeScript')) ifTrue: [
		worker := [
			[supervise value: runScript] ensure: [
				worker := nil.
				ask value: #('finished')]] newProcess.
		worker priority: Processor userSchedulingPriority.
		worker resume].
	wake wait]
