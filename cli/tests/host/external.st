"As much of the FFI package as the VM looks at."
ByteArray variableByteSubclass: #ExternalAddress instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Tests'!
Object subclass: #ExternalStructure instanceVariableNames: 'handle' classVariableNames: '' poolDictionaries: '' category: 'Tests'!
ExternalStructure subclass: #ExternalData instanceVariableNames: 'type' classVariableNames: '' poolDictionaries: '' category: 'Tests'!
Object subclass: #ExternalFunction instanceVariableNames: 'handle flags types name module' classVariableNames: '' poolDictionaries: '' category: 'Tests'!

!ExternalStructure methodsFor: 'testing'!
handle
	^handle!

handle: bytes
	handle := bytes! !

!ExternalFunction methodsFor: 'testing'!
name: aName module: aModule types: specs
	"The first spec is the result's. A word is the kind of atom, then flags, then the size."
	handle := ExternalAddress new: 8. flags := 0. name := aName. module := aModule.
	types := specs collect: [:spec | | words |
		words := Bitmap new: spec size.
		1 to: spec size do: [:index | words at: index put: (spec at: index)].
		{words. spec size > 1 ifTrue: [ExternalStructure]}]! !

Smalltalk specialObjectsArray at: 44 put: ExternalAddress; at: 45 put: ExternalStructure; at: 46 put: ExternalData; at: 47 put: ExternalFunction!
