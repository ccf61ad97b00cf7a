"Calls each of Selectors with sound arguments for some primitive, after spoiling a few of them or their parts."
Object subclass: #Positioned instanceVariableNames: 'a b c' classVariableNames: '' poolDictionaries: '' category: 'Tests'!
Positioned subclass: #Inflater instanceVariableNames: 'd e f g h i j k l m' classVariableNames: '' poolDictionaries: '' category: 'Tests'!
Positioned subclass: #Deflater instanceVariableNames: 'd e f g h i j k l m n' classVariableNames: '' poolDictionaries: '' category: 'Tests'!

| seed pick fill words bytes with values form blit table calls spoil |
seed := 1980.
pick := [:choices | seed := seed * 16807 \\ 2147483647. choices at: seed // 16 \\ choices size + 1].
fill := [:bits :choices | 1 to: bits size do: [:index | bits at: index put: (pick value: choices)]. bits].
words := [:size | fill value: (Bitmap new: size) value: #(0 1 3 4 9 256 16r10003 16r2000002 16rFFFFFFFF)].
bytes := [:size | fill value: (ByteArray new: size) value: #(0 1 5 7 97 224 255)].
with := [:class :slots | | object |
	object := class new.
	1 to: slots size do: [:index | object instVarAt: index put: (slots at: index)].
	object].
form := [{words value: 60. 11. 5. pick value: #(1 2 4 8 16 32 32 -8 -16)}].
blit := [{form value. form value. nil. pick value: (0 to: 44). 1. 1. 9. 3. 0. 0. 0. 0. 20. 20.
	pick value: {nil. words value: 16. {words value: 4. words value: 4. nil}}.
	0. 0. 0. 0. 70000. 0. 90000. 70000. 0. 90000. 0. 0}].
table := [(words value: 8) at: 1 put: 16r2000000; yourself].
values := {[nil]. [true]. [$a]. [1.5]. [Float nan]. [1.0e300]. [3 @ 4]. ['']. [#()]. [LargePositiveInteger new: 0]. [LargeNegativeInteger new: 9].
	[SmallInteger maxVal]. [SmallInteger minVal]. [pick value: {1 bitShift: 31. (1 bitShift: 31) - 1. -1 bitShift: 31. (1 bitShift: 32) - 1}].
	[(pick value: #(1 -1)) bitShift: (pick value: #(63 64 119 127 700))]. [(1 bitShift: 63) - 1]. [(1 bitShift: 64) - 1].
	[pick value: #(-1 0 1 2)]. [pick value: (-33 to: 33)]. [pick value: (0 to: 300)].
	[words value: (pick value: #(0 1 4 5 6 80))]. [bytes value: (pick value: #(1 6 16 64 256))]. form}.
calls := {
	[{blit value}]. [{blit value. 100}]. [{blit value. 2. words value: 256}]. [{blit value. 7. 200. bytes value: 256. bytes value: 256}].
	[{blit value. bytes value: 6. 1. 6. (Array new: 256 withAll: 1) at: 2 put: 0; yourself. #(0 3 8) copy. 0}].
	[{{0. 0. #(0 3 8) copy. Array new: 256 withAll: 1}. 1. 6. bytes value: 6. 20. Array new: 258. 0}].
	[{form value. 2. 3}]. [{form value. 2. 3. 1}].
	[{nil. bytes value: 6. bytes value: 900. form value. 80. false. nil}].
	[{nil. bytes value: 64. 1. 5. bytes value: 256}]. [{nil. bytes value: 2. bytes value: 64. 1. bytes value: 256}].
	[{nil. bytes value: 64. bytes value: 256. 1}]. [{nil. words value: 60. bytes value: 6. 1}]. [{nil. bytes value: 64. words value: 60. 1. 9}].
	[{words value: 6. words value: 6. words value: 6}]. [{words value: 6. {1 @ 2. 3 @ 4}. {nil. nil}}].
	[{(3 raisedTo: 90) negated. 7 raisedTo: 30. true}]. [{5. 7. 11 raisedTo: 30. 9}]. [{3 raisedTo: 90. 7 raisedTo: 30}].
	[{with value: Inflater value: {bytes value: 64. 0. 9. 2. 0. 0. bytes value: 64. 0. 60}. table value. table value}].
	[{with value: Deflater value: {bytes value: 64. 60. 0. Bitmap new: 32768. Bitmap new: 32768. 0. 0. 0.
		bytes value: 16. words value: 16. Bitmap new: 286. Bitmap new: 30. 0. 0}. 50. 4. 8}].
	[{with value: Deflater value: {bytes value: 64. 0. 0. 0. 0}. {bytes value: 6. 0. 6}. {words value: 6. 0. 6}.
		{(Bitmap new: 286) atAllPut: 9; yourself. Bitmap new: 286}. {(Bitmap new: 30) atAllPut: 5; yourself. Bitmap new: 30}}]}.
spoil := [:object | | slots index part |
	slots := object isArray ifTrue: [object size] ifFalse: [object class instSize].
	index := pick value: (1 to: slots).
	part := object instVarAt: index.
	(((part isArray and: [part notEmpty]) or: [part isKindOf: Positioned]) and: [pick value: #(true true true false)])
		ifTrue: [spoil value: part]
		ifFalse: [object instVarAt: index put: (pick value: values) value]].
Selectors do: [:selector |
	calls do: [:call | | succeeds tries |
		succeeds := [:spoiled | | list |
			list := call value.
			spoiled timesRepeat: [spoil value: list].
			list := (Array new: (selector numArgs + 1 - list size max: 0)), (list last: (list size min: selector numArgs + 1)).
			(list first perform: selector withArguments: list allButFirst) ~~ #failed].
		tries := (succeeds value: 0) ifTrue: [(selector numArgs = 8 or: [call value size = (selector numArgs + 1)]) ifTrue: [150] ifFalse: [5]] ifFalse: [2].
		tries timesRepeat: [succeeds value: (pick value: #(1 1 2 3))]]]!
