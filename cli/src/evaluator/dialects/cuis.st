"Cuis 5 and later. What this adds to the image or replaces in it is never saved."

Array
	compileSilently: 'askEvaluator <primitive: ''primitiveRequest'' module: ''EvaluatorPlugin''> self primitiveFailed'
	classified: #evaluating.
ask := [:request | request perform: #askEvaluator].

(String respondsTo: #fromUtf8Bytes:)
	ifTrue: [
		decode := [:text | (Smalltalk at: #UnicodeString) fromUtf8Bytes: text asByteArray].
		encode := [:text | text asUtf8Bytes]]
	ifFalse: [
		decode := [:text | String fromUtf8: text asByteArray].
		encode := [:text | text asUtf8]].

evaluate := [:text | Compiler evaluate: text for: nil logged: false].

supervise := [:script |
	"It does not outlive a warning. Today's Cuis leaves the new one unstarted until the next process switch."
	Smalltalk installLowSpaceWatcher.
	[] fork.
	Processor yield.
	"An undeclared variable would be reset by each do-it that names it."
	Undeclared keys do: [:name | name first isLowercase ifTrue: [Smalltalk declare: name from: Undeclared]].
	[[script on: UndeclaredVariableWarning do: [:warning | warning resume: true]]
		on: Warning do: [:warning |
			send value: 'report' value: warning description.
			warning resume]]
		on: SyntaxErrorNotification do: [:error |
			ask value: (Array
				with: 'syntaxError'
				with: (encode value: error errorMessage)
				with: (encode value: (error errorCode first: error location - 1))).
			ask value: #('failed')]].

"Code is stamped with its author, who would be asked for."
(Utilities classPool includesKey: #AuthorName)
	ifTrue: [#(AuthorName AuthorInitials) do: [:key |
		(Utilities classPool at: key) isEmptyOrNil ifTrue: [Utilities classPool at: key put: 'simoun']]]
	ifFalse: [#(authorName authorInitials) do: [:key |
		(Preferences at: key) isEmpty ifTrue: [Preferences name: key category: #programming value: 'simoun']]].

"Nobody can see a debugger, a question or the Transcript."
Smalltalk at: #StopEvaluation put: stop.
Smalltalk at: #ShowEvaluation put: [:text | send value: 'show' value: text].
#(
	('Debugger class' #openOn:context:label:fullView: 'openOn: process context: context label: label fullView: isFull
		StopEvaluation value: process value: context value: label')
	('Debugger class' #openProcess:context:label: 'openProcess: process context: context label: label
		StopEvaluation value: process value: context value: label')
	('Debugger class' #interruptProcess:label: 'interruptProcess: process label: label
		StopEvaluation value: process value: process suspendedContext value: label')
	('SystemDictionary' #lowSpaceWatcher 'lowSpaceWatcher | process |
		self garbageCollectMost <= self lowSpaceThreshold ifTrue: [self garbageCollect].
		self primLowSpaceSemaphore: (LowSpaceSemaphore := Semaphore new); primSignalAtBytesLeft: self lowSpaceThreshold.
		LowSpaceSemaphore wait.
		"The VM names the process that ran out of memory, where Cuis 5 blames its user interface."
		process := (self specialObjectsArray at: 23) ifNil: [Processor preemptedProcess].
		self specialObjectsArray at: 23 put: nil.
		StopEvaluation value: process value: process suspendedContext value: ''Space is low''')
	('Debugger class' #openContext:label:contents: 'openContext: context label: label contents: text
		StopEvaluation value: Processor activeProcess value: context value: (text ifNil: [label])')
	('Debugger class' #openContext:label:preDebugMessage: 'openContext: context label: label preDebugMessage: text
		StopEvaluation value: Processor activeProcess value: context value: (text ifNil: [label])')
	('PopUpMenu' #startUpWithCaption:at:allowKeyboard: 'startUpWithCaption: caption at: place allowKeyboard: flag
		self error: ''nobody can answer: '', caption printString')
	('PopUpMenu class' #inform: 'inform: text
		Transcript show: text; newLine')
	('FillInTheBlankMorph' #getUserResponse 'getUserResponse
		self error: ''nobody can answer a request for text''')
	('StringRequestMorph' #getUserResponseOrCancel: 'getUserResponseOrCancel: aBlock
		self error: ''nobody can answer a request for text''')
	('SystemDictionary' #logSnapshot:andQuit: 'logSnapshot: save andQuit: quit
		save ifTrue: [self error: ''eval and repl leave an image unchanged; to save it, run it as simoun IMAGE'']')
	('Transcript class' #nextPutAll: 'nextPutAll: text
		ShowEvaluation value: text')
	('Transcript class' #nextPut: 'nextPut: character
		ShowEvaluation value: character asString')
	('Transcript class' #finishEntry 'finishEntry
		ShowEvaluation value: String newLineString')
) do: [:replacement |
	(Smalltalk classNamed: replacement first) ifNotNil: [:class |
		(class includesSelector: replacement second)
			ifTrue: [class compileSilently: replacement third classified: #evaluating]]].
