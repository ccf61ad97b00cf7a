"Slow spots and leaks, for planting in the work of any image. Each is a method that takes a name and
does something plausible with it, badly."!

Object subclass: #Planted
	instanceVariableNames: 'entries shapes buffer'
	classVariableNames: 'History Mode' poolDictionaries: '' category: 'Planted'!

Object subclass: #PlantedLink
	instanceVariableNames: 'next payload'
	classVariableNames: '' poolDictionaries: '' category: 'Planted'!

!PlantedLink methodsFor: 'accessing'!
next: aLink payload: anObject
	next := aLink.
	payload := anObject! !

!Planted methodsFor: 'slow'!
search: name
	"Quadratic."
	entries ifNil: [entries := OrderedCollection new].
	(entries anySatisfy: [:each | each = name]) ifFalse: [entries add: name]!

dispatch: name
	"Megamorphic."
	| count |
	shapes ifNil: [shapes := {1. $a. 'b'. #c. 1.5. nil. true. #(1). 1@2. 1->2. 1/2. Set new. Object new. 1 to: 2}].
	count := 0.
	1 to: 1500 do: [:turn | 1 to: shapes size do: [:index | (shapes at: index) isString ifTrue: [count := count + 1]]].
	^count!

allocate: name
	1 to: 1500 do: [:turn | buffer := Array new: 200]!

scan: name
	"A slow primitive."
	buffer ifNil: [buffer := String new: 4000000 withAll: $a].
	^buffer hash!

deoptimise: name
	"Each round makes the loop's frame, and the code that is running it, out of date."
	| sum |
	sum := 0.
	1 to: 300 do: [:round |
		1 to: 20 do: [:index | sum := sum + index].
		thisContext tempAt: 2 put: 0].
	^sum! !

!Planted methodsFor: 'leaking'!
remember: name
	History ifNil: [History := OrderedCollection new].
	History add: name -> (Array new: 400)!

chain: name
	1 to: 40 do: [:turn | entries := PlantedLink new next: entries payload: name copy]! !
