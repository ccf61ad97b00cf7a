"Compiled code, the dictionaries that hold it, and the compiler's Smalltalk side."!

"A header, literals, and bytecodes: SistaV1 if the header is negative, and otherwise V3."
ByteArray variableMethodSubclass: #CompiledCode
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Kernel'!

!CompiledCode methodsFor: 'header'!
header
	^self objectAt: 1!

numLiterals
	^self header bitAnd: 16r7FFF!

numTemps
	^(self header bitShift: -18) bitAnd: 63!

numArgs
	^(self header bitShift: -24) bitAnd: 15!

frameSize
	^(self header anyMask: 16r20000) ifTrue: [56] ifFalse: [16]!

hasPrimitive
	^self header anyMask: 16r10000!

primitive
	self hasPrimitive ifFalse: [^0].
	^(self at: self initialPC + 1) + ((self at: self initialPC + 2) * 256)! !

!CompiledCode methodsFor: 'literals'!
objectAt: index
	<primitive: 68>
	^self errorBadIndex: index!

objectAt: index put: anObject
	<primitive: 69>
	^self errorBadIndex: index!

literalAt: index
	^self objectAt: index + 1!

literalAt: index put: anObject
	^self objectAt: index + 1 put: anObject!

literals
	^(1 to: self numLiterals) collect: [:index | self literalAt: index]! !

!CompiledCode methodsFor: 'bytecodes'!
initialPC
	^self numLiterals + 1 * Smalltalk wordSize + 1!

startpc
	"Where an activation begins."
	^self hasPrimitive ifTrue: [self pcAfter: self initialPC] ifFalse: [self initialPC]!

endPC
	^self size!

pcAfter: pc
	"Where the next instruction starts. Extensions belong to the one they precede."
	| bytecode |
	bytecode := self at: pc.
	self header < 0 ifFalse: [^pc + (self lengthOfV3: bytecode)].
	bytecode < 224 ifTrue: [^pc + 1].
	bytecode < 226 ifTrue: [^self pcAfter: pc + 2].
	^pc + (bytecode < 248 ifTrue: [2] ifFalse: [3])!

lengthOfV3: bytecode
	(bytecode between: 160 and: 175) ifTrue: [^2].
	^#(2 2 2 2 3 2 2 1 1 1 2 3 3 3 3 4) at: bytecode - 127 ifAbsent: [1]!

pcBefore: target
	| pc |
	pc := self initialPC.
	[(self pcAfter: pc) < target] whileTrue: [pc := self pcAfter: pc].
	^pc! !

!CompiledCode methodsFor: 'source'!
lineAt: pc
	"The line of the last message that is sent before pc. Only code that was compiled while the image ran knows it."
	| table line |
	table := self lines ifNil: [^nil].
	1 to: table size by: 2 do: [:index |
		((table at: index) between: 0 and: pc - self initialPC - 1) ifTrue: [line := table at: index + 1]].
	^line!

linesOfBlock: aCompiledBlock
	| table |
	table := self lines ifNil: [^nil].
	1 to: table size by: 2 do: [:index |
		((table at: index) < 0 and: [(self literalAt: (table at: index) negated) == aCompiledBlock])
			ifTrue: [^table at: index + 1]].
	^nil! !

!CompiledCode methodsFor: 'comparing'!
= anObject
	^self == anObject!

hash
	^self identityHash! !

"Its last two literals are its selector and the binding of its class."
CompiledCode variableMethodSubclass: #CompiledMethod
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Kernel'!

!CompiledMethod methodsFor: 'accessing'!
selector
	^self literalAt: self numLiterals - 1!

methodClass
	^(self literalAt: self numLiterals) value!

method
	^self!

lines
	"Pairs of an offset and a line, or of a block's negated index and its own pairs."
	^(self literalAt: self numLiterals) key!

forgetLines
	(self literalAt: self numLiterals) key: nil value: self methodClass!

getSource
	^self methodClass sourceCodeAt: self selector!

flushCache
	<primitive: 116>
	^self primitiveFailed!

valueWithReceiver: receiver arguments: anArray
	^receiver withArgs: anArray executeMethod: self! !

!CompiledMethod methodsFor: 'printing'!
printOn: aStream
	aStream print: self methodClass; nextPutAll: '>>'; nextPutAll: self selector! !

"Its last literal is the method or block around it."
CompiledCode variableMethodSubclass: #CompiledBlock
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Kernel'!

!CompiledBlock methodsFor: 'accessing'!
outerCode
	^self literalAt: self numLiterals!

method
	^self outerCode method!

lines
	^self outerCode linesOfBlock: self!

selector
	^self method selector!

methodClass
	^self method methodClass! !

!CompiledBlock methodsFor: 'printing'!
printOn: aStream
	aStream nextPutAll: '[] in '; print: self method! !

"Laid out for the VM: selectors in a power of two of indexed slots, and methods beside them in the array."
Dictionary variableSubclass: #MethodDictionary
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Kernel'!

!MethodDictionary class methodsFor: 'instance creation'!
new
	^self withSlots: 8!

withSlots: count
	^(self basicNew: count) setSlots: count! !

!MethodDictionary methodsFor: 'accessing'!
at: selector ifAbsent: aBlock
	^(array at: (self scanFor: selector)) ifNil: [aBlock value]!

