"Defines 50 classes with 10 methods each, and runs those."
(1 to: 50) inject: 0 into: [:sum :index | | class |
	class := Object subclass: ('BenchmarkMade', index printString) asSymbol
		instanceVariableNames: 'count' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Made'.
	(1 to: 10) inject: sum into: [:total :each |
		class compile: 'm', each printString, ' count := ', each printString, '. ^count * 2'.
		total + (class new perform: ('m', each printString) asSymbol)]]
