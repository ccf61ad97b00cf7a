"Draws with Balloon on a 16 by 16 form, and checks pixels that geometry decides."

!Object methodsFor: 'testing'!
initialize: buffer <primitive: 'primitiveInitializeBuffer' module: 'B2DPlugin'> self error: 'failed'!
smoothing: level <primitive: 'primitiveSetAALevel' module: 'B2DPlugin'> self error: 'failed'!
clip: rectangle <primitive: 'primitiveSetClipRect' module: 'B2DPlugin'> self error: 'failed'!
offset: point <primitive: 'primitiveSetOffset' module: 'B2DPlugin'> self error: 'failed'!
depth: depth <primitive: 'primitiveSetDepth' module: 'B2DPlugin'> self error: 'failed'!
box: from to: to fill: fill width: width line: line <primitive: 'primitiveAddRect' module: 'B2DPlugin'> self error: 'failed'!
oval: from to: to fill: fill width: width line: line <primitive: 'primitiveAddOval' module: 'B2DPlugin'> self error: 'failed'!
polygon: points count: count fill: fill width: width line: line <primitive: 'primitiveAddPolygon' module: 'B2DPlugin'> self error: 'failed'!
ramp: ramp at: origin along: along across: across radial: radial <primitive: 'primitiveAddGradientFill' module: 'B2DPlugin'> self error: 'failed'!
form: form colors: colors tiled: tiled at: origin along: along across: across index: index <primitive: 'primitiveAddBitmapFill' module: 'B2DPlugin'> self error: 'failed'!
clipInto: rectangle <primitive: 'primitiveGetClipRect' module: 'B2DPlugin'> self error: 'failed'!
offset <primitive: 'primitiveGetOffset' module: 'B2DPlugin'> self error: 'failed'!
stopReason <primitive: 'primitiveGetFailureReason' module: 'B2DPlugin'> self error: 'failed'!
copy: old to: new <primitive: 'primitiveCopyBuffer' module: 'B2DPlugin'> ^#failed!
bitBlt: name <primitive: 'primitiveSetBitBltPlugin' module: 'B2DPlugin'> ^#failed!
render: edge with: fill <primitive: 'primitiveRenderImage' module: 'B2DPlugin'> self error: 'failed'! !

| red blue bits draw expect |
red := 16rFFFF0000. blue := 16rFF0000FF.
draw := [:shapes | | span engine |
	bits := Bitmap new: 256. span := Bitmap new: 5.
	engine := {Bitmap new: 256. span. {{bits. 16. 16. 32}. {span. 5. 1. 32}. nil. 34. 0. 0. 0. 0. 0. 0. 0. 0. 16. 16. nil}. #()}.
	engine initialize: engine first; clip: (0 @ 0 corner: 14 @ 16).
	shapes value: engine.
	engine render: nil with: nil].
expect := [:x :y :color |
	(bits at: y * 16 + x + 1) = color ifFalse: [nil error: (x @ y) printString, ' is ', (bits at: y * 16 + x + 1) printString]].

draw value: [:engine | engine offset: 1 @ 1; box: 2 @ 2 to: 30 @ 9 fill: red width: 2 line: blue].
expect value: 1 value: 5 value: 0; value: 2 value: 5 value: blue; value: 3 value: 5 value: blue; value: 4 value: 5 value: red.
expect value: 13 value: 8 value: red; value: 13 value: 10 value: blue; value: 13 value: 11 value: 0; value: 14 value: 8 value: 0.

"An engine keeps its settings and its shapes when it moves to a larger buffer."
draw value: [:engine | | larger clip answers |
	engine offset: 3 @ -1; box: 0 @ 2 to: 2 @ 4 fill: red width: 0 line: 0.
	engine copy: engine first to: (larger := Bitmap new: 512); at: 1 put: larger.
	clip := engine clipInto: (1 @ 1 corner: 2 @ 2).
	answers := {engine offset. clip origin. clip corner. engine stopReason. engine copy: larger to: (Bitmap new: 8).
		nil bitBlt: 'BitBltPlugin'. nil bitBlt: 'OtherPlugin'}.
	answers = {3 @ -1. 0 @ 0. 14 @ 16. 0. #failed. nil. #failed} ifFalse: [nil error: answers printString]].
expect value: 3 value: 1 value: red; value: 2 value: 1 value: 0.

"Two outlines at one depth make a hole, and a deeper shape covers both."
draw value: [:engine |
	engine oval: 0 @ 0 to: 14 @ 14 fill: red width: 0 line: 0; box: 5 @ 5 to: 9 @ 9 fill: red width: 0 line: 0.
	engine depth: 1; box: 8 @ 8 to: 10 @ 10 fill: blue width: 0 line: 0].
expect value: 0 value: 0 value: 0; value: 2 value: 7 value: red; value: 6 value: 6 value: 0; value: 9 value: 9 value: blue.

"Three of the four samples of a pixel on the diagonal, or one, are inside."
draw value: [:engine | engine smoothing: 2; polygon: {0 @ 0. 8 @ 8. 0 @ 8} count: 3 fill: blue width: 0 line: 0].
expect value: 2 value: 5 value: blue; value: 4 value: 4 value: 16rBF0000BF; value: 5 value: 4 value: 0.

draw value: [:engine | | ramp |
	ramp := (Bitmap new: 2) at: 1 put: red; at: 2 put: blue; yourself.
	engine box: 0 @ 0 to: 16 @ 16 fill: (engine ramp: ramp at: 2 @ 0 along: 8 @ 0 across: 0 @ 8 radial: false) width: 0 line: 0].
expect value: 0 value: 3 value: red; value: 5 value: 3 value: red; value: 6 value: 3 value: blue; value: 13 value: 3 value: blue.

"A picture of two pixels, each drawn two wide, repeats to both sides or else goes on as its edges are."
#(true false) do: [:tiled |
	draw value: [:engine | | form |
		form := {(Bitmap new: 2) at: 1 put: red; at: 2 put: blue; yourself. 2. 1. 32}.
		engine at: 4 put: {form}.
		engine box: 0 @ 0 to: 16 @ 16 fill: (engine form: form colors: nil tiled: tiled at: 6 @ 0 along: 4 @ 0 across: 0 @ 4 index: 1) width: 0 line: 0].
	(tiled ifTrue: ['bbrrbbrrbbrrbb'] ifFalse: ['rrrrrrrrbbbbbb']) withIndexDo: [:letter :column |
		expect value: column - 1 value: 9 value: (letter = $r ifTrue: [red] ifFalse: [blue])]]!
