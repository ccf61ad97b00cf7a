"The image's difference finder, as its versions browser uses it: by lines, then by words."

Benchmark subclass: #DifferencesBenchmark
	instanceVariableNames: 'revisions'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

!DifferencesBenchmark methodsFor: 'workload'!
isAvailable
	^self hasClasses: #(DifferenceFinder)!

revisionFrom: random
	"An old and a new text, where some words of the new one are replaced by REVISED."
	| old new |
	old := WriteStream on: String new.
	new := WriteStream on: String new.
	1 to: 200 do: [:index | | word gap |
		word := random word, index printString.
		gap := Character codePoint: (index \\ 8 = 0 ifTrue: [10] ifFalse: [32]).
		old nextPutAll: word; nextPut: gap.
		new nextPutAll: (index \\ 29 = 0 ifTrue: ['REVISED'] ifFalse: [word]); nextPut: gap].
	^old contents -> new contents!

setUp
	| random |
	random := BenchmarkRandom new.
	revisions := (1 to: 40) collect: [:each | self revisionFrom: random]!

run
	^revisions inject: 0 into: [:sum :each |
		sum + ((Smalltalk at: #DifferenceFinder) displayPatchFrom: each key to: each value tryWords: true) size]!

expected
	"A shortest patch shows the old text and the six inserted words."
	^revisions inject: 0 into: [:sum :each | sum + each key size + (6 * 'REVISED' size)]! !
