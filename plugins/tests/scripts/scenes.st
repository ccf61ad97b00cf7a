"Draws each scene with Balloon at each level of smoothing, and writes its pixels on a line. Gradients fill
rectangles and reach past them, because 64-bit Cog smooths them wrongly at a slanted edge and beyond the ramp."
| call bitmap scenes red blue clear ramp tile |
#(('InitializeBuffer' 1) ('SetAALevel' 1) ('SetClipRect' 1) ('SetOffset' 1) ('SetDepth' 1) ('SetEdgeTransform' 1) ('SetColorTransform' 1)
	('AddLine' 4) ('AddBezier' 5) ('AddRect' 5) ('AddOval' 5) ('AddPolygon' 5) ('AddBezierShape' 5) ('AddCompressedShape' 7)
	('AddGradientFill' 5) ('AddBitmapFill' 7) ('RenderImage' 2)) do: [:each |
		Array compile: (String streamContents: [:source |
			source nextPutAll: 'b2d', each first, ': a1'.
			2 to: each last do: [:index | source nextPutAll: ' with: a'; print: index].
			source nextPutAll: ' <primitive: ''primitive', each first, ''' module: ''B2DPlugin''> self primitiveFailed'])].
call := [:engine :name :arguments |
	engine perform: (arguments allButFirst inject: 'b2d', name, ':' into: [:selector :each | selector, 'with:']) asSymbol withArguments: arguments].
red := 16rFFFF0000. blue := 16rFF0000FF. clear := 16r80008000.
ramp := Bitmap new: 256.
0 to: 255 do: [:level | ramp at: level + 1 put: 16rFF000000 + (level * 16r10000) + 255 - level].
tile := [:depth | | form | form := Form extent: 16 @ 16 depth: depth.
	form fillColor: Color yellow; fill: (0 @ 0 corner: 10 @ 6) fillColor: Color red; fill: (4 @ 9 corner: 16 @ 16) fillColor: Color blue. form].
bitmap := [:numbers | Bitmap newFrom: numbers].
scenes := {
	[:do | do value: 'AddRect' value: {10 @ 12. 80 @ 70. red. 0. 0}].
	[:do | do value: 'AddRect' value: {10 @ 12. 80 @ 70. red. 1. blue}].
	[:do | do value: 'AddRect' value: {10 @ 12. 80 @ 70. clear. 6. blue}].
	[:do | do value: 'AddOval' value: {8 @ 12. 88 @ 80. red. 0. 0}].
	[:do | do value: 'AddOval' value: {7 @ 12. 88 @ 81. clear. 1. blue}].
	[:do | do value: 'AddOval' value: {8 @ 12. 88 @ 80. red. 7. blue}].
	[:do | do value: 'AddPolygon' value: {{48 @ 5. 75 @ 88. 5 @ 35. 91 @ 35. 21 @ 88. 48 @ 5}. 6. red. 0. 0}].
	[:do | do value: 'AddPolygon' value: {{48 @ 5. 90 @ 60. 40 @ 88. 5 @ 35. 48 @ 5}. 5. clear. 1. blue}].
	[:do | do value: 'AddPolygon' value: {{48 @ 9. 86 @ 60. 40 @ 84. 9 @ 35. 48 @ 9}. 5. red. 8. blue}].
	[:do | do value: 'AddPolygon' value: {{9 @ 9. 86 @ 20. 20 @ 40. 30 @ 85}. 4. 0. 3. clear}].
	[:do | do value: 'AddBezierShape' value: {{10 @ 80. 40 @ -50. 85 @ 70. 85 @ 70. 40 @ 40. 10 @ 80}. 2. red. 0. 0}].
	[:do | do value: 'AddBezierShape' value: {{10 @ 80. 40 @ -50. 85 @ 70. 85 @ 70. 40 @ 40. 10 @ 80}. 2. red. 4. blue}].
	[:do | do value: 'AddLine' value: {10 @ 10. 20 @ 85. red. 0}; value: 'AddBezier' value: {10 @ 10. 20 @ 85. 140 @ 30. 0. red}].
	[:do | do value: 'AddCompressedShape' value: {bitmap value: #(10 10 90 0 85 85  85 85 85 85 10 10  85 85 0 90 10 10). 3.
		bitmap value: #(16r20001 16r10002). bitmap value: #(16r10000 16r10002 16r10000). bitmap value: #(16r30000). bitmap value: #(16r30000). bitmap value: {red. blue}}].
	[:do | do value: 'AddRect' value: {5 @ 5. 90 @ 90. do value: 'AddGradientFill' value: {ramp. 20 @ 20. 90 @ 36. -36 @ 90. false}. 0. 0}].
	[:do | do value: 'AddRect' value: {4 @ 4. 92 @ 92. do value: 'AddGradientFill' value: {ramp. 40 @ 50. 90 @ 0. 0 @ 55. true}. 0. 0}].
	[:do | do value: 'AddRect' value: {5 @ 5. 90 @ 90. do value: 'AddBitmapFill' value: {tile value: 32. nil. true. 20 @ 20. 16 @ 0. 0 @ 16. 1}. 0. 0}].
	[:do | do value: 'AddRect' value: {5 @ 5. 90 @ 90. do value: 'AddBitmapFill' value: {tile value: 16. nil. false. 20 @ 20. 48 @ 16. -16 @ 48. 1}. 0. 0}].
	[:do | do value: 'AddRect' value: {5 @ 5. 90 @ 90. do value: 'AddBitmapFill' value: {tile value: 8. ramp. true. 0 @ 0. 32 @ 0. 0 @ 32. 1}. 0. 0}].
	[:do | do value: 'AddOval' value: {4 @ 4. 70 @ 70. red. 0. 0}; value: 'SetDepth' value: #(2); value: 'AddRect' value: {30 @ 30. 90 @ 90. blue. 2. red}].
	[:do | do value: 'SetEdgeTransform' value: {#(1.2 -0.7 40 0.7 1.2 5) asFloatArray}; value: 'AddRect' value: {0 @ 0. 40 @ 40. red. 3. blue}].
	[:do | do value: 'SetEdgeTransform' value: {#(3 0 0 0 1.5 0) asFloatArray}; value: 'AddRect' value: {4 @ 6. 28 @ 56. red. 3. blue}].
	[:do | do value: 'SetColorTransform' value: {#(0.5 0 1 0.4 1 0 0.5 0) asFloatArray}; value: 'AddRect' value: {10 @ 12. 80 @ 70. red. 6. blue}].
	[:do | do value: 'SetOffset' value: {-30 @ 20}; value: 'SetClipRect' value: {5 @ 0 corner: 50 @ 80}; value: 'AddOval' value: {8 @ 12. 88 @ 80. red. 5. blue}]}.
#(1 2 4) do: [:samples |
	scenes do: [:scene | | form span engine |
		form := (Form extent: 96 @ 96 depth: 32) fillColor: Color white; yourself.
		span := Form extent: 2048 @ 1 depth: 32.
		engine := Array new: 12.
		engine at: 1 put: (Bitmap new: 40000); at: 2 put: span bits; at: 4 put: #();
			at: 3 put: ((BitBlt toForm: form) sourceForm: span; sourceRect: (0 @ 0 extent: 1 @ 2048); combinationRule: 34; yourself).
		call value: engine value: 'InitializeBuffer' value: {engine first};
			value: engine value: 'SetAALevel' value: {samples};
			value: engine value: 'SetClipRect' value: {form boundingBox}.
		scene value: [:name :arguments |
			name = 'AddBitmapFill' ifTrue: [engine at: 4 put: {arguments first}].
			call value: engine value: name value: arguments].
		call value: engine value: 'RenderImage' value: {Array new: 6. Array new: 6}.
		form bits do: [:pixel | out print: pixel; space].
		out newLine]]
