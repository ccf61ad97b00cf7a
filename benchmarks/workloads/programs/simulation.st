"The debugger's bytecode simulator, stepping through sorting, hashing and printing."

Benchmark subclass: #SimulationBenchmark
	instanceVariableNames: 'words'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

!SimulationBenchmark methodsFor: 'workload'!
isAvailable
	^self hasClasses: #(ContextPart Debugger)!

setUp
	| random |
	random := BenchmarkRandom new.
	words := (1 to: 120) collect: [:each | random word]!

census
	| counts report |
	counts := Dictionary new.
	words do: [:word | counts at: word size put: (counts at: word size ifAbsent: [0]) + 1].
	report := WriteStream on: String new.
	(words asSortedCollection: [:a :b | (self checksumOf: a) <= (self checksumOf: b)]) do: [:word |
		report print: (counts at: word size); space].
	^self checksumOf: report contents!

run
	^(Smalltalk at: #ContextPart) runSimulated: [self census]!

expected
	^self census! !
