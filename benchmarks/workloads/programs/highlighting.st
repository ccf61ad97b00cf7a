"The image's syntax highlighter, from source text to Text with colours and emphasis."

Benchmark subclass: #HighlightingBenchmark
	instanceVariableNames: 'sources'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

!HighlightingBenchmark methodsFor: 'workload'!
isAvailable
	^self hasClasses: #(SHTextStylerST80 TextModel)!

setUp
	sources := OrderedCollection new.
	self methodsOf: #(Rectangle OrderedCollection) do: [:class :selector |
		sources add: class -> (class sourceCodeAt: selector) asString]!

styled: aString in: aClass
	| styler |
	styler := (Smalltalk at: #SHTextStylerST80) new.
	styler textModel: (Smalltalk at: #TextModel) new; classOrMetaClass: aClass.
	(styler respondsTo: #convertAndStyle:allowBackgroundStyleProcess:)
		ifTrue: [styler convertAndStyle: aString asText allowBackgroundStyleProcess: false]
		ifFalse: [styler formatAndStyle: aString asText allowBackgroundStyleProcess: false].
	^styler instVarNamed: 'formattedText'!

texts
	^sources collect: [:each | self styled: each value in: each key]!

runCountOf: aText
	^aText runs runs size!

run
	^self texts inject: 0 into: [:sum :each | self checksum: sum with: (self runCountOf: each)]!

check: answer
	"The characters are all there, and in several styles."
	self texts with: sources do: [:text :source |
		(text size = source value size and: [(self runCountOf: text) > 1]) ifFalse: [^false]].
	^true! !
