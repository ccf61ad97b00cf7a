"Mixed work that never lets the compiler rest. Every round makes new classes and methods, runs them
hot, changes them under their callers, and checks what they answer."

Object subclass: #Churn instanceVariableNames: 'round' classVariableNames: '' poolDictionaries: '' category: 'Tests'!

!Churn methodsFor: 'testing'!
check: answer is: expected
	answer = expected ifFalse: [self error: 'round ', round printString, ' got ', answer printString, ' for ', expected printString]!

defineWith: variables
	^Object subclass: #Churned instanceVariableNames: variables classVariableNames: '' poolDictionaries: '' category: 'Tests'!

sumOver: objects
	| sum |
	sum := 0.
	200 timesRepeat: [sum := sum + (objects inject: 0 into: [:total :each | total + each weight])].
	^sum!

changeCode
	| class objects |
	(Smalltalk at: #Churned ifAbsent: []) ifNotNil: [:old | Object removeSubclass: old. Smalltalk removeKey: #Churned].
	class := self defineWith: 'amount'.
	class compile: 'amount: n amount := n'; compile: 'bonus ^', round printString.
	class compile: 'weight ^(amount @ self bonus) x + self bonus'.
	objects := (1 to: 100) collect: [:each | class new amount: each].
	self check: (self sumOver: objects) is: 200 * (5050 + (100 * round)).
	class compile: 'bonus ^0.5'.
	self check: (self sumOver: objects) is: 200 * 5100.
	self defineWith: 'spare amount'.
	self check: (self sumOver: objects) is: 200 * 5100.
	1 to: 50 do: [:each | (objects at: each) becomeForward: (objects last copy amount: 0)].
	self check: (self sumOver: objects) is: 200 * (5100 - 1275)!

switchProcesses
	| queue done total |
	queue := SharedQueue new.
	done := Semaphore new.
	total := 0.
	1 to: 20 do: [:worker |
		[[1 to: 100 do: [:each | queue nextPut: ([each / (each \\ 10)] on: ZeroDivide do: [:error | 0]) > 0. Processor yield]]
			ensure: [done signal]] fork].
	2000 timesRepeat: [queue next ifTrue: [total := total + 1]].
	20 timesRepeat: [done wait].
	self check: total is: 1800!

swapTables
	| small large |
	small := Dictionary new.
	1 to: 2000 do: [:each | small at: each printString put: each].
	large := (1 to: 5000) asOrderedCollection.
	small become: large.
	self check: small size is: 5000.
	self check: (large inject: 0 into: [:sum :each | sum + each]) is: 2001000!

runFor: seconds reports: count
	"Each report has the rounds done, the bytes in the heap and the pieces of compiled code."
	round := 0.
	count timesRepeat: [| end before |
		before := round.
		end := Time localMillisecondClock + (seconds * 1000 // count).
		[round := round + 1.
		self changeCode; switchProcesses; swapTables.
		Time localMillisecondClock < end] whileTrue.
		Smalltalk garbageCollect; garbageCollect.
		(round - before) say.
		((Smalltalk vmParameterAt: 1) - (Smalltalk vmParameterAt: 54)) say.
		(Smalltalk vmParameterAt: 64) say]! !

| listener |
listener := Socket new family: 0 type: 0.
listener listen say.
[[| caller | caller := listener nextCaller. [caller echo] fork] repeat] forkAt: Processor activePriority + 1!

