"The image's Unicode support: accented words are decomposed, composed, changed in case, encoded,
decoded and sorted."

Benchmark subclass: #NormalisingBenchmark
	instanceVariableNames: 'words'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

!NormalisingBenchmark methodsFor: 'workload'!
isAvailable
	^self hasClasses: #(UnicodeString)!

setUp
	| random letters |
	random := BenchmarkRandom new.
	letters := #(97 101 107 110 115 225 233 241 252 269 353 382 945 940 1080 1081 7879).
	words := (1 to: 1500) collect: [:each |
		(Smalltalk at: #UnicodeString) streamContents: [:stream |
			(random upTo: 9) + 2 timesRepeat: [stream nextPut: (Character codePoint: (random pick: letters))]]]!

roundTrip: word
	^(Smalltalk at: #UnicodeString) fromUtf8Bytes: word asNFD asUppercase asLowercase asNFC asUtf8Bytes!

run
	^(words collect: [:each | self roundTrip: each]) asSortedCollection
		inject: 0 into: [:sum :each | self checksum: sum with: (self checksumOf: each)]!

check: answer
	^words allSatisfy: [:each | (self roundTrip: each) = each]! !
