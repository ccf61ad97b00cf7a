"Floats in arrays: powers of a Markov chain's transition matrix."

Benchmark subclass: #MatricesBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

Object subclass: #DenseMatrix
	instanceVariableNames: 'order elements'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

!DenseMatrix class methodsFor: 'instance creation'!
order: anInteger tabulate: aBlock
	| matrix |
	matrix := self new setOrder: anInteger.
	1 to: anInteger do: [:row |
		1 to: anInteger do: [:column | matrix at: row at: column put: (aBlock value: row value: column)]].
	^matrix! !

!DenseMatrix methodsFor: 'arithmetic'!
setOrder: anInteger
	order := anInteger.
	elements := Array new: order * order!

at: row at: column
	^elements at: row - 1 * order + column!

at: row at: column put: aNumber
	^elements at: row - 1 * order + column put: aNumber!

* other
	^DenseMatrix order: order tabulate: [:row :column |
		(1 to: order) inject: 0.0 into: [:sum :k | sum + ((self at: row at: k) * (other at: k at: column))]]!

trace
	^(1 to: order) inject: 0.0 into: [:sum :i | sum + (self at: i at: i)]! !

!MatricesBenchmark methodsFor: 'workload'!
run
	| step power traces |
	step := DenseMatrix order: 48 tabulate: [:row :column | (row + column \\ 48 + 1) / 1176.0].
	power := step.
	traces := 0.0.
	12 timesRepeat: [
		power := power * step.
		traces := traces + power trace].
	^(traces * 1000000000) rounded!

expected
	^12342349498! !
