"Recursion with backtracking: every way to place ten queens."

Benchmark subclass: #QueensBenchmark
	instanceVariableNames: 'columns'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

!QueensBenchmark methodsFor: 'workload'!
isSafe: column
	| row |
	row := columns size + 1.
	columns withIndexDo: [:otherColumn :otherRow |
		(otherColumn = column or: [(otherColumn - column) abs = (row - otherRow)]) ifTrue: [^false]].
	^true!

solutionsOnBoardOf: size
	columns size = size ifTrue: [^1].
	^(1 to: size) inject: 0 into: [:count :column |
		(self isSafe: column) ifTrue: [count + (self solutionsWith: column onBoardOf: size)] ifFalse: [count]]!

solutionsWith: column onBoardOf: size
	| count |
	columns addLast: column.
	count := self solutionsOnBoardOf: size.
	columns removeLast.
	^count!

run
	columns := OrderedCollection new.
	^self solutionsOnBoardOf: 10!

expected
	^724! !
