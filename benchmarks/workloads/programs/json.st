"A JSON service: it writes an order book, parses it, validates it against a schema, answers path
queries on it and prints it with indentation."

Benchmark subclass: #JsonBenchmark
	instanceVariableNames: 'orders'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

Error subclass: #JsonFault
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

Notification subclass: #JsonWarning
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

Object subclass: #JsonReader
	instanceVariableNames: 'stream'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

Object subclass: #JsonWriter
	instanceVariableNames: 'stream'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

JsonWriter subclass: #JsonPrettyWriter
	instanceVariableNames: 'depth'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

Object subclass: #JsonRule
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

JsonRule subclass: #JsonTextRule
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

JsonRule subclass: #JsonRangeRule
	instanceVariableNames: 'low high'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

JsonRule subclass: #JsonChoiceRule
	instanceVariableNames: 'choices'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

JsonRule subclass: #JsonOptionalRule
	instanceVariableNames: 'rule'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

JsonRule subclass: #JsonListRule
	instanceVariableNames: 'rule'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

JsonRule subclass: #JsonRecordRule
	instanceVariableNames: 'fields'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

Object subclass: #JsonPath
	instanceVariableNames: 'steps'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

Object subclass: #JsonFieldStep
	instanceVariableNames: 'name'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

Object subclass: #JsonIndexStep
	instanceVariableNames: 'index'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

Object subclass: #JsonEveryStep
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

!Object methodsFor: '*benchmarks-json'!
writeJsonWith: aWriter
	aWriter literal: self printString! !

!UndefinedObject methodsFor: '*benchmarks-json'!
writeJsonWith: aWriter
	aWriter literal: 'null'! !

!Fraction methodsFor: '*benchmarks-json'!
writeJsonWith: aWriter
	aWriter decimal: self! !

!String methodsFor: '*benchmarks-json'!
writeJsonWith: aWriter
	aWriter string: self! !

!Collection methodsFor: '*benchmarks-json'!
writeJsonWith: aWriter
	aWriter array: self! !

!Dictionary methodsFor: '*benchmarks-json'!
writeJsonWith: aWriter
	aWriter object: self! !

!JsonWriter methodsFor: 'writing'!
textOf: anObject
	stream := WriteStream on: String new.
	self value: anObject.
	^stream contents!

value: anObject
	anObject writeJsonWith: self!

literal: aString
	stream nextPutAll: aString!

decimal: aFraction
	| hundredths |
	hundredths := (aFraction * 100) rounded.
	stream print: hundredths // 100; nextPut: $.; print: hundredths // 10 \\ 10; print: hundredths \\ 10!

string: aString
	stream nextPut: $".
	aString do: [:each | self character: each].
	stream nextPut: $"!

