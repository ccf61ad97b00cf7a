"Strings, streams and a Dictionary: how often each word of a text occurs."

Benchmark subclass: #WordCountBenchmark
	instanceVariableNames: 'text'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

!WordCountBenchmark methodsFor: 'workload'!
setUp
	| random stream |
	random := BenchmarkRandom new.
	stream := WriteStream on: String new.
	10000 timesRepeat: [stream nextPutAll: random word; nextPutAll: (random pick: #(' ' ' ' ', ' '. The '))].
	text := stream contents!

wordsDo: aBlock
	| word |
	word := WriteStream on: String new.
	text do: [:each |
		each isLetter
			ifTrue: [word nextPut: each asLowercase]
			ifFalse: [
				word position > 0 ifTrue: [aBlock value: word contents].
				word reset]]!

run
	| counts weight |
	counts := Dictionary new.
	6 timesRepeat: [self wordsDo: [:word | counts at: word put: (counts at: word ifAbsent: [0]) + 1]].
	weight := 0.
	counts keysAndValuesDo: [:word :count | weight := weight + (word size * count squared)].
	^Array with: counts size with: weight!

expected
	^#(4943 705217284)! !
