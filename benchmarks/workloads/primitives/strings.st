"Searching, comparing and hashing byte strings."

Benchmark subclass: #StringBenchmark
	instanceVariableNames: 'text lines'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Primitives'!

StringBenchmark subclass: #StringSearchBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Primitives'!

StringBenchmark subclass: #StringCompareBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Primitives'!

StringBenchmark subclass: #StringHashBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Primitives'!

!StringBenchmark methodsFor: 'workload'!
setUp
	"The lines share prefixes of up to 100 characters."
	| random stream |
	random := BenchmarkRandom new.
	stream := WriteStream on: String new.
	5000 timesRepeat: [stream nextPutAll: random word; space].
	text := stream contents.
	lines := (1 to: 200) collect: [:each | (text copyFrom: 1 to: (random upTo: 100)), random word]! !

!StringSearchBenchmark methodsFor: 'workload'!
run
	| random sum |
	random := BenchmarkRandom new.
	sum := 0.
	2000 timesRepeat: [
		sum := sum + (text findString: random word, ' ', random word startingAt: 1).
		sum := sum + (text indexOf: (random pick: 'aeiouxyz'))].
	^sum!

expected
	^6338020! !

!StringCompareBenchmark methodsFor: 'workload'!
run
	| sum |
	sum := 0.
	20 timesRepeat: [
		lines do: [:a |
			lines do: [:b |
				a < b ifTrue: [sum := sum + 1].
				a = b ifTrue: [sum := sum + 1000]]]].
	^sum!

expected
	^4398000! !

!StringHashBenchmark methodsFor: 'workload'!
run
	| sum |
	sum := 0.
	3000 timesRepeat: [lines do: [:each | sum := sum + (each hash bitAnd: 16rFFFF)]].
	^sum!

check: answer
	"Each image has its own hash function. Any good one hashes copies alike and tells most lines apart."
	| hashes |
	hashes := lines collect: [:each | each copy hash].
	^answer = (3000 * (hashes inject: 0 into: [:sum :each | sum + (each bitAnd: 16rFFFF)]))
		and: [hashes asSet size > (lines size // 2)]! !
