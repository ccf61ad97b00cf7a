"Runs the scripts of eval and repl, each in a process of its own. The oldest images have no closures,
no exceptions, no ifNil: and no temporaries in blocks, so this is all methods, and uses none of those.

A dialect's files are read after this one, and may define any of these methods again. They must define:
	Array>>askEvaluator              sends a request (see requests.rs) and answers its result
	textFromEvaluator: bytes         turns UTF-8 into one of the image's strings
	textForEvaluator: text           does the reverse
and make whatever would wait for the user send stopScript:at:because:."!

!Process class methodsFor: 'adding'!
driveScripts
	"This never returns."
	| wake |
	self prepareForScripts.
	Smalltalk at: #ScriptProcess put: nil; at: #ScriptReport put: nil.
	wake := Semaphore new.
	(Array with: 'listen' with: wake) askEvaluator.
	Processor activeProcess priority: Processor timingPriority - 1.
	[true] whileTrue: [
		#('takeInterrupt') askEvaluator ifTrue: [self interruptScript].
		#('takeScript') askEvaluator ifTrue: [self forkScript].
		wake wait]!

prepareForScripts!

scriptProcess
	^Smalltalk at: #ScriptProcess!

forkScript
	| process |
	process := [self runScriptToItsEnd] newProcess.
	Smalltalk at: #ScriptProcess put: process.
	process priority: Processor userSchedulingPriority.
	process resume!

runScriptToItsEnd
	| process |
	process := Processor activeProcess.
	[self superviseScript] ensure: [self finishScriptOf: process]!

superviseScript
	"The watcher does not outlive a warning."
	Smalltalk installLowSpaceWatcher.
	self runScript!

runScript
	"A script that saved the image goes on in a later session, where the steps are not its own."
	| step value reader |
	[Processor activeProcess == self scriptProcess ifFalse: [^self].
	(step := #('nextStep') askEvaluator) class == Array] whileTrue: [
		step first
			ifTrue: [
				self giveReader: reader source: (self textFromEvaluator: step last).
				value := nil]
			ifFalse: [value := reader := self evaluateScript: (self textFromEvaluator: step last)]].
	self tellEvaluator: 'answer' text: (#('isQuiet') askEvaluator == true ifTrue: [''] ifFalse: [value printString])!

evaluateScript: text
	^(Smalltalk at: #Compiler) evaluate: text for: nil logged: false!

giveReader: reader source: text
	"The text is a method or a class comment."
	| chunk |
	chunk := (text copyReplaceAll: '!!' with: '!!!!'), '!! !!'.
	reader scanFrom: (ReadStream on: chunk)!

finishScriptOf: process
	process == self scriptProcess ifFalse: [^self].
	Smalltalk at: #ScriptProcess put: nil.
	#('finished') askEvaluator!

interruptScript
	"Its unwind blocks may need interrupting too, so the driver does not wait for them."
	| process |
	(process := self scriptProcess) isNil ifTrue: [^self].
	[process == self scriptProcess
		ifTrue: [self stopScript: process at: process suspendedContext because: 'UserInterrupt']] fork!

stopScript: process at: context because: description
	"If printing a frame fails, this is sent again from inside itself. Printing that stack would fail too."
	| report |
	self tellEvaluator: 'report' text: description asString.
	report := Smalltalk at: #ScriptReport.
	(report notNil and: [report key == Processor activeProcess]) ifFalse: [
		Smalltalk at: #ScriptReport put: (report := Processor activeProcess -> process).
		self reportStackFrom: context].
	Smalltalk at: #ScriptReport put: nil.
	self failScript: report value.
	report value == process ifFalse: [process terminate]!

reportStackFrom: context
	| frame count |
	frame := context.
	count := 0.
	[frame notNil and: [frame receiver ~~ self and: [(count := count + 1) <= 50]]] whileTrue: [
		self tellEvaluator: 'report' text: (String with: Character tab), frame printString, (self placeOf: frame).
		frame := frame sender]!

placeOf: frame
	"Where in the script it is, in words. A dialect that can tell defines this again."
	^''!

placeAt: position in: source
	| line |
	line := self tellEvaluator: 'lineOfSource' text: source.
	line isNil ifTrue: [^''].
	1 to: (position min: source size) - 1 do: [:index |
		((source at: index) = Character lf or: [(source at: index) = Character cr]) ifTrue: [line := line + 1]].
	^' (line ', line printString, ')'!

syntaxError: message in: source at: location
	(Array
		with: 'syntaxError'
		with: (self textForEvaluator: message asString)
		with: (self textForEvaluator: (source asString copyFrom: 1 to: ((location - 1 min: source size) max: 0))))
			askEvaluator.
	self failScript: Processor activeProcess!

failScript: process
	#('failed') askEvaluator.
	process terminate!

tellEvaluator: request text: text
	^(Array with: request with: (self textForEvaluator: text)) askEvaluator! !

!Smalltalk class methodsFor: 'adding'!
scriptArguments
	^#('arguments') askEvaluator collect: [:each | Process textFromEvaluator: each]! !

"Most images blame their user interface for a lack of memory. The VM names the true culprit in a special
object, and so does an allocation that fails."!

!Smalltalk class methodsFor: 'replacing'!
signalLowSpace
	self specialObjectsArray at: 23 put: Processor activeProcess.
	LowSpaceSemaphore signal!

lowSpaceWatcher
	| process |
	self garbageCollectMost <= self lowSpaceThreshold ifTrue: [self garbageCollect].
	self primLowSpaceSemaphore: (LowSpaceSemaphore := Semaphore new); primSignalAtBytesLeft: self lowSpaceThreshold.
	LowSpaceSemaphore wait.
	process := self specialObjectsArray at: 23.
	self specialObjectsArray at: 23 put: nil.
	process isNil ifTrue: [process := Processor preemptedProcess].
	Process stopScript: process at: process suspendedContext because: 'Space is low'! !
