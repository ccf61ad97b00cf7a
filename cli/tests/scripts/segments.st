"Gives Array methods that try image segments, without any of the image's tools, which may ask questions.
The receiver has one slot, where it keeps the object that marks the end of a segment."
#(
'store: roots into: words outPointers: outside <primitive: 98> ^nil'
'load: words outPointers: outside <primitive: 99> ^nil'
'copyOf: object ^object perform: ((object respondsTo: #clone) ifTrue: [#clone] ifFalse: [#shallowCopy])'
'isSpur ^(Smalltalk specialObjectsArray at: 25) isNil'
'sample
	| cycle private |
	cycle := Array new: 300.
	cycle at: 300 put: cycle.
	private := self copyOf: Fraction.
	^(OrderedCollection new
		add: cycle; add: 1.5e300 * 1.25; add: 0.75 + 1; add: 30 factorial; add: -5; add: $x;
		add: ''seven, '' copy, ''odd''; add: (Bitmap new: 3 withAll: 16rFEDCBA98); add: #printOn:;
		add: (self copyOf: (Object compiledMethodAt: #printString)); add: Array new; add: 3@4;
		add: (private basicNew instVarAt: 2 put: 7; yourself); add: Smalltalk; add: nil; yourself) asArray'
'isSample: it
	| method |
	method := Object compiledMethodAt: #printString.
	^(it first last == it first) & ((it at: 2) = (1.5e300 * 1.25)) & ((it at: 3) = 1.75) & ((it at: 4) = 30 factorial)
		& ((it at: 5) = -5) & ((it at: 6) == $x) & ((it at: 7) = ''seven, odd'') & ((it at: 8) last = 16rFEDCBA98)
		& ((it at: 9) == #printOn:) & ((it at: 10) ~~ method) & ((it at: 10) header = method header)
		& ((it at: 10) literals = method literals) & (((it at: 10) at: method endPC) = (method at: method endPC))
		& (it at: 11) isEmpty & ((it at: 12) = (3@4)) & ((it at: 13) denominator = 7)
		& ((it at: 13) class ~~ Fraction) & ((it at: 14) == Smalltalk) & it last isNil'
'storeSample
	| words outside roots |
	roots := Array with: self sample.
	words := Bitmap new: 20000.
	outside := Array new: 2000.
	(self store: roots into: words outPointers: outside) isNil ifTrue: [^nil].
	^Array with: words with: outside'
'loadsSample: stored
	| roots |
	roots := self load: stored first outPointers: stored last.
	^roots notNil and: [self isSample: roots first]'
'leavesSharedObjectsOutside
	| shared roots words outside copy |
	shared := Object new.
	roots := Array with: (Array with: shared with: Object new).
	self store: roots into: (words := Bitmap new: 500) outPointers: (outside := Array new: 500).
	copy := (self load: words copy outPointers: outside) first.
	^(words size < 40) & (outside size < 5) & (copy first == shared) & (copy last ~~ roots first last)'
'keepsHashes
	| roots words outside hash |
	roots := Array with: Object new.
	hash := roots first identityHash.
	self store: roots into: (words := Bitmap new: 500) outPointers: (outside := Array new: 500).
	^(self load: words outPointers: outside) first identityHash = hash'
'countingBlock
	| count |
	count := 40.
	^[count := count + 1]'
'copiesBlocks
	| roots words outside block |
	roots := Array with: self countingBlock.
	self store: roots into: (words := Bitmap new: 5000) outPointers: (outside := Array new: 500).
	block := (self load: words outPointers: outside) first.
	^block value = 41 and: [block value = 42 and: [roots first value = 41]]'
'failsWithoutRoom
	| words outside |
	words := Bitmap new: 100.
	outside := Array new: 500.
	^(self store: (Array with: self sample) into: words outPointers: outside) isNil & (words size = 100)
		& (self store: (Array with: self sample) into: (Bitmap new: 20000) outPointers: Array new) isNil'
'enumeratesWhatItLoads
	| stored words roots found each |
	stored := self storeSample.
	words := stored first copy.
	self at: 1 put: words nextObject.
	self first == 0 ifTrue: [self at: 1 put: Object new].
	roots := self load: words outPointers: stored last.
	Smalltalk garbageCollectMost.
	self isSpur ifTrue: [^words first == roots and: [(words detect: [:object | object == roots first first] ifNone: [nil]) notNil]].
	found := IdentitySet new.
	each := words.
	[(each := each nextObject) == self first] whileFalse: [found add: each].
	^(words size = 1) & (found includes: roots) & (found includes: roots first first) & (found size < 40)'
'survivesDamage
	| stored words seed refused |
	stored := self storeSample.
	seed := 1996.
	refused := 0.
	1 to: 1500 do: [:turn |
		words := stored first copyFrom: 1 to: stored first size - (turn \\ 5 = 0 ifTrue: [turn \\ 97] ifFalse: [0]).
		seed := seed * 16807 \\ 2147483647.
		words at: seed \\ words size + 1 put: ((words at: seed \\ words size + 1) bitXor: (1 bitShift: turn \\ 32)).
		(self load: words outPointers: stored last) isNil ifTrue: [refused := refused + 1]].
	Smalltalk garbageCollect.
	^refused > 300 and: [(self load: stored first copy outPointers: Array new) isNil and: [self loadsSample: stored]]'
'segmentFailures
	^#(leavesSharedObjectsOutside keepsHashes copiesBlocks failsWithoutRoom enumeratesWhatItLoads survivesDamage)
		inject: ''failed:'' into: [:text :each | (self perform: each) ifTrue: [text] ifFalse: [text, '' '', each]]'
) do: [:source |
	Smalltalk at: #Parsed put: (Compiler new compile: source in: Array notifying: nil ifFail: [nil]).
	(Array instVarAt: 2) at: (Smalltalk at: #Parsed) selector put: ((Smalltalk at: #Parsed) generate: #(0 0 0 0))].
