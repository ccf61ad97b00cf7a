"Creating Points, which stay reachable for a moment."

Benchmark subclass: #PointCreationBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Exupery'!

!PointCreationBenchmark methodsFor: 'workload'!
run
	| row sum |
	row := Array new: 1000.
	sum := 0.
	1 to: 7000 do: [:y |
		1 to: row size do: [:x | row at: x put: x @ y].
		sum := sum + row last x + row first y].
	^sum!

expected
	^31503500! !
