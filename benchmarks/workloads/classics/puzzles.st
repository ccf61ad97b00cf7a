"Recursion: the towers of Hanoi on linked discs, and every order of a row of numbers."

Benchmark subclass: #PuzzlesBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Classics'!

Object subclass: #TowerDisc
	instanceVariableNames: 'width below'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Classics'!

Object subclass: #TowerGame
	instanceVariableNames: 'pegs moves'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Classics'!

Object subclass: #RowShuffler
	instanceVariableNames: 'row'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Classics'!

!TowerDisc methodsFor: 'accessing'!
width
	^width!

width: anInteger
	width := anInteger!

below
	^below!

below: aDisc
	below := aDisc! !

!TowerGame methodsFor: 'playing'!
put: aDisc on: peg
	| top |
	top := pegs at: peg.
	(top notNil and: [top width <= aDisc width]) ifTrue: [self error: 'the disc is too wide'].
	aDisc below: top.
	pegs at: peg put: aDisc!

takeFrom: peg
	| top |
	top := pegs at: peg.
	pegs at: peg put: top below.
	top below: nil.
	^top!

move: count from: source to: target
	count = 1 ifTrue: [
		moves := moves + 1.
		^self put: (self takeFrom: source) on: target].
	self move: count - 1 from: source to: 6 - source - target.
	self move: 1 from: source to: target.
	self move: count - 1 from: 6 - source - target to: target!

play: count
	pegs := Array new: 3.
	moves := 0.
	count to: 1 by: -1 do: [:width | self put: (TowerDisc new width: width) on: 1].
	self move: count from: 1 to: 3.
	^moves! !

!RowShuffler methodsFor: 'shuffling'!
row: anArray
	row := anArray!

exchange: index with: otherIndex
	| old |
	old := row at: index.
	row at: index put: (row at: otherIndex).
	row at: otherIndex put: old!

risingOrdersOf: count
	"How many orders of the first count numbers leave the row's first below its last."
	| found |
	count = 1 ifTrue: [^row first < row last ifTrue: [1] ifFalse: [0]].
	found := 0.
	count to: 1 by: -1 do: [:index |
		self exchange: index with: count.
		found := found + (self risingOrdersOf: count - 1).
		self exchange: index with: count].
	^found! !

!PuzzlesBenchmark methodsFor: 'workload'!
run
	^Array with: (TowerGame new play: 19) with: ((RowShuffler new row: (1 to: 9) asArray) risingOrdersOf: 9)!

expected
	^#(524287 181440)! !
