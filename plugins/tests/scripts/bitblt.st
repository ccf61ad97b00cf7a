"Without their fallback code, so that failures show."
BitBlt compile: 'try <primitive: ''primitiveCopyBits'' module: ''BitBltPlugin''> ^#failed'.
BitBlt compile: 'try: a <primitive: ''primitiveCopyBits'' module: ''BitBltPlugin''> ^#failed'.
BitBlt compile: 'try: a with: b with: c with: d <primitive: ''primitiveCopyBits'' module: ''BitBltPlugin''> ^#failed'.
BitBlt compile: 'tryLineX: x y: y <primitive: ''primitiveDrawLoop'' module: ''BitBltPlugin''> ^#failed'.
BitBlt compile: 'tryString: s from: a to: b map: m xTable: x kern: k <primitive: ''primitiveDisplayString'' module: ''BitBltPlugin''> ^#failed'.
WarpBlt compile: 'trySmoothing: n map: m <primitive: ''primitiveWarpBits'' module: ''BitBltPlugin''> ^#failed'.
[| depths newForm tables gamma |
depths := #(1 2 4 8 16 32 32 32 -1 -2 -4 -8 -16 -32).
newForm := [:depth | | form |
	form := Form extent: (below value: 90) + 1 @ ((below value: 6) + 1) depth: depth.
	words value: form bits.
	form].
tables := #(2 4 16 256 512 4096 32768) collect: [:size | words value: (Bitmap new: size)].
gamma := (0 to: 255) asArray collect: [:each | each * each // 255].
(1 to: 30000) do: [:case | | kind rule dest source map halftone blt answer smoothing |
	kind := pick value: #(copy copy copy copy line text warp).
	rule := below value: 45.
	(kind ~= #copy and: [#(30 31 41) includes: rule]) ifTrue: [rule := 25].
	dest := newForm value: (pick value: depths).
	source := pick value: {[nil]. [dest]. [newForm value: dest nativeDepth]. [newForm value: dest nativeDepth].
		[newForm value: (pick value: depths)]. [newForm value: (pick value: depths)]}.
	source := source value.
	(source == dest and: [kind = #warp]) ifTrue: [source := newForm value: dest nativeDepth].
	(source isNil and: [kind = #text]) ifTrue: [source := newForm value: 1].
	map := (pick value: {[nil]. [nil]. [nil]. [pick value: tables].
		[{IntegerArray withAll: ((1 to: 4) collect: [:each | (below value: 17) - 8]).
			WordArray withAll: #(16rFF0000 16rF800 16r3F 0).
			pick value: {nil. pick value: tables}}]}) value.
	source == dest ifTrue: [map := nil].
	(#(23 33) includes: rule) ifTrue: [
		map := Bitmap new: (pick value: #(256 512 4096 32768)).
		(source isNil or: [source == dest]) ifTrue: [source := newForm value: dest nativeDepth]].
	"These treat a word as one pixel. Between shallower forms, they see pixels beside the source rectangle."
	((#(18 19 22 24 34 35 36 44) includes: rule) and: [source notNil and: [source nativeDepth = dest nativeDepth]])
		ifTrue: [dest depth = 32 ifFalse: [source := newForm value: 32]].
	"Other VMs let wider colours spill into neighbouring pixels, or shift by 32."
	((#(34 41) includes: rule) and: [dest depth = 8]) ifTrue: [
		map := (tables at: 5) collect: [:each | each bitAnd: 255].
		source == dest ifTrue: [map := nil].
		rule = 41 ifTrue: [dest := newForm value: 8]].
	halftone := (below value: 4) = 0 ifTrue: [words value: (Bitmap new: (below value: 3) + 1)].
	blt := (kind = #warp ifTrue: [WarpBlt] ifFalse: [BitBlt]) basicNew.
	{dest. source. halftone. rule.
		(below value: 40) - 8. (below value: 4) - 2. below value: 100. below value: 8. (below value: 30) - 4. (below value: 3) - 1.
		(below value: 12) - 4. (below value: 3) - 1. below value: 120. (below value: 8) + 1. map}
		withIndexDo: [:value :index | blt instVarAt: index put: value].
	smoothing := (below value: 3) + 1.
	"When nothing is left after clipping, other VMs answer the last sum of differences."
	(Form extent: 1 @ 1) fillBlack.
	answer := kind caseOf: {
		[#copy] -> [rule caseOf: {
			[30] -> [blt try: (below value: 256)].
			[31] -> [blt try: (below value: 256)].
			[41] -> [| table |
				table := pick value: {nil. gamma asByteArray}.
				blt try: (below value: 16r1000000) with: (pick value: #(255 128 7)) with: table with: table]}
			otherwise: [blt try]].
		[#line] -> [blt tryLineX: (below value: 21) - 10 y: (below value: 11) - 5].
		[#text] -> [blt tryString: #[1 4 2 0 3 3 5] from: 1 to: (below value: 8)
			map: (0 to: 255) asArray xTable: #(0 3 3 10 19 24 60) kern: (pick value: #(0 0 1 -1))].
		[#warp] -> [
			16 to: 27 do: [:index | blt instVarAt: index put: (below value: (index \\ 3 = 1 ifTrue: [90] ifFalse: [7]) * 16384) - 9000].
			blt trySmoothing: smoothing map: ((source notNil and: [source depth < 16]) ifTrue: [tables at: 4])]}.
	say value: {case. kind. rule. dest nativeDepth. source ifNotNil: [source nativeDepth]. source == dest. map ifNotNil: [map size].
		halftone ifNotNil: [halftone size]. smoothing. answer == blt ifFalse: [answer]. blt instVarAt: 5. blt instVarAt: 6.
		digest value: dest bits. rule \\ 10 = 3 & (rule > 20) & (rule < 40) ifTrue: [digest value: map].
		dest pixelValueAt: (below value: 40) @ (below value: 4)}]] value.
