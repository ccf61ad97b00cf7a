| int8 int32 int64 uint64 float double string pointer mixed floats call libc ours structure value memory |
int8 := #(16r3040001). int32 := #(16r7040004). int64 := #(16r9040008). uint64 := #(16r8040008).
float := #(16rC040004). double := #(16rD040008). string := #(16rA060008). pointer := #(16r60008).
mixed := #(16r10010), int8, double. floats := #(16r10010), float, float, double.
call := [:module :name :types :arguments | | answer |
	answer := (ExternalFunction new name: name module: module types: types) calloutWithArgs: arguments.
	answer == #failed ifTrue: [nil fFIGetLastError negated] ifFalse: [answer]].
libc := [:name :types :arguments | call value: '' value: name value: types value: arguments].
ours := [:name :types :arguments | call value: 'ours' value: name value: types value: arguments].
structure := [:size | ExternalStructure new handle: (ByteArray new: size)].

((1 to: 2000) allSatisfy: [:size | (libc value: 'strlen' value: {uint64. string} value: {String new: size withAll: $a}) = size]) say.
(libc value: 'pow' value: {double. double. double} value: #(2 10.0)) say.
value := libc value: 'div' value: {#(16r10008), int32, int32. int32. int32} value: #(-17 5).
(value handle signedInt32At: 1) say. (value handle signedInt32At: 5) say.
(libc value: 'strerror' value: {string. int32} value: #(2)) say.
value := ByteArray new: 16.
(value copyFrom: 1 to: (libc value: 'snprintf' value: {int32. pointer. uint64. string. #(16r80000000). int32. double} value: {value. 16. '%d %.1f'. 7. 2.5})) asString say.

memory := nil fFIAllocate: 8.
(libc value: 'memset' value: {pointer. pointer. int32. uint64} value: {memory. 255. 8}) handle class say.
(memory signedInt16At: 7) say. memory fFIFree. (memory signedInt16At: 7) say.

(ours value: 'negate' value: {int8. int8} value: #(5)) say.
(ours value: 'invert' value: {uint64. uint64} value: #(1)) say.
(ours value: 'half' value: {float. float} value: #(3)) say.
value := structure value: 16.
value handle fFIFloatAtPut: 1 with: 1.5; fFIFloatAtPut: 5 with: 2.5; fFIDoubleAtPut: 9 with: 4.0.
value := (ours value: 'swap' value: {floats. floats} value: {value}) handle.
(value fFIFloatAt: 1) say. (value fFIDoubleAt: 9) say.
value := structure value: 16.
value handle signedInt8AtPut: 1 with: -2; fFIDoubleAtPut: 9 with: 0.5.
(ours value: 'scale' value: {double. int32. mixed} value: {4. value}) say.
(ours value: 'whole' value: {int64. #(16r10008), double, int64} value: {value}) say.
value := (ours value: 'wrap' value: {#(16r10018), mixed, #(16r10000), int64. mixed. int64} value: {value. -9}) handle.
(value fFIDoubleAt: 9) say. (value signedInt64At: 17) say.

"A type may be compiled anew in place, and more often than the VM keeps what it made of it."
value := ExternalFunction new name: 'abs' module: '' types: {int32. int32}.
(value calloutWithArgs: #(-200)) say.
memory := (value instVarNamed: 'types') first first.
((1 to: 5000) collect: [:size | memory at: 1 put: 16r3040000 + size. value calloutWithArgs: #(-200)]) asSet asArray say.

"Calls and accesses that are refused."
(ours value: 'absent' value: {int32} value: #()) say.
(call value: 'absent' value: 'half' value: {int32} value: #()) say.
(libc value: 'strlen' value: {uint64. string} value: #(12)) say.
(libc value: 'strlen' value: {uint64. string} value: #()) say.
(ours value: 'swap' value: {floats. floats} value: {structure value: 4}) say.
((ByteArray new: 4) signedInt32At: 2) say.
((ByteArray new: 4) signedInt8AtPut: 1 with: 128) say!