at: selector put: aMethod
	| index |
	index := self scanFor: selector.
	array at: index put: aMethod.
	(self basicAt: index) ifNil: [
		self basicAt: index put: selector.
		self noteAddition].
	^aMethod!

includesKey: selector
	^(self basicAt: (self scanFor: selector)) notNil!

removeKey: selector ifAbsent: aBlock
	| method |
	method := self at: selector ifAbsent: [^aBlock value].
	self become: (self copyWithSlots: array size without: selector).
	^method!

associationsDo: aBlock
	1 to: array size do: [:index |
		(self basicAt: index) ifNotNil: [:selector | aBlock value: selector -> (array at: index)]]! !

!MethodDictionary methodsFor: 'private'!
postCopy
	array := array copy!

scanFor: selector
	| index found |
	index := (selector identityHash bitAnd: array size - 1) + 1.
	[(found := self basicAt: index) == nil or: [found == selector]] whileFalse: [index := index \\ array size + 1].
	^index!

grow
	self become: (self copyWithSlots: array size * 2 without: nil)!

copyWithSlots: count without: omitted
	| copy |
	copy := self class withSlots: count.
	self keysAndValuesDo: [:selector :method | selector == omitted ifFalse: [copy at: selector put: method]].
	^copy! !

"The compiler itself is part of the VM."
Object subclass: #Compiler
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Kernel'!

!Compiler class methodsFor: 'evaluating'!
evaluate: source
	Smalltalk noteEvaluation.
	^self evaluate: source firstLine: 1!

evaluate: source firstLine: line
	^nil withArgs: #() executeMethod: (self compile: source in: UndefinedObject asDoIt: true firstLine: line)! !

!Compiler class methodsFor: 'compiling'!
compile: source in: aClass asDoIt: isDoIt firstLine: line
	"Answer a method, without installing it. The primitive adds to the symbol table."
	| result |
	result := Symbol critical: [self primitiveCompile: source in: aClass asDoIt: isDoIt firstLine: line].
	result ifNil: [^self error: 'cannot compile: the source is no String, or this VM has no CompilerPlugin'].
	^result isString ifTrue: [SyntaxError signal: result] ifFalse: [result]!

primitiveCompile: source in: aClass asDoIt: isDoIt firstLine: line
	<primitive: 'primitiveCompile' module: 'CompilerPlugin'>
	^nil! !

"Runs plain statements, or a file in chunk format."
Object subclass: #Script
	instanceVariableNames: 'stream line chunkLine'
	classVariableNames: '' poolDictionaries: '' category: 'Kernel'!

!Script class methodsFor: 'evaluating'!
evaluate: aString
	"Answer the value of the last statement."
	| text |
	text := aString withoutByteOrderMark withUnixLineEndings.
	(text beginsWith: '#!!') ifTrue: [text := text allButFirst: (text readStream upTo: Character lf) size].
	^(self isChunked: text) ifTrue: [(self new setText: text) evaluateChunks] ifFalse: [Compiler evaluate: text]!

isChunked: text
	"Plain statements have exclamation marks only in strings, comments and characters."
	| stream character |
	stream := text readStream.
	[(character := stream next) isNil] whileFalse: [
		character == $!! ifTrue: [^true].
		character == $$ ifTrue: [stream next].
		(character == $' or: [character == $"]) ifTrue: [stream skipTo: character]].
	^false! !

!Script methodsFor: 'reading'!
setText: text
	stream := text readStream.
	line := 1!

evaluateChunks
	| value |
	[stream atEnd] whileFalse: [
		self nextChunk ifNotNil: [:chunk |
			value := Compiler evaluate: chunk firstLine: chunkLine.
			(value isKindOf: ChunkReader) ifTrue: [value := value readFrom: self]]].
	^value!

nextChunk
	"Answer nil for a blank one. A doubled exclamation mark stands for itself."
	| chunk |
	chunk := String streamContents: [:text |
		[text nextPutAll: (stream upTo: $!!). stream peekFor: $!!] whileTrue: [text nextPut: $!!]].
	chunkLine := line.
	line := line + (chunk occurrencesOf: Character lf).
	^(chunk allSatisfy: [:each | each isSeparator]) ifFalse: [chunk]!

chunkLine
	^chunkLine! !

"When a chunk answers one of these, it reads the chunks that follow."
Object subclass: #ChunkReader
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Kernel'!

!ChunkReader methodsFor: 'reading'!
readFrom: aScript
	^self subclassResponsibility! !

ChunkReader subclass: #CommentReader
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Kernel'!

!CommentReader methodsFor: 'reading'!
readFrom: aScript
	aScript nextChunk.
	^nil! !

ChunkReader subclass: #MethodsReader
	instanceVariableNames: 'target'
	classVariableNames: '' poolDictionaries: '' category: 'Kernel'!

!MethodsReader class methodsFor: 'instance creation'!
for: aClass
	^self new setTarget: aClass! !

!MethodsReader methodsFor: 'reading'!
setTarget: aClass
	target := aClass!

readFrom: aScript
	| chunk |
	[(chunk := aScript nextChunk) isNil] whileFalse: [target compile: chunk firstLine: aScript chunkLine].
	^target! !
