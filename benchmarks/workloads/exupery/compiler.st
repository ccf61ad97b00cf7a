"The image's compiler, from sources in memory to methods that are not installed."

Benchmark subclass: #CompilerBenchmark
	instanceVariableNames: 'sources'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Exupery'!

!CompilerBenchmark methodsFor: 'workload'!
isAvailable
	^(self hasCuisClasses: #(Parser MethodNode)) and: [Object respondsTo: #compilerClass]!

setUp
	sources := OrderedCollection new.
	self methodsOf: #(Rectangle Point OrderedCollection Dictionary Fraction Integer) do: [:class :selector |
		sources add: class -> (class sourceCodeAt: selector) asString]!

methods
	^sources collect: [:each |
		(each key compilerClass new compile: each value in: each key notifying: nil ifFail: [nil]) generate]!

run
	^self methods inject: 0 into: [:sum :each | self checksum: sum with: (self checksumOfBytecodes: each)]!

check: answer
	"The methods in the image were compiled from the same sources."
	^self methods allSatisfy: [:each |
		(self checksumOfBytecodes: each) = (self checksumOfBytecodes: (each methodClass compiledMethodAt: each selector))]! !
