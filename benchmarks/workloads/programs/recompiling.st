"Recompiling a few classes: reading each method's source from its file, compiling it and installing it."

Benchmark subclass: #RecompilingBenchmark
	instanceVariableNames: 'before'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

!RecompilingBenchmark methodsFor: 'workload'!
isAvailable
	^(self hasCuisClasses: #(Parser MethodNode Browser)) and: [Object respondsTo: #recompile:]!

classNames
	^#(Browser Debugger Heap Duration Color)!

installedCode
	| sum |
	sum := 0.
	self methodsOf: self classNames do: [:class :selector |
		sum := self checksum: sum with: (self checksumOfBytecodes: (class compiledMethodAt: selector))].
	^sum!

setUp
	before := self installedCode!

run
	self methodsOf: self classNames do: [:class :selector | class recompile: selector].
	^self installedCode!

expected
	^before! !
