[| integer show |
integer := [| value |
	value := 0.
	(pick value: #(0 1 4 7 8 8 8 9 12 15 16 17 24 40 300)) timesRepeat: [
		value := value * 256 + (pick value: {0. 255. below value: 256. below value: 256})].
	(below value: 6) = 0 ifTrue: [value := (1 bitShift: (pick value: #(30 59 60 63 64 119 120 127 128))) + (below value: 3) - 1].
	(below value: 3) = 0 ifTrue: [value negated] ifFalse: [value]].
show := [:value |
	value isInteger
		ifTrue: [{value class. value digitLength. value class == SmallInteger ifTrue: [value] ifFalse: [digest value: value]}]
		ifFalse: [value]].
1 to: 4000 do: [:case | | a b count |
	a := integer value.
	b := pick value: {integer value. integer value. integer value. a + 0. a negated}.
	count := (below value: 300) - 150.
	say value: {case}, (#(+ - * // \\ quo: rem: < > <= >= = ~= bitAnd: bitOr: bitXor: gcd:)
		collect: [:selector | show value: (attempt value: [a perform: selector with: b])]).
	say value: {case}, ({
		[(a bitShift: count) + 0]. [(a bitShiftMagnitude: count) + 0]. [a abs digitCompare: b abs]. [a * b / b]. [(a / b) denominator]. [a hash]. [a asFloat].
		[a anyBitOfMagnitudeFrom: count abs + 1 to: count abs + 9]. [digest value: a printString].
		[a abs raisedTo: count abs + 5000 modulo: (b abs bitOr: 1) + 2]}
		collect: [:block | show value: (attempt value: block)])]] value.
