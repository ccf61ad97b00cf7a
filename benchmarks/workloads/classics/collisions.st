"Integers in instance variables: balls that bounce off the walls of a box, and off each other in the cells of a grid."

Benchmark subclass: #CollisionsBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Classics'!

Object subclass: #BouncingBall
	instanceVariableNames: 'x y dx dy'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Classics'!

!BouncingBall methodsFor: 'accessing'!
placeBy: random
	x := random upTo: 511.
	y := random upTo: 511.
	dx := (random upTo: 41) - 21.
	dy := (random upTo: 41) - 21!

x
	^x!

y
	^y!

cell
	^y // 64 * 8 + (x // 64) + 1! !

!BouncingBall methodsFor: 'moving'!
move
	"Answer whether the receiver has hit a wall."
	| hasHit |
	hasHit := false.
	x := x + dx.
	y := y + dy.
	(x between: 0 and: 511) ifFalse: [x := (x max: 0) min: 511. dx := dx negated. hasHit := true].
	(y between: 0 and: 511) ifFalse: [y := (y max: 0) min: 511. dy := dy negated. hasHit := true].
	^hasHit!

touches: other
	^(x - other x) abs + (y - other y) abs < 12!

turn
	| old |
	old := dx.
	dx := dy negated.
	dy := old! !

!CollisionsBenchmark methodsFor: 'workload'!
step: balls
	| grid hits |
	grid := Array new: 64.
	hits := 0.
	balls do: [:ball |
		| neighbours |
		ball move ifTrue: [hits := hits + 1].
		neighbours := (grid at: ball cell) ifNil: [grid at: ball cell put: OrderedCollection new].
		neighbours do: [:other | (ball touches: other) ifTrue: [ball turn. other turn. hits := hits + 1]].
		neighbours add: ball].
	^hits!

run
	| random balls |
	random := BenchmarkRandom new.
	balls := (1 to: 200) collect: [:each | BouncingBall new placeBy: random].
	^(1 to: 1500) inject: 0 into: [:sum :each | self checksum: sum with: (self step: balls)]!

expected
	^539713! !
