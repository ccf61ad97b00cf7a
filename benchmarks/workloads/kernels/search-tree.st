"Recursion over linked objects: a balanced, persistent search tree with a null object for its leaves."

Benchmark subclass: #SearchTreeBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

Object subclass: #EmptySearchTree
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

Object subclass: #SearchTreeNode
	instanceVariableNames: 'key left right height'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

!EmptySearchTree methodsFor: 'tree'!
height
	^0!

includes: aKey
	^false!

with: aKey
	^SearchTreeNode key: aKey left: self right: self!

do: aBlock
	^self! !

!SearchTreeNode class methodsFor: 'instance creation'!
key: aKey left: smaller right: larger
	^self new setKey: aKey left: smaller right: larger! !

!SearchTreeNode methodsFor: 'tree'!
setKey: aKey left: smaller right: larger
	key := aKey.
	left := smaller.
	right := larger.
	height := (left height max: right height) + 1!

height
	^height!

left
	^left!

right
	^right!

includes: aKey
	^aKey = key or: [(aKey < key ifTrue: [left] ifFalse: [right]) includes: aKey]!

with: aKey
	aKey = key ifTrue: [^self].
	^(aKey < key ifTrue: [self withLeft: (left with: aKey)] ifFalse: [self withRight: (right with: aKey)]) balanced!

do: aBlock
	left do: aBlock.
	aBlock value: key.
	right do: aBlock! !

!SearchTreeNode methodsFor: 'balancing'!
withLeft: aTree
	^SearchTreeNode key: key left: aTree right: right!

withRight: aTree
	^SearchTreeNode key: key left: left right: aTree!

tilt
	^right height - left height!

rotatedLeft
	^right withLeft: (self withRight: right left)!

rotatedRight
	^left withRight: (self withLeft: left right)!

balanced
	self tilt > 1 ifTrue: [^(right tilt < 0 ifTrue: [self withRight: right rotatedRight] ifFalse: [self]) rotatedLeft].
	self tilt < -1 ifTrue: [^(left tilt > 0 ifTrue: [self withLeft: left rotatedLeft] ifFalse: [self]) rotatedRight].
	^self! !

!SearchTreeBenchmark methodsFor: 'workload'!
run
	| random tree sum |
	random := BenchmarkRandom new.
	tree := EmptySearchTree new.
	sum := 0.
	60000 timesRepeat: [
		tree := tree with: (random upTo: 4000).
		(tree includes: (random upTo: 8000)) ifTrue: [sum := sum + 1]].
	tree do: [:each | sum := self checksum: sum with: each].
	^Array with: tree height with: sum!

expected
	^#(15 19622)! !
