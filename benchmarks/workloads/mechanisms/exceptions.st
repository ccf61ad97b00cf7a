"Signalling through a few frames, then returning, resuming or passing, with ensure blocks on the way."

Benchmark subclass: #ExceptionsBenchmark
	instanceVariableNames: 'unwound'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!

Error subclass: #BenchmarkFailure
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!

Notification subclass: #BenchmarkQuestion
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!

!ExceptionsBenchmark methodsFor: 'workload'!
signal: anExceptionClass below: depth
	depth = 0 ifTrue: [^anExceptionClass new signal].
	^(self signal: anExceptionClass below: depth - 1) + 1!

returning
	^[[self signal: BenchmarkFailure below: 5] ensure: [unwound := unwound + 1]]
		on: BenchmarkFailure do: [:failure | failure return: 1]!

resuming
	^[self signal: BenchmarkQuestion below: 5] on: BenchmarkQuestion do: [:question | question resume: 10]!

passing
	^[[self signal: BenchmarkFailure below: 5] on: BenchmarkFailure do: [:failure | failure pass]]
		on: Error do: [:failure | 100]!

run
	| sum |
	sum := 0.
	unwound := 0.
	12000 timesRepeat: [sum := sum + self returning + self resuming + self passing].
	^sum + unwound!

expected
	^12000 * (1 + 15 + 100 + 1)! !
