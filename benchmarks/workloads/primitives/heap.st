"The collector on large heaps of small linked objects, 32 bytes each."

Benchmark subclass: #HeapBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Primitives'!

HeapBenchmark subclass: #FullCollectionBenchmark
	instanceVariableNames: 'forest'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Primitives'!

HeapBenchmark subclass: #HeapGrowthBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Primitives'!

HeapGrowthBenchmark subclass: #HugeHeapGrowthBenchmark
	instanceVariableNames: ''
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
	Smalltalk garbageCollect!

run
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
