"Compiles and runs a few thousand expressions, once each."
(1 to: 3000) inject: 0 into: [:sum :index |
	sum + ((Smalltalk at: #Compiler ifAbsent: [Smalltalk compiler])
		evaluate: '(1 to: 20) inject: ', index printString, ' into: [:a :b | a + b]')]
