"64-bit arithmetic, whose values do not fit a SmallInteger: FNV-1a hashes of xorshift random numbers."

Benchmark subclass: #HashingBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

Object subclass: #XorshiftRandom
	instanceVariableNames: 'state'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

Object subclass: #FnvHasher
	instanceVariableNames: 'value'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

!XorshiftRandom methodsFor: 'drawing'!
seed: anInteger
	state := anInteger!

next
	state := state bitXor: ((state bitShift: 13) bitAnd: 16rFFFFFFFFFFFFFFFF).
	state := state bitXor: (state bitShift: -7).
	state := state bitXor: ((state bitShift: 17) bitAnd: 16rFFFFFFFFFFFFFFFF).
	^state! !

!FnvHasher methodsFor: 'hashing'!
reset
	value := 16rCBF29CE484222325!

addByte: anInteger
	value := (value bitXor: anInteger) * 16r100000001B3 bitAnd: 16rFFFFFFFFFFFFFFFF!

addWord: anInteger
	0 to: 56 by: 8 do: [:shift | self addByte: ((anInteger bitShift: shift negated) bitAnd: 255)]!

value
	^value! !

!HashingBenchmark methodsFor: 'workload'!
run
	| random hasher |
	random := XorshiftRandom new seed: 88172645463325252.
	hasher := FnvHasher new reset.
	30000 timesRepeat: [hasher addWord: random next].
	^hasher value!

expected
	^249749813238351194! !
