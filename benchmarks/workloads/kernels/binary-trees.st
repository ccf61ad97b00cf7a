"Allocation: many short-lived trees beside one that lives through the run."

Benchmark subclass: #BinaryTreesBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

Object subclass: #BinaryTreeNode
	instanceVariableNames: 'left right'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

!BinaryTreeNode class methodsFor: 'instance creation'!
depth: anInteger
	anInteger = 0 ifTrue: [^self new].
	^self new left: (self depth: anInteger - 1) right: (self depth: anInteger - 1)! !

!BinaryTreeNode methodsFor: 'accessing'!
left: aNode right: anotherNode
	left := aNode.
	right := anotherNode!

nodeCount
	^left isNil ifTrue: [1] ifFalse: [1 + left nodeCount + right nodeCount]! !

!BinaryTreesBenchmark methodsFor: 'workload'!
run
	| longLived count |
	longLived := BinaryTreeNode depth: 14.
	count := 0.
	4 to: 12 by: 2 do: [:depth |
		(2 raisedTo: 18 - depth) timesRepeat: [count := count + (BinaryTreeNode depth: depth) nodeCount]].
	^count + longLived nodeCount!

expected
	^2632383! !
