"Multiplying, dividing and printing integers of about 100, 1,000 and 10,000 digits."

Benchmark subclass: #LargeIntegerBenchmark
	instanceVariableNames: 'operands'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Primitives'!

LargeIntegerBenchmark subclass: #LargeMultiplyBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Primitives'!

LargeIntegerBenchmark subclass: #LargeDivideBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Primitives'!

LargeIntegerBenchmark subclass: #LargePrintBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Primitives'!

!LargeIntegerBenchmark methodsFor: 'workload'!
operandsDo: aBlock times: count
	"Longer operands are used less often, so that no one length takes all the time."
	operands with: #(400 30 1) do: [:pair :weight |
		count * weight timesRepeat: [aBlock value: pair first value: pair last]]!

setUp
	operands := #(1 10 100) collect: [:scale | Array with: (7 raisedTo: 118 * scale) with: (3 raisedTo: 105 * scale)]!

digestOf: anInteger
	^anInteger digitLength + (anInteger digitAt: anInteger digitLength // 2)! !

!LargeMultiplyBenchmark methodsFor: 'workload'!
run
	| sum |
	sum := 0.
	self operandsDo: [:a :b | sum := self checksum: sum with: (self digestOf: a * b)] times: 100.
	^sum!

expected
	^470422! !

!LargeDivideBenchmark methodsFor: 'workload'!
run
	| sum |
	sum := 0.
	self operandsDo: [:a :b | sum := self checksum: sum with: (self digestOf: a // b)] times: 70.
	^sum!

expected
	^1361! !

!LargePrintBenchmark methodsFor: 'workload'!
run
	| sum |
	sum := 0.
	self operandsDo: [:a :b | | digits |
		digits := a printString.
		sum := self checksum: sum with: digits size + (digits at: digits size // 2) digitValue] times: 8.
	^sum!

expected
	^606514! !
