"What the probes are written with."!

Object subclass: #Probe
	instanceVariableNames: ''
	classVariableNames: 'Milliseconds' poolDictionaries: '' category: 'Probes'!

!Probe class methodsFor: 'heating'!
heatFor: milliseconds
	Milliseconds := milliseconds!

heat: aBlock
	"Repeat it until it has been compiled, and answer its last value."
	| end last |
	end := Time millisecondClockValue + Milliseconds.
	[1 to: 40 do: [:turn | last := aBlock value].
	Time millisecondClockValue < end] whileTrue.
	^last!

coldSendTo: anObject
	"Tests keep this method interpreted."
	^anObject run! !

!Probe class methodsFor: 'making classes'!
vars: names methods: sources
	^self under: Object vars: names methods: sources!

under: parent methods: sources
	^self under: parent vars: '' methods: sources!

under: parent vars: names methods: sources
	| class |
	class := parent subclass: ('Probe', Smalltalk size printString) asSymbol
		instanceVariableNames: names classVariableNames: '' poolDictionaries: '' category: 'Probes'.
	sources do: [:each | class compile: each].
	^class! !
