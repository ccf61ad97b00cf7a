"Replaces value and value: while hot code uses them. Nothing but the test sends them meanwhile."
Object subclass: #Caller instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Tests'!

!Caller methodsFor: 'testing'!
value
	^0!

value: argument
	^0!

method
	^#method!

method: argument
	^#method!

run: selector with: arguments in: receiver
	^#object!

shared: receiver
	"These sites have met too many classes to keep links of their own."
	^receiver value!

shared: receiver with: argument
	^receiver value: argument!

answers
	| none one |
	none := [1]. one := [:argument | argument].
	^{[1] value. self shared: none. [:argument | argument] value: 2. self shared: one with: 2.
		one value. none perform: #value. one perform: #value: with: 2}!

hotAnswers
	1 to: 3000 do: [:turn | self answers].
	^self answers!

answersWith: first and: second
	| none one answers |
	none := [] class compiledMethodAt: #value. one := [] class compiledMethodAt: #value:.
	self install: first and: second.
	answers := self hotAnswers.
	self install: none and: one.
	^answers!

install: first and: second
	[] class methodDict at: #value put: first; at: #value: put: second.
	#value flushCache. #value: flushCache! !

!BlockClosure methodsFor: 'testing'!
errorArgumentCount: count
	^#refused! !

| caller |
caller := Caller new.
1 to: 20 do: [:index | | other |
	other := (Caller subclass: ('Caller', index printString) asSymbol instanceVariableNames: ''
		classVariableNames: '' poolDictionaries: '' category: 'Tests') new.
	1 to: 500 do: [:turn | caller shared: other; shared: other with: 0]].
{caller hotAnswers.
caller answersWith: (Caller compiledMethodAt: #method) and: (Caller compiledMethodAt: #method:).
caller answersWith: caller and: caller.
caller hotAnswers} do: [:answers | Transcript print: answers; newLine].
Smalltalk quit: 0!
