"Resumable exceptions. A handler runs on top of the signalling stack, which is unwound afterwards."!

Object subclass: #Exception
	instanceVariableNames: 'messageText tag signalContext handlerContext'
	classVariableNames: '' poolDictionaries: '' category: 'Exceptions'!

!Exception class methodsFor: 'signalling'!
signal
	^self new signal!

signal: aString
	^self new signal: aString! !

!Exception class methodsFor: 'selecting'!
handles: anException
	^anException isKindOf: self!

, exceptionSelector
	^ExceptionSet new add: self; add: exceptionSelector; yourself! !

!Exception methodsFor: 'accessing'!
messageText
	^messageText!

messageText: aString
	messageText := aString!

tag
	^tag ifNil: [self messageText]!

tag: anObject
	tag := anObject!

description
	^self messageText ifNil: [self class name asString] ifNotNil: [:text | self class name, ': ', text asString]!

signalerContext
	"The first activation outside the signalling machinery."
	| context |
	context := signalContext.
	[context sender notNil and: [context receiver == self or: [context receiver == self class]]]
		whileTrue: [context := context sender].
	^context!

isResumable
	^true! !

!Exception methodsFor: 'signalling'!
signal
	signalContext := thisContext.
	^self handleAbove: thisContext!

signal: aString
	messageText := aString.
	^self signal!

defaultAction
	"What signal answers when nothing handles the exception."
	^Smalltalk stopFor: self!

reportOn: aStream
	aStream nextPutAll: self description; newLine.
	"Left unhandled, an error in printing the stack would be reported in the same way, for ever."
	[self signalerContext printStackOn: aStream limit: 50]
		on: Error do: [:error | aStream nextPutAll: error description; newLine]! !

!Exception methodsFor: 'handling'!
return
	self return: nil!

return: value
	handlerContext return: value!

retry
	handlerContext restart!

retryUsing: aBlock
	| selector handler |
	selector := handlerContext exceptionSelector.
	handler := handlerContext handlerBlock.
	thisContext unwindTo: handlerContext sender.
	^aBlock on: selector do: handler!

resume
	self resume: nil!

resume: value
	self isResumable ifFalse: [^self error: self class name withArticle, ' cannot be resumed'].
	signalContext return: value!

pass
	signalContext return: (self handleAbove: handlerContext)!

outer
	"Like pass, but resuming answers here."
	| signaller handler value |
	signaller := signalContext.
	handler := handlerContext.
	value := self signal.
	signalContext := signaller.
	handlerContext := handler.
	^value!

resignalAs: anException
	thisContext unwindTo: signalContext sender.
	^anException signal! !

!Exception methodsFor: 'private'!
handleAbove: aContext
	| context |
	context := aContext.
	[(context := context nextHandlerContext) isNil] whileFalse: [
		(context exceptionSelector handles: self) ifTrue: [^self runHandlerOf: context]].
	^self defaultAction!

runHandlerOf: aContext
	"The primitive always fails. It shows the handler search that aContext's handler is running."
	| value |
	<primitive: 199>
	handlerContext := aContext.
	value := aContext handlerBlock cull: self.
	aContext return: value! !

Object subclass: #ExceptionSet
	instanceVariableNames: 'selectors'
	classVariableNames: '' poolDictionaries: '' category: 'Exceptions'!

!ExceptionSet methodsFor: 'selecting'!
initialize
	selectors := #()!

add: exceptionSelector
	selectors := selectors copyWith: exceptionSelector!

, exceptionSelector
	^self copy add: exceptionSelector; yourself!

handles: anException
	^selectors anySatisfy: [:each | each handles: anException]! !

Exception subclass: #Notification
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Exceptions'!

!Notification methodsFor: 'signalling'!
defaultAction
	^nil! !

Notification subclass: #Warning
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Exceptions'!

!Warning methodsFor: 'signalling'!
defaultAction
	StdIOWriteStream stderr nextPutAll: self description; newLine; flush.
	^nil! !

"Not an Error, so that a handler for errors does not swallow it."
Exception subclass: #UserInterrupt
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Exceptions'!

!UserInterrupt methodsFor: 'accessing'!
isResumable
	^false! !

Exception subclass: #Error
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Exceptions'!

!Error methodsFor: 'accessing'!
isResumable
	^false! !

Error subclass: #AssertionFailure
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Exceptions'!

Error subclass: #BlockCannotReturn
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Exceptions'!

Error subclass: #OutOfMemory
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Exceptions'!

Error subclass: #FileError
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Exceptions'!

"Its text has the line, the column and a caret."
Error subclass: #SyntaxError
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Exceptions'!

!SyntaxError methodsFor: 'signalling'!
reportOn: aStream
	aStream nextPutAll: self description; newLine! !

Error subclass: #UndefinedVariable
	instanceVariableNames: ''
	classVariableNames: 'Assigned' poolDictionaries: '' category: 'Exceptions'!

!UndefinedVariable class methodsFor: 'signalling'!
read: name at: place
	"The variable holds nil. That is its value if it has been defined or assigned since the code was compiled."
	((Smalltalk undeclared includesKey: name) and: [Assigned isNil or: [(Assigned includes: name) not]]) ifFalse: [^nil].
	^self signal: place, ': ', name, ' is not defined'!

noteAssigned: name
	(Assigned ifNil: [Assigned := IdentitySet new]) add: name! !

!UndefinedVariable methodsFor: 'accessing'!
signalerContext
	"The one that read the variable, and not the Symbol that it asked."
	^super signalerContext in: [:context | context selector == #readAt: ifTrue: [context sender] ifFalse: [context]]!

isResumable
	^true! !

Error subclass: #ArithmeticError
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Exceptions'!

!ArithmeticError methodsFor: 'accessing'!
isResumable
	^true! !

ArithmeticError subclass: #ZeroDivide
	instanceVariableNames: 'dividend'
	classVariableNames: '' poolDictionaries: '' category: 'Exceptions'!

!ZeroDivide class methodsFor: 'signalling'!
signalWithDividend: aNumber
	^self new dividend: aNumber; signal! !

!ZeroDivide methodsFor: 'accessing'!
dividend
	^dividend!

dividend: aNumber
	dividend := aNumber! !

Error subclass: #MessageNotUnderstood
	instanceVariableNames: 'message receiver'
	classVariableNames: '' poolDictionaries: '' category: 'Exceptions'!

!MessageNotUnderstood methodsFor: 'accessing'!
message: aMessage receiver: anObject
	message := aMessage.
	receiver := anObject!

message
	^message!

receiver
	^receiver!

messageText
	^messageText ifNil: [message ifNotNil: [receiver class name, '>>', message selector asString]]!

isResumable
	^true! !
