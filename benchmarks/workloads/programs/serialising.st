"The image's object serialiser: a graph with sharing and cycles, written to bytes and read back."

Benchmark subclass: #SerialisingBenchmark
	instanceVariableNames: 'contacts'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

Object subclass: #SerialContact
	instanceVariableNames: 'name place balance scores friends'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

!SerialContact methodsFor: 'accessing'!
fillFrom: random
	name := random word.
	place := (random upTo: 500) @ (random upTo: 500) extent: 20 @ 10.
	balance := (random upTo: 100000) / 7.
	scores := Dictionary new at: #speed put: (random upTo: 64) / 8.0; at: #rank put: (20 + (random upTo: 20)) factorial; yourself.
	friends := OrderedCollection new!

befriend: aContact
	friends add: aContact!

name
	^name!

digest
	^friends inject: place corner x + (balance * 7) + (scores at: #speed) floor + (scores at: #rank) into: [:sum :each |
		sum * 3 + each name size]! !

!SerialisingBenchmark methodsFor: 'workload'!
isAvailable
	^self hasCuisClasses: #(SmartRefStream)!

setUp
	| random |
	random := BenchmarkRandom new.
	contacts := OrderedCollection new.
	200 timesRepeat: [ | contact |
		contact := contacts add: (SerialContact new fillFrom: random).
		3 timesRepeat: [contact befriend: (random pick: contacts)]]!

digestOf: someContacts
	^someContacts inject: 0 into: [:sum :each | self checksum: sum with: each digest]!

run
	| serialiser |
	serialiser := Smalltalk at: #SmartRefStream.
	^self digestOf: (serialiser unStream: (serialiser streamedRepresentationOf: contacts))!

expected
	^self digestOf: contacts! !
