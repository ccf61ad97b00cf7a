"What a 32-bit image sees of the VM. It answers the names of the checks that failed, in the oldest syntax."!
Object subclass: #Narrow instanceVariableNames: 'kept turn' classVariableNames: '' poolDictionaries: '' category: 'Checks'!

!String methodsFor: 'checks' stamp: 'x 1/1/2020 00:00'!
primitiveAt: index put: aCharacter
	<primitive: 64>
	^nil! !

!Narrow methodsFor: 'checks' stamp: 'x 1/1/2020 00:00'!
checkIntegerRange
	| top |
	top := SmallInteger maxVal.
	^top = 1073741823 & ((top + 1) class == LargePositiveInteger) & ((top * top) printString = '1152921502459363329')
		& ((-1 - top - 1) class == LargeNegativeInteger) & ((1 bitShift: 30) class == LargePositiveInteger)!

checkFloatWords
	^((1.5 + 0.25) basicAt: 1) = 16r3FFC0000 and: [(1.75 basicAt: 2) = 0]!

checkCharacters
	| copy |
	copy := 'abc' copy.
	copy at: 2 put: 200 asCharacter.
	^(copy at: 1) == $a and: [(copy at: 2) == 200 asCharacter]!

put: anObject in: aString
	^aString primitiveAt: 1 put: anObject!

checkWhatIsNoCharacter
	"Each of these fails only once the code has been compiled for characters."
	| copy odd |
	copy := 'abc' copy.
	self perform: #put:in: with: $z with: copy.
	(self isLate not or: [Character instSize = 0]) ifTrue: [^copy = 'zbc'].
	odd := Array with: 65 @ 65 with: (Character basicNew instVarAt: 1 put: 300; yourself) with: Character basicNew.
	odd do: [:each | self perform: #put:in: with: each with: copy].
	^copy = 'zbc'!

readerOf: anObject
	^[anObject]!

read: aBlock
	^aBlock value!

checkBlockOfAlteredHome
	"A block reads nil where its home has no such temporary."
	| block home |
	[] class name = #BlockContext ifFalse: [^true].
	block := self readerOf: 5.
	(self perform: #read: with: block) = 5 ifFalse: [^false].
	self isLate ifFalse: [^true].
	home := block home.
	block instVarAt: 6 put: ((1 to: 6) collect: [:index | home instVarAt: index]).
	(self perform: #read: with: block) isNil ifFalse: [^false].
	block instVarAt: 6 put: home.
	home stackp: 0.
	^(self perform: #read: with: block) isNil!

isLate
	"Whether the checks have run long enough to be compiled."
	^turn > 250!

checkPcs
	| method |
	method := thisContext method.
	^method initialPC = (method numLiterals + 1 * 4 + 1) and: [method numArgs = 0 and: [method numTemps >= 1]]!

checkSharedTemporaries
	| sum other |
	sum := other := 0.
	1 to: 3 do: [:row | other := other + 1. #(1 2 3) do: [:each | #(10 20) do: [:inner | sum := sum + each + inner]]].
	^sum = 306 and: [other = 3]!

checkReturnFromBlock
	#(1 2 3) do: [:each | each = 2 ifTrue: [^true]].
	^false!

counterFrom: start
	| count |
	count := start.
	^[count := count + 1]!

checkBlockOutlivesHome
	| first second |
	first := self counterFrom: 10.
	second := self counterFrom: 20.
	first value.
	^first value = 12 and: [second value = 21]!

senderSelector
	^thisContext sender method == (self class compiledMethodAt: #checkSender)!

checkSender
	^self senderSelector!

poke
	thisContext sender tempAt: 1 put: 7!

checkWrittenTemporary
	| plain |
	plain := 1.
	self poke.
	^plain = 7!

checkProcesses
	| done total |
	done := Semaphore new.
	total := 0.
	[total := total + 1. done signal] fork.
	done wait.
	^total = 1!

checkOldBlocks
	| blocks shared |
	[] class name = #BlockContext ifFalse: [^true].
	blocks := #(1 2 3) collect: [:each | [each]].
	shared := blocks collect: [:block | block value].
	blocks := #(1 2 3) collect: [:each | [each] fixTemps].
	^shared = #(3 3 3) and: [(blocks collect: [:block | block value]) = #(1 2 3)
		and: [[thisContext home] value == thisContext and: [(thisContext tempAt: 2) == shared]]]!

checkHashes
	kept isNil ifTrue: [kept := Set new. 20 timesRepeat: [kept add: Object new]].
	^(kept detect: [:each | (kept includes: each) not] ifNone: [nil]) isNil!

failures
	| failed |
	failed := Set new.
	self class selectors do: [:selector |
		('check*' match: selector) ifTrue: [
			1 to: 300 do: [:each | turn := each. (self perform: selector) ifFalse: [failed add: selector]]]].
	^failed inject: 'failed:' into: [:text :each | text, ' ', each]! !

Narrow new failures
