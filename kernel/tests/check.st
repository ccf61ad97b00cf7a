"What the test files are written with. Load it before either of them."!

Object subclass: #Check
	instanceVariableNames: ''
	classVariableNames: 'Failures Passes' poolDictionaries: '' category: 'Tests'!

!Check class methodsFor: 'running'!
run
	"Run every test method of this class, and quit with 1 if any check fails."
	Failures := Passes := 0.
	(self selectors select: [:each | each beginsWith: 'test']) sort do: [:selector |
		[self new perform: selector] on: Error do: [:error | self fail: selector, ' raised ', error description]].
	Transcript print: Passes; show: ' passed, '; print: Failures; showln: ' failed'.
	Smalltalk quit: ((Failures = 0 and: [Passes > 0]) ifTrue: [0] ifFalse: [1])!

fail: aString
	Failures := Failures + 1.
	Transcript showln: aString! !

!Check methodsFor: 'checking'!
that: actual is: expected
	actual = expected
		ifTrue: [Passes := Passes + 1]
		ifFalse: [Check fail: actual printString, ' should be ', expected printString, ' in ', thisContext sender printString]!

that: actual prints: expected
	self that: actual printString is: expected!

that: aBlock raises: anExceptionClass
	self that: ([aBlock value. aBlock] on: anExceptionClass do: [:exception | #raised]) is: #raised! !
