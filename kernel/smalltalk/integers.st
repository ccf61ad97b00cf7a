"Integers of any size. The LargeIntegers plugin works on magnitudes, and signs are settled here."!

Number subclass: #Integer
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Numbers'!

!Integer class methodsFor: 'instance creation'!
readFrom: source
	^self readFrom: source base: 10!

readFrom: source base: base
	| stream isNegative start value |
	stream := source isString ifTrue: [source readStream] ifFalse: [source].
	isNegative := stream peekFor: $-.
	start := stream position.
	value := 0.
	[stream atEnd not and: [stream peek digitValue between: 0 and: base - 1]]
		whileTrue: [value := value * base + stream next digitValue].
	stream position = start ifTrue: [^self error: 'expected a digit'].
	^isNegative ifTrue: [value negated] ifFalse: [value]! !

!Integer methodsFor: 'arithmetic'!
+ aNumber
	aNumber isInteger ifFalse: [^aNumber adaptToInteger: self andSend: #+].
	^(self negative == aNumber negative ifTrue: [self digitAdd: aNumber] ifFalse: [self digitSubtract: aNumber]) normalize!

- aNumber
	aNumber isInteger ifFalse: [^aNumber adaptToInteger: self andSend: #-].
	^(self negative == aNumber negative ifTrue: [self digitSubtract: aNumber] ifFalse: [self digitAdd: aNumber]) normalize!

* aNumber
	aNumber isInteger ifFalse: [^aNumber adaptToInteger: self andSend: #*].
	^self digitMultiply: aNumber neg: self negative ~~ aNumber negative!

/ aNumber
	| divisor |
	aNumber isInteger ifFalse: [^aNumber adaptToInteger: self andSend: #/].
	aNumber = 0 ifTrue: [^ZeroDivide signalWithDividend: self].
	divisor := (self gcd: aNumber) * aNumber sign.
	divisor = aNumber ifTrue: [^self quo: divisor].
	^Fraction numerator: (self quo: divisor) denominator: (aNumber quo: divisor)!

quo: aNumber
	aNumber isInteger ifFalse: [^super quo: aNumber].
	aNumber = 0 ifTrue: [^ZeroDivide signalWithDividend: self].
	^(self digitDiv: aNumber neg: self negative ~~ aNumber negative) first normalize!

// aNumber
	| isNegative division |
	aNumber isInteger ifFalse: [^super // aNumber].
	aNumber = 0 ifTrue: [^ZeroDivide signalWithDividend: self].
	isNegative := self negative ~~ aNumber negative.
	division := self digitDiv: aNumber neg: isNegative.
	^(isNegative and: [division last normalize ~= 0])
		ifTrue: [division first normalize - 1]
		ifFalse: [division first normalize]!

\\ aNumber
	| remainder |
	aNumber isInteger ifFalse: [^super \\ aNumber].
	aNumber = 0 ifTrue: [^ZeroDivide signalWithDividend: self].
	remainder := (self digitDiv: aNumber neg: false) last normalize.
	^(self negative == aNumber negative or: [remainder = 0]) ifTrue: [remainder] ifFalse: [remainder + aNumber]! !

!Integer methodsFor: 'comparing'!
< aNumber
	^aNumber isInteger ifTrue: [(self compareWith: aNumber) < 0] ifFalse: [aNumber adaptToInteger: self andCompare: #<]!

> aNumber
	^aNumber isInteger ifTrue: [(self compareWith: aNumber) > 0] ifFalse: [aNumber adaptToInteger: self andCompare: #>]!

<= aNumber
	^aNumber isInteger ifTrue: [(self compareWith: aNumber) <= 0] ifFalse: [aNumber adaptToInteger: self andCompare: #<=]!

>= aNumber
	^aNumber isInteger ifTrue: [(self compareWith: aNumber) >= 0] ifFalse: [aNumber adaptToInteger: self andCompare: #>=]!

= anObject
	anObject isInteger ifTrue: [^(self compareWith: anObject) = 0].
	^anObject isNumber and: [anObject adaptToInteger: self andCompare: #=]!

compareWith: anInteger
	self negative == anInteger negative ifFalse: [^self negative ifTrue: [-1] ifFalse: [1]].
	^self negative ifTrue: [anInteger digitCompare: self] ifFalse: [self digitCompare: anInteger]!

hashMultiply
	^(self bitAnd: 16rFFFFFFF) * 1664525 bitAnd: 16rFFFFFFF! !

!Integer methodsFor: 'bits'!
bitAnd: anInteger
	anInteger negative ifTrue: [
		^self negative
			ifTrue: [(self bitInvert bitOr: anInteger bitInvert) bitInvert]
			ifFalse: [self - (self bitAnd: anInteger bitInvert)]].
	^self negative ifTrue: [anInteger bitAnd: self] ifFalse: [self digitBitAnd: anInteger]!

bitOr: anInteger
	(self negative or: [anInteger negative]) ifFalse: [^self digitBitOr: anInteger].
	^(self bitInvert bitAnd: anInteger bitInvert) bitInvert!

bitXor: anInteger
	self negative ifTrue: [^(self bitInvert bitXor: anInteger) bitInvert].
	^anInteger negative ifTrue: [anInteger bitXor: self] ifFalse: [self digitBitXor: anInteger]!

bitShift: count
	(self negative and: [count < 0]) ifTrue: [^(self bitInvert bitShift: count) bitInvert].
	^(self bitShiftMagnitude: count) normalize!

bitInvert
	^-1 - self!

<< count
	^self bitShift: count!

>> count
	^self bitShift: count negated!

bitAt: index
	^(self bitShift: 1 - index) bitAnd: 1!

anyMask: mask
	^(self bitAnd: mask) ~= 0!

allMask: mask
	^(self bitAnd: mask) = mask!

noMask: mask
	^(self bitAnd: mask) = 0!

highBit
	"The position, from 1, of the highest bit of the magnitude."
	| bit top |
	bit := self digitLength - 1 * 8.
	top := self digitAt: self digitLength.
	[top > 0] whileTrue: [
		bit := bit + 1.
		top := top bitShift: -1].
	^bit! !

!Integer methodsFor: 'functions'!
factorial
	self < 0 ifTrue: [^self error: 'a negative integer has no factorial'].
	^(2 to: self) inject: 1 into: [:product :each | product * each]!

gcd: anInteger
	| a b remainder |
	a := self abs.
	b := anInteger abs.
	[b = 0] whileFalse: [
		remainder := a \\ b.
		a := b.
		b := remainder].
	^a!

lcm: anInteger
	^(self // (self gcd: anInteger) * anInteger) abs!

sqrtFloor
	| root next |
	self < 0 ifTrue: [^self error: 'a negative integer has no square root'].
	self = 0 ifTrue: [^0].
	root := 1 bitShift: self highBit + 1 // 2.
	[(next := self // root + root bitShift: -1) < root] whileTrue: [root := next].
	^root!

raisedTo: exponent modulo: modulus
	| result |
	result := 1 \\ modulus.
	exponent highBit to: 1 by: -1 do: [:bit |
		result := result squared \\ modulus.
		(exponent bitAt: bit) = 1 ifTrue: [result := result * self \\ modulus]].
	^result! !

!Integer methodsFor: 'testing'!
isInteger
	^true!

even
	^(self digitAt: 1) noMask: 1!

isPowerOfTwo
	^self > 0 and: [self noMask: self - 1]!

isPrime
	| divisor |
	divisor := 2.
	[divisor * divisor <= self] whileTrue: [
		self \\ divisor = 0 ifTrue: [^false].
		divisor := divisor + 1].
	^self > 1! !

!Integer methodsFor: 'converting'!
truncated
	^self!

floor
	^self!

ceiling
	^self!

rounded
	^self!

normalize
	^self!

numerator
	^self!

denominator
	^1!

asFraction
	^self!

asExactFraction
	^self!

asUnreducedFraction
	^Fraction numerator: self denominator: 1!

asCharacter
	^Character value: self!

adaptToFraction: receiver andSend: selector
	^receiver perform: selector with: self asUnreducedFraction! !

!Integer methodsFor: 'enumerating'!
timesRepeat: aBlock
	1 to: self do: [:index | aBlock value]! !

!Integer methodsFor: 'printing'!
printOn: aStream
	self printOn: aStream base: 10!

printOn: aStream base: base
	self negative ifTrue: [aStream nextPut: $-].
	self abs printDigitsOn: aStream base: base atLeast: 1!

printStringBase: base
	^String streamContents: [:stream | self printOn: stream base: base]!

printString: base
	^self printStringBase: base!

printStringHex
	^self printStringBase: 16!

printPaddedWith: aCharacter to: size
	^self printString padded: #left to: size with: aCharacter! !

!Integer methodsFor: 'benchmarks'!
benchFib
	"Answer how many sends this took."
	^self < 2 ifTrue: [1] ifFalse: [(self - 1) benchFib + (self - 2) benchFib + 1]!

benchmark
	"Sieve the primes up to 8191 this many times, and answer their count. It makes almost no sends."
	| limit isPrime count multiple |
	limit := 8191.
	1 to: self do: [:round |
		isPrime := Array new: limit withAll: true.
		count := 0.
		2 to: limit do: [:candidate |
			(isPrime at: candidate) ifTrue: [
				count := count + 1.
				multiple := candidate + candidate.
				[multiple <= limit] whileTrue: [
					isPrime at: multiple put: false.
					multiple := multiple + candidate]]]].
	^count! !

!Integer methodsFor: 'magnitudes'!
digitAdd: anInteger
	<primitive: 'primDigitAdd' module: 'LargeIntegers'>
	^self primitiveFailed!

digitSubtract: anInteger
	<primitive: 'primDigitSubtract' module: 'LargeIntegers'>
	^self primitiveFailed!

digitMultiply: anInteger neg: isNegative
	<primitive: 'primDigitMultiplyNegative' module: 'LargeIntegers'>
	^self primitiveFailed!

digitDiv: anInteger neg: isNegative
	"Answer the quotient and the remainder, not normalized. The remainder has the receiver's sign."
	<primitive: 'primDigitDivNegative' module: 'LargeIntegers'>
	^self primitiveFailed!

digitCompare: anInteger
	<primitive: 'primDigitCompare' module: 'LargeIntegers'>
	^self primitiveFailed!

digitBitAnd: anInteger
	<primitive: 'primDigitBitAnd' module: 'LargeIntegers'>
	^self primitiveFailed!

digitBitOr: anInteger
	<primitive: 'primDigitBitOr' module: 'LargeIntegers'>
	^self primitiveFailed!

digitBitXor: anInteger
	<primitive: 'primDigitBitXor' module: 'LargeIntegers'>
	^self primitiveFailed!

bitShiftMagnitude: count
	<primitive: 'primDigitBitShiftMagnitude' module: 'LargeIntegers'>
	^self primitiveFailed! !

Integer immediateSubclass: #SmallInteger
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Numbers'!

!SmallInteger class methodsFor: 'limits'!
maxVal
	^Smalltalk wordSize = 8 ifTrue: [16rFFFFFFFFFFFFFFF] ifFalse: [16r3FFFFFFF]!

minVal
	^-1 - self maxVal! !

!SmallInteger methodsFor: 'arithmetic'!
+ aNumber
	<primitive: 1>
	^super + aNumber!

- aNumber
	<primitive: 2>
	^super - aNumber!

* aNumber
	<primitive: 9>
	^super * aNumber!

/ aNumber
	<primitive: 10>
	^super / aNumber!

\\ aNumber
	<primitive: 11>
	^super \\ aNumber!

// aNumber
	<primitive: 12>
	^super // aNumber!

quo: aNumber
	<primitive: 13>
	^super quo: aNumber! !

!SmallInteger methodsFor: 'comparing'!
< aNumber
	<primitive: 3>
	^super < aNumber!

> aNumber
	<primitive: 4>
	^super > aNumber!

<= aNumber
	<primitive: 5>
	^super <= aNumber!

>= aNumber
	<primitive: 6>
	^super >= aNumber!

= anObject
	<primitive: 7>
	^super = anObject!

~= anObject
	<primitive: 8>
	^super ~= anObject!

hash
	^(self bitXor: (self bitShift: -28)) hashMultiply!

identityHash
	^self hash!

even
	^(self bitAnd: 1) = 0! !

!SmallInteger methodsFor: 'bits'!
bitAnd: anInteger
	<primitive: 14>
	^super bitAnd: anInteger!

bitOr: anInteger
	<primitive: 15>
	^super bitOr: anInteger!

bitXor: anInteger
	<primitive: 16>
	^super bitXor: anInteger!

bitShift: count
	<primitive: 17>
	^super bitShift: count!

digitAt: index
	^(self abs bitShift: 1 - index * 8) bitAnd: 255!

digitLength
	| length |
	length := 1.
	[(self abs bitShift: length * -8) = 0] whileFalse: [length := length + 1].
	^length! !

!SmallInteger methodsFor: 'converting'!
asFloat
	<primitive: 40>
	^self primitiveFailed!

shallowCopy! !

!SmallInteger methodsFor: 'printing'!
printDigitsOn: aStream base: base atLeast: count
	(self >= base or: [count > 1]) ifTrue: [self // base printDigitsOn: aStream base: base atLeast: count - 1].
	aStream nextPut: (Character digitValue: self \\ base)! !

"A magnitude in base 256, lowest digit first. The numbered primitives work up to 64 bits."
Integer variableByteSubclass: #LargePositiveInteger
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Numbers'!

!LargePositiveInteger methodsFor: 'arithmetic'!
+ aNumber
	<primitive: 21>
	^super + aNumber!

- aNumber
	<primitive: 22>
	^super - aNumber!

* aNumber
	<primitive: 29>
	^super * aNumber!

\\ aNumber
	<primitive: 31>
	^super \\ aNumber!

// aNumber
	<primitive: 32>
	^super // aNumber! !

!LargePositiveInteger methodsFor: 'comparing'!
negative
	^false!

sign
	^1!

hash
	^String hashBytes: self startingWith: self basicSize! !

!LargePositiveInteger methodsFor: 'digits'!
digitAt: index
	^index > self basicSize ifTrue: [0] ifFalse: [self basicAt: index]!

digitLength
	^self basicSize!

normalize
	<primitive: 'primNormalizePositive' module: 'LargeIntegers'>
	^self primitiveFailed! !

!LargePositiveInteger methodsFor: 'converting'!
asFloat
	"Keep the top 58 bits, the last of which says whether any were dropped. Each half of them is a
	SmallInteger in any image, and exact as a Float, so rounding happens once, in the addition."
	| excess top |
	excess := self highBit - 58.
	top := self abs bitShift: excess negated.
	(top bitShift: excess) = self abs ifFalse: [top := top bitOr: 1].
	^((top bitShift: -29) asFloat * 536870912.0 + (top bitAnd: 16r1FFFFFFF) asFloat) * self sign timesTwoPower: excess! !

!LargePositiveInteger methodsFor: 'printing'!
printDigitsOn: aStream base: base atLeast: count
	"Print the two halves, so that most divisions are short."
	| half division |
	half := self highBit // 2 // (base - 1) highBit.
	division := self digitDiv: (base raisedToInteger: half) neg: false.
	division first normalize printDigitsOn: aStream base: base atLeast: count - half.
	division last normalize printDigitsOn: aStream base: base atLeast: half! !

LargePositiveInteger variableByteSubclass: #LargeNegativeInteger
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Numbers'!

!LargeNegativeInteger methodsFor: 'comparing'!
negative
	^true!

sign
	^-1! !

!LargeNegativeInteger methodsFor: 'digits'!
normalize
	<primitive: 'primNormalizeNegative' module: 'LargeIntegers'>
	^self primitiveFailed! !
