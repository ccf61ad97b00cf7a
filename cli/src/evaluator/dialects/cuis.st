"Cuis 5 and later."
class compileSilently: source classified: #evaluating.!

!Array methodsFor: 'adding'!
askEvaluator
	<primitive: 'primitiveRequest' module: 'EvaluatorPlugin'>
	self primitiveFailed! !

!Process class methodsFor: 'adding'!
prepareForScripts
	"Code is stamped with its author, who would be asked for."
	(Utilities classPool includesKey: #AuthorName)
		ifTrue: [#(AuthorName AuthorInitials) do: [:key |
			(Utilities classPool at: key) isEmptyOrNil ifTrue: [Utilities classPool at: key put: 'simoun']]]
		ifFalse: [#(authorName authorInitials) do: [:key |
			(Preferences at: key) isEmpty ifTrue: [Preferences name: key category: #programming value: 'simoun']]]!

textFromEvaluator: bytes
	^(String respondsTo: #fromUtf8Bytes:)
		ifTrue: [(Smalltalk at: #UnicodeString) fromUtf8Bytes: bytes asByteArray]
		ifFalse: [String fromUtf8: bytes asByteArray]!

textForEvaluator: text
	^(String respondsTo: #fromUtf8Bytes:) ifTrue: [text asUtf8Bytes] ifFalse: [text asUtf8]!

placeOf: frame
	| source |
	"This parses the method again, which must neither report its undeclared variables nor reset them."
	^[[source := frame method selector == #DoIt ifTrue: [frame method methodNode sourceText] ifFalse: [frame method sourceCode].
	(self tellEvaluator: 'lineOfSource' text: source asString)
		ifNil: ['']
		ifNotNil: [self
			placeAt: (frame method debuggerMap rangeForPC: frame pc contextIsActiveContext: false) first
			in: source asString]]
		on: UndeclaredVariableWarning do: [:warning | warning resume: false]]
		on: Error do: [:error | '']!

superviseScript
	"The watcher does not outlive a warning. Cuis 7 leaves the new one unstarted until the next process switch."
	Smalltalk installLowSpaceWatcher.
	[] fork.
	Processor yield.
	"An undeclared variable would be reset by each do-it that names it."
	Undeclared keys do: [:key | key first isLowercase ifTrue: [Smalltalk declare: key from: Undeclared]].
	[[[self runScript] on: UndeclaredVariableWarning do: [:warning | warning resume: true]]
		on: Warning do: [:warning |
			self tellEvaluator: 'report' text: warning description.
			warning resume]]
		on: SyntaxErrorNotification do: [:error |
			self syntaxError: error errorMessage in: error errorCode at: error location]! !

"Nobody can see a debugger, a question or the Transcript."!

!Debugger class methodsFor: 'replacing'!
openOn: process context: context label: label fullView: isFull
	Process stopScript: process at: context because: label!

openProcess: process context: context label: label
	Process stopScript: process at: context because: label!

interruptProcess: process label: label
	Process stopScript: process at: process suspendedContext because: label!

openContext: context label: label contents: text
	Process stopScript: Processor activeProcess at: context because: (text ifNil: [label])!

openContext: context label: label preDebugMessage: text
	Process stopScript: Processor activeProcess at: context because: (text ifNil: [label])! !

!PopUpMenu methodsFor: 'replacing'!
startUpWithCaption: caption at: place allowKeyboard: flag
	self error: 'nobody can answer: ', caption printString! !

!PopUpMenu class methodsFor: 'replacing'!
inform: text
	Transcript show: text; newLine! !

!FillInTheBlankMorph methodsFor: 'replacing'!
getUserResponse
	self error: 'nobody can answer a request for text'! !

!StringRequestMorph methodsFor: 'replacing'!
getUserResponseOrCancel: aBlock
	self error: 'nobody can answer a request for text'! !

!SystemDictionary methodsFor: 'replacing'!
logSnapshot: save andQuit: quit
	save ifTrue: [self error: 'eval and repl leave an image unchanged; to save it, run it as simoun IMAGE']! !

!Transcript class methodsFor: 'replacing'!
nextPutAll: text
	Process tellEvaluator: 'show' text: text!

nextPut: character
	Process tellEvaluator: 'show' text: character asString!

finishEntry
	Process tellEvaluator: 'show' text: String newLineString! !
