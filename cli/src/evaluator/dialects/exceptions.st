"What Squeak, from 3.9 on, and Pharo have in common: all that needs the user is an exception first."!

!Array methodsFor: 'adding'!
askEvaluator
	<primitive: 'primitiveRequest' module: 'EvaluatorPlugin'>
	self primitiveFailed! !

!UnhandledError methodsFor: 'adding'!
defaultAction
	self exception stopScript! !

!Halt methodsFor: 'adding'!
defaultAction
	self stopScript! !

!Exception methodsFor: 'adding'!
stopScript
	Process stopScript: Processor activeProcess at: self signalerContext because: self description! !

!Warning methodsFor: 'adding'!
defaultAction
	Process tellEvaluator: 'report' text: self description.
	^nil! !

!ProvideAnswerNotification methodsFor: 'adding'!
defaultAction
	self error: 'nobody can answer: ', self messageText printString! !

!Object methodsFor: 'replacing'!
inform: text
	Transcript show: text; cr! !
