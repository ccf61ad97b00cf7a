"The image's text system: a text with changing emphasis, wrapped at several widths."

Benchmark subclass: #TextLayoutBenchmark
	instanceVariableNames: 'text'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

!TextLayoutBenchmark methodsFor: 'workload'!
isAvailable
	^self hasClasses: #(TextComposition TextModel TextEditor)!

setUp
	| random |
	random := BenchmarkRandom new.
	text := '' asText.
	1 to: 3000 do: [:index | | word |
		word := (random word, (index \\ 70 = 0 ifTrue: [String with: (Character codePoint: 10)] ifFalse: [' '])) asText.
		text := text, (index \\ 9 = 0 ifTrue: [word bold] ifFalse: [index \\ 13 = 0 ifTrue: [word italic] ifFalse: [word]])]!

linesAtWidth: width
	| model |
	model := (Smalltalk at: #TextModel) withText: text.
	^(Smalltalk at: #TextComposition) new
		setModel: model;
		editor: ((Smalltalk at: #TextEditor) new model: model);
		extentForComposing: width @ 9999999;
		composeAll;
		lines!

run
	^(200 to: 800 by: 200) inject: 0 into: [:sum :width | self checksum: sum with: (self linesAtWidth: width) size]!

check: answer
	"The lines cover the text without gaps, and narrower ones are more."
	| lines next |
	lines := self linesAtWidth: 200.
	next := 1.
	lines do: [:line |
		line first = next ifFalse: [^false].
		next := line last + 1].
	^next = (text size + 1) and: [lines size > ((self linesAtWidth: 800) size * 2)]! !
