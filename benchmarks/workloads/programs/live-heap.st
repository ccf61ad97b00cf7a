"A message board with a big live heap: 300,000 posts, indexed by author and topic. Each run replaces
a tenth of them, so old objects keep pointing to new ones and the collector has real work."

Benchmark subclass: #LiveHeapBenchmark
	instanceVariableNames: 'authors topics posts'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

Object subclass: #BoardIndex
	instanceVariableNames: 'posts'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

Object subclass: #BoardPost
	instanceVariableNames: 'author topic text tags'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

!BoardIndex methodsFor: 'posting'!
posts
	^posts ifNil: [posts := OrderedCollection new]!

add: aPost
	^self posts addLast: aPost!

forgetOldest
	^posts removeFirst! !

!BoardPost methodsFor: 'posting'!
author: anIndex topic: anotherIndex text: aString
	author := anIndex.
	topic := anotherIndex.
	text := aString.
	tags := Array with: (text copyFrom: 1 to: 2) with: text size.
	author add: self.
	topic add: self!

withdraw
	(author forgetOldest == self and: [topic forgetOldest == self]) ifFalse: [self error: 'an index is out of order']!

weight
	^tags last + tags first first codePoint! !

!LiveHeapBenchmark methodsFor: 'workload'!
postFrom: random
	^BoardPost new
		author: (random pick: authors)
		topic: (topics at: random word ifAbsentPut: [BoardIndex new])
		text: random word, ' ', random word!

setUp
	authors := (1 to: 5000) collect: [:each | BoardIndex new].
	topics := Dictionary new.
	posts := OrderedCollection new.
	10 timesRepeat: [self publishBatch]!

publishBatch
	| random |
	random := BenchmarkRandom new.
	30000 timesRepeat: [posts addLast: (self postFrom: random)]!

run
	"Every batch has the same texts, so the oldest always weighs the same."
	| sum |
	sum := 0.
	self publishBatch.
	30000 timesRepeat: [sum := self checksum: sum with: (posts removeFirst withdraw; weight)].
	^sum!

expected
	^222756! !
