"Conway's Life on a wrapped board, addressed by Points."

Benchmark subclass: #LifeBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

Object subclass: #LifeBoard
	instanceVariableNames: 'side cells'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

!LifeBoard class methodsFor: 'instance creation'!
side: anInteger aliveWhere: aBlock
	^self new setSide: anInteger aliveWhere: aBlock! !

!LifeBoard methodsFor: 'living'!
setSide: anInteger aliveWhere: aBlock
	side := anInteger.
	cells := (1 to: side) collect: [:y | (1 to: side) collect: [:x | aBlock value: x @ y]]!

isAliveAt: aPoint
	^(cells at: aPoint y - 1 \\ side + 1) at: aPoint x - 1 \\ side + 1!

neighboursOf: aPoint do: aBlock
	-1 to: 1 do: [:dx |
		-1 to: 1 do: [:dy | (dx = 0 and: [dy = 0]) ifFalse: [aBlock value: aPoint + (dx @ dy)]]]!

survivesAt: aPoint
	| count |
	count := 0.
	self neighboursOf: aPoint do: [:each | (self isAliveAt: each) ifTrue: [count := count + 1]].
	^count = 3 or: [count = 2 and: [self isAliveAt: aPoint]]!

next
	^LifeBoard side: side aliveWhere: [:each | self survivesAt: each]!

population
	^cells inject: 0 into: [:sum :row | sum + (row select: [:each | each]) size]! !

!LifeBenchmark methodsFor: 'workload'!
run
	| random board sum |
	random := BenchmarkRandom new.
	board := LifeBoard side: 40 aliveWhere: [:each | (random upTo: 3) = 1].
	sum := 0.
	100 timesRepeat: [
		board := board next.
		sum := self checksum: sum with: board population].
	^sum!

expected
	^591057! !
