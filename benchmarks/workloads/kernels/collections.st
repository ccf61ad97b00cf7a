"Blocks and collections: questions about a payroll, asked with the enumeration protocol."

Benchmark subclass: #CollectionsBenchmark
	instanceVariableNames: 'staff'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

Object subclass: #PayrollEmployee
	instanceVariableNames: 'department salary age'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

!PayrollEmployee methodsFor: 'accessing'!
department: aSymbol salary: anInteger age: years
	department := aSymbol.
	salary := anInteger.
	age := years!

department
	^department!

salary
	^salary!

age
	^age!

isSenior
	^age >= 50! !

!CollectionsBenchmark methodsFor: 'workload'!
departments
	^#(sales research support finance shipping)!

setUp
	| random |
	random := BenchmarkRandom new.
	staff := OrderedCollection new.
	400 timesRepeat: [
		staff add: (PayrollEmployee new
			department: (random pick: self departments)
			salary: 2000 + (random upTo: 5000)
			age: 20 + (random upTo: 45))]!

scoreOf: department above: threshold
	| members salaries average star |
	members := staff select: [:each | each department = department].
	salaries := (members reject: [:each | each isSenior]) collect: [:each | each salary].
	average := (salaries inject: 0 into: [:sum :each | sum + each]) // salaries size.
	star := members detect: [:each | each salary > threshold] ifNone: [members first].
	^(members anySatisfy: [:each | each isSenior and: [each salary < (threshold - average)]])
		ifTrue: [average + star age]
		ifFalse: [average - star age]!

run
	^(4000 to: 7000 by: 4) inject: 0 into: [:total :threshold |
		self departments inject: total into: [:sum :each | sum + (self scoreOf: each above: threshold)]]!

expected
	^16820745! !
