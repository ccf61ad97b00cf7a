Object subclass: #Parts
	instanceVariableNames: 'kept'
	classVariableNames: '' poolDictionaries: '' category: 'Tests'!

!Parts methodsFor: 'running'!
for: milliseconds do: aBlock
	| end |
	end := Time millisecondClockValue + milliseconds.
	[aBlock value. Time millisecondClockValue < end] whileTrue!

restartProfile
	<primitive: 'primitiveRestartProfile' module: 'ProfilerPlugin'>! !

!Parts methodsFor: 'parts'!
spin
	| sum |
	sum := 0.
	1 to: 20000 do: [:i | sum := self mix: sum with: i].
	^sum!

mix: sum with: i
	^((sum * 31 + i \\ 65521) * 17 + i \\ 32749) * 13 + i \\ 16381!

spinFor: milliseconds
	self for: milliseconds do: [self spin]!

collect
	Smalltalk garbageCollect!

sleep
	(Delay forMilliseconds: 100) wait!

descend: depth
	^depth = 0 ifTrue: [self spinFor: 100] ifFalse: [self descend: depth - 1]!

small
	"64 bytes in all, so that the two keep their places in every page."
	1 to: 1000000 do: [:i | kept := Array new: 5. kept := ByteArray new: 8]!

large
	1 to: 16 do: [:i | kept := String new: 4000000]!

visit: anObject
	^anObject isNil! !
