"Large heaps whose objects keep being replaced. Run with --stats to see the longest stop."

Benchmark subclass: #ChurnBenchmark
	instanceVariableNames: 'all random'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Primitives'!

ChurnBenchmark subclass: #HugeChurnBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Primitives'!

ChurnBenchmark subclass: #ArrayChurnBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Primitives'!

ChurnBenchmark subclass: #ListChurnBenchmark
	instanceVariableNames: 'last'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Primitives'!

ChurnBenchmark subclass: #WeakChurnBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Primitives'!

WeakChurnBenchmark subclass: #EphemeronChurnBenchmark
	instanceVariableNames: 'ephemerons'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Primitives'!

!ChurnBenchmark methodsFor: 'workload'!
count
	^20000000!

width
	"The objects are held by Arrays of this size."
	^200!

turns
	^self count!

newEntry
	^Array new: 4!

setUp
	random := BenchmarkRandom new.
	all := (1 to: self count // self width) collect: [:each | Array new: self width].
	all do: [:row | 1 to: row size do: [:index | row at: index put: self newEntry]]!

replaceOne
	| position |
	position := (random upTo: self count) - 1.
	(all at: position // self width + 1) at: position \\ self width + 1 put: self newEntry!

run
	1 to: self turns do: [:turn | self replaceOne].
	^self survivors!

survivors
	^all inject: 0 into: [:sum :row | sum + ((row first size = row last size) ifTrue: [row size] ifFalse: [0])]!

expected
	^self count! !

!HugeChurnBenchmark methodsFor: 'workload'!
count
	^80000000! !

!ArrayChurnBenchmark methodsFor: 'workload'!
width
	^self count! !

!ListChurnBenchmark methodsFor: 'workload'!
setUp
	all := last := Array new: 5.
	2 to: self count do: [:each | last := last at: 1 put: (Array new: 5)]!

replaceOne
	last := last at: 1 put: (Array new: 5).
	all := all at: 1!

survivors
	| link length |
	link := all.
	length := 0.
	[link isNil] whileFalse: [length := length + 1. link := link at: 1].
	^length! !

!WeakChurnBenchmark methodsFor: 'workload'!
count
	^1000000!

turns
	^5 * self count!

newEntry
	| key |
	key := Array new: 4.
	^Array with: key with: (self entryFor: key)!

entryFor: key
	^(WeakArray new: 1) at: 1 put: key; yourself! !

!EphemeronChurnBenchmark methodsFor: 'workload'!
setUp
	"Not every image has a class of ephemerons, so this makes one with two variables."
	ephemerons := Behavior new.
	ephemerons instVarAt: 1 put: Object; instVarAt: 2 put: MethodDictionary new; instVarAt: 3 put: (5 bitShift: 16) + 2.
	super setUp!

entryFor: key
	^ephemerons basicNew instVarAt: 1 put: key; instVarAt: 2 put: (Array with: key); yourself! !
