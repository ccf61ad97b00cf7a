"The image's code file reader: a file-out is scanned into changes, which become classes and methods
that are not installed, and each method is laid out again."

Benchmark subclass: #CodeFilesBenchmark
	instanceVariableNames: 'classes text'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

!CodeFilesBenchmark methodsFor: 'workload'!
isAvailable
	^(self hasClasses: #(ChangeList CodeFile))
		and: [(Smalltalk at: #CodeFile) includesSelector: #buildFrom:informingTo:]!

setUp
	| stream |
	classes := self classesNamed: #(Interval Bag Fraction Set).
	stream := WriteStream on: String new.
	classes do: [:class |
		stream nextChunkPut: class definition; newLine.
		class selectors asSortedCollection do: [:selector |
			stream nextPut: $!!; nextChunkPut: class name, ' methodsFor: ', 'all' printString; newLine.
			stream nextChunkPut: (class sourceCodeAt: selector) asString; nextChunkPut: ' '; newLine]].
	text := stream contents!

read
	| changes |
	changes := (Smalltalk at: #ChangeList) new scanFile: (ReadStream on: text) from: 0 to: text size.
	^(Smalltalk at: #CodeFile) new fullName: 'classes.st'; buildFrom: changes changeList informingTo: [:count |]; yourself!

counterpartOf: aClass in: aCodeFile
	^aCodeFile classes detect: [:each | each name = aClass name]!

run
	| file |
	file := self read.
	^classes inject: 0 into: [:sum :class | | pseudo |
		pseudo := self counterpartOf: class in: file.
		pseudo selectors asSortedCollection inject: sum into: [:partial :selector |
			self checksum: partial with: (class parserClass new parse: (pseudo sourceCodeAt: selector) asString class: class) decompileString size]]!

check: answer
	| file |
	file := self read.
	^classes allSatisfy: [:class | (self counterpartOf: class in: file) selectors size = class selectors size]! !
