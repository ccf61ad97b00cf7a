"Strings and symbols. A String has a byte for each character, and becomes a WideString when it is given
one beyond Latin-1."!

ArrayedCollection variableByteSubclass: #String
	instanceVariableNames: ''
	classVariableNames: 'ExactMatch' poolDictionaries: '' category: 'Text'!

!String class methodsFor: 'instance creation'!
new: size
	^self basicNew: size!

newLineString
	^self with: Character lf!

fromUtf8Bytes: bytes
	^Utf8 decode: bytes! !

!String class methodsFor: 'hashing'!
hashBytes: bytes startingWith: initial
	<primitive: 'primitiveStringHash' module: 'MiscPrimitivePlugin'>
	^(1 to: bytes basicSize) inject: initial into: [:hash :index | (hash + (bytes basicAt: index)) hashMultiply]! !

!String methodsFor: 'accessing'!
at: index
	<primitive: 63>
	^self errorBadIndex: index!

at: index put: aCharacter
	<primitive: 64>
	(self class == String and: [aCharacter isCharacter and: [aCharacter value > 255 and: [self isReadOnlyObject not]]])
		ifFalse: [^self errorStoring: aCharacter at: index].
	self becomeForward: (WideString withAll: self).
	^self at: index put: aCharacter!

byteAt: index
	^self basicAt: index!

isString
	^true!

numArgs
	"As a selector."
	(self isEmpty or: [self first isLetter]) ifFalse: [^1].
	^self occurrencesOf: $:! !

!String methodsFor: 'comparing'!
compareWith: aString
	"A number that is negative, zero or positive, by the first characters that differ."
	<primitive: 158>
	1 to: (self size min: aString size) do: [:index |
		(self at: index) == (aString at: index) ifFalse: [^(self basicAt: index) - (aString basicAt: index)]].
	^self size - aString size!

= anObject
	^self == anObject or: [anObject isString and: [self size = anObject size and: [(self compareWith: anObject) = 0]]]!

< aString
	^(self compareWith: aString) < 0!

<= aString
	^(self compareWith: aString) <= 0!

> aString
	^(self compareWith: aString) > 0!

>= aString
	^(self compareWith: aString) >= 0!

max: aString
	^self > aString ifTrue: [self] ifFalse: [aString]!

min: aString
	^self < aString ifTrue: [self] ifFalse: [aString]!

sameAs: aString
	^self asLowercase = aString asLowercase!

hash
	^String hashBytes: self startingWith: self size! !

!String methodsFor: 'searching'!
findString: aString
	^self findString: aString startingAt: 1!

findString: aString startingAt: start
	ExactMatch ifNil: [ExactMatch := (0 to: 255) asByteArray].
	^self find: aString in: self startingAt: start matchTable: ExactMatch!

find: key in: body startingAt: start matchTable: table
	<primitive: 'primitiveFindSubstring' module: 'MiscPrimitivePlugin'>
	^body indexOfSubCollection: key startingAt: start!

includesSubString: aString
	^(self findString: aString) > 0! !

!String methodsFor: 'splitting'!
substrings
	^self piecesBetween: [:each | each isSeparator]!

substrings: delimiters
	^self piecesBetween: [:each | delimiters includes: each]!

findTokens: delimiters
	^(self substrings: delimiters asString) asOrderedCollection!

piecesBetween: isDelimiter
	^Array streamContents: [:pieces | | start |
		start := 1.
		1 to: self size + 1 do: [:index |
			(index > self size or: [isDelimiter value: (self at: index)]) ifTrue: [
				index > start ifTrue: [pieces nextPut: (self copyFrom: start to: index - 1)].
				start := index + 1]]]!

lines
	^Array streamContents: [:lines | | stream |
		stream := self withUnixLineEndings readStream.
		[stream atEnd] whileFalse: [lines nextPut: stream nextLine]]! !

!String methodsFor: 'converting'!
asString
	^self!

asSymbol
	^Symbol intern: self!

asNumber
	^Number readFrom: self withBlanksTrimmed!

asInteger
	^self asNumber truncated!

asByteArray
	^self asUtf8Bytes!

asUtf8Bytes
	^Utf8 encode: self!

