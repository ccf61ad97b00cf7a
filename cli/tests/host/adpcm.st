"Encodes seeded sounds, decodes them and noise, and prints a hash of the output and the final state of each."!
!Array methodsFor: 'coding'!
encodeMono: count <primitive: 'primitiveEncodeMono' module: 'ADPCMCodecPlugin'> ^-1!
decodeMono: count <primitive: 'primitiveDecodeMono' module: 'ADPCMCodecPlugin'> ^-1!
decodeStereo: count <primitive: 'primitiveDecodeStereo' module: 'ADPCMCodecPlugin'> ^-1! !

| seed below shorts steps bits mask codec hash sums |
seed := 1980.
below := [:limit | seed := seed * 16807 \\ 2147483647. seed // 16 \\ limit].
shorts := [:values | | words |
	words := Bitmap new: values size // 2.
	1 to: words size do: [:i | words at: i put: (values at: 2 * i) \\ 65536 * 65536 + ((values at: 2 * i - 1) \\ 65536)].
	words].
steps := shorts value: ((1 to: 90) collect: [:i | i * i * i // 23 + 7]).
codec := [:state :bytes :samples | | sign |
	sign := 1 bitShift: bits - 1.
	{state value. state value. sign. sign - 1. sign // 2. mask. 0. 0. 0. bytes. samples. Bitmap new: 40. 0. bits. steps.
	shorts value: ((1 to: sign) collect: [:i | i * 2 > sign ifTrue: [i] ifFalse: [-1]])}].
hash := [:sum :object |
	object isInteger ifTrue: [sum * 1000003 + object \\ 2147483647] ifFalse:
		[(1 to: object size) inject: sum into: [:it :index | hash value: it value: (object at: index)]]].
sums := Array new: 3 withAll: 0.
200 timesRepeat: [| loudness bytes noise answers |
	bits := (below value: 4) + 2. mask := #(0 7 31) at: (below value: 3) + 1. loudness := (below value: 65535) + 1.
	bytes := ByteArray new: 200.
	noise := ((1 to: 200) collect: [:i | below value: 256]) asByteArray.
	answers := {
		(codec value: [0] value: bytes value: (shorts value: ((1 to: 80) collect: [:i | (below value: loudness) - (loudness // 2)])))
			encodeMono: 70 + (below value: 3).
		(codec value: [0] value: bytes value: (Bitmap new: 40)) decodeMono: 30; decodeMono: 40.
		(codec value: [Bitmap new: 1] value: noise value: (Bitmap new: 40)) decodeStereo: 9; decodeStereo: 60}.
	1 to: 3 do: [:i | sums at: i put: (hash value: (sums at: i) value: (answers at: i))]].
sums say!
