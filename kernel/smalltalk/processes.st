"Processes and what they wait on. The VM knows the first slots of each of these classes but the last three."!

Link subclass: #Process
	instanceVariableNames: 'suspendedContext priority myList isTerminated name'
	classVariableNames: '' poolDictionaries: '' category: 'Processes'!

!Process class methodsFor: 'instance creation'!
running: aBlock
	^self new setBlock: aBlock! !

!Process methodsFor: 'accessing'!
priority
	^priority!

priority: anInteger
	| isReady |
	(anInteger between: Processor lowestPriority and: Processor highestPriority)
		ifFalse: [^self error: 'there is no priority ', anInteger printString].
	isReady := myList == (Processor readyListAt: priority).
	isReady ifTrue: [self suspend].
	priority := anInteger.
	isReady ifTrue: [self resume]!

suspendedContext
	^suspendedContext!

name
	^name!

name: aString
	name := aString!

isActiveProcess
	^self == Processor activeProcess!

isTerminated
	^isTerminated == true! !

!Process methodsFor: 'changing state'!
resume
	<primitive: 87>
	^self error: 'this process cannot be resumed'!

suspend
	"The primitive fails for a process that is suspended already."
	<primitive: 88>
	^nil!

terminate
	"The process runs its own unwind blocks, and the sender waits for them."
	| done |
	self isTerminated ifTrue: [^self].
	self isActiveProcess ifTrue: [
		thisContext unwindTo: nil.
		self finish].
	done := Semaphore new.
	self suspend.
	priority := Processor activePriority.
	self interruptWith: [
		thisContext unwindTo: nil.
		isTerminated := true.
		done signal.
		self finish].
	done wait!

signalException: anException
	"The exception must not be resumable."
	self isActiveProcess ifTrue: [^anException signal].
	self isTerminated ifFalse: [self interruptWith: [anException signal]]! !

!Process methodsFor: 'private'!
setBlock: aBlock
	priority := Processor activePriority.
	suspendedContext := MethodContext sender: nil closure: [aBlock value. self finish]!

interruptWith: aBlock
	"Run aBlock, which must not return, on top of this process's stack."
	self suspend.
	suspendedContext := MethodContext sender: suspendedContext closure: aBlock.
	self resume!

finish
	isTerminated := true.
	[self suspend] repeat! !

"The class of Processor."
Object subclass: #ProcessorScheduler
	instanceVariableNames: 'readyLists activeProcess'
	classVariableNames: '' poolDictionaries: '' category: 'Processes'!

!ProcessorScheduler methodsFor: 'accessing'!
activeProcess
	^activeProcess!

activePriority
	^activeProcess priority!

readyListAt: priority
	^readyLists at: priority!

preemptedProcess
	"The process that would run if the active one stopped, unless that is the idle one."
	self activePriority - 1 to: self lowestPriority + 1 by: -1 do: [:priority |
		(readyLists at: priority) ifNotEmpty: [:list | ^list first]].
	^nil! !

!ProcessorScheduler methodsFor: 'scheduling'!
yield
	<primitive: 167>
	^self primitiveFailed!

terminateActive
	activeProcess terminate!

idle
	[self relinquishProcessorForMicroseconds: 50000] repeat!

relinquishProcessorForMicroseconds: count
	<primitive: 230>! !

!ProcessorScheduler methodsFor: 'priorities'!
lowestPriority
	^10!

systemBackgroundPriority
	^20!

userBackgroundPriority
	^30!

userSchedulingPriority
	^40!

userInterruptPriority
	^50!

lowIOPriority
	^60!

highIOPriority
	^70!

timingPriority
	^80!

highestPriority
	^readyLists size! !

LinkedList subclass: #Semaphore
	instanceVariableNames: 'excessSignals'
	classVariableNames: '' poolDictionaries: '' category: 'Processes'!

!Semaphore class methodsFor: 'instance creation'!
forMutualExclusion
	^self new signal! !

