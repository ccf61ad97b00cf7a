"The vector graphics engine of recent Cuis images, in its pure Smalltalk form even on a VM that has
the plugin: strokes, translucent fills, and TrueType text with sub-pixel smoothing."

Benchmark subclass: #VectorBenchmark
	instanceVariableNames: 'form canvas'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Drawing'!

VectorBenchmark subclass: #VectorStrokesBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Drawing'!

VectorBenchmark subclass: #VectorFillsBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Drawing'!

VectorBenchmark subclass: #VectorTextBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Drawing'!

!VectorBenchmark methodsFor: 'workload'!
isAvailable
	^self hasClasses: #(VectorCanvas VectorEngineWholePixel VectorEngineSubPixel)!

engineName
	^#VectorEngineWholePixel!

colorClass
	^Smalltalk at: #Color!

setUp
	form := (Smalltalk at: #Form) extent: 400 @ 300 depth: 32.
	canvas := (Smalltalk at: #VectorCanvas) basicNew
		setVectorEngine: ((Smalltalk at: self engineName) onForm: form);
		initializeWithTranslation: 0 @ 0!

pointFrom: random
	^(random upTo: 400) @ (random upTo: 300)!

colorFrom: random
	^self colorClass r: (random upTo: 8) / 8 g: (random upTo: 8) / 8 b: (random upTo: 8) / 8 alpha: 0.75!

run
	| random |
	random := BenchmarkRandom new.
	form fillColor: self colorClass white.
	self count timesRepeat: [self drawWith: random].
	^self checksumOfPixels: form! !

!VectorStrokesBenchmark methodsFor: 'workload'!
count
	^14!

drawWith: random
	canvas strokeWidth: (random upTo: 4) color: (self colorFrom: random) do: [
		canvas
			moveTo: (self pointFrom: random);
			lineTo: (self pointFrom: random);
			quadraticBezierTo: (self pointFrom: random) control: (self pointFrom: random)]!

expected
	^269768! !

!VectorFillsBenchmark methodsFor: 'workload'!
count
	^8!

drawWith: random
	canvas strokeWidth: 2 color: self colorClass black fillColor: (self colorFrom: random) do: [
		canvas circleCenter: (self pointFrom: random) radius: 10 + (random upTo: 50)]!

expected
	^59982! !

!VectorTextBenchmark methodsFor: 'workload'!
engineName
	^#VectorEngineSubPixel!

count
	^4!

drawWith: random
	canvas drawString: 'Sphinx of black quartz, judge my vow' at: (self pointFrom: random) // 2 font: nil color: (self colorFrom: random)!

check: answer
	"The font is the image's. Smoothed glyphs leave many shades."
	^form bits asSet size > 100! !
