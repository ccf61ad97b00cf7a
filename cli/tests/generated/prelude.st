"What generated programs stand on. Each is a subclass of Generated, and prints one line: its name,
and a digest of all that it answered and noted in each round."!

Object subclass: #Generated
	instanceVariableNames: 'count amount peer items action mood xs ys peers lists'
	classVariableNames: 'Notes Noted Digest Pending' poolDictionaries: '' category: 'Tests'!

Object subclass: #Pair
	instanceVariableNames: 'left right'
	classVariableNames: '' poolDictionaries: '' category: 'Tests'!

Object subclass: #Cell
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Tests'!

!Generated class methodsFor: 'playing'!
play
	"Each act is long enough to be optimised, and the next one breaks what it seemed to promise."
	| player |
	player := self begin setUp.
	0 to: 71 do: [:round |
		(round > 0 and: [round \\ 18 = 0]) ifTrue: [Pending := [player perform: (#(second third fourth) at: round // 18)]].
		player note: ([player round: round] on: Error do: [:error | error class name]).
		player meddle; settle.
		self digestNotes].
	self end!

try
	| player |
	player := self begin.
	player strangers do: [:stranger | player tryStranger: stranger. self digestNotes].
	player tryRedefinition.
	self end!

begin
	Notes := Array new: 256.
	Noted := Digest := 0.
	^self new!

end
	self digestNotes.
	Transcript show: self name; show: ' '; showln: Digest printString!

digestNotes
	1 to: (Noted min: Notes size) do: [:each | Digest := Digest mix: ((Notes at: each) digest: 3)].
	Noted := 0! !

!Generated methodsFor: 'trials'!
strangers
	"One of each kind. The numbers are made afresh, because a trial may write to them."
	^{2. 0. 0.5. 1.0e300 * 3. 16r4000000000000000 + 5. -16r4000000000000000 - 5. 1 / 3. nil.
		Array new: 1 withAll: 2. ByteArray new: 64}!

heat
	"A copy of the method has no code and has seen nothing."
	self class addSelector: #try:with:turns: withMethod: (self class >> #try:with:turns:) shallowCopy.
	#(4 1 3 4 0 4) do: [:turns | self attempt: self usual turns: turns].
	Noted := 0!

attempt: arguments turns: turns
	self note: ([self try: arguments first with: arguments last turns: turns] on: Error do: [:error | error class name])!

tryStranger: anObject
	self heat.
	self turns do: [:turns | self attempt: {anObject. self usual last} turns: turns].
	self turns do: [:turns | self attempt: {self usual first. anObject} turns: turns]!

tryRedefinition
	| class selector old arguments |
	self heat.
	arguments := self usual.
	self attempt: arguments turns: 4.
	class := self redefined first.
	selector := self redefined last.
	old := (class includesSelector: selector) ifTrue: [class >> selector].
	class addSelector: selector withMethod: Generated >> (selector numArgs = 0 ifTrue: [#impostor] ifFalse: [#impostor:]).
	self attempt: arguments turns: 4.
	old ifNil: [class removeSelector: selector] ifNotNil: [class addSelector: selector withMethod: old]!

kindOf: anObject
	"This send is megamorphic once kindsOfAll has run."
	^self note: anObject tame == anObject!

kindsOfAll
	#(1 $a 2.5 nil true #() 'a' #a) do: [:each | self kindOf: each]!

impostor
	^42!

impostor: anObject
	^42!

scribbleOnCount
	"This is never compiled, so the trial cannot see what it does."
	count scribble!

collect
	Smalltalk garbageCollectMost! !

!Generated methodsFor: 'playing'!
initialize
	count := 3.
	amount := 0.5.
	peer := self.
	items := {1. 2. 3. 4}.
	action := [:each | each]!

round: round
	mood := round \\ 18 = 17 ifTrue: [2] ifFalse: [1].
	peer := peers atWrap: round.
	items := lists atWrap: round.
	^self run: (xs atWrap: round) with: (ys atWrap: round)!

hasPeer
	^peer ~~ self and: [peer isKindOf: Generated]!

settle
	self note: count; note: amount; note: items.
	count := count isInteger ifTrue: [count tame] ifFalse: [3].
	amount isNumber ifFalse: [amount := 0.5]!

meddle
	"Start the next act, while the senders' optimised frames are on the stack. This is never compiled."
	| change |
	change := Pending.
	Pending := nil.
	change ifNotNil: [change on: Error do: [:error | self note: error class name]]!

note: anObject
	Notes at: (Noted bitAnd: 255) + 1 put: anObject.
	Noted := Noted + 1.
	^anObject! !

!Generated methodsFor: 'being sent'!
m0: x with: y
	^x!

count
	^count!

count: anObject
	count := anObject!

apply: aBlock to: anObject
	^aBlock value: anObject!

twice: aBlock
	aBlock value.
	^aBlock value!

escaping: aBlock
	^aBlock value: [:answer | ^answer]!

peek
	^thisContext sender home tempAt: 1!

poke: anObject
	thisContext sender home tempAt: 1 put: anObject!

caller
	^thisContext sender home sender selector! !

!Pair class methodsFor: 'instance creation'!
left: left right: right
	^self new left: left; right: right; yourself! !

!Pair methodsFor: 'accessing'!
left
	^left!

right
	^right!

left: anObject
	left := anObject!

right: anObject
	right := anObject!

readerOf: anObject
	^[right] instVarNamed: 'receiver' put: anObject; yourself!

readerAfterBecoming: anObject
	| reader |
	right := 5.
	reader := [right].
	anObject ifNotNil: [self become: anObject].
	^reader!

digest: depth
	^{left. right} digest: depth! !

!Object methodsFor: 'generated programs'!
errorBadIndex: index
	"Going on tests more of a program than an error would."
	^-77!

errorStoring: anObject at: index
	^-78!

scribble
	"Write to the receiver, if it is a box or a closure."!

tame
	"Keep numbers that are fed back into a loop from growing without end."
	^self!

digest: depth
	^self class name size! !

!Boolean methodsFor: 'generated programs'!
digest: depth
	^self ifTrue: [101] ifFalse: [102]! !

!Character methodsFor: 'generated programs'!
digest: depth
	^103 mix: self value! !

!Integer methodsFor: 'generated programs'!
tame
	^self digitLength > 12 ifTrue: [self rem: 1000003] ifFalse: [self]!

digest: depth
	^(1 to: self digitLength) inject: (self negative digest: 0) into: [:sum :each | sum mix: (self digitAt: each)]! !

!SmallInteger methodsFor: 'generated programs'!
tame
	^self!

mix: anInteger
	"This stays a SmallInteger in a 32-bit image too."
	^self * 31 + (anInteger \\ 16777213) \\ 16777213!

digest: depth
	^self \\ 16777213! !

!LargePositiveInteger methodsFor: 'generated programs'!
scribble
	self basicAt: 1 put: ((self basicAt: 1) bitXor: 7)! !

!BlockClosure methodsFor: 'generated programs'!
scribble
	self basicAt: 1 put: 7! !

!Fraction methodsFor: 'generated programs'!
tame
	^self truncated tame!

digest: depth
	^{self numerator. self denominator} digest: 1! !

!Float methodsFor: 'generated programs'!
scribble
	self isFinite ifTrue: [self wordAt: 2 put: 7]!

wordAt: index put: anInteger
	"This fails for an immediate."
	<primitive: 39>!

digest: depth
	"Which NaN an operation answers is not defined."
	^self isNaN ifTrue: [104] ifFalse: [(self class name size mix: (self basicAt: 1)) mix: (self basicAt: 2)]! !

!Point methodsFor: 'generated programs'!
left
	^x!

right
	^y!

left: anObject
	x := anObject!

right: anObject
	y := anObject!

tame
	"A trial may have put a point inside itself."
	^(x isNumber and: [y isNumber]) ifTrue: [x tame @ y tame] ifFalse: [self]!

digest: depth
	^{x. y} digest: depth! !

!ArrayedCollection methodsFor: 'generated programs'!
digest: depth
	depth = 0 ifTrue: [^self size].
	^(1 to: (self size min: 12)) inject: self size into: [:sum :each | sum mix: ((self at: each) digest: depth - 1)]! !
