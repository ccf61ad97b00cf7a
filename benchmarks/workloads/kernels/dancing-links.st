"Doubly linked rings, unlinked and relinked in place: counting a board's domino tilings as exact covers."

Benchmark subclass: #DancingLinksBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

Object subclass: #CoverLink
	instanceVariableNames: 'left right up down column'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

CoverLink subclass: #CoverColumn
	instanceVariableNames: 'height'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

CoverLink subclass: #CoverProblem
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

!CoverLink class methodsFor: 'instance creation'!
new
	^self basicNew initialize! !

!CoverLink methodsFor: 'accessing'!
initialize
	left := right := up := down := self!

left
	^left!

left: aLink
	left := aLink!

right
	^right!

right: aLink
	right := aLink!

up
	^up!

up: aLink
	up := aLink!

down
	^down!

down: aLink
	down := aLink!

column
	^column! !

!CoverLink methodsFor: 'linking'!
joinRowOf: aLink
	left := aLink left.
	right := aLink.
	self returnToRow!

joinColumn: aColumn
	column := aColumn.
	up := aColumn up.
	down := aColumn.
	self returnToColumn!

leaveRow
	left right: right.
	right left: left!

returnToRow
	left right: self.
	right left: self!

leaveColumn
	up down: down.
	down up: up.
	column shrink!

returnToColumn
	up down: self.
	down up: self.
	column grow! !

!CoverLink methodsFor: 'enumerating'!
rightwardsDo: aBlock
	| link |
	link := right.
	[link == self] whileFalse: [aBlock value: link. link := link right]!

leftwardsDo: aBlock
	| link |
	link := left.
	[link == self] whileFalse: [aBlock value: link. link := link left]!

downwardsDo: aBlock
	| link |
	link := down.
	[link == self] whileFalse: [aBlock value: link. link := link down]!

upwardsDo: aBlock
	| link |
	link := up.
	[link == self] whileFalse: [aBlock value: link. link := link up]! !

!CoverColumn methodsFor: 'covering'!
initialize
	super initialize.
	height := 0!

height
	^height!

grow
	height := height + 1!

shrink
	height := height - 1!

cover
	self leaveRow.
	self downwardsDo: [:row | row rightwardsDo: [:each | each leaveColumn]]!

uncover
	self upwardsDo: [:row | row leftwardsDo: [:each | each returnToColumn]].
	self returnToRow! !

!CoverProblem methodsFor: 'solving'!
newColumn
	^CoverColumn new joinRowOf: self!

addRowCovering: columns
	| links |
	links := columns collect: [:each | CoverLink new joinColumn: each].
	2 to: links size do: [:index | (links at: index) joinRowOf: links first]!

shortestColumn
	| shortest |
	shortest := right.
	self rightwardsDo: [:each | each height < shortest height ifTrue: [shortest := each]].
	^shortest!

countSolutions
	| chosen count |
	right == self ifTrue: [^1].
	count := 0.
	chosen := self shortestColumn.
	chosen cover.
	chosen downwardsDo: [:row |
		row rightwardsDo: [:each | each column cover].
		count := count + self countSolutions.
		row leftwardsDo: [:each | each column uncover]].
	chosen uncover.
	^count! !

!DancingLinksBenchmark methodsFor: 'workload'!
tilingsOf: width by: height
	| problem squares |
	problem := CoverProblem new.
	squares := (1 to: height) collect: [:y | (1 to: width) collect: [:x | problem newColumn]].
	squares withIndexDo: [:row :y |
		row withIndexDo: [:square :x |
			x < width ifTrue: [problem addRowCovering: (Array with: square with: (row at: x + 1))].
			y < height ifTrue: [problem addRowCovering: (Array with: square with: ((squares at: y + 1) at: x))]]].
	^problem countSolutions!

run
	^(2 to: 7) collect: [:height | self tilingsOf: 6 by: height]!

expected
	^#(13 41 281 1183 6728 31529)! !
