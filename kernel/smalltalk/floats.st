"IEEE 754 doubles. The two representations differ only in the numbers of their primitives."!

Number subclass: #Float
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Numbers'!

!Float class methodsFor: 'constants'!
pi
	^3.141592653589793!

e
	^2.718281828459045!

epsilon
	^2.220446049250313e-16!

fmax
	^1.7976931348623157e308!

infinity
	^self fmax * 2.0!

negativeInfinity
	^self infinity negated!

nan
	^self infinity - self infinity!

negativeZero
	^-0.0! !

!Float methodsFor: 'arithmetic'!
negated
	^self * -1.0!

abs
	^self <= 0.0 ifTrue: [0.0 - self] ifFalse: [self]!

cos
	^(self + (Float pi / 2.0)) sin!

failedDivisionBy: aNumber
	^aNumber = 0 ifTrue: [ZeroDivide signalWithDividend: self] ifFalse: [aNumber adaptToFloat: self andSend: #/]!

failedSquareRoot
	^self isNaN ifTrue: [self] ifFalse: [ArithmeticError signal: 'a negative number has no square root']! !

!Float methodsFor: 'testing'!
isFloat
	^true!

isNaN
	^self ~= self!

isInfinite
	^self abs = Float infinity!

isFinite
	^self - self = 0.0!

failedEquality: anObject
	^anObject isNumber and: [anObject adaptToFloat: self andCompare: #=]!

hash
	"Agrees with an equal Integer's."
	(self isFinite and: [self fractionPart = 0.0]) ifTrue: [^self truncated hash].
	^((self basicAt: 1) hash + (self basicAt: 2)) hash! !

!Float methodsFor: 'converting'!
asFloat
	^self!

rounded
	^self truncated + (self fractionPart * 2.0) truncated!

basicAt: index
	"The high 32 bits come first."
	<primitive: 38>
	^self errorBadIndex: index!

significandAsInteger
	| fraction |
	fraction := (((self basicAt: 1) bitAnd: 16rFFFFF) bitShift: 32) + (self basicAt: 2).
	^self exponentBits = 0 ifTrue: [fraction] ifFalse: [fraction + (1 bitShift: 52)]!

exponentBits
	^((self basicAt: 1) bitShift: -20) bitAnd: 16r7FF!

significandScale
	"The power of two that significandAsInteger is multiplied by."
	^(self exponentBits max: 1) - 1075!

asExactFraction
	self isFinite ifFalse: [^self error: self printString, ' has no exact value'].
	^self significandAsInteger * self sign * (2 raisedToInteger: self significandScale)!

asTrueFraction
	^self asExactFraction!

asFraction
	^self asExactFraction!

shallowCopy! !

!Float methodsFor: 'adapting'!
adaptToInteger: receiver andSend: selector
	^receiver asFloat perform: selector with: self!

adaptToFraction: receiver andSend: selector
	^receiver asFloat perform: selector with: self!

adaptToInteger: receiver andCompare: selector
	^self isFinite
		ifTrue: [receiver perform: selector with: self asExactFraction]
		ifFalse: [0.0 perform: selector with: self]!

adaptToFraction: receiver andCompare: selector
	^self adaptToInteger: receiver andCompare: selector! !

!Float methodsFor: 'printing'!
printOn: aStream
	self isNaN ifTrue: [^aStream nextPutAll: 'NaN'].
	(self basicAt: 1) >= 16r80000000 ifTrue: [aStream nextPut: $-].
	self isInfinite ifTrue: [^aStream nextPutAll: 'Infinity'].
	self = 0.0 ifTrue: [^aStream nextPutAll: '0.0'].
	self abs shortestDigitsDo: [:digits :point |
		(point between: -3 and: 16)
			ifTrue: [self printDigits: digits point: point on: aStream]
			ifFalse: [
				self printDigits: digits point: 1 on: aStream.
				aStream nextPut: $e; print: point - 1]]!

printDigits: digits point: point on: aStream
	| padded whole |
	padded := (String new: (1 - point max: 0) withAll: $0), (digits padded: #right to: point + 1 with: $0).
	whole := point max: 1.
	aStream nextPutAll: (padded first: whole); nextPut: $.; nextPutAll: (padded allButFirst: whole)!

shortestDigitsDo: aBlock
	"Give aBlock the fewest digits that read back as this positive Float, and how many come before
	the point. This is Steele and White's method: the value is rest / unit, and digits stop as soon
	as they name a number within half a step, below or above, of it."
	| significand rest unit above below point scale slack digits digit isLow isHigh |
	significand := self significandAsInteger.
	point := (self log - 1.0e-10) ceiling.
	scale := (10 raisedToInteger: (point negated max: 0)) bitShift: (self significandScale max: 0).
	unit := (10 raisedToInteger: (point max: 0)) bitShift: (self significandScale negated max: 0) + 2.
	rest := significand * 4 * scale.
	above := 2 * scale.
	below := (significand = (1 bitShift: 52) and: [self exponentBits > 1]) ifTrue: [scale] ifFalse: [above].
	"A tie reads back as the even neighbour."
	slack := significand even ifTrue: [1] ifFalse: [0].
	rest + above + slack > unit ifTrue: [
		point := point + 1.
		unit := unit * 10].
	digits := WriteStream on: String new.
	[digit := rest * 10 // unit.
	rest := rest * 10 \\ unit.
	above := above * 10.
	below := below * 10.
	isLow := rest < (below + slack).
	isHigh := rest + above + slack > unit.
	isLow or: [isHigh]] whileFalse: [digits print: digit].
	(isHigh and: [isLow not or: [rest * 2 >= unit]]) ifTrue: [digit := digit + 1].
	digits print: digit.
	^aBlock value: digits contents value: point! !

Float variableWordSubclass: #BoxedFloat64
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Numbers'!

!BoxedFloat64 methodsFor: 'arithmetic'!
+ aNumber
	<primitive: 41>
	^aNumber adaptToFloat: self andSend: #+!

- aNumber
	<primitive: 42>
	^aNumber adaptToFloat: self andSend: #-!

* aNumber
	<primitive: 49>
	^aNumber adaptToFloat: self andSend: #*!

/ aNumber
	<primitive: 50>
	^self failedDivisionBy: aNumber! !

!BoxedFloat64 methodsFor: 'comparing'!
< aNumber
	<primitive: 43>
	^aNumber adaptToFloat: self andCompare: #<!

> aNumber
	<primitive: 44>
	^aNumber adaptToFloat: self andCompare: #>!

<= aNumber
	<primitive: 45>
	^aNumber adaptToFloat: self andCompare: #<=!

>= aNumber
	<primitive: 46>
	^aNumber adaptToFloat: self andCompare: #>=!

= anObject
	<primitive: 47>
	^self failedEquality: anObject!

~= anObject
	<primitive: 48>
	^(self = anObject) not! !

!BoxedFloat64 methodsFor: 'functions'!
truncated
	<primitive: 51>
	^self asExactFraction truncated!

fractionPart
	<primitive: 52>
	^self primitiveFailed!

exponent
	<primitive: 53>
	^self primitiveFailed!

timesTwoPower: anInteger
	<primitive: 54>
	^self primitiveFailed!

sqrt
	<primitive: 55>
	^self failedSquareRoot!

sin
	<primitive: 56>
	^self primitiveFailed!

arcTan
	<primitive: 57>
	^self primitiveFailed!

ln
	<primitive: 58>
	^self primitiveFailed!

exp
	<primitive: 59>
	^self primitiveFailed! !

Float immediateSubclass: #SmallFloat64
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Numbers'!

!SmallFloat64 methodsFor: 'arithmetic'!
+ aNumber
	<primitive: 541>
	^aNumber adaptToFloat: self andSend: #+!

- aNumber
	<primitive: 542>
	^aNumber adaptToFloat: self andSend: #-!

* aNumber
	<primitive: 549>
	^aNumber adaptToFloat: self andSend: #*!

/ aNumber
	<primitive: 550>
	^self failedDivisionBy: aNumber! !

!SmallFloat64 methodsFor: 'comparing'!
< aNumber
	<primitive: 543>
	^aNumber adaptToFloat: self andCompare: #<!

> aNumber
	<primitive: 544>
	^aNumber adaptToFloat: self andCompare: #>!

<= aNumber
	<primitive: 545>
	^aNumber adaptToFloat: self andCompare: #<=!

>= aNumber
	<primitive: 546>
	^aNumber adaptToFloat: self andCompare: #>=!

= anObject
	<primitive: 547>
	^self failedEquality: anObject!

~= anObject
	<primitive: 548>
	^(self = anObject) not!

identityHash
	^self hash! !

!SmallFloat64 methodsFor: 'functions'!
truncated
	<primitive: 551>
	^self asExactFraction truncated!

fractionPart
	<primitive: 552>
	^self primitiveFailed!

exponent
	<primitive: 553>
	^self primitiveFailed!

timesTwoPower: anInteger
	<primitive: 554>
	^self primitiveFailed!

sqrt
	<primitive: 555>
	^self failedSquareRoot!

sin
	<primitive: 556>
	^self primitiveFailed!

arcTan
	<primitive: 557>
	^self primitiveFailed!

ln
	<primitive: 558>
	^self primitiveFailed!

exp
	<primitive: 559>
	^self primitiveFailed! !
