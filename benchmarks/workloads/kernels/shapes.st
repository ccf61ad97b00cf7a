"Polymorphic objects: areas, perimeters and hit tests over a drawing of mixed shapes."

Benchmark subclass: #ShapesBenchmark
	instanceVariableNames: 'shapes'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

Object subclass: #PlaneShape
	instanceVariableNames: 'center'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

PlaneShape subclass: #PlaneCircle
	instanceVariableNames: 'radius'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

PlaneCircle subclass: #PlaneRing
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

PlaneShape subclass: #PlaneBox
	instanceVariableNames: 'width height'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

PlaneShape subclass: #PlaneDiamond
	instanceVariableNames: 'reach'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

!PlaneShape class methodsFor: 'instance creation'!
at: aPoint size: anInteger
	^self new center: aPoint; scale: anInteger; yourself! !

!PlaneShape methodsFor: 'geometry'!
center: aPoint
	center := aPoint!

contains: aPoint
	^self containsOffset: aPoint - center!

isCompact
	^self perimeter squared < (self area * 17)! !

!PlaneCircle methodsFor: 'geometry'!
scale: anInteger
	radius := anInteger!

area
	^Float pi * radius squared!

perimeter
	^2 * Float pi * radius!

containsOffset: aPoint
	^aPoint x squared + aPoint y squared <= radius squared! !

!PlaneRing methodsFor: 'geometry'!
area
	^super area * 0.75!

perimeter
	^super perimeter * 1.5!

containsOffset: aPoint
	^(super containsOffset: aPoint) and: [(super containsOffset: aPoint * 2) not]! !

!PlaneBox methodsFor: 'geometry'!
scale: anInteger
	width := anInteger * 2.
	height := anInteger + 10!

area
	^width * height!

perimeter
	^2 * (width + height)!

containsOffset: aPoint
	^(aPoint x between: 0 and: width) and: [aPoint y between: 0 and: height]! !

!PlaneDiamond methodsFor: 'geometry'!
scale: anInteger
	reach := anInteger!

area
	^2 * reach squared!

perimeter
	^4 * 2 sqrt * reach!

containsOffset: aPoint
	^aPoint x abs + aPoint y abs <= reach! !

!ShapesBenchmark methodsFor: 'workload'!
setUp
	| random kinds |
	random := BenchmarkRandom new.
	kinds := Array with: PlaneCircle with: PlaneRing with: PlaneBox with: PlaneDiamond.
	shapes := OrderedCollection new.
	500 timesRepeat: [
		shapes add: ((random pick: kinds) at: (random upTo: 200) @ (random upTo: 200) size: (random upTo: 60))]!

run
	| covered compact |
	covered := 0.
	compact := 0.
	1 to: 200 by: 6 do: [:x |
		1 to: 200 by: 6 do: [:y |
			shapes do: [:shape |
				(shape contains: x @ y) ifTrue: [
					covered := covered + shape area.
					shape isCompact ifTrue: [compact := compact + 1]]]]].
	^Array with: covered rounded with: compact!

expected
	^#(206301104 22829)! !
