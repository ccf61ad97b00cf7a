"Double dispatch: visitors that rewrite and evaluate formulas of propositional logic."

Benchmark subclass: #VisitorsBenchmark
	instanceVariableNames: 'formulas'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

Object subclass: #LogicVariable
	instanceVariableNames: 'index'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

Object subclass: #LogicNot
	instanceVariableNames: 'operand'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

Object subclass: #LogicConnective
	instanceVariableNames: 'left right'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

LogicConnective subclass: #LogicAnd
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

LogicConnective subclass: #LogicOr
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

Object subclass: #LogicEvaluator
	instanceVariableNames: 'values'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

Object subclass: #LogicNormaliser
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

Object subclass: #LogicNegator
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

!LogicVariable methodsFor: 'accessing'!
index
	^index!

index: anInteger
	index := anInteger!

accept: aVisitor
	^aVisitor visitVariable: self! !

!LogicNot class methodsFor: 'instance creation'!
of: aFormula
	^self new setOperand: aFormula! !

!LogicNot methodsFor: 'accessing'!
setOperand: aFormula
	operand := aFormula!

operand
	^operand!

accept: aVisitor
	^aVisitor visitNot: self! !

!LogicConnective class methodsFor: 'instance creation'!
of: aFormula with: anotherFormula
	^self new setLeft: aFormula right: anotherFormula! !

!LogicConnective methodsFor: 'accessing'!
setLeft: aFormula right: anotherFormula
	left := aFormula.
	right := anotherFormula!

left
	^left!

right
	^right! !

!LogicAnd methodsFor: 'visiting'!
accept: aVisitor
	^aVisitor visitAnd: self! !

!LogicOr methodsFor: 'visiting'!
accept: aVisitor
	^aVisitor visitOr: self! !

!LogicEvaluator methodsFor: 'visiting'!
values: booleans
	values := booleans!

visitVariable: aVariable
	^values at: aVariable index!

visitNot: aNot
	^(aNot operand accept: self) not!

visitAnd: anAnd
	^(anAnd left accept: self) and: [anAnd right accept: self]!

visitOr: anOr
	^(anOr left accept: self) or: [anOr right accept: self]! !

!LogicNormaliser methodsFor: 'visiting'!
visitVariable: aVariable
	^aVariable!

visitNot: aNot
	"Push the negation down to the variables."
	^aNot operand accept: LogicNegator new!

visitAnd: anAnd
	^LogicAnd of: (anAnd left accept: self) with: (anAnd right accept: self)!

visitOr: anOr
	^LogicOr of: (anOr left accept: self) with: (anOr right accept: self)! !

!LogicNegator methodsFor: 'visiting'!
visitVariable: aVariable
	^LogicNot of: aVariable!

visitNot: aNot
	^aNot operand accept: LogicNormaliser new!

visitAnd: anAnd
	^LogicOr of: (anAnd left accept: self) with: (anAnd right accept: self)!

visitOr: anOr
	^LogicAnd of: (anOr left accept: self) with: (anOr right accept: self)! !

!VisitorsBenchmark methodsFor: 'workload'!
formulaOfDepth: depth from: random
	| formula |
	formula := depth = 0
		ifTrue: [LogicVariable new index: (random upTo: 8)]
		ifFalse: [
			(random pick: (Array with: LogicAnd with: LogicOr))
				of: (self formulaOfDepth: depth - 1 from: random)
				with: (self formulaOfDepth: depth - 1 from: random)].
	^(random upTo: 3) = 1 ifTrue: [LogicNot of: formula] ifFalse: [formula]!

setUp
	| random |
	random := BenchmarkRandom new.
	formulas := (1 to: 130) collect: [:each | self formulaOfDepth: 8 from: random]!

run
	| normalForms |
	normalForms := formulas collect: [:each | each accept: LogicNormaliser new].
	^(0 to: 255) inject: 0 into: [:sum :row |
		| evaluator |
		evaluator := LogicEvaluator new values: ((0 to: 7) collect: [:bit | (row bitShift: bit negated) odd]).
		self checksum: sum with: (normalForms select: [:each | each accept: evaluator]) size]!

expected
	^355895! !