!Semaphore methodsFor: 'communicating'!
initialize
	excessSignals := 0!

signal
	<primitive: 85>
	^self primitiveFailed!

wait
	<primitive: 86>
	^self primitiveFailed!

critical: aBlock
	self wait.
	^aBlock ensure: [self signal]!

excessSignals
	^excessSignals!

isSignaled
	^excessSignals > 0! !

!Semaphore methodsFor: 'comparing'!
= anObject
	^self == anObject!

hash
	^self identityHash! !

"A lock that its owner may take again."
Object subclass: #Mutex
	instanceVariableNames: 'semaphore owner'
	classVariableNames: '' poolDictionaries: '' category: 'Processes'!

!Mutex methodsFor: 'communicating'!
initialize
	semaphore := Semaphore forMutualExclusion!

critical: aBlock
	owner == Processor activeProcess ifTrue: [^aBlock value].
	^semaphore critical: [
		owner := Processor activeProcess.
		aBlock ensure: [owner := nil]]! !

Object subclass: #SharedQueue
	instanceVariableNames: 'items lock available'
	classVariableNames: '' poolDictionaries: '' category: 'Processes'!

!SharedQueue methodsFor: 'accessing'!
initialize
	items := OrderedCollection new.
	lock := Semaphore forMutualExclusion.
	available := Semaphore new!

next
	available wait.
	^lock critical: [items removeFirst]!

nextPut: anObject
	lock critical: [items addLast: anObject].
	available signal.
	^anObject!

peek
	^lock critical: [items isEmpty ifFalse: [items first]]!

size
	^items size!

isEmpty
	^items isEmpty!

notEmpty
	^items notEmpty! !

"One process, started by the first wait, times every delay."
Object subclass: #Delay
	instanceVariableNames: 'microseconds deadline expired nextArrival'
	classVariableNames: 'Arrivals Wakeup' poolDictionaries: '' category: 'Processes'!

!Delay class methodsFor: 'instance creation'!
forMilliseconds: count
	^self new setMicroseconds: (count * 1000) rounded!

forSeconds: count
	^self forMilliseconds: count * 1000! !

!Delay class methodsFor: 'timing'!
startUp
	"The VM's timer is not saved with the image."
	Wakeup ifNotNil: [Wakeup signal]!

wakeTimer
	Wakeup ifNil: [
		Wakeup := Semaphore new.
		[self runTimer] forkAt: Processor timingPriority].
	Wakeup signal!

runTimer
	| pending |
	pending := SortedCollection sortBlock: [:a :b | a deadline <= b deadline].
	[Wakeup wait.
	self takeArrivals reverseDo: [:each | pending add: each].
	[pending notEmpty and: [pending first deadline <= Time utcMicrosecondClock]]
		whileTrue: [pending removeFirst expire].
	pending notEmpty ifTrue: [self signal: Wakeup atUTCMicroseconds: pending first deadline]] repeat!

takeArrivals
	| delay all |
	delay := Arrivals.
	Arrivals := nil.
	all := OrderedCollection new.
	[delay isNil] whileFalse: [delay := (all add: delay) nextArrival].
	^all!

signal: aSemaphore atUTCMicroseconds: time
	<primitive: 242>
	^self primitiveFailed! !

!Delay methodsFor: 'delaying'!
wait
	"Each wait has a copy of its own, so processes may share a delay."
	self copy scheduleAndWait! !

!Delay methodsFor: 'private'!
setMicroseconds: count
	microseconds := count!

deadline
	^deadline!

nextArrival
	^nextArrival!

scheduleAndWait
	deadline := Time utcMicrosecondClock + microseconds.
	expired := Semaphore new.
	"No process switch can come between two assignments, so the list needs no lock."
	nextArrival := Arrivals.
	Arrivals := self.
	Delay wakeTimer.
	expired wait!

expire
	nextArrival := nil.
	expired signal! !
