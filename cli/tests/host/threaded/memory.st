| memory object address |
memory := nil fFIAllocate: 16.
{{630. true. 1}. {631. 255. 256}. {632. -128. 128}. {633. 65535. -1}. {634. -32768. 32768}.
{635. 16rFFFFFFFF. 16r100000000}. {636. -16r80000000. 16r80000000}. {637. 16rFFFFFFFFFFFFFFFF. -1}.
{638. -16r8000000000000000. 16r8000000000000000}. {639. memory. 3}. {640. $a. Character value: 256}.
{641. Character value: 65535. Character value: 65536}. {642. Character value: 16r1F600. 65}. {643. 1.5. 1}. {644. 1.0e300. nil}}
	do: [:each | | load store |
		load := ('load', each first printString, ':') asSymbol. store := ('store', each first printString, ':put:') asSymbol.
		(memory perform: store with: 3 with: (each at: 2)) is: (each at: 2).
		(memory perform: store with: 3 with: each last) is: #failed.
		(memory perform: load with: 3) is: (each at: 2).
		{memory load631: 2. memory load631: 11} is: #(0 0).
		{ExternalAddress new: 8. ByteArray withAll: memory. 3} do: [:bad | (bad perform: load with: 0) is: #failed]].
nil fFIIntegerAtPut: memory with: 1 with: -2 with: 2 with: true. (memory load633: 0) is: 65534.
nil fFIFree: memory. (nil fFIFree: memory) is: #failed.

object := ByteArray new: 4.
(nil getAddressOfOOP: object) is: #failed.
object pin: true. address := nil getAddressOfOOP: object. Smalltalk garbageCollect.
(nil getObjectFromAddress: address) == object is: true.
memory := ByteArray new: 8. nil fFIIntegerAtPut: memory with: 1 with: address with: 8 with: false.
(ExternalAddress withAll: memory) store631: 1 put: 9. (object at: 2) is: 9.
