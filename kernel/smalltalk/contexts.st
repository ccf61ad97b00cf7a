"Activations and closures."!

"An activation of a method or a block. Its indexed slots are its temporaries and operands."
Object variableSubclass: #MethodContext
	instanceVariableNames: 'sender pc stackp method closureOrNil receiver'
	classVariableNames: '' poolDictionaries: '' category: 'Kernel'!

!MethodContext class methodsFor: 'instance creation'!
sender: aContext closure: aBlock
	^(self basicNew: aBlock code frameSize) setSender: aContext closure: aBlock! !

!MethodContext methodsFor: 'accessing'!
sender
	^sender!

pc
	^pc!

method
	^method!

receiver
	^receiver!

closure
	^closureOrNil!

selector
	^method selector!

home
	^closureOrNil ifNil: [self] ifNotNil: [closureOrNil home]!

isDead
	^pc isNil!

at: index
	<primitive: 210>
	^self errorBadIndex: index!

at: index put: anObject
	<primitive: 211>
	^self errorBadIndex: index!

size
	<primitive: 212>
	^self primitiveFailed!

tempAt: index
	^self at: index!

tempAt: index put: anObject
	^self at: index put: anObject! !

!MethodContext methodsFor: 'controlling'!
swapSender: aContext
	| previous |
	previous := sender.
	sender := aContext.
	^previous!

return: value
	"Return from this activation, running the unwind blocks of those it called."
	sender ifNil: [^self cannotReturn: value].
	^sender resume: value!

resume: value
	"Go on in this activation, as if its pending send had answered value."
	thisContext unwindTo: self.
	^value!

restart
	"Run this activation again from its start. It is entered by a return, which pushes a value,
	so its last temporary is taken off the stack and returned."
	| last |
	thisContext unwindTo: self.
	self reset.
	stackp = 0 ifTrue: [^nil].
	last := self at: stackp.
	self stackp: stackp - 1.
	^last!

unwindTo: aContext
	"Make aContext my sender. Each unwind block on the way sees the handlers that it was made under."
	| marked |
	marked := self.
	[(marked := marked findNextUnwindContextUpTo: aContext) isNil] whileFalse: [
		self terminateTo: marked.
		marked runUnwindBlock].
	self terminateTo: aContext!

skipBackBeforeJump
	"For mustBeBoolean: make the jump that failed test the value that is returned next."
	pc := method pcBefore: pc! !

!MethodContext methodsFor: 'handlers'!
nextHandlerContext
	"The closest on:do: above. A running handler hides all those up to and including its own."
	| context |
	context := self.
	[context := context sender ifNotNil: [:above | above findNextHandlerContextStarting].
	context isNil or: [context receiver isBlock]] whileFalse: [context := context tempAt: 1].
	^context!

exceptionSelector
	^self tempAt: 1!

handlerBlock
	^self tempAt: 2! !

!MethodContext methodsFor: 'sent by the VM'!
aboutToReturn: value through: firstUnwindContext
	^self home return: value!

cannotReturn: value
	^BlockCannotReturn signal: 'the method to return from has already returned'! !

!MethodContext methodsFor: 'printing'!
printOn: aStream
	closureOrNil ifNotNil: [aStream nextPutAll: '[] in '].
	aStream print: receiver class.
	receiver class == method methodClass ifFalse: [aStream nextPut: $(; print: method methodClass; nextPut: $)].
	aStream nextPutAll: '>>'; nextPutAll: self selector!

printStackOn: aStream limit: count
	| context |
	context := self.
	1 to: count do: [:depth |
		aStream tab; print: context.
		(context pc ifNotNil: [:at | context method lineAt: at])
			ifNotNil: [:line | aStream nextPutAll: ' (line '; print: line; nextPut: $)].
		aStream newLine.
		context := context sender ifNil: [^self]].
	aStream tab; nextPutAll: '...'; newLine! !

!MethodContext methodsFor: 'private'!
setSender: aContext closure: aBlock
	sender := aContext.
	stackp := 0.
	method := aBlock code.
	closureOrNil := aBlock.
	receiver := aBlock receiver.
	self reset!

reset
	| activated |
	activated := closureOrNil ifNil: [method].
	pc := activated startpc.
	self stackp: activated numArgs; stackp: activated numTemps.
	1 to: closureOrNil basicSize do: [:index | self at: activated numArgs + index put: (closureOrNil basicAt: index)]!

runUnwindBlock
	"For an activation of ensure: or ifCurtailed:, whose temporaries are the block and whether it has run."
	(self tempAt: 2) ifNil: [
		self tempAt: 2 put: true.
		(self tempAt: 1) value]!

stackp: count
	"New slots hold nil."
	<primitive: 76>
	^self primitiveFailed!

