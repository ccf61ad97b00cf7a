"What all numbers share, and fractions. Mixed arithmetic asks the argument to adapt itself."!

Magnitude subclass: #Number
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Numbers'!

!Number class methodsFor: 'instance creation'!
readFrom: source
	"Read a decimal number from a String or a stream."
	| stream isNegative start value scale |
	stream := source isString ifTrue: [source readStream] ifFalse: [source].
	isNegative := stream peekFor: $-.
	value := Integer readFrom: stream.
	(self stream: stream skips: $. before: '0123456789') ifTrue: [
		start := stream position.
		value := (Integer readFrom: stream) / (10 raisedTo: stream position - start) + value.
		scale := true].
	(self stream: stream skips: $e before: '-0123456789') ifTrue: [
		value := value * (10 raisedTo: (Integer readFrom: stream))].
	scale ifNotNil: [value := value asFloat].
	^isNegative ifTrue: [value negated] ifFalse: [value]!

stream: aStream skips: mark before: characters
	(aStream peekFor: mark) ifFalse: [^false].
	(characters includes: aStream peek) ifTrue: [^true].
	aStream skip: -1.
	^false! !

!Number methodsFor: 'arithmetic'!
// aNumber
	^(self / aNumber) floor!

\\ aNumber
	^self - (self // aNumber * aNumber)!

quo: aNumber
	^(self / aNumber) truncated!

rem: aNumber
	^self - ((self quo: aNumber) * aNumber)!

abs
	^self < 0 ifTrue: [self negated] ifFalse: [self]!

negated
	^0 - self!

reciprocal
	^1 / self!

squared
	^self * self! !

!Number methodsFor: 'functions'!
sqrt
	^self asFloat sqrt!

sin
	^self asFloat sin!

cos
	^self asFloat cos!

tan
	^self sin / self cos!

arcTan
	^self asFloat arcTan!

arcTan: x
	"The angle of the point x @ self."
	x = 0 ifTrue: [^Float pi / 2 * self sign].
	x > 0 ifTrue: [^(self / x) arcTan].
	^(self / x) arcTan + (self < 0 ifTrue: [Float pi negated] ifFalse: [Float pi])!

arcSin
	^self arcTan: (1 - self squared) sqrt!

arcCos
	^Float pi / 2 - self arcSin!

exp
	^self asFloat exp!

ln
	^self asFloat ln!

log
	^self log: 10!

log: base
	^self ln / base ln!

raisedTo: aNumber
	aNumber isInteger ifTrue: [^self raisedToInteger: aNumber].
	^self = 0 ifTrue: [self asFloat] ifFalse: [(self ln * aNumber) exp]!

raisedToInteger: exponent
	| result |
	exponent < 0 ifTrue: [^(self raisedToInteger: exponent negated) reciprocal].
	result := self isFloat ifTrue: [1.0] ifFalse: [1].
	exponent highBit to: 1 by: -1 do: [:bit |
		result := result squared.
		(exponent bitAt: bit) = 1 ifTrue: [result := result * self]].
	^result!

degreesToRadians
	^self * Float pi / 180!

radiansToDegrees
	^self * 180 / Float pi! !

!Number methodsFor: 'rounding'!
floor
	| whole |
	whole := self truncated.
	^self < whole ifTrue: [whole - 1] ifFalse: [whole]!

ceiling
	^self negated floor negated!

rounded
	^(self + (self sign / 2)) truncated!

roundTo: quantum
	^(self / quantum) rounded * quantum!

truncateTo: quantum
	^(self quo: quantum) * quantum!

fractionPart
	^self - self truncated! !

!Number methodsFor: 'testing'!
isNumber
	^true!

isZero
	^self = 0!

isNaN
	^false!

isInfinite
	^false!

isFinite
	^true!

negative
	^self < 0!

positive
	^self >= 0!

strictlyPositive
	^self > 0!

sign
	self > 0 ifTrue: [^1].
	^self < 0 ifTrue: [-1] ifFalse: [0]!

even
	^self \\ 2 = 0!

odd
	^self even not!

isDivisibleBy: aNumber
	^self \\ aNumber = 0!

closeTo: aNumber
	^(self - aNumber) abs <= ((self abs max: aNumber abs) * 1.0e-4 max: 1.0e-12)! !

!Number methodsFor: 'converting'!
@ y
	<primitive: 18>
	^Point x: self y: y!

asInteger
	^self truncated!

asNumber
	^self!

asPoint
	^self @ self! !

!Number methodsFor: 'adapting'!
adaptToInteger: receiver andCompare: selector
	^self adaptToInteger: receiver andSend: selector!

adaptToFraction: receiver andCompare: selector
	^self adaptToFraction: receiver andSend: selector!

adaptToFloat: receiver andSend: selector
	^receiver perform: selector with: self asFloat!

adaptToFloat: receiver andCompare: selector
	"Converting to a Float could round, so the Float is made exact instead."
	^receiver isFinite
		ifTrue: [receiver asExactFraction perform: selector with: self]
		ifFalse: [receiver perform: selector with: 0.0]! !

!Number methodsFor: 'intervals'!
to: stop
	^Interval from: self to: stop by: 1!

to: stop by: step
	^Interval from: self to: stop by: step!

to: stop do: aBlock
	self to: stop do: [:each | aBlock value: each]!

to: stop by: step do: aBlock
	| each |
	step = 0 ifTrue: [^self error: 'the step must not be zero'].
	each := self.
	[step > 0 ifTrue: [each <= stop] ifFalse: [each >= stop]] whileTrue: [
		aBlock value: each.
		each := each + step]! !

!Number methodsFor: 'printing'!
printOn: aStream fractionDigits: count
	| scale scaled |
	scale := 10 raisedTo: count.
	scaled := (self abs asExactFraction * scale) rounded.
	(self < 0 and: [scaled > 0]) ifTrue: [aStream nextPut: $-].
	aStream print: scaled // scale.
	count > 0 ifTrue: [aStream nextPut: $.; nextPutAll: (scaled \\ scale printPaddedWith: $0 to: count)]!

printShowingDecimalPlaces: count
	^String streamContents: [:stream | self printOn: stream fractionDigits: count]! !

"Always in lowest terms, with a denominator above one, when it is the result of arithmetic."
Number subclass: #Fraction
	instanceVariableNames: 'numerator denominator'
	classVariableNames: '' poolDictionaries: '' category: 'Numbers'!

!Fraction class methodsFor: 'instance creation'!
numerator: top denominator: bottom
	^self basicNew setNumerator: top denominator: bottom! !

!Fraction methodsFor: 'accessing'!
setNumerator: top denominator: bottom
	numerator := top.
	denominator := bottom!

numerator
	^numerator!

denominator
	^denominator!

isFraction
	^true! !

!Fraction methodsFor: 'arithmetic'!
+ aNumber
	aNumber isFraction ifFalse: [^aNumber adaptToFraction: self andSend: #+].
	^numerator * aNumber denominator + (aNumber numerator * denominator) / (denominator * aNumber denominator)!

- aNumber
	aNumber isFraction ifFalse: [^aNumber adaptToFraction: self andSend: #-].
	^self + aNumber negated!

* aNumber
	aNumber isFraction ifFalse: [^aNumber adaptToFraction: self andSend: #*].
	^numerator * aNumber numerator / (denominator * aNumber denominator)!

/ aNumber
	aNumber isFraction ifFalse: [^aNumber adaptToFraction: self andSend: #/].
	^numerator * aNumber denominator / (denominator * aNumber numerator)!

negated
	^Fraction numerator: numerator negated denominator: denominator! !

!Fraction methodsFor: 'comparing'!
< aNumber
	aNumber isFraction ifFalse: [^aNumber adaptToFraction: self andCompare: #<].
	^numerator * aNumber denominator < (aNumber numerator * denominator)!

<= aNumber
	^self < aNumber or: [self = aNumber]!

>= aNumber
	^self > aNumber or: [self = aNumber]!

= anObject
	anObject isNumber ifFalse: [^false].
	anObject isFraction ifFalse: [^anObject adaptToFraction: self andCompare: #=].
	^numerator * anObject denominator = (anObject numerator * denominator)!

hash
	"Agrees with an equal Float's."
	^denominator isPowerOfTwo ifTrue: [self asFloat hash] ifFalse: [numerator hash bitXor: denominator hash]! !

!Fraction methodsFor: 'converting'!
truncated
	^numerator quo: denominator!

asFraction
	^self!

asExactFraction
	^self!

asFloat
	"Divide to well over 53 bits, and let the last bit say whether anything remained."
	| shift top bottom quotient |
	shift := 58 - numerator abs highBit + denominator highBit.
	top := numerator abs bitShift: (shift max: 0).
	bottom := denominator bitShift: (shift negated max: 0).
	quotient := top // bottom bitOr: (top \\ bottom) sign.
	^(quotient * numerator sign) asFloat timesTwoPower: shift negated!

adaptToInteger: receiver andSend: selector
	^receiver asUnreducedFraction perform: selector with: self! !

!Fraction methodsFor: 'printing'!
printOn: aStream
	aStream nextPut: $(; print: numerator; nextPut: $/; print: denominator; nextPut: $)! !
