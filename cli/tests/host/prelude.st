!Object methodsFor: 'testing'!
say
	Transcript show: self printString; newLine; flush! !

!Semaphore methodsFor: 'testing'!
register
	"Answers the index that plugins signal me by."
	| specials |
	specials := Smalltalk specialObjectsArray.
	^(specials at: 39 put: (specials at: 39), {self}) size! !

