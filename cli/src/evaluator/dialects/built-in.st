"The built-in image reads chunks and reports unhandled errors by itself."
ask := (Compiler
	compile: 'ask <primitive: ''primitiveRequest'' module: ''EvaluatorPlugin''> ^nil'
	in: Array asDoIt: false firstLine: 1) in: [:method | | session |
		session := Smalltalk session.
		[:request |
			StdIOWriteStream flushAll.
			"A script may save the image, and this driver with it."
			session == Smalltalk session ifTrue: [request withArgs: #() executeMethod: method]]].
(String respondsTo: #fromUtf8Bytes:)
	ifTrue: [
		decode := [:text | String fromUtf8Bytes: text].
		encode := [:text | text asUtf8Bytes]]
	ifFalse: [decode := encode := [:text | text]].
evaluate := [:text | Script evaluate: text].
supervise := [:script | (ask value: #('isInteractive')) ifTrue: [script value] ifFalse: [Smalltalk runInBatch: script]].
