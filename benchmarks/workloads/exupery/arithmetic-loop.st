"SmallInteger arithmetic in a loop with no sends."

Benchmark subclass: #ArithmeticLoopBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Exupery'!

!ArithmeticLoopBenchmark methodsFor: 'workload'!
run
	| sum |
	sum := 0.
	1 to: 10000000 do: [:i | sum := sum + i + i - 3 bitAnd: 16rFFFFFF].
	^sum!

expected
	^4788992! !
