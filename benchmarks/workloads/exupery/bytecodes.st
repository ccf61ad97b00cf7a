"The image's own bytecode benchmark, a prime sieve."

Benchmark subclass: #BytecodesBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Exupery'!

!BytecodesBenchmark methodsFor: 'workload'!
isAvailable
	^1 respondsTo: #benchmark!

run
	^300 benchmark!

expected
	^1028! !
