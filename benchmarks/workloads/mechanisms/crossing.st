"A loop that calls one small method. The runner keeps either the caller or the callee interpreted."

Benchmark subclass: #CrossingBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!

!CrossingBenchmark methodsFor: 'workload'!
callee: sum with: anInteger
	^sum + anInteger bitAnd: 16rFFFFF!

caller: start
	| sum |
	sum := start.
	1 to: 1000 do: [:i | sum := self callee: sum with: i].
	^sum!

run
	| sum |
	sum := 0.
	12000 timesRepeat: [sum := self caller: sum].
	^sum!

expected
	^12000 * 500500 bitAnd: 16rFFFFF! !
