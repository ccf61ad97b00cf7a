"Computer algebra: differentiating, simplifying, printing and evaluating expressions, and exact
arithmetic on their Taylor polynomials."

Benchmark subclass: #AlgebraBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

Object subclass: #Formula
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

Formula subclass: #FormulaConstant
	instanceVariableNames: 'value'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

Formula subclass: #FormulaUnknown
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

Formula subclass: #FormulaPair
	instanceVariableNames: 'left right'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

FormulaPair subclass: #FormulaSum
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

FormulaPair subclass: #FormulaProduct
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

Formula subclass: #FormulaPower
	instanceVariableNames: 'base exponent'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

Formula subclass: #FormulaFunction
	instanceVariableNames: 'argument'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

FormulaFunction subclass: #FormulaSine
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

FormulaFunction subclass: #FormulaCosine
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

FormulaFunction subclass: #FormulaExponential
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

Object subclass: #ExactPolynomial
	instanceVariableNames: 'coefficients'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

!Formula methodsFor: 'arithmetic'!
+ other
	self isZero ifTrue: [^other].
	other isZero ifTrue: [^self].
	self = other ifTrue: [^self scaledBy: 2].
	^(FormulaSum new left: self right: other) folded!

- other
	^self + other negated!

* other
	(self isZero or: [other isOne]) ifTrue: [^self].
	(other isZero or: [self isOne]) ifTrue: [^other].
	self = other ifTrue: [^self raisedTo: 2].
	^(FormulaProduct new left: self right: other) folded!

/ other
	^self * (other raisedTo: -1)!

negated
	^self scaledBy: -1!

scaledBy: aNumber
	^(FormulaConstant of: aNumber) * self!

raisedTo: anInteger
	anInteger = 0 ifTrue: [^FormulaConstant of: 1].
	^anInteger = 1 ifTrue: [self] ifFalse: [FormulaPower new base: self exponent: anInteger]!

sin
	^FormulaSine new argument: self!

cos
	^FormulaCosine new argument: self!

exp
	^FormulaExponential new argument: self! !

!Formula methodsFor: 'analysis'!
isConstant
	^false!

isZero
	^false!

isOne
	^false!

parts
	^#()!

partsDo: aBlock
	aBlock value: self.
	self parts do: [:each | each partsDo: aBlock]!

depth
	^1 + (self parts inject: 0 into: [:deepest :each | deepest max: each depth])!

distinctParts
	| parts |
	parts := Set new.
	self partsDo: [:each | parts add: each].
	^parts!

derivatives: count
	| all |
	all := OrderedCollection with: self.
	count timesRepeat: [all add: all last derivative].
	^all!

taylorPolynomial: degree
	| terms |
	terms := OrderedCollection new.
	(self derivatives: degree) do: [:each | terms add: (each valueAt: 0) / terms size factorial].
	^ExactPolynomial of: terms! !

!Formula methodsFor: 'comparing'!
= other
	^self class == other class and: [self attribute = other attribute and: [self parts = other parts]]!

hash
	^self parts inject: self attribute hash into: [:sum :each | sum * 5 + each hash bitAnd: 16rFFFFFF]!

attribute
	^self precedence! !

!Formula methodsFor: 'printing'!
precedence
	^4!

printOn: aStream within: precedence
	self precedence < precedence
		ifTrue: [aStream nextPut: $(; print: self; nextPut: $)]
		ifFalse: [self printOn: aStream]! !

!FormulaConstant class methodsFor: 'instance creation'!
of: aNumber
	^self new setValue: aNumber! !

!FormulaConstant methodsFor: 'formula'!
setValue: aNumber
	value := aNumber!

attribute
	^value!

isConstant
	^true!

isZero
	^value = 0!

isOne
	^value = 1!

derivative
	^FormulaConstant of: 0!

valueAt: x
	^value!

precedence
	^value negative ifTrue: [1] ifFalse: [super precedence]!

printOn: aStream
	aStream print: value! !

!FormulaUnknown methodsFor: 'formula'!
derivative
	^FormulaConstant of: 1!

valueAt: x
	^x!

printOn: aStream
	aStream nextPut: $x! !

!FormulaPair methodsFor: 'formula'!
left: aFormula right: anotherFormula
	left := aFormula.
	right := anotherFormula!

parts
	^Array with: left with: right!

folded
	^left isConstant & right isConstant ifTrue: [FormulaConstant of: (self valueAt: 0)] ifFalse: [self]!

printOn: aStream
	left printOn: aStream within: self precedence.
	aStream nextPutAll: self operator.
	right printOn: aStream within: self precedence! !

!FormulaSum methodsFor: 'formula'!
derivative
	^left derivative + right derivative!

