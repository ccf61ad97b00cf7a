"The image's own numeric tower: digits of pi, Bernoulli numbers, modular powers and square roots."

Benchmark subclass: #LargeNumbersBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

!LargeNumbersBenchmark methodsFor: 'workload'!
arcTanOfInverse: n scale: scale
	| power sum divisor |
	power := scale // n.
	sum := 0.
	divisor := 1.
	[power = 0] whileFalse: [
		sum := sum + (power quo: divisor).
		power := power negated quo: n squared.
		divisor := divisor + 2].
	^sum!

piDigits: count
	"Machin's formula, with ten guard digits."
	| scale |
	scale := 10 raisedTo: count + 10.
	^(self arcTanOfInverse: 5 scale: scale) * 16 - ((self arcTanOfInverse: 239 scale: scale) * 4) // (10 raisedTo: 10)!

bernoulli: n
	"The Akiyama-Tanigawa triangle."
	| row |
	row := (1 to: n + 1) collect: [:each | 1 / each].
	n timesRepeat: [row := (1 to: row size - 1) collect: [:each | (row at: each) - (row at: each + 1) * each]].
	^row first!

raise: base to: exponent modulo: modulus
	| half |
	exponent = 0 ifTrue: [^1].
	half := (self raise: base to: exponent // 2 modulo: modulus) squared \\ modulus.
	^exponent odd ifTrue: [half * base \\ modulus] ifFalse: [half]!

isProbablePrime: n
	^(self raise: 3 to: n - 1 modulo: n) = 1!

squareRootOf: n
	| root next |
	next := 1 bitShift: n highBit // 2 + 1.
	[root := next.
	next := root + (n // root) // 2.
	next < root] whileTrue.
	^root!

run
	| stream |
	stream := WriteStream on: String new.
	stream print: (self piDigits: 1000); print: (self bernoulli: 80) numerator.
	stream print: (self squareRootOf: 400 factorial).
	(60 to: 200) do: [:each | (self isProbablePrime: (2 raisedTo: each) - 1) ifTrue: [stream print: each]].
	^self checksumOf: stream contents!

expected
	^788441! !
