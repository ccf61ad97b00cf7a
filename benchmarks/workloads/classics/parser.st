"Short strings: a recursive descent parser for JSON, which reads its text as Strings of one character."

Benchmark subclass: #ParserBenchmark
	instanceVariableNames: 'text'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Classics'!

Object subclass: #DescentParser
	instanceVariableNames: 'text index current'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Classics'!

Object subclass: #ParsedRecord
	instanceVariableNames: 'names values'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Classics'!

Object subclass: #ParsedList
	instanceVariableNames: 'elements'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Classics'!

Object subclass: #ParsedAtom
	instanceVariableNames: 'text'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Classics'!

!ParsedRecord methodsFor: 'accessing'!
names: strings values: nodes
	names := strings.
	values := nodes!

weight
	^values inject: names size into: [:sum :each | sum + each weight]! !

!ParsedList methodsFor: 'accessing'!
elements: nodes
	elements := nodes!

weight
	^elements inject: 1 into: [:sum :each | sum + each weight]! !

!ParsedAtom methodsFor: 'accessing'!
text: aString
	text := aString!

weight
	^text size! !

!DescentParser methodsFor: 'reading'!
advance
	index := index + 1.
	current := index > text size ifTrue: [''] ifFalse: [text copyFrom: index to: index]!

accept: aString
	current = aString ifFalse: [^false].
	self advance.
	^true!

expect: aString
	self skipBlanks.
	(self accept: aString) ifFalse: [self error: 'expected ', aString]!

skipBlanks
	[current = ' '] whileTrue: [self advance]!

isAtDelimiter
	^current = ',' or: [current = ']' or: [current = '}' or: [current = ' ' or: [current = '']]]]! !

!DescentParser methodsFor: 'parsing'!
parse: aString
	text := aString.
	index := 0.
	^self advance; parseValue!

parseValue
	self skipBlanks.
	(self accept: '{') ifTrue: [^self parseRecord].
	(self accept: '[') ifTrue: [^self parseList].
	^ParsedAtom new text: (current = '"' ifTrue: [self parseString] ifFalse: [self parseWord])!

parseRecord
	| names values |
	names := OrderedCollection new.
	values := OrderedCollection new.
	[names add: self parseString.
	self expect: ':'.
	values add: self parseValue.
	self accept: ','] whileTrue.
	self expect: '}'.
	^ParsedRecord new names: names values: values!

parseList
	| elements |
	elements := OrderedCollection new.
	[elements add: self parseValue.
	self accept: ','] whileTrue.
	self expect: ']'.
	^ParsedList new elements: elements!

parseString
	| start |
	self expect: '"'.
	start := index.
	[self accept: '"'] whileFalse: [self advance].
	^text copyFrom: start to: index - 2!

parseWord
	| start |
	start := index.
	[self isAtDelimiter] whileFalse: [self advance].
	^text copyFrom: start to: index - 1! !

!ParserBenchmark methodsFor: 'workload'!
write: depth from: random on: stream
	| isRecord |
	depth = 0 ifTrue: [
		^stream nextPutAll: (random pick: (Array with: 'true' with: (random upTo: 9999) printString with: '"', random word, '"'))].
	isRecord := (random upTo: 2) = 1.
	stream nextPut: (isRecord ifTrue: [${] ifFalse: [$[]).
	(1 to: 2 + (random upTo: 5))
		do: [:each |
			isRecord ifTrue: [stream nextPut: $"; nextPutAll: random word; nextPutAll: '": '].
			self write: depth - 1 from: random on: stream]
		separatedBy: [stream nextPutAll: ', '].
	stream nextPut: (isRecord ifTrue: [$}] ifFalse: [$]])!

setUp
	| stream |
	stream := WriteStream on: String new.
	self write: 5 from: BenchmarkRandom new on: stream.
	text := stream contents!

run
	^(1 to: 12) inject: 0 into: [:sum :each | sum + (DescentParser new parse: text) weight]!

expected
	^116700! !
