"The built-in image reads chunks and reports unhandled errors by itself."
class compile: source.!

!Array methodsFor: 'adding'!
askEvaluator
	StdIOWriteStream flushAll.
	"A script may save the image, and this driver with it."
	^(Smalltalk at: #ScriptSession) == Smalltalk session ifTrue: [self primitiveAskEvaluator]!

primitiveAskEvaluator
	<primitive: 'primitiveRequest' module: 'EvaluatorPlugin'>
	^nil! !

!Process class methodsFor: 'adding'!
prepareForScripts
	Smalltalk at: #ScriptSession put: Smalltalk session!

textFromEvaluator: bytes
	"The strings of an image that version 0.1 saved hold UTF-8."
	^(String respondsTo: #fromUtf8Bytes:) ifTrue: [String fromUtf8Bytes: bytes] ifFalse: [bytes]!

textForEvaluator: text
	^text asByteArray!

evaluateScript: text
	^Script evaluate: text!

superviseScript
	#('isInteractive') askEvaluator ifTrue: [self runScript] ifFalse: [Smalltalk runInBatch: [self runScript]]! !

!SystemDictionary methodsFor: 'adding'!
scriptArguments
	"A saved image keeps this method, and has no driver in its later sessions."
	^#('arguments') askEvaluator
		ifNil: [self arguments allButFirst: (self arguments size min: 2)]
		ifNotNil: [:words | words collect: [:each | Process textFromEvaluator: each]]! !
