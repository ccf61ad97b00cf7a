"Squeak from 3.9 on, where a variable can be kept between scripts."!

!Process class methodsFor: 'adding'!
prepareForScripts
	Transcript reset! !

!Encoder methodsFor: 'replacing'!
undeclared: name
	"The image's own would reset the variable, and say so on the Transcript."
	(Undeclared includesKey: name asSymbol) ifFalse: [Undeclared at: name asSymbol put: nil].
	^self global: (Undeclared associationAt: name asSymbol) name: name asSymbol! !
