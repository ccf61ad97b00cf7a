"Small methods and collections: a planner orders one-way constraints, and then propagates changes through them."

Benchmark subclass: #ConstraintsBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Classics'!

Object subclass: #ConstrainedCell
	instanceVariableNames: 'value constraints mark'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Classics'!

Object subclass: #CellConstraint
	instanceVariableNames: 'left right isForward'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Classics'!

CellConstraint subclass: #SameConstraint
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Classics'!

CellConstraint subclass: #OffsetConstraint
	instanceVariableNames: 'offset'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Classics'!

CellConstraint subclass: #MirrorConstraint
	instanceVariableNames: 'axis'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Classics'!

Object subclass: #ConstraintPlanner
	instanceVariableNames: 'mark'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Classics'!

!ConstrainedCell methodsFor: 'accessing'!
value
	^value!

value: anInteger
	value := anInteger!

constraints
	^constraints ifNil: [constraints := OrderedCollection new]!

mark
	^mark!

mark: anInteger
	mark := anInteger! !

!CellConstraint methodsFor: 'planning'!
between: aCell and: anotherCell
	left := aCell.
	right := anotherCell.
	left constraints add: self.
	right constraints add: self!

flowFrom: aCell
	isForward := aCell == left!

otherThan: aCell
	^aCell == left ifTrue: [right] ifFalse: [left]!

input
	^isForward ifTrue: [left] ifFalse: [right]!

output
	^isForward ifTrue: [right] ifFalse: [left]! !

!SameConstraint methodsFor: 'solving'!
execute
	self output value: self input value! !

!OffsetConstraint methodsFor: 'solving'!
offset: aCell
	offset := aCell!

execute
	isForward
		ifTrue: [right value: left value + offset value]
		ifFalse: [left value: right value - offset value]! !

!MirrorConstraint methodsFor: 'solving'!
axis: aCell
	axis := aCell!

execute
	self output value: 2 * axis value - self input value! !

!ConstraintPlanner methodsFor: 'planning'!
planFrom: aCell
	| plan pending |
	mark := (mark ifNil: [0]) + 1.
	plan := OrderedCollection new.
	pending := OrderedCollection with: aCell.
	aCell mark: mark.
	[pending isEmpty] whileFalse: [
		| cell |
		cell := pending removeFirst.
		cell constraints do: [:each |
			(each otherThan: cell) mark = mark ifFalse: [
				each flowFrom: cell.
				each output mark: mark.
				plan add: each.
				pending add: each output]]].
	^plan! !

!ConstraintsBenchmark methodsFor: 'workload'!
constraintFrom: random
	| kind constant |
	kind := random upTo: 6.
	constant := ConstrainedCell new value: (random upTo: 50).
	kind = 1 ifTrue: [^OffsetConstraint new offset: constant].
	kind = 2 ifTrue: [^MirrorConstraint new axis: constant].
	^SameConstraint new!

run
	| random cells planner sum |
	random := BenchmarkRandom new.
	cells := (1 to: 400) collect: [:each | ConstrainedCell new value: 0].
	2 to: cells size do: [:index |
		(self constraintFrom: random) between: (cells at: (index - (random upTo: 3) max: 1)) and: (cells at: index)].
	planner := ConstraintPlanner new.
	sum := 0.
	200 timesRepeat: [
		| edited plan |
		edited := random pick: cells.
		plan := planner planFrom: edited.
		1 to: 20 do: [:value |
			edited value: value.
			plan do: [:each | each execute].
			sum := self checksum: sum with: cells last value]].
	^sum!

expected
	^347809! !
