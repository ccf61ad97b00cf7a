"The whole driver for images from before Spur: Squeak 2 and 3, Scratch, Etoys and Cuis 3. The oldest
have no exceptions, no temporaries in blocks and no syntax for named primitives, so it is made of
methods, which replace or join the image's own. None of that is ever saved."
| class node |
#(
	('Array' nil 'askEvaluator
		<primitive: 117>
		#(EvaluatorPlugin primitiveRequest 0 0) size.
		^nil')
	('String' nil 'tellEvaluator: text
		^(Array with: self with: text forEvaluator) askEvaluator')
	('String' nil 'forEvaluator
		| out code |
		out := WriteStream on: (String new: self size).
		self do: [:each |
			code := each asciiValue = 13 ifTrue: [10] ifFalse: [each asciiValue bitAnd: 16r1FFFFF].
			code < 128
				ifTrue: [out nextPut: (Character value: code)]
				ifFalse: [self encode: code leading: 128 room: 64 on: out]].
		^out contents')
	('String' nil 'encode: code leading: marks room: room on: out
		(marks > 128 and: [code < room]) ifTrue: [^out nextPut: (Character value: marks + code)].
		self encode: code // 64 leading: marks + room room: room // 2 on: out.
		out nextPut: (Character value: code \\ 64 + 128)')
	('String' nil 'fromEvaluator
		| code out |
		(self respondsTo: #utf8ToSqueak) ifTrue: [^self utf8ToSqueak].
		out := WriteStream on: String new.
		code := 0.
		self do: [:each |
			each asciiValue < 128
				ifTrue: [out nextPut: each]
				ifFalse: [
					each asciiValue >= 192
						ifTrue: [code := each asciiValue - 192]
						ifFalse: [
							code < 4 ifFalse: [self error: ''this image has no characters beyond Latin-1''].
							out nextPut: (Character value: code * 64 + each asciiValue - 128)]]].
		^out contents')
	('Process' nil 'stopEvaluationAt: context because: description
		| frame count |
		''report'' tellEvaluator: description asString.
		frame := context.
		count := 0.
		[frame notNil and: [frame receiver ~~ Compiler and: [(count := count + 1) <= 50]]] whileTrue: [
			''report'' tellEvaluator: (String with: Character tab), frame printString.
			frame := frame sender].
		self failEvaluation')
	('Process' nil 'failEvaluation
		#(''failed'') askEvaluator.
		self == (Smalltalk at: #EvaluatorProcess) ifTrue: [Compiler finishScript].
		self terminate')
	('Compiler class' nil 'finishScript
		Smalltalk at: #EvaluatorProcess put: nil.
		#(''finished'') askEvaluator')
	('Compiler class' nil 'runScript
		| step value reader |
		"It does not outlive a warning."
		Smalltalk installLowSpaceWatcher.
		[(step := #(''nextStep'') askEvaluator) class == Array] whileTrue: [
			step first
				ifTrue: [
					reader scanFrom: (ReadStream on: step last fromEvaluator).
					value := nil]
				ifFalse: [value := reader := self evaluate: step last fromEvaluator for: nil logged: false]].
		''answer'' tellEvaluator: value printString.
		self finishScript')
	('Compiler class' nil 'forkScript
		| worker |
		worker := [self runScript] newProcess.
		Smalltalk at: #EvaluatorProcess put: worker.
		worker priority: Processor userSchedulingPriority.
		worker resume')
	('Compiler class' nil 'interruptScript
		| worker |
		(worker := Smalltalk at: #EvaluatorProcess) isNil ifTrue: [^self].
		[worker stopEvaluationAt: worker suspendedContext because: ''UserInterrupt''] fork')
	('Compiler class' nil 'driveEvaluator
		| wake |
		Smalltalk at: #EvaluatorProcess put: nil.
		wake := Semaphore new.
		(Array with: ''listen'' with: wake) askEvaluator.
		Processor activeProcess priority: Processor lowIOPriority.
		[true] whileTrue: [
			#(''takeInterrupt'') askEvaluator ifTrue: [self interruptScript].
			#(''takeScript'') askEvaluator ifTrue: [self forkScript].
			wake wait]')

	"Most of these images blame their user interface for a lack of memory. The VM names the true culprit
	in a special object, and so does an allocation that fails."
	('SystemDictionary' #signalLowSpace 'signalLowSpace
		self specialObjectsArray at: 23 put: Processor activeProcess.
		LowSpaceSemaphore signal')
	('SystemDictionary' #lowSpaceWatcher 'lowSpaceWatcher
		| process |
		self garbageCollectMost <= self lowSpaceThreshold ifTrue: [self garbageCollect].
		self primLowSpaceSemaphore: (LowSpaceSemaphore := Semaphore new); primSignalAtBytesLeft: self lowSpaceThreshold.
		LowSpaceSemaphore wait.
		process := self specialObjectsArray at: 23.
		self specialObjectsArray at: 23 put: nil.
		process stopEvaluationAt: process suspendedContext because: ''Space is low''')

	"Nobody can see a debugger, a question or the Transcript."
	('Parser' #notify:at: 'notify: message at: location
		(Array
			with: ''syntaxError''
			with: message forEvaluator
			with: (source contents asString copyFrom: 1 to: (location - 1 min: source contents size)) forEvaluator) askEvaluator.
		Processor activeProcess failEvaluation')
	('Debugger class' #openOn:context:label:contents:fullView: 'openOn: process context: context label: label contents: text fullView: isFull
		process stopEvaluationAt: context because: label')
	('Debugger class' #openContext:label:contents: 'openContext: context label: label contents: text
		Processor activeProcess stopEvaluationAt: context because: label')
	('Debugger class' #openInterrupt:onProcess: 'openInterrupt: label onProcess: process
		process stopEvaluationAt: process suspendedContext because: label')
	('PopUpMenu' #startUpWithCaption: 'startUpWithCaption: caption
		self error: ''nobody can answer: '', caption printString')
	('FillInTheBlank class' #request:initialAnswer:centerAt: 'request: caption initialAnswer: text centerAt: place
		self error: ''nobody can answer: '', caption printString')
	('Utilities class' #authorInitials 'authorInitials
		^''simoun''')
	('TranscriptStream' #endEntry 'endEntry
		''show'' tellEvaluator: self contents.
		self reset')
) do: [:each |
	class := Smalltalk at: (each first copyUpTo: $ ) asSymbol ifAbsent: [nil].
	(class notNil and: [each first includes: $ ]) ifTrue: [class := class class].
	(class notNil and: [(each at: 2) = #nil or: [(each at: 2) isNil or: [class includesSelector: (each at: 2)]]]) ifTrue: [
		node := Compiler new compile: each last in: class notifying: nil ifFail: [nil].
		class
			perform: ((class respondsTo: #addSelectorSilently:withMethod:)
				ifTrue: [#addSelectorSilently:withMethod:]
				ifFalse: [#addSelector:withMethod:])
			with: node selector
			with: (node generate: #(0 0 0 0))]].
Compiler perform: 'driveEvaluator' asSymbol
