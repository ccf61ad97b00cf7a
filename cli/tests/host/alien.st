"As much of the Alien package as the VM looks at."
Object variableByteSubclass: #Alien instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Tests'!
Object subclass: #UnsafeAlien instanceVariableNames: 'bytes' classVariableNames: '' poolDictionaries: '' category: 'Tests'!
Smalltalk at: #Blocks put: Dictionary new; at: #Turn put: Semaphore new; at: #Page put: nil.
Smalltalk specialObjectsArray at: 53 put: Alien; at: 54 put: #invoke:; at: 55 put: UnsafeAlien!

!UnsafeAlien methodsFor: 'testing'!
on: object
	bytes := object! !

!Alien class methodsFor: 'testing'!
at: address
	^(self new: 16) primAddressFieldPut: address; yourself!

holding: size
	^(self new: size + 8) primSizeFieldPut: size; yourself!

named: name
	^self at: ((self at: (nil primLoadLibrary: 'callers')) primInLibraryFindSymbol: name)!

thunk: block
	"The block is given the record of the call, and answers the kind of its result."
	| thunk code |
	Page ifNil: [Smalltalk at: #Page put: nil primAllocateExecutablePage].
	thunk := self at: Page primAddressField + (Blocks size * 48).
	code := self holding: 48.
	(nil attribute: 1003) = 'x86_64'
		ifTrue: [
			code primUnsignedLongAtPut: 1 with: 16rB8485454; primUnsignedWordAtPut: 5 with: thunk primAddressField.
			code primUnsignedLongAtPut: 13 with: 16rB84850; primUnsignedWordAtPut: 16 with: nil primThunkEntryAddress.
			code primUnsignedWordAtPut: 24 with: 16rC318C48348D0FF]
		ifFalse: [
			{16rD10083FF910003F0. 16r94000001A900FBF0. 16r580000B0F90003FE. 16rF9400BFED63F0200. 16rD65F03C0910083FF. nil primThunkEntryAddress}
				inject: 1 into: [:start :word | code primUnsignedWordAtPut: start with: word. start + 8]].
	thunk primAlienReplace: 1 with: 48 with: code with: 1.
	Blocks at: thunk primAddressField put: block.
	^thunk!

unary: block
	^self thunk: [:record | record primSignedWordAtPut: 49 with: (block value: ((record part: 3) word: 1)). 1]!

invoke: address
	| record kind |
	record := self at: address.
	kind := (Blocks at: (record word: 1)) value: record.
	[record primReturnAsFromContextThrough: Turn with: kind with: thisContext] whileFalse: [Turn wait]! !

!Alien methodsFor: 'testing'!
word: index
	^self primSignedWordAt: index * 8 - 7!

part: index
	^Alien at: (self word: index)!

call: arguments
	^(self primVarArgsCallOutIntegralReturn: (Alien holding: 8) with: arguments) word: 1! !

!Object methodsFor: 'testing'!
attribute: number
	<primitive: 149>!

isPinnedNow
	<primitive: 183>!

is: expected
	self = expected ifFalse: [self say. expected say. Smalltalk quitPrimitive: 1]!

ffi: name with: arguments
	"Its arguments and its result are pointers."
	^(ExternalFunction new name: name module: 'callers' types: (Array new: arguments size + 1 withAll: #(16r60008)))
		calloutWithArgs: arguments! !
