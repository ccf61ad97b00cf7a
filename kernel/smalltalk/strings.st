"Characters, strings and symbols. A String holds bytes, so text beyond ASCII passes through as UTF-8."!

Magnitude immediateSubclass: #Character
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Text'!

!Character class methodsFor: 'instance creation'!
value: code
	<primitive: 170>
	^self error: 'there is no character ', code printString!

numericValue: code
	^self value: code!

codePoint: code
	^self value: code!

digitValue: digit
	^'0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ' at: digit + 1!

space
	^self value: 32!

tab
	^self value: 9!

lf
	^self value: 10!

cr
	^self value: 13!

newLineCharacter
	^self lf! !

!Character methodsFor: 'accessing'!
value
	<primitive: 171>
	^self primitiveFailed!

asInteger
	^self value!

asciiValue
	^self value!

numericValue
	^self value!

codePoint
	^self value!

digitValue
	"Answer -1 for what is no digit in any base."
	self isDigit ifTrue: [^self value - $0 value].
	^self isUppercase ifTrue: [self value - $A value + 10] ifFalse: [-1]! !

!Character methodsFor: 'comparing'!
< aCharacter
	^self value < aCharacter value!

hash
	^self value!

identityHash
	^self value! !

!Character methodsFor: 'testing'!
isCharacter
	^true!

isDigit
	^self value between: 48 and: 57!

isUppercase
	^self value between: 65 and: 90!

isLowercase
	^self value between: 97 and: 122!

isLetter
	^self isLowercase or: [self isUppercase]!

isAlphaNumeric
	^self isLetter or: [self isDigit]!

isSeparator
	^self value = 32 or: [self value between: 9 and: 13]!

isVowel
	^'aeiouAEIOU' includes: self! !

!Character methodsFor: 'converting'!
asUppercase
	^self isLowercase ifTrue: [Character value: self value - 32] ifFalse: [self]!

asLowercase
	^self isUppercase ifTrue: [Character value: self value + 32] ifFalse: [self]!

asCharacter
	^self!

asString
	^self value < 256 ifTrue: [String with: self] ifFalse: [self asUtf8]!

asSymbol
	^self asString asSymbol!

asUtf8
	| count |
	self value < 128 ifTrue: [^String with: self].
	count := self value highBit - 2 // 5.
	^String withAll: ((count to: 0 by: -1) collect: [:index |
		Character value: (index = count
			ifTrue: [(16rFF80 >> count bitAnd: 255) + (self value >> (6 * index))]
			ifFalse: [128 + (self value >> (6 * index) bitAnd: 63)])])!

to: last
	^(self value to: last value) collect: [:code | Character value: code]!

shallowCopy! !

!Character methodsFor: 'printing'!
printOn: aStream
	(self value < 32 or: [self value = 127])
		ifTrue: [aStream nextPutAll: '(Character value: '; print: self value; nextPut: $)]
		ifFalse: [aStream nextPut: $$; nextPutAll: self asUtf8]! !

ArrayedCollection variableByteSubclass: #String
	instanceVariableNames: ''
	classVariableNames: 'ExactMatch' poolDictionaries: '' category: 'Text'!

!String class methodsFor: 'instance creation'!
new: size
	^self basicNew: size!

newLineString
	^self with: Character lf! !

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
	^self errorStoring: aCharacter at: index!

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
	"A number that is negative, zero or positive, by the first bytes that differ."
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
	^(ByteArray new: self size) replaceFrom: 1 to: self size with: self startingAt: 1!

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
	^(self beginsWith: #[16rEF 16rBB 16rBF] asString) ifTrue: [self allButFirst: 3] ifFalse: [self]!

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
			ifNil: [Smalltalk symbolTable add: ((self basicNew: aString size) setBytes: aString)]]!

new: size
	^self shouldNotImplement! !

!Symbol methodsFor: 'accessing'!
setBytes: aString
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