character: aCharacter
	aCharacter codePoint < 32 ifTrue: [^self escape: aCharacter codePoint].
	('"\' includes: aCharacter) ifTrue: [stream nextPut: $\].
	stream nextPut: aCharacter!

escape: code
	stream nextPutAll: '\u'; nextPutAll: ((code + 16r10000 printStringBase: 16) copyFrom: 2 to: 5)!

array: aCollection
	self between: '[]' each: aCollection do: [:each | self value: each]!

object: aDictionary
	self between: '{}' each: aDictionary keys asSortedCollection do: [:key | self key: key; value: (aDictionary at: key)]!

key: aString
	self string: aString; literal: ':'!

between: brackets each: items do: aBlock
	self open: brackets first.
	items do: aBlock separatedBy: [self separate].
	self close: brackets last!

open: aCharacter
	stream nextPut: aCharacter!

separate
	stream nextPut: $,!

close: aCharacter
	stream nextPut: aCharacter! !

!JsonPrettyWriter methodsFor: 'writing'!
textOf: anObject
	depth := 0.
	^super textOf: anObject!

newLine
	stream nextPut: (Character codePoint: 10).
	depth timesRepeat: [stream space; space]!

key: aString
	super key: aString.
	stream space!

open: aCharacter
	super open: aCharacter.
	depth := depth + 1.
	self newLine!

separate
	super separate.
	self newLine!

close: aCharacter
	depth := depth - 1.
	self newLine.
	super close: aCharacter! !

!JsonReader methodsFor: 'reading'!
read: aString
	stream := ReadStream on: aString.
	^self value!

fail: aString
	JsonFault new signal: aString, ' at ', stream position printString!

skipSpace
	[stream atEnd not and: [stream peek isSeparator]] whileTrue: [stream next]!

accept: aCharacter
	self skipSpace.
	^stream peekFor: aCharacter!

expect: aCharacter
	(self accept: aCharacter) ifFalse: [self fail: 'expected ', (String with: aCharacter)]!

value
	(self accept: ${) ifTrue: [^self object].
	(self accept: $[) ifTrue: [^self array].
	(self accept: $") ifTrue: [^self string].
	(self accept: $-) ifTrue: [^self number negated].
	^self atDigit ifTrue: [self number] ifFalse: [self constant]!

until: closer do: aBlock
	(self accept: closer) ifTrue: [^self].
	[aBlock value. self accept: $,] whileTrue.
	self expect: closer!

object
	| object |
	object := Dictionary new.
	self until: $} do: [object add: self member].
	^object!

member
	| key |
	key := self expect: $"; string.
	self expect: $:.
	^key -> self value!

array
	| array |
	array := OrderedCollection new.
	self until: $] do: [array add: self value].
	^array asArray!

nextCharacter
	^stream next ifNil: [self fail: 'unexpected end']!

string
	| text |
	text := WriteStream on: (String new: 16).
	[stream peekFor: $"] whileFalse: [
		text nextPut: ((stream peekFor: $\) ifTrue: [self escaped] ifFalse: [self nextCharacter])].
	^text contents!

escaped
	(stream peekFor: $u) ifFalse: [^self nextCharacter].
	^Character codePoint: ((stream next: 4) inject: 0 into: [:code :each | code * 16 + each asUppercase digitValue])!

atDigit
	^stream atEnd not and: [stream peek isDigit]!

integer
	| value |
	value := 0.
	[self atDigit] whileTrue: [value := value * 10 + stream next digitValue].
	^value!

number
	| whole |
	whole := self integer.
	^(stream peekFor: $.) ifTrue: [whole + self decimals] ifFalse: [whole]!

decimals
	| start |
	start := stream position.
	^self integer / (10 raisedTo: stream position - start)!

constant
	(self acceptWord: 'true') ifTrue: [^true].
	(self acceptWord: 'false') ifTrue: [^false].
	(self acceptWord: 'null') ifTrue: [^nil].
	self fail: 'expected a value'!

acceptWord: aString
	^stream peek = aString first and: [(stream next: aString size) = aString]! !

!JsonRule methodsFor: 'validating'!
validate: value at: path
	(self accepts: value) ifFalse: [self complainAt: path]!

complainAt: path
	JsonWarning new signal: path, ' should be ', self printString!

optional
	^JsonOptionalRule new rule: self!

list
	^JsonListRule new rule: self! !

!JsonTextRule methodsFor: 'validating'!
accepts: value
	^value isString and: [value notEmpty and: [value first isLetter]]!

printOn: aStream
	aStream nextPutAll: 'text'! !

!JsonRangeRule methodsFor: 'validating'!
from: aNumber to: anotherNumber
	low := aNumber.
	high := anotherNumber!

accepts: value
	^value isNumber and: [value between: low and: high]!

printOn: aStream
	aStream nextPutAll: 'from '; print: low; nextPutAll: ' to '; print: high! !

!JsonChoiceRule methodsFor: 'validating'!
among: values
	choices := values!

accepts: value
	^choices includes: value!

printOn: aStream
	choices do: [:each | aStream print: each] separatedBy: [aStream nextPutAll: ' or ']! !

!JsonOptionalRule methodsFor: 'validating'!
rule: aRule
	rule := aRule!

validate: value at: path
	value ifNotNil: [rule validate: value at: path]! !

!JsonListRule methodsFor: 'validating'!
rule: aRule
	rule := aRule!

validate: value at: path
	value withIndexDo: [:each :index | rule validate: each at: path, '.', index printString]! !

!JsonRecordRule methodsFor: 'validating'!
fields
	^fields ifNil: [fields := OrderedCollection new]!

field: name is: aRule
	self fields add: name -> aRule!

validate: value at: path
	fields do: [:each | each value validate: (value at: each key ifAbsent: [nil]) at: path, '.', each key]! !

!JsonPath methodsFor: 'querying'!
parse: aString
	| stream |
	stream := ReadStream on: aString.
	steps := OrderedCollection new.
	[stream atEnd] whileFalse: [steps add: (self stepFor: (stream upTo: $.))]!

stepFor: aString
	aString = '*' ifTrue: [^JsonEveryStep new].
	(aString allSatisfy: [:each | each isDigit]) ifTrue: [^JsonIndexStep new index: (JsonReader new read: aString)].
	^JsonFieldStep new name: aString!

matchesIn: document
	^steps inject: (Array with: document) into: [:values :step | self follow: step from: values]!

follow: step from: values
	| matches |
	matches := OrderedCollection new.
	values do: [:each | matches addAll: (step matchesIn: each)].
	^matches! !

!JsonFieldStep methodsFor: 'querying'!
name: aString
	name := aString!

matchesIn: object
	^(object includesKey: name) ifTrue: [Array with: (object at: name)] ifFalse: [#()]! !

!JsonIndexStep methodsFor: 'querying'!
index: anInteger
	index := anInteger!

matchesIn: array
	^array copyFrom: index to: (index min: array size)! !

!JsonEveryStep methodsFor: 'querying'!
matchesIn: array
	^array! !

!JsonBenchmark methodsFor: 'workload'!
itemFrom: random
	^Dictionary new
		at: 'product' put: random word;
		at: 'price' put: (random upTo: 9999) / 100;
		at: 'quantity' put: (random upTo: 12) - 2;
		yourself!

orderFrom: random
	^Dictionary new
		at: 'id' put: (random upTo: 1000000) * 100000000000000;
		at: 'customer' put: random word, ' "', random word, '"', (String with: (Character codePoint: 9));
		at: 'state' put: (random pick: #('open' 'paid' 'sent' 'lost'));
		at: 'gift' put: (random pick: (Array with: true with: false with: nil));
		at: 'items' put: ((1 to: (random upTo: 4)) collect: [:each | self itemFrom: random]);
		yourself!

setUp
	| random |
	random := BenchmarkRandom new.
	orders := (1 to: 20) collect: [:each | self orderFrom: random]!

itemRule
	^JsonRecordRule new
		field: 'product' is: JsonTextRule new;
		field: 'price' is: (JsonRangeRule new from: 1 to: 95);
		field: 'quantity' is: (JsonRangeRule new from: 1 to: 10)!

orderRule
	^JsonRecordRule new
		field: 'customer' is: JsonTextRule new;
		field: 'state' is: (JsonChoiceRule new among: #('open' 'paid' 'sent'));
		field: 'gift' is: (JsonChoiceRule new among: (Array with: true with: false)) optional;
		field: 'items' is: self itemRule list!

warningsAbout: document
	| warnings |
	warnings := OrderedCollection new.
	[self orderRule list validate: document at: 'orders']
		on: JsonWarning do: [:warning | warnings add: warning messageText. warning resume].
	^warnings!

query: aString in: document
	^(JsonPath new parse: aString) matchesIn: document!

respondTo: request
	| document |
	document := [JsonReader new read: request] on: JsonFault do: [:fault | ^fault messageText].
	^JsonPrettyWriter new textOf: (Dictionary new
		at: 'warnings' put: (self warningsAbout: document);
		at: 'total' put: ((self query: '*.items.*.price' in: document) inject: 0 into: [:sum :each | sum + each]);
		at: 'states' put: (self query: '*.state' in: document) asSet asSortedCollection;
		at: 'third' put: (self query: '3' in: document);
		yourself)!

run
	^(1 to: 50) inject: 0 into: [:sum :each | | request responses |
		request := JsonWriter new textOf: orders.
		responses := (self respondTo: request), (self respondTo: (request copyFrom: 1 to: each * 7)).
		self checksum: sum with: (self checksumOf: responses)]!

expected
	^537021! !
