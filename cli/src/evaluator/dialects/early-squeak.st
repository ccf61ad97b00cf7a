"Squeak before 3.9, Scratch, Etoys and Cuis 3."!

!Array methodsFor: 'adding'!
askEvaluator
	"The oldest have no syntax for a named primitive, whose name is the method's first literal."
	<primitive: 117>
	#(EvaluatorPlugin primitiveRequest 0 0) size.
	^nil! !

!Process class methodsFor: 'adding'!
runScriptToItsEnd
	"The oldest have no unwinding either."
	self superviseScript.
	self finishScriptOf: Processor activeProcess!

failScript: process
	#('failed') askEvaluator.
	self finishScriptOf: process.
	process terminate! !
