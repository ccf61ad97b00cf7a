"Dynamic programming with Fractions: the exact chance of winning a game of rallies, from a table of every score."

Benchmark subclass: #FractionsBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

Object subclass: #RallyGame
	instanceVariableNames: 'target onServe onReturn chances'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

!RallyGame class methodsFor: 'instance creation'!
to: anInteger onServe: aFraction onReturn: anotherFraction
	^self new setTarget: anInteger onServe: aFraction onReturn: anotherFraction! !

!RallyGame methodsFor: 'reckoning'!
setTarget: anInteger onServe: aFraction onReturn: anotherFraction
	target := anInteger.
	onServe := aFraction.
	onReturn := anotherFraction!

chanceOfRallyAt: won to: lost
	"The serve changes every two rallies."
	^(won + lost // 2) even ifTrue: [onServe] ifFalse: [onReturn]!

chanceAt: won to: lost
	won = target ifTrue: [^1].
	lost = target ifTrue: [^0].
	^(chances at: won + 1) at: lost + 1!

reckonAt: won to: lost
	| rally |
	rally := self chanceOfRallyAt: won to: lost.
	(chances at: won + 1)
		at: lost + 1
		put: rally * (self chanceAt: won + 1 to: lost) + (1 - rally * (self chanceAt: won to: lost + 1))!

chanceOfWinning
	chances := (1 to: target) collect: [:each | Array new: target].
	target - 1 to: 0 by: -1 do: [:won |
		target - 1 to: 0 by: -1 do: [:lost | self reckonAt: won to: lost]].
	^self chanceAt: 0 to: 0! !

!FractionsBenchmark methodsFor: 'workload'!
run
	| sum |
	sum := 0.
	3 to: 8 do: [:target |
		1 to: 23 do: [:serves |
			1 to: 23 do: [:returns |
				| chance |
				chance := (RallyGame to: target onServe: serves / 24 onReturn: returns / 24) chanceOfWinning.
				sum := self checksum: sum with: chance numerator + chance denominator]]].
	^sum!

expected
	^644139! !
