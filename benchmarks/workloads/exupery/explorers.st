"Building an object explorer on a large collection, expanding every row, and drawing it."

Benchmark subclass: #ExplorersBenchmark
	instanceVariableNames: 'subject'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Exupery'!

!ExplorersBenchmark methodsFor: 'workload'!
isAvailable
	^self hasClasses: #(ObjectExplorer ObjectExplorerWindow HierarchicalListMorph)!

setUp
	subject := (1 to: 300) collect: [:each | each @ each squared]!

morphsIn: window kind: className
	| found |
	found := OrderedCollection new.
	window allMorphsDo: [:each | (each isKindOf: (Smalltalk at: className)) ifTrue: [found add: each]].
	^found!

run
	| window |
	window := (Smalltalk at: #ObjectExplorerWindow) new.
	window model: ((Smalltalk at: #ObjectExplorer) new rootObject: subject); buildMorphicWindow.
	(self morphsIn: window kind: #HierarchicalListMorph) first
		expandAllAsPer: [:row | row withoutListWrapper isNumber not].
	window morphExtent: 400 @ 500; imageForm: 32.
	^[(self morphsIn: window kind: #IndentingListItemMorph) size] ensure: [window delete]!

expected
	"The root, and each Point with its two coordinates."
	^1 + (subject size * 3)! !
