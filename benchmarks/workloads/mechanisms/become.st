"Swapping the identities of objects of different sizes, then using them through old references."

Benchmark subclass: #BecomeBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!

!BecomeBenchmark methodsFor: 'workload'!
run
	| random arrays sum |
	random := BenchmarkRandom new.
	arrays := (1 to: 100) collect: [:each | Array new: each \\ 8 + 1 withAll: each].
	sum := 0.
	1000 timesRepeat: [ | index |
		index := random upTo: 50.
		(arrays at: index) become: (arrays at: 50 + (random upTo: 50)).
		sum := self checksum: sum with: (arrays at: index) last].
	^sum!

expected
	^300656! !
