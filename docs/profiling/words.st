"Counts the different words of a made-up text, and lists the commonest. It is slow on purpose."!
Object subclass: #Concordance
	instanceVariableNames: 'counts'
	classVariableNames: '' poolDictionaries: '' category: 'Examples'!

!Concordance methodsFor: 'counting'!
initialize
	counts := OrderedCollection new!

entryFor: word
	^counts detect: [:each | each key = word] ifNone: [counts add: word -> 0]!

add: word
	| entry |
	entry := self entryFor: word.
	entry value: entry value + 1!

commonest
	^(counts asArray sort: [:a :b | a value >= b value]) first: 3! !

| concordance seed |
concordance := Concordance new.
seed := 1.
50000 timesRepeat: [
	seed := seed * 75 + 74 \\ 65537.
	concordance add: 'w', (seed \\ 61 * (seed \\ 67)) printString].
concordance commonest
