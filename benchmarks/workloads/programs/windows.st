"Morphic: building a browser window, laying it out at several sizes and drawing it."

Benchmark subclass: #WindowsBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

!WindowsBenchmark methodsFor: 'workload'!
isAvailable
	^self hasClasses: #(Browser BrowserWindow)!

setUp
	"Morphs choose their colours by the display's depth, and headless VMs offer different ones."
	| display |
	display := Smalltalk at: #Display.
	display setExtent: display extent depth: 32!

picturesDo: aBlock
	| window |
	window := (Smalltalk at: #BrowserWindow) new.
	window model: ((Smalltalk at: #Browser) new setClass: Fraction selector: #+); buildMorphicWindow.
	300 to: 580 by: 40 do: [:width |
		window morphExtent: width @ 300.
		aBlock value: (window imageForm: 32)].
	window delete!

run
	"A vector engine smooths edges one way with its plugin and another without, so its pixels do not count."
	| sum isExact |
	sum := 0.
	isExact := (self hasClasses: #(VectorEngineWithPlugin)) not.
	self picturesDo: [:form |
		sum := self checksum: sum with: (isExact ifTrue: [self checksumOfPixels: form] ifFalse: [form bits size])].
	^sum!

check: answer
	"Every picture has the many colours of smoothed text."
	self picturesDo: [:form | form bits asSet size > 20 ifFalse: [^false]].
	^true! !
