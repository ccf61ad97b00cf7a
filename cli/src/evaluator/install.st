"Each row has a class's name, 1 for its class side, the selector that must be there or 0, and a method."
| class source node |
#({methods}) do: [:row |
	class := Smalltalk at: row first ifAbsent: [nil].
	(class notNil and: [(row at: 2) = 1]) ifTrue: [class := class class].
	source := row last.
	(class notNil and: [(row at: 3) = 0 or: [class includesSelector: (row at: 3)]]) ifTrue: [{install}]].
Process perform: 'driveScripts' asSymbol
