"Each case runs copies of a method, with a few bytes of it or of its block changed."!

Object subclass: #Sample instanceVariableNames: 'a b' classVariableNames: '' poolDictionaries: '' category: 'Tests'!

!Sample methodsFor: 'samples'!
loop: n
	| sum |
	sum := 0.
	1 to: n do: [:i | sum := sum + (i odd ifTrue: [i * 1.5] ifFalse: [a := i @ b. a x])].
	^{sum. a. super printString}!

blocks: n
	| shared |
	shared := n.
	[#(1 2 3) copy do: [:each | shared := shared + each. each = n ifTrue: [^shared]]] ensure: [b := [shared]].
	^b value!

primitive: n
	<primitive: 60 error: code>
	a := Array new: n.
	a at: 1 put: code; at: 2 put: Sample.
	^(a at: n) ifNil: [a size] ifNotNil: [:x | x]! !

Hostile casesDo: [:case | | finished |
	finished := 0.
	20 timesRepeat: [| method code runner |
		code := method := (Sample compiledMethodAt: (Hostile pick: #(loop: blocks: primitive:))) shallowCopy.
		1 to: method numLiterals - 2 do: [:index |
			((method literalAt: index) class == CompiledBlock and: [(Hostile below: 3) = 0]) ifTrue: [
				method literalAt: index put: (code := (method literalAt: index) shallowCopy)].
			"A changed bytecode may store into a binding."
			(method literalAt: index) class == Association ifTrue: [method literalAt: index put: (method literalAt: index) shallowCopy]].
		(Hostile pick: #(1 1 1 2 4)) timesRepeat: [
			"The number of a primitive stays, so that none reaches outside the image."
			| first | first := code initialPC + (code hasPrimitive ifTrue: [3] ifFalse: [0]).
			code at: first + (Hostile below: code endPC - first + 1) put: (Hostile below: 256)].
		Sample addSelector: #changed: withMethod: method.
		runner := [30 timesRepeat: [Sample new changed: 3]. finished := finished + 1] forkAt: Processor activePriority - 1.
		(Delay forMilliseconds: 1) wait.
		runner suspend].
	Smalltalk garbageCollect.
	finished]!
