"Sequences that grow."!

SequenceableCollection subclass: #OrderedCollection
	instanceVariableNames: 'array firstIndex lastIndex'
	classVariableNames: '' poolDictionaries: '' category: 'Collections'!

!OrderedCollection class methodsFor: 'instance creation'!
new
	^self new: 8!

new: capacity
	^(self basicNew setArray: (Array new: capacity) size: 0) initialize!

ofSize: size
	^(self basicNew setArray: (Array new: size) size: size) initialize! !

!OrderedCollection methodsFor: 'accessing'!
size
	^lastIndex - firstIndex + 1!

isEmpty
	^lastIndex < firstIndex!

at: index
	(index < 1 or: [index + firstIndex - 1 > lastIndex]) ifTrue: [^self errorBadIndex: index].
	^array at: index + firstIndex - 1!

at: index put: anObject
	(index < 1 or: [index + firstIndex - 1 > lastIndex]) ifTrue: [^self errorBadIndex: index].
	^array at: index + firstIndex - 1 put: anObject!

asArray
	^array copyFrom: firstIndex to: lastIndex! !

!OrderedCollection methodsFor: 'adding'!
add: anObject
	^self addLast: anObject!

addLast: anObject
	lastIndex = array size ifTrue: [self moveLeaving: 0].
	^array at: (lastIndex := lastIndex + 1) put: anObject!

addFirst: anObject
	firstIndex = 1 ifTrue: [self moveLeaving: self size // 2 + 2].
	^array at: (firstIndex := firstIndex - 1) put: anObject!

addAllLast: aCollection
	^self addAll: aCollection!

addAllFirst: aCollection
	aCollection reverseDo: [:each | self addFirst: each].
	^aCollection!

add: anObject beforeIndex: index
	(index between: 1 and: self size + 1) ifFalse: [^self errorBadIndex: index].
	self addLast: anObject.
	lastIndex to: firstIndex + index by: -1 do: [:slot | array at: slot put: (array at: slot - 1)].
	^array at: firstIndex + index - 1 put: anObject!

add: anObject afterIndex: index
	^self add: anObject beforeIndex: index + 1! !

!OrderedCollection methodsFor: 'removing'!
removeFirst
	| removed |
	self isEmpty ifTrue: [^self errorEmpty].
	removed := array at: firstIndex.
	array at: firstIndex put: nil.
	firstIndex := firstIndex + 1.
	^removed!

removeLast
	| removed |
	self isEmpty ifTrue: [^self errorEmpty].
	removed := array at: lastIndex.
	array at: lastIndex put: nil.
	lastIndex := lastIndex - 1.
	^removed!

removeAt: index
	| removed |
	removed := self at: index.
	firstIndex + index to: lastIndex do: [:slot | array at: slot - 1 put: (array at: slot)].
	self removeLast.
	^removed!

remove: anObject ifAbsent: aBlock
	^self removeAt: (self indexOf: anObject ifAbsent: [^aBlock value])!

removeAll
	self setArray: (Array new: 8) size: 0!

removeAllSuchThat: aBlock
	| kept |
	kept := self asArray reject: aBlock.
	self setArray: kept size: kept size! !

!OrderedCollection methodsFor: 'enumerating'!
do: aBlock
	| index |
	index := firstIndex.
	[index <= lastIndex] whileTrue: [
		aBlock value: (array at: index).
		index := index + 1]!

select: aBlock
	| result |
	result := self copyEmpty.
	self do: [:each | (aBlock value: each) ifTrue: [result addLast: each]].
	^result! !

!OrderedCollection methodsFor: 'private'!
setArray: anArray size: size
	array := anArray.
	firstIndex := 1.
	lastIndex := size!

postCopy
	array := array copy!

moveLeaving: gap
	"Move to a new array, with gap free slots before the elements and as many as them after."
	| size |
	size := self size.
	array := (Array new: gap + (size * 2 max: 4)) replaceFrom: gap + 1 to: gap + size with: array startingAt: firstIndex.
	firstIndex := gap + 1.
	lastIndex := gap + size! !

OrderedCollection subclass: #SortedCollection
	instanceVariableNames: 'sortBlock'
	classVariableNames: '' poolDictionaries: '' category: 'Collections'!

!SortedCollection class methodsFor: 'instance creation'!
sortBlock: aBlock
	^self new sortBlock: aBlock! !

!SortedCollection methodsFor: 'accessing'!
initialize
	sortBlock := [:a :b | a <= b]!

sortBlock
	^sortBlock!

sortBlock: aBlock
	sortBlock := aBlock.
	self reSort!

median
	^self at: self size + 1 // 2! !

!SortedCollection methodsFor: 'adding'!
add: anObject
	| low high middle |
	low := firstIndex.
	high := lastIndex.
	[low <= high] whileTrue: [
		middle := low + high // 2.
		(sortBlock value: (array at: middle) value: anObject)
			ifTrue: [low := middle + 1]
			ifFalse: [high := middle - 1]].
	^self add: anObject beforeIndex: low - firstIndex + 1!

addAll: aCollection
	aCollection size * 4 < self size ifTrue: [^super addAll: aCollection].
	aCollection do: [:each | self addLast: each].
	self reSort.
	^aCollection!

addFirst: anObject
	^self shouldNotImplement!

at: index put: anObject
	^self shouldNotImplement! !

!SortedCollection methodsFor: 'copying'!
species
	"What is made from the elements need not be in order."
	^OrderedCollection!

copyEmpty
	^self class sortBlock: sortBlock! !

!SortedCollection methodsFor: 'private'!
reSort
	self setArray: (self asArray sort: sortBlock) size: self size! !

Object subclass: #Link
	instanceVariableNames: 'nextLink'
	classVariableNames: '' poolDictionaries: '' category: 'Collections'!

!Link methodsFor: 'accessing'!
nextLink
	^nextLink!

nextLink: aLink
	nextLink := aLink! !

"Its elements are Links, such as processes."
SequenceableCollection subclass: #LinkedList
	instanceVariableNames: 'firstLink lastLink'
	classVariableNames: '' poolDictionaries: '' category: 'Collections'!

!LinkedList methodsFor: 'accessing'!
isEmpty
	^firstLink isNil!

first
	^firstLink ifNil: [self errorEmpty]!

last
	^lastLink ifNil: [self errorEmpty]!

at: index
	| count |
	count := 0.
	^self detect: [:each | (count := count + 1) = index] ifNone: [self errorBadIndex: index]!

species
	^Array!

do: aBlock
	| link |
	link := firstLink.
	[link isNil] whileFalse: [
		aBlock value: link.
		link := link nextLink]!

collect: aBlock
	^self asArray collect: aBlock! !

!LinkedList methodsFor: 'adding and removing'!
add: aLink
	^self addLast: aLink!

addFirst: aLink
	aLink nextLink: firstLink.
	lastLink ifNil: [lastLink := aLink].
	^firstLink := aLink!

addLast: aLink
	lastLink ifNil: [firstLink := aLink] ifNotNil: [lastLink nextLink: aLink].
	^lastLink := aLink!

removeFirst
	^self remove: self first!

removeLast
	^self remove: self last!

remove: aLink ifAbsent: aBlock
	| previous |
	aLink == firstLink
		ifTrue: [firstLink := aLink nextLink]
		ifFalse: [
			previous := self detect: [:each | each nextLink == aLink] ifNone: [^aBlock value].
			previous nextLink: aLink nextLink].
	aLink == lastLink ifTrue: [lastLink := previous].
	aLink nextLink: nil.
	^aLink! !
