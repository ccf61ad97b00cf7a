"The collector on large heaps of small linked objects, 32 bytes each."

Benchmark subclass: #HeapBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Primitives'!

HeapBenchmark subclass: #FullCollectionBenchmark
	instanceVariableNames: 'forest turn'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Primitives'!

HeapBenchmark subclass: #HeapGrowthBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Primitives'!

HeapGrowthBenchmark subclass: #HugeHeapGrowthBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Primitives'!

HeapBenchmark subclass: #CrowdedScavengesBenchmark
	instanceVariableNames: 'forest recent'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Primitives'!

Object subclass: #HeapNode
	instanceVariableNames: 'left right weight'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Primitives'!

!HeapNode class methodsFor: 'instance creation'!
treeOf: count
	count = 0 ifTrue: [^nil].
	^self new left: (self treeOf: count - 1 // 2) right: (self treeOf: count // 2)! !

!HeapNode methodsFor: 'accessing'!
left: aNode right: anotherNode
	left := aNode.
	right := anotherNode.
	weight := 1!

totalWeight
	^weight + (left isNil ifTrue: [0] ifFalse: [left totalWeight]) + (right isNil ifTrue: [0] ifFalse: [right totalWeight])! !

!HeapBenchmark methodsFor: 'workload'!
forestOfMillions: count
	^(1 to: count * 100) collect: [:each | HeapNode treeOf: 10000]!

weightOf: trees
	^trees inject: 0 into: [:sum :each | sum + each totalWeight]! !

!FullCollectionBenchmark methodsFor: 'workload'!
setUp
	forest := self forestOfMillions: 8.
	turn := 1.
	Smalltalk garbageCollect!

run
	"Some of the oldest objects die each time, which leaves holes below all the others."
	forest at: 1 put: (HeapNode treeOf: 10000).
	forest swap: 1 with: (turn := turn \\ 100 + 1).
	Smalltalk garbageCollect.
	^forest last totalWeight!

check: answer
	^answer = 10000 and: [(self weightOf: forest) = 8000000]! !

!HeapGrowthBenchmark methodsFor: 'workload'!
millions
	^16!

run
	^self weightOf: (self forestOfMillions: self millions)!

expected
	^self millions * 1000000! !

!HugeHeapGrowthBenchmark methodsFor: 'workload'!
millions
	^128! !

!CrowdedScavengesBenchmark methodsFor: 'workload'!
setUp
	forest := self forestOfMillions: 32.
	recent := Array new: 4000000.
	Smalltalk garbageCollect!

run
	"Beside a gigabyte of old objects, make small trees. One in sixteen is stored into a huge old Array."
	| random sum |
	random := BenchmarkRandom new.
	sum := 0.
	1 to: 400000 do: [:index | | tree |
		tree := HeapNode treeOf: 15.
		index \\ 16 = 0 ifTrue: [recent at: (random upTo: recent size) put: tree].
		sum := sum + tree totalWeight].
	^sum!

expected
	^400000 * 15! !
