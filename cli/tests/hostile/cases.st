"What the hostile scripts share. The last two arguments are the first and the last case to run.
Each case is seeded by its number, and prints a line that starts with it."!

Object subclass: #Hostile instanceVariableNames: '' classVariableNames: 'Seed' poolDictionaries: '' category: 'Tests'!

!Hostile class methodsFor: 'running'!
casesDo: aBlock
	| range |
	range := (Smalltalk arguments last: 2) collect: [:each | each asNumber].
	range first to: range last do: [:case |
		Seed := case * 7919 + 1.
		Transcript print: case; space; flush.
		Transcript print: (aBlock value: case); newLine]!

below: limit
	Seed := Seed * 16807 \\ 2147483647.
	^Seed // 16 \\ limit!

pick: choices
	^choices at: (self below: choices size) + 1!

apart: aBlock
	"Run aBlock at once, in a process that may wait for ever or be given up."
	^aBlock forkAt: Processor activePriority + 1!

giveUp
	Processor activePriority = Processor userSchedulingPriority ifTrue: [^self].
	[Processor activeProcess suspend] repeat! !

Error addSelector: #fatalAction withMethod: (Error lookupSelector: #defaultAction)!

!Error methodsFor: 'handling'!
defaultAction
	Hostile giveUp.
	^self fatalAction! !

!MethodContext methodsFor: 'sent by the VM'!
cannotReturn: value
	Hostile giveUp! !

!Process methodsFor: 'private'!
finish
	"The bottom context of one process may have been linked into another."
	Hostile giveUp! !
