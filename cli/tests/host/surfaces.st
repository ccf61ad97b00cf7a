"A Form is an Array of bits, width, height and depth here, and a BitBlt is an Array too."
| blit form memory id outside back log dispatch holder register |
blit := [:to :from :x :y | {to. from. nil. 3. x. y. 99. 99. 0. 0. 0. 0. 99. 99. nil} copyBits].
form := {Bitmap new: 6. 3. 2. 32}.
1 to: 6 do: [:index | form first at: index put: index].
back := [:from | | to | blit value: (to := {Bitmap new: 6. 3. 2. 32}) value: from value: 0 value: 0. to first asArray].

"Its rows have a word to spare."
memory := (Alien at: (nil primCalloc: 32)) primSizeFieldPut: -32; yourself.
id := nil createManualSurface: 3 with: 2 with: 16 with: 32 with: true.
outside := {id. 3. 2. 32}.
(blit value: outside value: form value: 0 value: 0) is: #failed.
nil setManualSurfacePointer: id with: memory primAddressField.
blit value: outside value: form value: 0 value: 0.
((1 to: 8) collect: [:index | memory primUnsignedLongAt: index * 4 - 3]) is: #(1 2 3 0 4 5 6 0).
blit value: outside value: outside value: 1 value: 0.
(back value: outside) is: #(1 1 2 4 4 5).
holder := {Bitmap new: 6. 3. 2. 32}.
{holder. outside. nil. 3. 0. 0. 3. 2. 0. 0. 0. 0. 3. 2. nil. 32768. 0. 0. 32768. 0. 0. 32768. 0. 0. 32768. 0. 0} warpBits.
holder first asArray is: #(2 2 2 2 2 2).
nil destroyManualSurface: id.
{blit value: outside value: form value: 0 value: 0. nil destroyManualSurface: id. nil setManualSurfacePointer: id with: 0.
	nil createManualSurface: 3 with: 2 with: 11 with: 32 with: true} do: [:each | each is: #failed].

"The same memory at a depth of 8, with the leftmost pixel in the first byte."
id := nil createManualSurface: 3 with: 2 with: 4 with: 8 with: false.
nil setManualSurfacePointer: id with: memory primAddressField.
blit value: {id. 3. 2. 8} value: {(Bitmap new: 1) at: 1 put: 16r07080900; yourself. 3. 1. 8} value: 0 value: 0.
(memory primUnsignedLongAt: 1) is: 16r090807.

"A surface whose owner is the image, as with Pharo's Athens. Each of its functions collects."
log := OrderedCollection new.
dispatch := Alien at: (nil primCalloc: 40).
dispatch primSignedLongAtPut: 1 with: 1.
{[:arguments | #(3 2 32 1) inject: 2 into: [:index :value | (arguments part: index) primSignedLongAtPut: 1 with: value. index + 1]. 1].
[:arguments | log add: #lock. (arguments part: 2) primSignedLongAtPut: 1 with: 12. memory primAddressField].
[:arguments | log add: (arguments primSignedLongAt: 25). 1]} inject: 9 into: [:start :block |
	dispatch primSignedWordAtPut: start with: (Alien thunk: [:record |
		((record part: 3) word: 1) is: 16r10000004D.
		Smalltalk garbageCollect.
		record primSignedWordAtPut: 49 with: (block value: (record part: 3)).
		1]) primAddressField.
	start + 8].
"Athens declares the handle, which is an address, as an int."
register := ExternalFunction new name: 'ioRegisterSurface' module: 'SurfacePlugin' types: #((16r7040004) (16r7040004) (16r60008) (16r60008)).
(register calloutWithArgs: {16r10000004D. dispatch. holder := ByteArray new: 4}) is: 1.
outside := {holder signedInt32At: 1. 3. 2. 32}.
(blit value: outside value: {form first copy. 3. 2. 32} value: 0 value: 0) first is: outside.
(back value: outside) is: #(1 2 3 4 5 6).
log asArray is: #(lock 3 lock 0).
(nil findSurface: outside first with: holder) is: true. holder first is: 77.
(nil unregisterSurface: outside first) is: true.
(nil findSurface: outside first with: holder) is: false.
holder := ExternalAddress new: 8.
1 to: 8 do: [:index | holder at: index put: (dispatch at: index + 8)].
(nil registerSurface: ((ExternalAddress new: 8) at: 1 put: 77; at: 5 put: 1; yourself) with: holder with: (holder := ByteArray new: 4)) is: true.
(back value: {holder signedInt32At: 1. 3. 2. 32}) is: #(1 2 3 4 5 6).

nil disableImageWrite.
{blit value: {id. 3. 2. 8} value: form value: 0 value: 0. nil createManualSurface: 3 with: 2 with: 16 with: 32 with: true.
	nil setManualSurfacePointer: id with: 0} do: [:each | each is: #failed].
#passed say.
Smalltalk quitPrimitive: 0!
