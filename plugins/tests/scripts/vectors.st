"Draws each scene with the plugin and with the image's own engine. Says, for each, how many pixels were
drawn, how many differ visibly, and how many belong to a different morph."
| font scenes report |
font := FontFamily defaultFamilyAndPointSize fontDescription.
scenes := {
	[:e | e fillColor: Color red do: [e moveTo: 20@20; lineTo: 250.5@40; lineTo: 90@180.3]].
	[:e | e strokeWidth: 7 color: Color blue do: [e moveTo: -20@20; cubicBezierTo: 280@150 control1: 300@ -40 control2: 0@260]].
	[:e | e strokeWidth: 0.7 color: Color black do: [e moveTo: 10@20; quadraticBezierTo: 280@50 control: 100@300; lineTo: 20@90]].
	[:e | e strokeWidth: 5 color: (Color green alpha: 0.6) fillColor: (Color orange alpha: 0.4) do: [e circleCenter: 150@100 radius: 120]].
	[:e | e geometryTransformation: ((AffineTransformation withRadians: 0.4) scaledBy: 1.5).
		e strokeWidth: 2 color: Color black fillColor: Color yellow do: [e ellipseCenter: 110@20 radius: 70@30 rotationAngle: 0.3]].
	[:e | e strokeWidth: 3 color: Color black dashedStrokeBits: 2r11100 dashBitLength: 6 dashBitOffset: 1 do: [e moveTo: 10@10; lineTo: 280@10; lineTo: 100@190]].
	[:e | e fillColor: Color brown do: [e pathSequence: #(0 20 20  1 200 30  2 180 150 280 90  3 30 160 140 60 80 220) asFloat32Array]].
	[:e | | rows | rows := IntegerArray new: 400.
		0 to: 199 do: [:y | rows at: 2 * y + 1 put: 40 + (y // 2); at: 2 * y + 2 put: 220].
		e clippingSpec: rows; clipRect: (0@30 corner: 260@150). e fillColor: Color magenta do: [e circleCenter: 150@100 radius: 110]].
	[:e | | bytes | bytes := 'Quick ñandú e' asUtf8Bytes, #[204 129 105 204 136].
		#(11 24) do: [:size | e drawUtf8String: bytes fromByte: 1 toByte: bytes size at: 5 @ (size * 5) trueTypeFont: font color: Color black scale: size preventMirroring: true]].
	[:e | e drawUtf32String: #(72 233 103 63) asWordArray from: 1 to: 4 at: 5@120 trueTypeFont: font color: Color blue scale: 70 preventMirroring: true]}.
report := WriteStream on: String new.
{{VectorEngineWithPluginSubPixel. VectorEngineSubPixel}. {VectorEngineWithPluginWholePixel. VectorEngineWholePixel}} do: [:pair |
	scenes do: [:scene | | engines drawn different misplaced |
		engines := pair collect: [:class | | engine |
			engine := class onForm: ((Form extent: 300@200 depth: 32) fillColor: Color white; yourself).
			engine antiAliasingWidth: 1.5; currentMorph: UISupervisor ui.
			scene value: engine.
			engine].
		drawn := different := misplaced := 0.
		1 to: 60000 do: [:index | | ours theirs |
			ours := engines first target bits at: index. theirs := engines last target bits at: index.
			theirs = 16rFFFFFFFF ifFalse: [drawn := drawn + 1].
			((1 to: 4) anySatisfy: [:byte | ((ours digitAt: byte) - (theirs digitAt: byte)) abs > 40]) ifTrue: [different := different + 1].
			(engines first morphIds at: index) = (engines last morphIds at: index) ifFalse: [misplaced := misplaced + 1]].
		report print: drawn; space; print: different; space; print: misplaced; newLine]].
report contents
