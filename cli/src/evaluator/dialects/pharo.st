"Pharo. Nothing of this is logged or announced."
node := class compiler compile: source.
class addSelectorSilently: node selector withMethod: node.!

!Process class methodsFor: 'adding'!
prepareForScripts
	"Code is stamped with its author, who would be asked for."
	Smalltalk at: #Author ifPresent: [:author |
		author fullNamePerSe isEmptyOrNil ifTrue: [author uniqueInstance fullName: 'simoun']]!

textFromEvaluator: bytes
	^bytes asByteArray utf8Decoded!

textForEvaluator: text
	^text withUnixLineEndings utf8Encoded!

superviseScript
	Smalltalk installLowSpaceWatcher.
	(Smalltalk includesKey: #CodeError)
		ifTrue: [
			[self runScript] on: (Smalltalk at: #CodeError) do: [:error |
				self syntaxError: error messageText in: error sourceCode at: error position]]
		ifFalse: [
			[self runScript] on: (Smalltalk at: #SyntaxErrorNotification) do: [:error |
				self syntaxError: error errorMessage in: error errorCode at: error location]]!

evaluateScript: text
	self declareVariablesOf: (Smalltalk compiler parserClass parseFaultyExpression: text).
	(Smalltalk globals at: #ScriptDoIts ifAbsentPut: [OrderedCollection new]) addFirst: text.
	^Smalltalk compiler evaluate: text!

placeOf: frame
	^[frame method method isDoIt
		ifTrue: [self placeInDoIt: frame sourceNodeExecuted]
		ifFalse: [(self tellEvaluator: 'lineOfSource' text: frame method method sourceCode)
			ifNil: ['']
			ifNotNil: [self placeOfNode: frame sourceNodeExecuted in: frame method method sourceCode]]]
		on: Error do: [:error | '']!

placeInDoIt: node
	"Pharo keeps only a reformatted copy of a do-it, which sends the same messages in the same order."
	| sends |
	sends := node methodNode allChildren select: #isMessage.
	(Smalltalk at: #ScriptDoIts) do: [:text | | originals |
		originals := (Smalltalk compiler parserClass parseFaultyExpression: text) allChildren select: #isMessage.
		(originals collect: #selector) asArray = (sends collect: #selector) asArray
			ifTrue: [^self placeOfNode: (originals at: (sends identityIndexOf: node)) in: text]].
	^''!

placeOfNode: node in: source
	^self placeAt: (node isMessage ifTrue: [node keywordsPositions first] ifFalse: [node start]) in: source!

declareVariablesOf: tree
	"One that is assigned without being declared keeps its value for later scripts."
	| declared |
	declared := tree allDefinedVariables.
	tree nodesDo: [:node |
		(node isAssignment and: [node variable isVariable and: [(declared includes: node variable name) not]])
			ifTrue: [Smalltalk globals at: node variable name asSymbol ifAbsentPut: [nil]]]!

giveReader: reader source: text
	reader value: text! !

!Process methodsFor: 'adding'!
handleNotification: notification
	"Later Pharos would show their remarks on the Transcript, among the results."
	Process tellEvaluator: 'report' text: notification description.
	^nil! !

"Pharo has no readers of chunks, so these answer blocks."!

!ClassDescription methodsFor: 'adding'!
methodsFor: protocol
	^[:source | self compile: source classified: protocol]!

methodsFor: protocol stamp: stamp
	^self methodsFor: protocol!

methodsFor: protocol stamp: stamp prior: position
	^self methodsFor: protocol!

commentStamp: stamp prior: position
	^[:text | self comment: text]! !

!NonInteractiveTranscript methodsFor: 'adding'!
nextPutAll: text
	Process tellEvaluator: 'show' text: text!

nextPut: character
	self nextPutAll: character asString!

newLine
	self nextPutAll: String lf! !
