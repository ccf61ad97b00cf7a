"Profiles the VM by the addresses of its instructions, and looks them up in the map of its code."!

!Object methodsFor: 'primitives'!
clearSamples <primitive: 250> ^#failed!
sampling: isOn room: count <primitive: 251> ^#failed!
isSampling <primitive: 252> ^#failed!
samplesInto: buffer <primitive: 252> ^#failed!
codeMap <primitive: 253> ^#failed!
checksPerMillisecond <primitive: 'primitiveInterruptChecksPerMSec'> ^#failed! !

!Object methodsFor: 'work'!
spin
	| sum |
	sum := 0.
	1 to: 5000000 do: [:i | sum := sum * 31 + i \\ 65521].
	^sum! !

!ByteArray methodsFor: 'testing'!
addressAt: index
	^(0 to: 7) inject: 0 into: [:sum :each | sum * 256 + (self at: index * 8 - each)]!

countIn: method
	| map starts |
	map := self codeMap.
	starts := (2 to: map size by: 2) collect: [:index | map at: index].
	starts = starts asSortedCollection asArray ifFalse: [#unordered say].
	^((1 to: self size // 8) select: [:each | | part |
		part := starts findLast: [:start | start <= (self addressAt: each)].
		part > 0 and: [(map at: part * 2 - 1) == method]]) size! !

| buffer |
buffer := ByteArray new: 8 * 50.
{nil isSampling. nil sampling: true room: 0. nil sampling: true room: 50. nil isSampling. nil checksPerMillisecond} say.
"The oldest samples give way, so sooner or later most are of the compiled loop."
[nil spin. (nil samplesInto: buffer) < 50 or: [(buffer countIn: (Object compiledMethodAt: #spin)) < 25]] whileTrue.
{nil sampling: false room: nil. nil isSampling. nil samplesInto: (ByteArray new: 8 * 49). nil samplesInto: buffer} say.
nil clearSamples.
nil spin.
(nil samplesInto: buffer) say.
Smalltalk quitPrimitive: 0!
