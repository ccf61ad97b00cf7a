"Needs the packages of the image that runs the test suite."
1 to: 40 do: [:case | | text buffer zipped form read |
	text := String streamContents: [:stream |
		(pick value: #(0 1 30 3000 60000)) timesRepeat: [
			stream nextPutAll: (pick value: {'self '. 'ifTrue: ['. 'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaa'. next value printString})]].
	buffer := RWBinaryOrTextStream on: ByteArray new.
	(GZipWriteStream on: buffer binary) nextPutAll: text asByteArray; close.
	zipped := buffer contents.
	say value: {case. text size. attempt value: [digest value: zipped]. attempt value: [(GZipReadStream on: zipped) upToEnd = text asByteArray].
		ZipWriteStream updateCrc: 16rFFFFFFFF from: 1 to: text size in: text.
		ZLibWriteStream updateAdler32: 1 from: 1 to: text size in: text}.
	form := Form extent: (below value: 60) + 1 @ ((below value: 60) + 1) depth: (pick value: #(32 16 -16)).
	form fillColor: (Color r: 0.8 g: 0.4 b: 0.2).
	JPEGReadWriter2 new compress: form quality: 90 progressiveJPEG: case odd usingBuffer: (ByteArray new: 20000)
		into: [:file :size | read := Form fromBinaryStream: (file first: size) readStream].
	say value: {case. read extent. read depth. ((read colorAt: 0 @ 0) diff: (form colorAt: 0 @ 0)) < 0.02}].
1 to: 500 do: [:case | | a b scalar matrix |
	a := FloatArray withAll: ((1 to: 6) collect: [:each | (below value: 2000) - 1000 / 7.0]).
	b := FloatArray withAll: ((1 to: 6) collect: [:each | (below value: 2000) - 1000 / 3.0]).
	scalar := (below value: 100) + 1 / 9.0.
	matrix := AffineTransformation new.
	1 to: 6 do: [:index | matrix at: index put: (a at: index)].
	say value: {case}, ({
		[a + b]. [a - b]. [a * b]. [a / b]. [a + scalar]. [a - scalar]. [a * scalar]. [a / scalar]. [a copy normalize].
		[matrix composedWith: matrix]}
		collect: [:block | attempt value: [digest value: block value]]),
		{a sum. a dot: b. a hash. a = b. a = a copy. matrix isIdentity. matrix isPureTranslation.
		matrix displayBoundsOfTransformOf: (scalar @ 3 corner: 40 @ 50)}].
Object compile: 'expand: a into: b <primitive: ''primitiveExpandBlock'' module: ''DSAPrims''> ^self primitiveFailed'.
Object compile: 'hash: a using: b <primitive: ''primitiveHashBlock'' module: ''DSAPrims''> ^self primitiveFailed'.
1 to: 20 do: [:case | | schedule state |
	schedule := Bitmap new: 80.
	state := words value: (Bitmap new: 5).
	nil expand: ((1 to: 64) collect: [:each | below value: 256]) asByteArray into: schedule; hash: schedule using: state.
	say value: {case. digest value: schedule. digest value: state}].
