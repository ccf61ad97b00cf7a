"do: over an Array, with a block that writes to its method's temporary."

Benchmark subclass: #DoLoopBenchmark
	instanceVariableNames: 'numbers'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Exupery'!

!DoLoopBenchmark methodsFor: 'workload'!
setUp
	numbers := (1 to: 10000) asArray!

run
	| sum |
	sum := 0.
	600 timesRepeat: [numbers do: [:each | sum := sum + each]].
	^sum!

expected
	^30003000000! !
