"BitBlt on 32-bit Forms: filling, copying, alpha blending, and drawing text."

Benchmark subclass: #BitBltBenchmark
	instanceVariableNames: 'target sprite'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Primitives'!

BitBltBenchmark subclass: #BitBltFillBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Primitives'!

BitBltBenchmark subclass: #BitBltCopyBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Primitives'!

BitBltBenchmark subclass: #BitBltBlendBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Primitives'!

BitBltBenchmark subclass: #BitBltTextBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Primitives'!

!BitBltBenchmark methodsFor: 'workload'!
isAvailable
	^self hasClasses: #(Form BitBlt Color)!

formClass
	^Smalltalk at: #Form!

colorClass
	^Smalltalk at: #Color!

setUp
	"The sprite's pixels have every degree of transparency."
	| random |
	random := BenchmarkRandom new.
	target := self formClass extent: 800 @ 600 depth: 32.
	sprite := self formClass extent: 256 @ 256 depth: 32.
	1 to: sprite bits size do: [:index | sprite bits at: index put: index \\ 256 * 16r1000000 + (random upTo: 16rFFFFFF)]!

run
	| random |
	random := BenchmarkRandom new.
	target fillColor: self colorClass white.
	self count timesRepeat: [
		self drawIn: ((random upTo: 700) @ (random upTo: 500) extent: (random upTo: 256) @ (random upTo: 256))].
	^self checksumOfPixels: target! !

!BitBltFillBenchmark methodsFor: 'workload'!
isAvailable
	^self hasCuisClasses: #(Form BitBlt Color)!

count
	^8000!

drawIn: aRectangle
	target fill: aRectangle fillColor: (aRectangle left odd ifTrue: [self colorClass red] ifFalse: [self colorClass blue])!

expected
	^127361! !

!BitBltCopyBenchmark methodsFor: 'workload'!
count
	^8000!

drawIn: aRectangle
	target copy: aRectangle from: 0 @ 0 in: sprite rule: self formClass over!

expected
	^912872! !

!BitBltBlendBenchmark methodsFor: 'workload'!
count
	^800!

drawIn: aRectangle
	target copy: aRectangle from: 0 @ 0 in: sprite rule: self formClass blend!

expected
	^332469! !

!BitBltTextBenchmark methodsFor: 'workload'!
isAvailable
	^self hasClasses: #(Form BitBltCanvas Color)!

count
	^500!

drawIn: aRectangle
	((Smalltalk at: #BitBltCanvas) onForm: target)
		drawString: 'Sphinx of black quartz, judge my vow: 0123456789' at: aRectangle origin font: nil color: self colorClass black!

check: answer
	"The font is the image's. Smoothed glyphs leave many shades, and nothing is drawn in the top row."
	^target bits asSet size > 20 and: [(target bits copyFrom: 1 to: target width) asSet size = 1]! !
