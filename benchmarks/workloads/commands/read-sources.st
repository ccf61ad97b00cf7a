"Reads the source of every method of the collections."
Collection withAllSubclasses inject: 0 into: [:sum :class |
	class selectors inject: sum into: [:total :selector |
		total + ((class sourceCodeAt: selector) asString occurrencesOf: $^)]]