valueAt: x
	^(left valueAt: x) + (right valueAt: x)!

precedence
	^1!

operator
	^' + '! !

!FormulaProduct methodsFor: 'formula'!
derivative
	^left derivative * right + (left * right derivative)!

valueAt: x
	^(left valueAt: x) * (right valueAt: x)!

scaledBy: aNumber
	^(left scaledBy: aNumber) * right!

precedence
	^2!

operator
	^' '! !

!FormulaPower methodsFor: 'formula'!
base: aFormula exponent: anInteger
	base := aFormula.
	exponent := anInteger!

attribute
	^exponent!

parts
	^Array with: base!

raisedTo: anInteger
	^base raisedTo: exponent * anInteger!

derivative
	^(base derivative scaledBy: exponent) * (base raisedTo: exponent - 1)!

valueAt: x
	^(base valueAt: x) raisedTo: exponent!

precedence
	^3!

printOn: aStream
	base printOn: aStream within: 4.
	aStream nextPut: $^; print: exponent! !

!FormulaFunction methodsFor: 'formula'!
argument: aFormula
	argument := aFormula!

attribute
	^self selector!

parts
	^Array with: argument!

derivative
	^argument derivative * self outerDerivative!

valueAt: x
	| inner |
	inner := argument valueAt: x.
	^inner = 0 ifTrue: [self exactValueAtZero] ifFalse: [inner asFloat perform: self selector]!

printOn: aStream
	aStream nextPutAll: self selector; nextPut: $(; print: argument; nextPut: $)! !

!FormulaSine methodsFor: 'formula'!
selector
	^#sin!

exactValueAtZero
	^0!

outerDerivative
	^argument cos! !

!FormulaCosine methodsFor: 'formula'!
selector
	^#cos!

exactValueAtZero
	^1!

outerDerivative
	^argument sin negated! !

!FormulaExponential methodsFor: 'formula'!
selector
	^#exp!

exactValueAtZero
	^1!

outerDerivative
	^self! !

!ExactPolynomial class methodsFor: 'instance creation'!
of: numbers
	^self new setCoefficients: numbers asArray!

degree: anInteger coefficients: aBlock
	^self of: ((0 to: anInteger) collect: aBlock)! !

!ExactPolynomial methodsFor: 'arithmetic'!
setCoefficients: anArray
	coefficients := anArray!

degree
	^coefficients size - 1!

at: power
	^(power between: 0 and: self degree) ifTrue: [coefficients at: power + 1] ifFalse: [0]!

+ other
	^ExactPolynomial degree: (self degree max: other degree) coefficients: [:power | (self at: power) + (other at: power)]!

* other
	^ExactPolynomial degree: self degree + other degree coefficients: [:power |
		(0 to: power) inject: 0 into: [:sum :each | sum + ((self at: each) * (other at: power - each))]]!

integral
	^ExactPolynomial degree: self degree + 1 coefficients: [:power | (self at: power - 1) / (power max: 1)]!

valueAt: x
	^coefficients reversed inject: 0 into: [:sum :each | sum * x + each]!

printOn: aStream
	((0 to: self degree) reject: [:power | (self at: power) = 0])
		do: [:power | self printTerm: power on: aStream]
		separatedBy: [aStream nextPutAll: ' + ']!

printTerm: power on: aStream
	aStream print: (self at: power).
	power > 0 ifTrue: [aStream nextPutAll: ' x^'; print: power]! !

!AlgebraBenchmark methodsFor: 'workload'!
formulas
	| x one |
	x := FormulaUnknown new.
	one := FormulaConstant of: 1.
	^OrderedCollection new
		add: x sin * x exp;
		add: (x + one raisedTo: 5) - (x * x scaledBy: 7);
		add: x sin / x cos;
		add: (x sin scaledBy: 3) exp;
		add: x / (one + (x * x));
		yourself!

describe: aFormula on: aStream
	| second series |
	second := (aFormula derivatives: 2) last.
	series := aFormula taylorPolynomial: 4.
	aStream print: second; space; print: second depth; space; print: second distinctParts size; space.
	aStream print: ((second valueAt: 0.25) * 1000) floor; space; print: series; space.
	aStream print: (((series * series + series) integral valueAt: 2 / 3) * 1000000) floor!

digest
	| stream |
	stream := WriteStream on: String new.
	self formulas do: [:each | self describe: each on: stream].
	"Images differ on whether a Fraction prints in parentheses."
	^self checksumOf: (stream contents reject: [:each | '()' includes: each])!

run
	^(1 to: 90) inject: 0 into: [:sum :each | self checksum: sum with: self digest]!

expected
	^617511! !
