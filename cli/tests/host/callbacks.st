| call double nested bytes thunk seen address |
call := Alien named: 'call'.
double := Alien unary: [:n | n * 2].
1 to: 300 do: [:n | (call call: {double. n negated}) is: 1 - n - n].
((call primCallOutIntegralReturn: (Alien holding: 8) with: double with: 20) word: 1) is: 41.
nil primMostRecentCallbackContext is: 0.

nested := Alien unary: [:n | n = 0 ifTrue: [Smalltalk garbageCollect. 0] ifFalse: [call call: {nested. n - 1}]].
(call call: {nested. 40}) is: 41.

"Arguments in registers of both kinds and on the stack, and results that are not integers."
thunk := Alien thunk: [:record | | ninth |
	ninth := (record part: 2) word: ((nil attribute: 1003) = 'x86_64' ifTrue: [3] ifFalse: [1]).
	record primDoubleAtPut: 49 with: ((record part: 3) word: 6) * 10 + ninth + ((record part: 4) primDoubleAt: 9).
	nil primMostRecentCallbackContext is: record primAddressField.
	3].
(((Alien named: 'crowded') primCallOutDoubleReturn: (Alien holding: 8) with: thunk) primDoubleAt: 1) is: 138.5.
address := nil primCalloc: 24.
(Alien at: address) primSignedWordAtPut: 1 with: 3; primSignedWordAtPut: 17 with: 40.
thunk := Alien thunk: [:record | record primSignedWordAtPut: 49 with: address; primSignedWordAtPut: 57 with: 24. 4].
((Alien named: 'sum_of_triple') call: {thunk}) is: 43.

"C and the callback see each other's writes to an object, young or old, while collections move it."
thunk := Alien unary: [:pointer |
	seen := bytes first.
	Smalltalk garbageCollect.
	bytes at: 2 put: 20.
	(Alien at: pointer) primUnsignedByteAtPut: 3 with: 30.
	0].
#(false true) do: [:isOld |
	{[(nil ffi: 'share' with: {bytes. bytes. thunk}) class is: ExternalData].
	[(Alien named: 'share') call: {UnsafeAlien new on: bytes. UnsafeAlien new on: bytes. thunk}]} do: [:share | | litter |
		litter := (1 to: 20) collect: [:each | Array new: 100].
		isOld ifTrue: [Smalltalk garbageCollect].
		bytes := ByteArray new: 4.
		isOld ifTrue: [Smalltalk garbageCollect].
		litter := seen := nil.
		share value.
		seen is: 1. bytes asArray is: #(1 20 30 50). bytes isPinnedNow is: false]].
bytes := (ByteArray new: 3) at: 1 put: 104; at: 2 put: 105; yourself.
((ExternalFunction new name: 'strchr' module: '' types: #((16rA060008) (16r60008) (16r7040004))) calloutWithArgs: {bytes. $i}) is: 'i'.
bytes := Alien holding: 4.
nil ffi: 'share' with: {bytes. bytes. Alien unary: [:pointer | Smalltalk garbageCollect. bytes primUnsignedByteAtPut: 2 with: 7]}.
(bytes primUnsignedLongAt: 1) is: 16r07000701!

"Callbacks in two processes. The first to finish has to wait until the later one has returned."
| call entered done order first second |
call := Alien named: 'call'. entered := Semaphore new. done := Semaphore new. order := OrderedCollection new.
first := Alien unary: [:n | [order add: (call call: {second. 20}). done signal] fork. entered wait. order add: #finished. n].
second := Alien unary: [:n | entered signal. [order isEmpty] whileTrue: [(Delay forMilliseconds: 1) wait]. n].
order add: (call call: {first. 10}).
done wait.
order asArray is: #(finished 21 11).
#passed say.
Smalltalk quitPrimitive: 0!
