"Characters and small arrays: the nearest word in a word list, by edit distance."

Benchmark subclass: #SpellingBenchmark
	instanceVariableNames: 'words misspellings'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

!SpellingBenchmark methodsFor: 'workload'!
setUp
	| random |
	random := BenchmarkRandom new.
	words := (1 to: 300) collect: [:each | random word, random word].
	misspellings := (1 to: 100) collect: [:each | random word, random word]!

distanceFrom: source to: target
	| previous |
	previous := (0 to: target size) asArray.
	source withIndexDo: [:sourceCharacter :i | | current |
		current := Array new: previous size.
		current at: 1 put: i.
		target withIndexDo: [:targetCharacter :j | | replacing |
			replacing := (previous at: j) + (sourceCharacter = targetCharacter ifTrue: [0] ifFalse: [1]).
			current at: j + 1 put: (replacing min: ((previous at: j + 1) min: (current at: j)) + 1)].
		previous := current].
	^previous last!

run
	^misspellings inject: 0 into: [:sum :each |
		self checksum: sum with: (words inject: each size into: [:best :word | best min: (self distanceFrom: each to: word)])]!

expected
	^527295! !
