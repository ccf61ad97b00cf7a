"Two generators in a chain, which swap senders for every value. Cuis 5 has no Generator class, so
the workload brings its own."

Benchmark subclass: #GeneratorsBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!

Object subclass: #SwappingGenerator
	instanceVariableNames: 'otherSide value'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!

!SwappingGenerator methodsFor: 'generating'!
on: aBlock
	"Run aBlock up to its first value. Until then, the other side is this method's sender."
	otherSide := thisContext swapSender: nil.
	aBlock value: self.
	self yield: nil!

yield: anObject
	value := anObject.
	otherSide := thisContext swapSender: otherSide!

atEnd
	^value isNil!

next
	| current |
	current := value.
	self yield: nil.
	^current! !

!GeneratorsBenchmark methodsFor: 'workload'!
run
	| numbers doubles sum |
	numbers := SwappingGenerator new on: [:out | 1 to: 120000 do: [:each | out yield: each]].
	doubles := SwappingGenerator new on: [:out | [numbers atEnd] whileFalse: [out yield: numbers next * 2]].
	sum := 0.
	[doubles atEnd] whileFalse: [sum := sum + doubles next].
	^sum!

expected
	^120000 * 120001! !
