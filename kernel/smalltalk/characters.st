"Unicode characters. The bootstrap fills the class variables with tables of those beyond ASCII."!

Magnitude immediateSubclass: #Character
	instanceVariableNames: ''
	classVariableNames: 'LetterBounds Lowercase Raised Uppercase Lowered' poolDictionaries: '' category: 'Text'!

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
	^(self value between: 65 and: 90) ifTrue: [self value - $A value + 10] ifFalse: [-1]! !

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
	^self value < 128 ifTrue: [self value between: 65 and: 90] ifFalse: [(self indexIn: Uppercase) > 0]!

isLowercase
	^self value < 128 ifTrue: [self value between: 97 and: 122] ifFalse: [(self indexIn: Lowercase) > 0]!

isLetter
	"The bounds are in turn the first of a run of letters, and the first character after that run."
	^self value < 128 ifTrue: [(self value bitOr: 32) between: 97 and: 122] ifFalse: [(self rankIn: LetterBounds) odd]!

isAlphaNumeric
	^self isLetter or: [self isDigit]!

isSeparator
	^self value = 32 or: [self value between: 9 and: 13]!

isVowel
	^'aeiouAEIOU' includes: self! !

!Character methodsFor: 'converting'!
asUppercase
	self value < 128 ifFalse: [^Raised at: (self indexIn: Lowercase) ifAbsent: [self]].
	^self isLowercase ifTrue: [Character value: self value - 32] ifFalse: [self]!

asLowercase
	self value < 128 ifFalse: [^Lowered at: (self indexIn: Uppercase) ifAbsent: [self]].
	^self isUppercase ifTrue: [Character value: self value + 32] ifFalse: [self]!

asCharacter
	^self!

asString
	^(self value < 256 ifTrue: [String] ifFalse: [WideString]) with: self!

asSymbol
	^self asString asSymbol!

asUtf8
	^self asString asUtf8!

asUtf8Bytes
	^self asString asUtf8Bytes!

to: last
	^(self value to: last value) collect: [:code | Character value: code]!

shallowCopy! !

!Character methodsFor: 'printing'!
printOn: aStream
	(self value < 32 or: [self value = 127])
		ifTrue: [aStream nextPutAll: '(Character value: '; print: self value; nextPut: $)]
		ifFalse: [aStream nextPut: $$; nextPut: self]! !

!Character methodsFor: 'private'!
rankIn: sorted
	"How many characters of the string are no greater than this one."
	| low high middle |
	low := 0.
	high := sorted size.
	[low < high] whileTrue: [
		middle := low + high + 1 // 2.
		self < (sorted at: middle) ifTrue: [high := middle - 1] ifFalse: [low := middle]].
	^low!

indexIn: sorted
	^(self rankIn: sorted) in: [:rank | (rank > 0 and: [(sorted at: rank) == self]) ifTrue: [rank] ifFalse: [0]]! !
