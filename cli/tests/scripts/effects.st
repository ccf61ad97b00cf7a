"On each start, applies Scratch's effects to the same seeded pictures and sounds, and notes a checksum of each result."
| seed pick file note width bits amount result sound |
Processor activeProcess priority: Processor userInterruptPriority.
pick := [:limit | seed := seed * 16807 \\ 2147483647. seed // 16 \\ limit].
note := [:name :values |
	file nextPutAll: name, ' ', width printString, ' ', amount printString, ' ';
		print: (values inject: 0 into: [:sum :each | sum * 31 + each \\ 1000003]); nextPut: (Character value: 10)].
1 to: 5 do: [:count |
	"squeak-vm can corrupt the context that it resumes in, so that one is left at once."
	[Smalltalk snapshotPrimitive] value ifFalse: [Smalltalk quitPrimitive].
	file := StandardFileStream new open: 'FOLDER/visit', count printString forWrite: true.
	seed := 2007.
	40 timesRepeat: [
		width := (pick value: 39) + 2.
		amount := (pick value: 400) - 200.
		bits := Bitmap new: width * ((pick value: 39) + 2).
		1 to: bits size do: [:index |
			bits at: index put: (#(0 1 16r1C0505 16r1D0505 16r808080 16rFFF0F0 16rFF000000) at: (pick value: 20) + 1 ifAbsent: [pick value: 16r2000000])].
		#(primShiftHue:into:byDegrees: primShiftSaturation:into:by: primShiftBrightness:into:by:) do: [:effect |
			ScratchPlugin perform: effect with: (result := bits copy) with: result with: amount // 2.
			note value: effect value: result].
		ScratchPlugin primWhirl: bits into: (result := bits copy) width: width angle: amount * 3.
		note value: 'whirl' value: result.
		ScratchPlugin primFisheye: bits into: (result := bits copy) width: width power: amount + 200.
		note value: 'fisheye' value: result.
		ScratchPlugin primBlur: bits into: (result := bits copy) width: width.
		note value: 'blur' value: result.
		note value: 'between' value: ((1 to: 50) collect: [:each |
			ScratchPlugin primInterpolate: bits width: width x: (pick value: 30000) y: (pick value: 30000)]).
		ScratchPlugin primDouble: bits w: width h: bits size // width into: (result := Bitmap new: 10000) w: 100 h: 100 x: (pick value: 9) y: (pick value: 9).
		note value: 'double' value: result.
		sound := SoundBuffer newStereoSampleCount: width * 4.
		1 to: sound size do: [:index | sound at: index put: (pick value: 60000) - 30000].
		note value: 'channel' value: (ScratchPlugin extractChannelFrom: sound rightFlag: amount odd).
		note value: 'condensed' value: (ScratchPlugin condenseSoundBuffer: sound by: (pick value: 7) + 1)].
	file close]
