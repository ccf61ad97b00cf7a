"A state machine whose states are selectors: reading comma-separated records, with quoting, from a stream."

Benchmark subclass: #StateMachineBenchmark
	instanceVariableNames: 'text'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

Object subclass: #RecordReader
	instanceVariableNames: 'state field record records'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

!RecordReader methodsFor: 'reading'!
read: aStream
	state := #atFieldStart:.
	field := WriteStream on: String new.
	record := OrderedCollection new.
	records := OrderedCollection new.
	[aStream atEnd] whileFalse: [state := self perform: state with: aStream next].
	^records!

kindOf: aCharacter
	aCharacter = $, ifTrue: [^#comma].
	aCharacter = $; ifTrue: [^#terminator].
	aCharacter = $" ifTrue: [^#quote].
	^aCharacter isSeparator ifTrue: [#blank] ifFalse: [#text]!

endField
	record add: field contents.
	field := WriteStream on: String new!

endRecord
	self endField.
	records add: record asArray.
	record := OrderedCollection new! !

!RecordReader methodsFor: 'states'!
atFieldStart: aCharacter
	| kind |
	kind := self kindOf: aCharacter.
	kind == #blank ifTrue: [^#atFieldStart:].
	kind == #quote ifTrue: [^#inQuotes:].
	^self inField: aCharacter!

inField: aCharacter
	| kind |
	kind := self kindOf: aCharacter.
	kind == #comma ifTrue: [self endField. ^#atFieldStart:].
	kind == #terminator ifTrue: [self endRecord. ^#atFieldStart:].
	field nextPut: aCharacter.
	^#inField:!

inQuotes: aCharacter
	(self kindOf: aCharacter) == #quote ifTrue: [^#afterQuote:].
	field nextPut: aCharacter.
	^#inQuotes:!

afterQuote: aCharacter
	"A doubled quote stands for itself."
	(self kindOf: aCharacter) == #quote ifFalse: [^self inField: aCharacter].
	field nextPut: aCharacter.
	^#inQuotes:! !

!StateMachineBenchmark methodsFor: 'workload'!
writeFieldFrom: random on: aStream
	(random upTo: 3) = 1 ifFalse: [^aStream nextPutAll: random word].
	aStream
		nextPut: $";
		nextPutAll: random word;
		nextPutAll: (random pick: #(', ' '; ' ' ' '""'));
		nextPutAll: random word;
		nextPut: $"!

setUp
	| random stream |
	random := BenchmarkRandom new.
	stream := WriteStream on: String new.
	8000 timesRepeat: [
		(random upTo: 8) timesRepeat: [
			self writeFieldFrom: random on: stream.
			stream nextPutAll: ', '].
		stream nextPutAll: (random upTo: 10000) printString; nextPut: $;].
	text := stream contents!

run
	| records |
	records := RecordReader new read: (ReadStream on: text).
	^Array
		with: records size
		with: (records inject: 0 into: [:sum :record |
			record inject: sum into: [:subtotal :field | self checksum: subtotal with: (self checksumOf: field)]])!

expected
	^#(8000 566849)! !
