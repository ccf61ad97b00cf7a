"The image's decompiler and pretty-printer, from bytecodes to source text."

Benchmark subclass: #DecompilingBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

!DecompilingBenchmark methodsFor: 'workload'!
isAvailable
	^self hasCuisClasses: #(Decompiler)!

sourcesDo: aBlock
	self methodsOf: #(Rectangle Point Integer Float String Collection SequenceableCollection Morph Form Browser) do: [:class :selector |
		aBlock value: (class decompile: selector) decompileString value: (class compiledMethodAt: selector)]!

run
	| sum |
	sum := 0.
	self sourcesDo: [:source :method | sum := self checksum: sum with: source size].
	^sum!

check: answer
	"Compiled again, each text sends what its method sends."
	self sourcesDo: [:source :method | | class copy |
		class := method methodClass.
		copy := (class compilerClass new compile: source in: class notifying: nil ifFail: [^false]) generate.
		copy messages asSet = method messages asSet ifFalse: [^false]].
	^true! !
