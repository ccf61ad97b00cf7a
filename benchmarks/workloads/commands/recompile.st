"Compiles and installs again every method of the streams and the magnitudes."
(Object respondsTo: #recompile:) ifTrue: [
	Stream withAllSubclasses asArray, Magnitude withAllSubclasses asArray inject: 0 into: [:sum :class |
		class selectors asArray do: [:selector | class recompile: selector].
		sum + class selectors size]]