asUtf8
	"A String with a character for each byte, as a primitive takes text."
	^String withAll: (self asUtf8Bytes asArray collect: [:byte | Character value: byte])!

asUppercase
	^self collect: [:each | each asUppercase]!

asLowercase
	^self collect: [:each | each asLowercase]!

capitalized
	^self withIndexCollect: [:each :index | index = 1 ifTrue: [each asUppercase] ifFalse: [each]]!

withArticle
	^((self notEmpty and: [self first isVowel]) ifTrue: ['an '] ifFalse: ['a ']), self!

withBlanksTrimmed
	| isVisible |
	isVisible := [:each | each isSeparator not].
	^self copyFrom: ((self findFirst: isVisible) max: 1) to: (self findLast: isVisible)!

withUnixLineEndings
	(self includes: Character cr) ifFalse: [^self].
	^(self copyReplaceAll: #[13 10] asString with: String newLineString)
		copyReplaceAll: Character cr asString with: String newLineString!

withoutByteOrderMark
	^(self notEmpty and: [self first value = 16rFEFF]) ifTrue: [self allButFirst] ifFalse: [self]!

padded: side to: size with: aCharacter
	| padding |
	padding := String new: (size - self size max: 0) withAll: aCharacter.
	^side == #left ifTrue: [padding, self] ifFalse: [self, padding]! !

!String methodsFor: 'printing'!
printOn: aStream
	aStream nextPut: $'.
	self do: [:each |
		each == $' ifTrue: [aStream nextPut: each].
		aStream nextPut: each].
	aStream nextPut: $'! !

"It has a word for each character. Its copies start as Strings, and widen if they must."
String variableWordSubclass: #WideString
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Text'!

!WideString methodsFor: 'converting'!
species
	^String! !

"There is one for each spelling, and it is never collected."
String variableByteSubclass: #Symbol
	instanceVariableNames: ''
	classVariableNames: 'TableLock' poolDictionaries: '' category: 'Text'!

!Symbol class methodsFor: 'instance creation'!
initialize
	TableLock := Semaphore forMutualExclusion!

critical: aBlock
	"Run aBlock while no other process uses the symbol table."
	^TableLock critical: aBlock!

intern: aString
	^self critical: [
		(Smalltalk symbolTable like: aString)
			ifNil: [| class |
				class := (aString allSatisfy: [:each | each value < 256]) ifTrue: [Symbol] ifFalse: [WideSymbol].
				Smalltalk symbolTable add: ((class basicNew: aString size) setCharacters: aString)]]!

new: size
	^self shouldNotImplement! !

!Symbol methodsFor: 'accessing'!
setCharacters: aString
	1 to: self size do: [:index | self basicAt: index put: (aString basicAt: index)]!

at: index put: aCharacter
	^self error: 'a Symbol cannot be changed'!

replaceFrom: start to: stop with: source startingAt: sourceStart
	^self at: start put: nil!

isSymbol
	^true!

isKeyword
	^self endsWith: ':'!

= anObject
	^self == anObject or: [anObject isSymbol not and: [super = anObject]]!

flushCache
	<primitive: 119>
	^self primitiveFailed! !

!Symbol methodsFor: 'evaluating'!
value: receiver
	^receiver perform: self!

cull: receiver
	^receiver perform: self!

value: receiver value: argument
	^receiver perform: self with: argument! !

!Symbol methodsFor: 'sent by code that names an undefined variable'!
readAt: place
	^UndefinedVariable read: self at: place!

wasAssignedNil
	UndefinedVariable noteAssigned: self.
	^nil! !

!Symbol methodsFor: 'converting'!
species
	^String!

shallowCopy!

asString
	^self first: self size!

asSymbol
	^self! !

!Symbol methodsFor: 'printing'!
printOn: aStream
	aStream nextPut: $#.
	self needsQuotes ifTrue: [super printOn: aStream] ifFalse: [aStream nextPutAll: self]!

needsQuotes
	self isEmpty ifTrue: [^true].
	^(self first isLetter
		ifTrue: [self allSatisfy: [:each | each isAlphaNumeric or: [':_' includes: each]]]
		ifFalse: [self allSatisfy: [:each | '+-*/\<>=~@%&?,|' includes: each]]) not! !

Symbol variableWordSubclass: #WideSymbol
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Text'!
