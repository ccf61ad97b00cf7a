"Loops over arrays: a sieve for primes, and the gaps between them sorted by insertion."

Benchmark subclass: #SieveBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Classics'!

Object subclass: #PrimeSieve
	instanceVariableNames: 'flags'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Classics'!

!PrimeSieve methodsFor: 'sieving'!
upTo: limit
	flags := Array new: limit withAll: true.
	2 to: limit do: [:number | (flags at: number) ifTrue: [self strikeMultiplesOf: number]]!

strikeMultiplesOf: prime
	| multiple |
	multiple := prime + prime.
	[multiple <= flags size] whileTrue: [
		flags at: multiple put: false.
		multiple := multiple + prime]!

primesDo: aBlock
	2 to: flags size do: [:number | (flags at: number) ifTrue: [aBlock value: number]]! !

!SieveBenchmark methodsFor: 'workload'!
sort: numbers
	2 to: numbers size do: [:index |
		| number place |
		number := numbers at: index.
		place := index.
		[place > 1 and: [(numbers at: place - 1) > number]] whileTrue: [
			numbers at: place put: (numbers at: place - 1).
			place := place - 1].
		numbers at: place put: number].
	^numbers!

gapsUpTo: limit
	| gaps last |
	gaps := WriteStream on: (Array new: 16).
	last := 2.
	(PrimeSieve new upTo: limit) primesDo: [:prime | gaps nextPut: prime - last. last := prime].
	^gaps contents!

run
	| sum |
	sum := 0.
	1 to: 200 do: [:each | sum := self checksum: sum with: (self gapsUpTo: 5000 + each) size].
	^(self sort: (self gapsUpTo: 20000)) inject: sum into: [:total :each | self checksum: total with: each]!

expected
	^57967! !
