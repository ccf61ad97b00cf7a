"Each case warms up some methods, then operates at random on their contexts while they run, and
prints a digest of all that it saw. That must not depend on how the methods are run."!

Object subclass: #Surgeon instanceVariableNames: 'fuel digest kept parked' classVariableNames: '' poolDictionaries: '' category: 'Tests'!

!Surgeon methodsFor: 'patients'!
point: n
	| p f |
	p := n @ 2.5. f := n * 0.5.
	^p x + (self block: n) + p y + f!

block: n
	| sum |
	sum := 1.
	self twice: [:i | sum := sum + (self guarded: n + i). sum > 400 ifTrue: [^7]].
	^sum!

twice: aBlock
	1 to: 2 do: [:i | aBlock value: i]!

guarded: n
	^n odd ifTrue: [[self leaf: n] ensure: [self note: 1]] ifFalse: [n > 4 ifTrue: [self leaf: n] ifFalse: [self point: n + 2]]!

leaf: n
	| box |
	box := Array new: 1. box at: 1 put: n.
	fuel ifNotNil: [self operate].
	^(box at: 1) + 1! !

!Surgeon methodsFor: 'operating'!
run
	digest := 0.
	20 timesRepeat: [self point: 1].
	fuel := 150. kept := OrderedCollection new. parked := OrderedCollection new.
	[fuel > 0] whileTrue: [
		fuel := fuel - 1.
		(parked isEmpty or: [(Hostile below: 3) = 0])
			ifTrue: [Hostile apart: [self note: (self point: 1). Hostile giveUp]]
			ifFalse: [parked removeFirst resume]].
	kept do: [:each | self read: each].
	^digest!

note: anObject
	| part |
	part := anObject isNumber ifTrue: [(anObject * 2) truncated] ifFalse: [anObject class name size].
	digest := digest * 31 + part \\ 1000000007!

read: aContext
	self note: aContext pc; note: aContext sender; note: aContext receiver.
	aContext isDead ifFalse: [1 to: aContext size do: [:index | self note: (aContext at: index)]]!

patientsBelow: aContext
	| found each |
	found := OrderedCollection new. each := aContext.
	[each notNil and: [found size < 12]] whileTrue: [found add: each. each := each sender].
	^found!

operate
	| stack one other index |
	(fuel := fuel - 1) < 0 ifTrue: [Hostile giveUp].
	(Hostile below: 3) = 0 ifTrue: [^self].
	stack := self patientsBelow: thisContext sender.
	one := Hostile pick: ((kept isEmpty or: [(Hostile below: 4) > 0]) ifTrue: [stack] ifFalse: [kept]).
	other := Hostile pick: stack, kept.
	(Hostile pick: {[self read: one]. [self read: one]. [kept add: one]. [kept add: one shallowCopy].
		[(one isDead or: [one size = 0]) ifFalse: [index := (Hostile below: one size) + 1. (one at: index) isNumber ifTrue: [one at: index put: (Hostile pick: #(3 5.5))]]].
		[one swapSender: other]. [one swapSender: (one sender ifNotNil: [:next | next sender])].
		[((self patientsBelow: one) allButFirst includes: other) ifTrue: [one terminateTo: other]].
		[(stack includes: one) ifTrue: [one return: 3]].
		[(stack includes: one) ifTrue: [one restart]].
		[one isDead ifFalse: [one instVarAt: 2 put: one pc]].
		[self note: (one findNextUnwindContextUpTo: other)].
		[Smalltalk garbageCollectMost]. [(Hostile below: 8) = 0 ifTrue: [Smalltalk garbageCollect]].
		[parked add: Processor activeProcess. Processor activeProcess suspend]}) value! !

Hostile casesDo: [:case | Surgeon new run]!
