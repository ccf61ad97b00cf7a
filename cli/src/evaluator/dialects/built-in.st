"The built-in image reads chunks and reports unhandled errors by itself."
ask := (Compiler
	compile: 'ask <primitive: ''primitiveRequest'' module: ''EvaluatorPlugin''> ^nil'
	in: Array asDoIt: false firstLine: 1) in: [:method |
		[:request |
			StdIOWriteStream flushAll.
			request withArgs: #() executeMethod: method]].
decode := encode := [:text | text].
evaluate := [:text | Script evaluate: text].
supervise := [:script | (ask value: #('isInteractive')) ifTrue: [script value] ifFalse: [Smalltalk runInBatch: script]].
