"Streams over collections, generators and random numbers."!

Object subclass: #Stream
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Streams'!

!Stream methodsFor: 'reading'!
next
	^self subclassResponsibility!

atEnd
	^self subclassResponsibility!

do: aBlock
	[self atEnd] whileFalse: [aBlock value: self next]!

next: count
	^self collectionSpecies streamContents: [:result |
		1 to: count do: [:index | self atEnd ifFalse: [result nextPut: self next]]]!

upToEnd
	^self collectionSpecies streamContents: [:result | self do: [:each | result nextPut: each]]!

upTo: delimiter
	"The delimiter is consumed, but not answered."
	^self collectionSpecies streamContents: [:result | | each |
		[self atEnd or: [(each := self next) = delimiter]] whileFalse: [result nextPut: each]]!

nextLine
	^self atEnd ifFalse: [self upTo: Character lf]!

skipTo: anObject
	[self atEnd] whileFalse: [self next = anObject ifTrue: [^true]].
	^false!

peekFor: anObject
	(self atEnd or: [self peek ~= anObject]) ifTrue: [^false].
	self next.
	^true!

skipSeparators
	[self atEnd not and: [self peek isSeparator]] whileTrue: [self next]!

collectionSpecies
	^Array! !

!Stream methodsFor: 'writing'!
nextPut: anObject
	^self subclassResponsibility!

nextPutAll: aCollection
	aCollection do: [:each | self nextPut: each].
	^aCollection!

next: count put: anObject
	count timesRepeat: [self nextPut: anObject]!

print: anObject
	anObject printOn: self!

<< anObject
	self nextPutAll: anObject asString!

space
	self nextPut: Character space!

tab
	self nextPut: Character tab!

tab: count
	self next: count put: Character tab!

newLine
	self nextPut: Character lf!

lf
	self nextPut: Character lf!

cr
	self nextPut: Character cr!

flush!

close! !

Stream subclass: #PositionableStream
	instanceVariableNames: 'collection position readLimit'
	classVariableNames: '' poolDictionaries: '' category: 'Streams'!

!PositionableStream class methodsFor: 'instance creation'!
on: aCollection
	^self basicNew on: aCollection! !

!PositionableStream methodsFor: 'reading'!
on: aCollection
	collection := aCollection.
	position := 0.
	readLimit := aCollection size!

next
	^position < readLimit ifTrue: [collection at: (position := position + 1)]!

peek
	^position < readLimit ifTrue: [collection at: position + 1]!

atEnd
	^position >= readLimit!

isEmpty
	^self size = 0!

notEmpty
	^self size > 0!

contents
	^collection copyFrom: 1 to: self size!

collectionSpecies
	^(collection isKindOf: ArrayedCollection) ifTrue: [collection species] ifFalse: [Array]! !

!PositionableStream methodsFor: 'positioning'!
size
	^readLimit := readLimit max: position!

position
	^position!

position: anInteger
	(anInteger between: 0 and: self size) ifFalse: [^self errorBadIndex: anInteger].
	position := anInteger!

skip: count
	self position: (position + count min: self size max: 0)!

reset
	self position: 0!

setToEnd
	self position: self size! !

PositionableStream subclass: #ReadStream
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Streams'!

PositionableStream subclass: #WriteStream
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Streams'!

!WriteStream class methodsFor: 'instance creation'!
with: aCollection
	^(self basicNew on: aCollection) adoptContents! !

!WriteStream methodsFor: 'writing'!
on: aCollection
	super on: aCollection.
	readLimit := 0!

adoptContents
	position := readLimit := collection size!

nextPut: anObject
	position >= collection size ifTrue: [self growBy: 1].
	collection at: position + 1 put: anObject.
	position := position + 1.
	^anObject!

nextPutAll: aCollection
	| end |
	aCollection species == collection class ifFalse: [^super nextPutAll: aCollection].
	end := position + aCollection size.
	end > collection size ifTrue: [self growBy: aCollection size].
	collection replaceFrom: position + 1 to: end with: aCollection startingAt: 1.
	position := end.
	^aCollection!

contents
	^collection copyFrom: 1 to: position!

growBy: count
	collection := collection grownTo: (collection size + count * 2 max: 16)! !

WriteStream subclass: #ReadWriteStream
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Streams'!

!ReadWriteStream methodsFor: 'reading'!
contents
	^collection copyFrom: 1 to: self size! !

"Reads what a block yields. The block runs one value ahead, on a stack that is lent to each reader in turn."
Stream subclass: #Generator
	instanceVariableNames: 'upcoming producer bottom'
	classVariableNames: '' poolDictionaries: '' category: 'Streams'!

!Generator class methodsFor: 'instance creation'!
on: aBlock
	| generator |
	generator := self new.
	generator run: aBlock.
	^generator! !

!Generator methodsFor: 'reading'!
atEnd
	^producer isNil!

peek
	^upcoming!

next
	| value |
	producer ifNil: [^nil].
	value := upcoming.
	self resumeProducer.
	^value! !

!Generator methodsFor: 'yielding'!
yield: anObject
	"Return to the reader instead of the sender."
	upcoming := anObject.
	producer := thisContext swapSender: (bottom swapSender: nil)!

nextPut: anObject
	self yield: anObject.
	^anObject! !

!Generator methodsFor: 'private'!
run: aBlock
	bottom := thisContext.
	aBlock value: self.
	upcoming := bottom := nil!

resumeProducer
	"Return from the last yield, with the reader underneath to handle exceptions."
	| suspended |
	suspended := producer.
	producer := nil.
	bottom swapSender: (thisContext swapSender: suspended)! !

"Park and Miller's multiplicative generator."
Object subclass: #Random
	instanceVariableNames: 'state'
	classVariableNames: '' poolDictionaries: '' category: 'Streams'!

!Random class methodsFor: 'instance creation'!
seed: anInteger
	^self new seed: anInteger! !

!Random methodsFor: 'drawing'!
initialize
	self seed: Time utcMicrosecondClock + self identityHash!

seed: anInteger
	state := anInteger hash \\ 2147483646 + 1!

next
	"A Float between 0 and 1."
	state := state * 48271 \\ 2147483647.
	^state asFloat / 2147483647.0!

next: count
	^(1 to: count) collect: [:index | self next]!

nextInteger: limit
	"An Integer from 1 to limit."
	^(self next * limit) truncated + 1! !
