"Looks through the literals of every method, for each of five selectors."
#(#printOn: #printString #initialize #collect: #isNil) collect: [:wanted |
	Object withAllSubclasses inject: 0 into: [:sum :class |
		sum + (class selectors asArray count: [:selector |
			(class compiledMethodAt: selector) literals anySatisfy: [:literal | literal == wanted]])]]
