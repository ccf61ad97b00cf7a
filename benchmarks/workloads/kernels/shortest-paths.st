"A graph of objects: breadth-first relaxation of the roads between towns."

Benchmark subclass: #ShortestPathsBenchmark
	instanceVariableNames: 'towns'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

Object subclass: #MapTown
	instanceVariableNames: 'roads distance'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

Object subclass: #MapRoad
	instanceVariableNames: 'destination length'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

!MapRoad methodsFor: 'accessing'!
to: aTown length: anInteger
	destination := aTown.
	length := anInteger!

destination
	^destination!

length
	^length! !

!MapTown methodsFor: 'routing'!
roads
	^roads ifNil: [roads := OrderedCollection new]!

connectTo: aTown length: anInteger
	self roads add: (MapRoad new to: aTown length: anInteger).
	aTown roads add: (MapRoad new to: self length: anInteger)!

distance
	^distance!

forgetDistance
	distance := nil!

reachAt: anInteger ifCloser: aBlock
	(distance isNil or: [anInteger < distance]) ifFalse: [^self].
	distance := anInteger.
	aBlock value: self!

reachNeighboursIfCloser: aBlock
	self roads do: [:road | road destination reachAt: distance + road length ifCloser: aBlock]! !

!ShortestPathsBenchmark methodsFor: 'workload'!
setUp
	| random |
	random := BenchmarkRandom new.
	towns := (1 to: 1000) collect: [:each | MapTown new].
	towns do: [:town | 3 timesRepeat: [town connectTo: (random pick: towns) length: (random upTo: 100)]]!

totalDistanceFrom: start
	| queue enqueue |
	towns do: [:each | each forgetDistance].
	queue := OrderedCollection new.
	enqueue := [:town | queue addLast: town].
	start reachAt: 0 ifCloser: enqueue.
	[queue isEmpty] whileFalse: [queue removeFirst reachNeighboursIfCloser: enqueue].
	^towns inject: 0 into: [:sum :each | sum + each distance]!

run
	^(towns copyFrom: 1 to: 80) inject: 0 into: [:sum :each | sum + (self totalDistanceFrom: each)]!

expected
	^10787973! !
