"The globals, start-up, the command line and the clocks."!

"The class of Smalltalk. The compiler knows where its first two variables are, and the bootstrap the third."
IdentityDictionary subclass: #SystemDictionary
	instanceVariableNames: 'undeclared symbolTable startUpActions session isInteractive mainProcess'
	classVariableNames: '' poolDictionaries: '' category: 'System'!

!SystemDictionary methodsFor: 'globals'!
at: key put: anObject
	"Code that named a global before it existed already has its binding."
	(undeclared includesKey: key) ifTrue: [
		self add: (undeclared associationAt: key).
		undeclared removeKey: key].
	^super at: key put: anObject!

undeclared
	^undeclared!

symbolTable
	^symbolTable!

classNamed: name
	^(self at: name asSymbol ifAbsent: []) in: [:value | value isBehavior ifTrue: [value]]!

allClasses
	^Object withAllSubclasses!

wordSize
	^16r40000000 class == SmallInteger ifTrue: [8] ifFalse: [4]!

specialObjectsArray
	<primitive: 129>
	^self primitiveFailed!

printOn: aStream
	aStream nextPutAll: 'Smalltalk'! !

!SystemDictionary methodsFor: 'starting'!
start
	"The bootstrapped image's only process begins here."
	Symbol initialize.
	[Processor idle] forkAt: Processor lowestPriority.
	[self watchLowSpace] forkAt: Processor lowIOPriority.
	[self watchUserInterrupts] forkAt: Processor lowIOPriority.
	self startUp.
	self runInBatch: [startUpActions do: [:each | each valueWithReceiver: nil arguments: #()]].
	self runCommandLine.
	Processor terminateActive!

startUp
	session := Object new.
	isInteractive := true.
	self signalAtBytesLeft: self lowSpaceThreshold.
	StdIOWriteStream startUp.
	Delay startUp!

session
	"Another object after each start."
	^session!

runCommandLine
	"A script that saved the image goes on in a later session, which is not its to end."
	| started |
	self arguments isEmpty ifTrue: [^self].
	started := session.
	self runInBatch: [CommandLine run: self arguments].
	started == session ifTrue: [self quit: 0]!

runInBatch: aBlock
	| started |
	started := session.
	isInteractive := false.
	mainProcess := Processor activeProcess.
	aBlock ifCurtailed: [started == session ifTrue: [CommandLine failWith: 'the script''s process was terminated' status: 1]].
	started == session ifTrue: [isInteractive := true]!

arguments
	| all |
	all := OrderedCollection new.
	[(self getSystemAttribute: all size + 2) ifNil: [^all asArray] ifNotNil: [:each | all add: each]] repeat!

scriptArguments
	"Those that follow the script."
	^self arguments allButFirst: (self arguments size min: 2)!

getSystemAttribute: index
	^(self primitiveAttribute: index) ifNotNil: [:bytes | Utf8 decode: bytes]!

primitiveAttribute: index
	<primitive: 149>
	^nil! !

!SystemDictionary methodsFor: 'stopping'!
stopFor: anException
	"Nothing handled it. That ends a script, but only the one process of an interactive session."
	anException reportOn: StdIOWriteStream stderr.
	StdIOWriteStream stderr flush.
	isInteractive ifFalse: [self quit: 1].
	Processor terminateActive!

quit
	self quit: 0!

quit: status
	self quitPrimitive: status!

quitPrimitive: status
	StdIOWriteStream flushAll.
	self exit: status!

exit: status
	<primitive: 113>
	^self primitiveFailed! !

!SystemDictionary methodsFor: 'saving'!
snapshot
	"Answer false after saving, and true when the saved image resumes."
	StdIOWriteStream flushAll.
	self snapshotPrimitive ifFalse: [^false].
	self startUp.
	[self runCommandLine] fork.
	^true!

snapshot: save andQuit: quit
	(save and: [self snapshot]) ifTrue: [^true].
	quit ifTrue: [self quit].
	^false!

saveAs: path
	^self imageName: path; snapshot!

snapshotPrimitive
	<primitive: 97>
	^self error: 'the image could not be saved'!

imageName
	^Utf8 decode: self primitiveImageName!

imageName: path
	self primitiveImageName: path asUtf8Bytes!

primitiveImageName
	<primitive: 121>
	^self primitiveFailed!

primitiveImageName: path
	<primitive: 121>
	^self primitiveFailed! !

!SystemDictionary methodsFor: 'memory'!
garbageCollect
	<primitive: 130>
	^self primitiveFailed!

garbageCollectMost
	<primitive: 131>
	^self primitiveFailed!

makeRoomForSlots: count
	self garbageCollect < (count * 8 + self lowSpaceThreshold) ifTrue: [self growMemoryByAtLeast: count * 8 + 64]!

growMemoryByAtLeast: byteCount
	<primitive: 180>
	^0!

vmParameterAt: index
	<primitive: 254>
	^self primitiveFailed!

vmParameterAt: index put: anObject
	<primitive: 254>
	^self primitiveFailed! !

!SystemDictionary methodsFor: 'interrupts'!
lowSpaceThreshold
	^400000!

watchLowSpace
	"The VM leaves the process that ran out of memory among the special objects."
	| semaphore culprit |
	self lowSpaceSemaphore: (semaphore := Semaphore new).
	[semaphore wait.
	culprit := (self specialObjectsArray at: 23) ifNil: [Processor preemptedProcess].
	self specialObjectsArray at: 23 put: nil.
	self warnOfLowSpace: culprit.
	culprit := nil] repeat!

warnOfLowSpace: aProcess
	"The VM warns once. The next warning is due only when the process has given up what it was doing."
	| watchAgain |
	watchAgain := [self signalAtBytesLeft: self lowSpaceThreshold].
	(aProcess isNil or: [aProcess isTerminated])
		ifTrue: watchAgain
		ifFalse: [aProcess interruptWith: [[OutOfMemory signal] ensure: watchAgain]]!

noteEvaluation
	"In an interactive session, a user interrupt reaches the latest evaluation even while it waits."
	isInteractive ifTrue: [mainProcess := Processor activeProcess]!

watchUserInterrupts
	| semaphore |
	self interruptSemaphore: (semaphore := Semaphore new).
	[semaphore wait.
	(Processor preemptedProcess ifNil: [mainProcess]) signalException: UserInterrupt new] repeat!

lowSpaceSemaphore: aSemaphore
	<primitive: 124>!

signalAtBytesLeft: byteCount
	<primitive: 125>!

interruptSemaphore: aSemaphore
	<primitive: 134>! !

"Does what the image's arguments ask. Any after the first two are left to the script."
Object subclass: #CommandLine
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'System'!

!CommandLine class methodsFor: 'running'!
run: arguments
	arguments size < 2 ifTrue: [self failWith: self usage].
	arguments first
		caseOf: {
			['-s'] -> [Script evaluate: (self read: arguments second)].
			['-f'] -> [self show: (self read: arguments second)].
			['-e'] -> [self show: arguments second]}
		otherwise: [self failWith: self usage]!

usage
	^'the image takes -e EXPRESSION, -f FILE or -s FILE'!

read: path
	path = '-' ifTrue: [^StdIOReadStream stdin upToEnd].
	^[FileStream contentsOf: path] on: FileError do: [:error | self failWith: error messageText]!

show: script
	"A script that saved the image ends again in a later session, where nobody has asked for its value."
	| session value |
	session := Smalltalk session.
	value := Script evaluate: script.
	session == Smalltalk session ifTrue: [StdIOWriteStream stdout print: value; newLine]!

failWith: aString
	self failWith: aString status: 2!

failWith: aString status: status
	StdIOWriteStream stderr nextPutAll: aString; newLine.
	Smalltalk quit: status! !

"Writes to the standard output."
Object subclass: #Transcript
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'System'!

!Transcript class methodsFor: 'writing'!
show: anObject
	self nextPutAll: anObject asString; flush!

showln: anObject
	self show: anObject; newLine!

display: anObject
	self nextPutAll: anObject displayString!

print: anObject
	self nextPutAll: anObject printString!

nextPutAll: aString
	StdIOWriteStream stdout nextPutAll: aString!

nextPut: aCharacter
	StdIOWriteStream stdout nextPut: aCharacter!

space
	self nextPut: Character space!

tab
	self nextPut: Character tab!

newLine
	self nextPut: Character lf; flush!

cr
	self newLine!

flush
	StdIOWriteStream stdout flush! !

"The clocks count from the start of 1901."
Object subclass: #Time
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'System'!

!Time class methodsFor: 'clocks'!
utcMicrosecondClock
	<primitive: 240>
	^self primitiveFailed!

localMicrosecondClock
	<primitive: 241>
	^self primitiveFailed!

localMillisecondClock
	^self localMicrosecondClock // 1000!

localSecondClock
	^self localMicrosecondClock // 1000000!

millisecondClockValue
	^self utcMicrosecondClock // 1000!

microsecondsToRun: aBlock
	| start |
	start := self utcMicrosecondClock.
	aBlock value.
	^self utcMicrosecondClock - start!

millisecondsToRun: aBlock
	^(self microsecondsToRun: aBlock) // 1000! !
