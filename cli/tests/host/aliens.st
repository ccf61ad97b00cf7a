| inside outside bytes |
inside := Alien holding: 12.
outside := (Alien at: (nil primMalloc: 12)) primSizeFieldPut: -12; yourself.
{inside. outside} do: [:alien |
	alien primSignedLongLongAtPut: 5 with: -2.
	{alien primSignedByteAt: 5. alien primUnsignedByteAt: 5. alien primSignedShortAt: 5. alien primUnsignedShortAt: 5.
		alien primSignedLongAt: 5. alien primUnsignedLongAt: 5. alien primUnsignedLongLongAt: 5}
		is: #(-2 254 -2 65534 -2 4294967294 18446744073709551614).
	alien primFloatAtPut: 1 with: 3; primDoubleAtPut: 5 with: 0.1.
	{alien primFloatAt: 1. alien primDoubleAt: 5} is: #(3.0 0.1).
	(alien primOopAtPut: 1 with: $a; primOopAt: 1) is: $a.
	alien primAlienReplace: 1 with: 12 with: '.Hello, world' with: 2.
	(alien primStrlenFromStartIndex: 8) is: 5.
	alien primAlienCopyInto: 8 with: 12 with: (bytes := '------' copy) with: 2.
	bytes is: '-world'.
	{alien primSignedLongAt: 10. alien primSignedByteAt: 0. alien primUnsignedByteAtPut: 1 with: 256.
		alien primSignedShortAtPut: 12 with: 1. alien primAlienReplace: 1 with: 4 with: 'abc' with: 1.
		alien primAlienCopyInto: 1 with: 5 with: bytes with: 3} do: [:each | each is: #failed]].
outside primUnsignedByteAtPut: 6 with: 0.
(inside primUnsignedWordAtPut: 1 with: outside primAddressField; primStrlenThroughPointerAtIndex: 1) is: 5.
(bytes primAlienReplace: 1 with: 5 with: outside primAddressField with: 1) is: 'Hellod'.
outside primBoxedFree.
{outside primSizeField. outside primAddressField} is: #(0 0).
nil primFree: (nil primCalloc: 1).
{outside primBoxedFree. inside primBoxedFree. outside primSignedByteAt: 1. nil primFree: 0. nil primMalloc: 0.
	(inside primSizeFieldPut: 1000; primSignedByteAt: 13). (Alien new: 3) primSizeField. 3 primAddressField.
	outside primCallOutIntegralReturn: nil. (Alien named: 'call') primCallOutIntegralReturn: nil with: 'text'.
	nil primLoadLibrary: 'absent'. (Alien at: 99) primInLibraryFindSymbol: 'call'. outside primInLibraryFindSymbol: 'absent'.
	outside primReturnAsFromContextThrough: Turn with: 1 with: thisContext} do: [:each | each is: #failed].

(((Alien named: 'weigh') primVarArgsCallOutDoubleReturn: (Alien holding: 8) with: #(1 0.5 1 1 1 1 1 1 1 2 3)) primDoubleAt: 1) is: 3208.5.
(((Alien named: 'third') primCallOutFloatReturn: (Alien holding: 4) with: 4.5) primFloatAt: 1) is: 1.5.
((Alien at: (outside primInLibraryFindSymbol: 'labs')) primCallOutIntegralReturn: (Alien at: 0) with: -9) primAddressField is: 9.
#passed say.
Smalltalk quitPrimitive: 0!
