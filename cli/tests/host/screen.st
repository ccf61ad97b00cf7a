"A Form is its bits, width, height, depth and offset."
!Object methodsFor: 'testing'!
beDisplay <primitive: 102> self error: 'not a form'!
beCursor <primitive: 101> self error: 'not a cursor'!
screenSize <primitive: 106> self error: 'no size'!
scaleFactor <primitive: 'primitiveScreenScaleFactor'> self error: 'no scale'!
fullScreen: on <primitive: 233> self error: 'no screen'!
showLeft: left right: right top: top bottom: bottom <primitive: 127> self error: 'not shown'!
inputSemaphore: index <primitive: 93> self error: 'no semaphore'!
nextEventInto: array <primitive: 94> self error: 'no events'!
polledKey <primitive: 108> self error: 'no keyboard'!
polledButtons <primitive: 107> self error: 'no buttons'!
polledPoint <primitive: 90> self error: 'no mouse'!
clipboardBytes <primitive: 141> self error: 'no clipboard'!
clipboardBytes: bytes <primitive: 141> self error: 'no clipboard'!
clipboard ^String fromUtf8Bytes: self clipboardBytes!
clipboard: text self clipboardBytes: text asUtf8!

awaitSize: size
	[self screenSize = size] whileFalse: [(Delay forMilliseconds: 20) wait]!

awaitEvent
	| event |
	Smalltalk at: #Input ifAbsentPut: [| semaphore | semaphore := Semaphore new. nil inputSemaphore: semaphore register. semaphore].
	event := Array new: 8.
	[nil nextEventInto: event. event first = 0] whileTrue: [Input wait].
	^event!

awaitKey
	| event |
	[event := self awaitEvent. event first = 2 and: [(event at: 4) = 0]] whileFalse.
	^event! !

