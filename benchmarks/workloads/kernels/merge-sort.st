"A merge sort on streams, with three different sort blocks."

Benchmark subclass: #MergeSortBenchmark
	instanceVariableNames: 'pairs'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

!MergeSortBenchmark methodsFor: 'workload'!
setUp
	| random |
	random := BenchmarkRandom new.
	pairs := (1 to: 15000) collect: [:each | (random upTo: 100000) -> (random upTo: 1000)]!

sort: items by: sortBlock
	| middle |
	items size <= 1 ifTrue: [^items].
	middle := items size // 2.
	^self
		merge: (ReadStream on: (self sort: (items copyFrom: 1 to: middle) by: sortBlock))
		with: (ReadStream on: (self sort: (items copyFrom: middle + 1 to: items size) by: sortBlock))
		by: sortBlock!

merge: left with: right by: sortBlock
	| merged |
	merged := OrderedCollection new.
	[left atEnd or: [right atEnd]] whileFalse: [
		merged add: ((sortBlock value: left peek value: right peek) ifTrue: [left next] ifFalse: [right next])].
	^merged addAll: left upToEnd; addAll: right upToEnd; asArray!

run
	| sorted |
	sorted := self sort: pairs by: [:a :b | a key <= b key].
	sorted := self sort: sorted by: [:a :b | a value >= b value].
	sorted := self sort: sorted by: [:a :b | a key \\ 10 <= (b key \\ 10)].
	^sorted inject: 0 into: [:sum :each | self checksum: sum with: each key]!

expected
	^733755! !