findNextUnwindContextUpTo: aContext
	<primitive: 195>
	^self primitiveFailed!

terminateTo: aContext
	<primitive: 196>
	^self primitiveFailed!

findNextHandlerContextStarting
	<primitive: 197>
	^self primitiveFailed! !

"Its indexed slots are the values it copied. With V3 bytecodes its code is a part of its method's. With
SistaV1 bytecodes every block is a FullBlockClosure, whose code is a CompiledBlock."
Object variableSubclass: #BlockClosure
	instanceVariableNames: 'outerContext startpcOrBlock numArgs'
	classVariableNames: '' poolDictionaries: '' category: 'Kernel'!

!BlockClosure methodsFor: 'accessing'!
outerContext
	^outerContext!

home
	^outerContext home!

receiver
	^outerContext receiver!

code
	^outerContext method!

startpc
	^startpcOrBlock!

numTemps
	"Its code pushes the others."
	^numArgs + self basicSize!

numArgs
	^numArgs!

argumentCount
	^numArgs!

isBlock
	^true! !

!BlockClosure methodsFor: 'evaluating'!
value
	<primitive: 201>
	^self errorArgumentCount: 0!

value: first
	<primitive: 202>
	^self errorArgumentCount: 1!

value: first value: second
	<primitive: 203>
	^self errorArgumentCount: 2!

value: first value: second value: third
	<primitive: 204>
	^self errorArgumentCount: 3!

value: first value: second value: third value: fourth
	<primitive: 205>
	^self errorArgumentCount: 4!

valueWithArguments: anArray
	<primitive: 206>
	anArray class == Array ifFalse: [^self valueWithArguments: (Array withAll: anArray)].
	^self errorArgumentCount: anArray size!

valueNoContextSwitch
	<primitive: 221>
	^self errorArgumentCount: 0!

errorArgumentCount: count
	^self error: 'a block of ', numArgs printString, ' arguments was given ', count printString!

cull: first
	^numArgs = 0 ifTrue: [self value] ifFalse: [self value: first]!

cull: first cull: second
	^numArgs < 2 ifTrue: [self cull: first] ifFalse: [self value: first value: second]!

timeToRun
	^Time millisecondsToRun: self! !

!BlockClosure methodsFor: 'controlling'!
whileTrue: aBlock
	^[self value] whileTrue: [aBlock value]!

whileFalse: aBlock
	^[self value] whileFalse: [aBlock value]!

whileTrue
	^[self value] whileTrue!

whileFalse
	^[self value] whileFalse!

repeat
	[self value] repeat! !

!BlockClosure methodsFor: 'exceptions'!
on: exceptionSelector do: handlerBlock
	"The primitive always fails. It marks this activation for the handler search."
	<primitive: 199>
	^self value!

ensure: aBlock
	"The primitive always fails. It marks this activation for unwinding."
	| isComplete result |
	<primitive: 198>
	result := self valueNoContextSwitch.
	isComplete ifNil: [
		isComplete := true.
		aBlock value].
	^result!

ifCurtailed: aBlock
	| isComplete result |
	<primitive: 198>
	result := self valueNoContextSwitch.
	isComplete := true.
	^result! !

!BlockClosure methodsFor: 'scheduling'!
newProcess
	^Process running: self!

fork
	^self newProcess resume!

forkAt: priority
	^self newProcess priority: priority; resume! !

!BlockClosure methodsFor: 'printing'!
printOn: aStream
	aStream nextPutAll: '[] in '; print: self code method! !

BlockClosure variableSubclass: #FullBlockClosure
	instanceVariableNames: 'receiver'
	classVariableNames: '' poolDictionaries: '' category: 'Kernel'!

!FullBlockClosure methodsFor: 'accessing'!
receiver
	^receiver!

compiledBlock
	^startpcOrBlock!

code
	^startpcOrBlock!

startpc
	^startpcOrBlock startpc!

numTemps
	^startpcOrBlock numTemps! !

!FullBlockClosure methodsFor: 'evaluating'!
value
	<primitive: 207>
	^self errorArgumentCount: 0!

value: first
	<primitive: 207>
	^self errorArgumentCount: 1!

value: first value: second
	<primitive: 207>
	^self errorArgumentCount: 2!

value: first value: second value: third
	<primitive: 207>
	^self errorArgumentCount: 3!

value: first value: second value: third value: fourth
	<primitive: 207>
	^self errorArgumentCount: 4!

valueWithArguments: anArray
	<primitive: 208>
	anArray class == Array ifFalse: [^self valueWithArguments: (Array withAll: anArray)].
	^self errorArgumentCount: anArray size!

valueNoContextSwitch
	<primitive: 209>
	^self errorArgumentCount: 0! !
