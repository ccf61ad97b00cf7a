"Profiles as AndreasSystemProfiler does, and prints which selectors were on top with which senders."!
Object subclass: #Tallied
	instanceVariableNames: 'large seen'
	classVariableNames: '' poolDictionaries: '' category: 'Tests'!

!Tallied methodsFor: 'work'!
caller
	| sum |
	sum := 0.
	1 to: 20000 do: [:i | sum := self callee: sum with: i].
	^sum!

callee: sum with: i
	^((sum * 31 + i \\ 65521) * 17 + i \\ 32749) * 13 + i \\ 16381!

square
	^large * large! !

!Tallied methodsFor: 'profiling'!
profileSemaphore: semaphore
	<primitive: 'primitiveProfileSemaphore'> ^#failed!

profileStart: ticks
	<primitive: 'primitiveProfileStart'> ^#failed!

profileSample
	<primitive: 'primitiveProfileSample'> ^#failed!

is: context in: selector
	^context notNil and: [context method == (context receiver class lookupSelector: selector)]!

note: top
	(top instVarAt: 2) ifNil: [#ended say].
	((self is: top in: #callee:with:) and: [self is: top sender in: #caller]) ifTrue: [seen add: #inlined].
	((self is: top in: #*) and: [self is: top sender in: #square]) ifTrue: [seen add: #primitive]!

run
	| semaphore expected profiler |
	large := 7 raisedTo: 20000.
	seen := Bag new.
	expected := self caller.
	300 timesRepeat: [self caller].
	semaphore := Semaphore new.
	(self profileSemaphore: 3) say.
	self profileSemaphore: semaphore.
	profiler := [[self profileStart: 100000.
		semaphore wait.
		self profileSample ifNotNil: [:process | process suspendedContext ifNotNil: [:top | self note: top]].
		self profileSample ifNotNil: [#twice say]] repeat] forkAt: Processor activeProcess priority + 1.
	[(seen occurrencesOf: #inlined) < 20 or: [(seen occurrencesOf: #primitive) < 20]] whileTrue:
		[self square. self caller = expected ifFalse: [#disturbed say]].
	self profileSemaphore: nil.
	profiler terminate.
	#done say! !

Tallied new run!
