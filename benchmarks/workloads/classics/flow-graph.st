"Graphs, Sets and Dictionaries: the dominators and the loops of a program's flow graph."

Benchmark subclass: #FlowGraphBenchmark
	instanceVariableNames: 'entry'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Classics'!

Object subclass: #FlowNode
	instanceVariableNames: 'number successors predecessors'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Classics'!

Object subclass: #FlowAnalysis
	instanceVariableNames: 'order ranks dominators'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Classics'!

!FlowNode methodsFor: 'accessing'!
number: anInteger
	number := anInteger.
	successors := OrderedCollection new.
	predecessors := OrderedCollection new!

hash
	^number * 7!

successors
	^successors!

predecessors
	^predecessors!

leadTo: aNode
	successors add: aNode.
	aNode predecessors add: self.
	^aNode! !

!FlowAnalysis methodsFor: 'analysing'!
visit: aNode seen: seen
	(seen includes: aNode) ifTrue: [^self].
	seen add: aNode.
	aNode successors do: [:each | self visit: each seen: seen].
	order addFirst: aNode!

commonTo: aNode and: anotherNode
	| a b |
	a := aNode.
	b := anotherNode.
	[a == b] whileFalse: [
		(ranks at: a) > (ranks at: b) ifTrue: [a := dominators at: a] ifFalse: [b := dominators at: b]].
	^a!

analyse: entry
	order := OrderedCollection new.
	self visit: entry seen: Set new.
	ranks := Dictionary new.
	order do: [:each | ranks at: each put: ranks size].
	dominators := Dictionary new.
	order do: [:node |
		| earlier |
		earlier := node predecessors select: [:each | dominators includesKey: each].
		dominators at: node put: (earlier isEmpty
			ifTrue: [node]
			ifFalse: [earlier inject: earlier first into: [:common :each | self commonTo: common and: each]])]!

bodyFrom: latch to: header
	| body pending |
	body := Set new.
	body add: header.
	pending := OrderedCollection with: latch.
	[pending isEmpty] whileFalse: [
		| node |
		node := pending removeLast.
		(body includes: node) ifFalse: [body add: node. pending addAll: node predecessors]].
	^body!

loopsDo: aBlock
	order do: [:node |
		node successors do: [:each |
			((ranks at: each) <= (ranks at: node) and: [(self commonTo: node and: each) == each])
				ifTrue: [aBlock value: (self bodyFrom: node to: each)]]]! !

!FlowGraphBenchmark methodsFor: 'workload'!
grow: depth after: node from: random numbering: newNode
	| kind join header |
	depth = 0 ifTrue: [^node leadTo: newNode value].
	kind := random upTo: 3.
	kind = 1 ifTrue: [
		join := newNode value.
		2 timesRepeat: [(self grow: depth - 1 after: node from: random numbering: newNode) leadTo: join].
		^join].
	header := self grow: depth - 1 after: node from: random numbering: newNode.
	join := self grow: depth - 1 after: header from: random numbering: newNode.
	kind = 2 ifTrue: [join leadTo: header].
	^join!

setUp
	| count newNode |
	count := 0.
	newNode := [FlowNode new number: (count := count + 1)].
	entry := newNode value.
	self grow: 9 after: entry from: BenchmarkRandom new numbering: newNode!

run
	| sum |
	sum := 0.
	40 timesRepeat: [(FlowAnalysis new analyse: entry) loopsDo: [:body | sum := self checksum: sum with: body size]].
	^sum!

expected
	^118349! !
