"The image's own send benchmark, which answers how many sends it made."

Benchmark subclass: #SendsBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Exupery'!

!SendsBenchmark methodsFor: 'workload'!
isAvailable
	^1 respondsTo: #benchFib!

run
	^33 benchFib!

expected
	^11405773! !
