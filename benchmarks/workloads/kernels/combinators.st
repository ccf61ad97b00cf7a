"Closures composed and kept in objects: a calculator built from parser combinators."

Benchmark subclass: #CombinatorsBenchmark
	instanceVariableNames: 'sources'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

Object subclass: #BlockParser
	instanceVariableNames: 'block'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

!BlockParser class methodsFor: 'instance creation'!
on: aBlock
	"aBlock takes a stream and answers a result, or nil to fail."
	^self new block: aBlock!

satisfying: aBlock
	^self on: [:stream | (stream atEnd not and: [aBlock value: stream peek]) ifTrue: [stream next]]!

for: aCharacter
	^self satisfying: [:each | each = aCharacter]! !

!BlockParser methodsFor: 'parsing'!
block: aBlock
	block := aBlock!

parse: aStream
	| start |
	start := aStream position.
	^(block value: aStream) ifNil: [aStream position: start. nil]! !

!BlockParser methodsFor: 'combining'!
orElse: aParser
	^BlockParser on: [:stream | (self parse: stream) ifNil: [aParser parse: stream]]!

map: aBlock
	^BlockParser on: [:stream | (self parse: stream) ifNotNil: [:result | aBlock value: result]]!

then: aParser into: aBlock
	^BlockParser on: [:stream |
		(self parse: stream) ifNotNil: [:first |
			(aParser parse: stream) ifNotNil: [:second | aBlock value: first value: second]]]!

between: opening and: closing
	^(opening then: self into: [:bracket :result | result]) then: closing into: [:result :bracket | result]!

many
	^BlockParser on: [:stream |
		| results next |
		results := OrderedCollection new.
		[(next := self parse: stream) isNil] whileFalse: [results add: next].
		results]!

joinedBy: operatorParser
	"Fold from the left with the two-argument blocks that operatorParser answers."
	| step |
	step := operatorParser then: self into: [:operator :right | [:left | operator value: left value: right]].
	^self then: step many into: [:first :steps | steps inject: first into: [:left :each | each value: left]]! !

!CombinatorsBenchmark methodsFor: 'workload'!
operator: aCharacter doing: aBlock
	^(BlockParser for: aCharacter) map: [:each | aBlock]!

calculator
	| digit number sum factor product terms |
	digit := (BlockParser satisfying: [:each | each isDigit]) map: [:each | each digitValue].
	number := digit then: digit many into: [:first :rest | rest inject: first into: [:total :each | total * 10 + each]].
	sum := BlockParser new.
	factor := number orElse: (sum between: (BlockParser for: $() and: (BlockParser for: $))).
	product := factor joinedBy: (self operator: $* doing: [:a :b | a * b \\ 10007]).
	terms := product joinedBy:
		((self operator: $+ doing: [:a :b | a + b]) orElse: (self operator: $- doing: [:a :b | a - b])).
	^sum block: [:stream | terms parse: stream]!

sourceOfDepth: depth from: random
	| source |
	depth = 0 ifTrue: [^(random upTo: 999) printString].
	source := (self sourceOfDepth: depth - 1 from: random), (random pick: #('+' '-' '*')),
		(self sourceOfDepth: (random upTo: depth) - 1 from: random).
	^(random upTo: 2) = 1 ifTrue: ['(', source, ')'] ifFalse: [source]!

setUp
	| random |
	random := BenchmarkRandom new.
	sources := (1 to: 2000) collect: [:each | self sourceOfDepth: 6 from: random]!

run
	| calculator |
	calculator := self calculator.
	^sources inject: 0 into: [:sum :each | self checksum: sum with: (calculator parse: (ReadStream on: each))]!

expected
	^140783! !
