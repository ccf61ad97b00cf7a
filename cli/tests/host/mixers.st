"Mixes seeded sounds of each kind, and prints a hash of each kind's output and final state."!
!Array methodsFor: 'mixing'!
fm: count into: buffer at: start left: left right: right
	<primitive: 'primitiveMixFMSound' module: 'SoundGenerationPlugin'> ^-1!

plucked: count into: buffer at: start left: left right: right
	<primitive: 'primitiveMixPluckedSound' module: 'SoundGenerationPlugin'> ^-1!

sampled: count into: buffer at: start left: left right: right
	<primitive: 'primitiveMixSampledSound' module: 'SoundGenerationPlugin'> ^-1!

looped: count into: buffer at: start left: left right: right
	<primitive: 'primitiveMixLoopedSampledSound' module: 'SoundGenerationPlugin'> ^-1!

reverb: buffer at: start count: count
	<primitive: 'primitiveApplyReverb' module: 'SoundGenerationPlugin'> ^-1! !

| seed below noise sound hash |
seed := 1980.
below := [:limit | seed := seed * 16807 \\ 2147483647. seed // 16 \\ limit].
noise := [:size | | words |
	words := Bitmap new: size.
	1 to: size do: [:index | words at: index put: (below value: 65536) * 65536 + (below value: 65536)].
	words].
"The slots that each kind of sound has, from its eighth."
sound := [:slots | {nil. nil. nil. below value: 32768. (below value: 200) - 100. below value: 32768. nil}, slots].
hash := [:sum :object |
	object isInteger ifTrue: [sum * 1000003 + object \\ 2147483647] ifFalse:
		[(1 to: (object ifNil: [0] ifNotNil: [object size])) inject: sum into: [:it :index | hash value: it value: (object at: index)]]].
({[:out | (sound value: {900. noise value: 50. 100 * 32768. below value: 3000000. below value: 99999. nil. nil.
		(below value: 3) * 40. below value: 3000000. below value: 50000}) fm: 80 into: out at: 3 left: (below value: 40000) - 5000 right: 20000].
[:out | (sound value: {900. noise value: 20. 32768 + (below value: 900000). below value: 60000. 41 * 32768})
		plucked: 80 into: out at: 3 left: 30000 right: (below value: 40000) - 5000].
[:out | (sound value: {900. noise value: 50. nil. 100. below value: 65536. (below value: 60) + 1. below value: 99999})
		sampled: 80 into: out at: 3 left: 9000 right: 32768].
[:out | (sound value: {900. below value: 1800. nil. noise value: 50. noise value: 50. nil. nil. nil. nil. 100. 90 + (below value: 11).
		(below value: 3) * 9000. 512 + (below value: 20000). below value: 900}) looped: 80 into: out at: 3 left: 32768 right: 12000].
[:out | (sound value: {(Bitmap new: 2) at: 1 put: 7; at: 2 put: 33; yourself. (Bitmap new: 2) at: 1 put: 9000; at: 2 put: 4000; yourself.
		2. 40. (below value: 40) + 1. noise value: 20. noise value: 20}) reverb: out at: 3 count: 80]}
	collect: [:mix | (1 to: 200) inject: 0 into: [:sum :each | | out |
		out := noise value: 90.
		hash value: sum value: {mix value: out. out}]]) say!
