"Sets, dictionaries and bags. The compiler reads and extends the symbol table and the globals, so it probes as these do."!

"Open addressing with linear probing, at most three quarters full."
Collection subclass: #HashedCollection
	instanceVariableNames: 'tally array'
	classVariableNames: '' poolDictionaries: '' category: 'Collections'!

!HashedCollection class methodsFor: 'instance creation'!
new
	^(self basicNew setSlots: 7) initialize!

new: capacity
	^(self basicNew setSlots: (self slotsFor: capacity)) initialize!

slotsFor: capacity
	| count |
	count := capacity * 4 // 3 + 2 bitOr: 1.
	[count isPrime] whileFalse: [count := count + 2].
	^count! !

!HashedCollection methodsFor: 'accessing'!
size
	^tally!

removeAll
	self setSlots: 7!

rehash
	self moveToSlots: array size! !

!HashedCollection methodsFor: 'private'!
setSlots: count
	tally := 0.
	array := Array new: count!

scanFor: key
	"The slot that holds key, or the free one where it belongs."
	^self subclassResponsibility!

keyOf: entry
	^self subclassResponsibility!

atFreeSlot: index put: entry
	array at: index put: entry.
	self noteAddition!

noteAddition
	tally := tally + 1.
	tally * 4 > (array size * 3) ifTrue: [self grow]!

grow
	self moveToSlots: (self class slotsFor: tally * 2)!

moveToSlots: count
	| old |
	old := array.
	array := Array new: count.
	old do: [:entry | entry ifNotNil: [self place: entry]]!

place: entry
	array at: (self scanFor: (self keyOf: entry)) put: entry!

removeSlot: freed
	"The entries that follow may have been displaced by this one, so they are placed again."
	| index entry |
	array at: freed put: nil.
	tally := tally - 1.
	index := freed.
	[(entry := array at: (index := index \\ array size + 1)) == nil] whileFalse: [
		array at: index put: nil.
		self place: entry]! !

HashedCollection subclass: #Set
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Collections'!

!Set methodsFor: 'accessing'!
add: anObject
	| index |
	anObject ifNil: [^self error: 'a Set cannot hold nil'].
	index := self scanFor: anObject.
	(array at: index) ifNil: [self atFreeSlot: index put: anObject].
	^anObject!

remove: anObject ifAbsent: aBlock
	| index |
	index := self scanFor: anObject.
	(array at: index) ifNil: [^aBlock value].
	self removeSlot: index.
	^anObject!

like: anObject
	"The element that equals anObject, or nil."
	^array at: (self scanFor: anObject)!

includes: anObject
	^(self like: anObject) ~~ nil!

do: aBlock
	1 to: array size do: [:index | (array at: index) ifNotNil: [:each | aBlock value: each]]! !

!Set methodsFor: 'comparing'!
= anObject
	^self species == anObject species and: [tally = anObject size and: [self includesAllOf: anObject]]!

hash
	^self inject: tally into: [:hash :each | hash bitXor: each hash]! !

!Set methodsFor: 'private'!
postCopy
	array := array copy!

keyOf: entry
	^entry!

scanFor: key
	| index entry |
	index := key hash \\ array size + 1.
	[(entry := array at: index) == nil or: [entry = key]] whileFalse: [index := index \\ array size + 1].
	^index! !

Set subclass: #IdentitySet
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Collections'!

!IdentitySet methodsFor: 'private'!
scanFor: key
	| index entry |
	index := key identityHash \\ array size + 1.
	[(entry := array at: index) == nil or: [entry == key]] whileFalse: [index := index \\ array size + 1].
	^index! !

"Its entries are Associations."
HashedCollection subclass: #Dictionary
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Collections'!

!Dictionary methodsFor: 'accessing'!
at: key
	^self at: key ifAbsent: [self errorKeyNotFound: key]!

at: key ifAbsent: aBlock
	^((array at: (self scanFor: key)) ifNil: [aBlock]) value!

at: key ifAbsentPut: aBlock
	^self at: key ifAbsent: [self at: key put: aBlock value]!

at: key ifPresent: aBlock
	^aBlock value: (self at: key ifAbsent: [^nil])!

at: key ifPresent: presentBlock ifAbsent: absentBlock
	^presentBlock value: (self at: key ifAbsent: [^absentBlock value])!

at: key put: anObject
	| index |
	index := self scanFor: key.
	(array at: index)
		ifNil: [self atFreeSlot: index put: key -> anObject]
		ifNotNil: [:entry | entry value: anObject].
	^anObject!

associationAt: key
	^self associationAt: key ifAbsent: [self errorKeyNotFound: key]!

associationAt: key ifAbsent: aBlock
	^(array at: (self scanFor: key)) ifNil: [aBlock value]!

includesKey: key
	^(array at: (self scanFor: key)) ~~ nil!

keyAtValue: anObject
	^self keyAtValue: anObject ifAbsent: [self errorNotFound: anObject]!

keyAtValue: anObject ifAbsent: aBlock
	self keysAndValuesDo: [:key :value | value = anObject ifTrue: [^key]].
	^aBlock value!

associations
	^Array streamContents: [:result | self associationsDo: [:each | result nextPut: each]]!

keys
	^self associations collect: [:each | each key]!

values
	^self asArray! !

!Dictionary methodsFor: 'adding and removing'!
add: anAssociation
	| index |
	index := self scanFor: anAssociation key.
	(array at: index)
		ifNil: [self atFreeSlot: index put: anAssociation]
		ifNotNil: [:entry | entry value: anAssociation value].
	^anAssociation!

addAll: aCollection
	((aCollection isKindOf: Dictionary) ifTrue: [aCollection associations] ifFalse: [aCollection])
		do: [:each | self at: each key put: each value].
	^aCollection!

removeKey: key
	^self removeKey: key ifAbsent: [self errorKeyNotFound: key]!

removeKey: key ifAbsent: aBlock
	| index entry |
	index := self scanFor: key.
	entry := (array at: index) ifNil: [^aBlock value].
	self removeSlot: index.
	^entry value! !

!Dictionary methodsFor: 'enumerating'!
associationsDo: aBlock
	1 to: array size do: [:index | (array at: index) ifNotNil: [:each | aBlock value: each]]!

do: aBlock
	self associationsDo: [:each | aBlock value: each value]!

valuesDo: aBlock
	self do: aBlock!

keysDo: aBlock
	self associationsDo: [:each | aBlock value: each key]!

keysAndValuesDo: aBlock
	self associationsDo: [:each | aBlock value: each key value: each value]!

collect: aBlock
	| result |
	result := self copyEmpty.
	self keysAndValuesDo: [:key :value | result at: key put: (aBlock value: value)].
	^result!

select: aBlock
	| result |
	result := self copyEmpty.
	self keysAndValuesDo: [:key :value | (aBlock value: value) ifTrue: [result at: key put: value]].
	^result! !

!Dictionary methodsFor: 'comparing'!
= anObject
	(self species == anObject species and: [tally = anObject size]) ifFalse: [^false].
	self keysAndValuesDo: [:key :value | (anObject at: key ifAbsent: [^false]) = value ifFalse: [^false]].
	^true!

hash
	^self keys inject: tally into: [:hash :each | hash bitXor: each hash]! !

!Dictionary methodsFor: 'printing'!
printElementsOn: aStream
	self associations printElementsOn: aStream! !

!Dictionary methodsFor: 'private'!
errorKeyNotFound: key
	^self error: 'key ', key printString, ' not found'!

postCopy
	array := array collect: [:entry | entry copy]!

keyOf: entry
	^entry key!

scanFor: key
	| index entry |
	index := key hash \\ array size + 1.
	[(entry := array at: index) == nil or: [entry key = key]] whileFalse: [index := index \\ array size + 1].
	^index! !

Dictionary subclass: #IdentityDictionary
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Collections'!

!IdentityDictionary methodsFor: 'private'!
scanFor: key
	| index entry |
	index := key identityHash \\ array size + 1.
	[(entry := array at: index) == nil or: [entry key == key]] whileFalse: [index := index \\ array size + 1].
	^index! !

Collection subclass: #Bag
	instanceVariableNames: 'counts'
	classVariableNames: '' poolDictionaries: '' category: 'Collections'!

!Bag methodsFor: 'accessing'!
initialize
	counts := Dictionary new!

size
	^counts inject: 0 into: [:sum :each | sum + each]!

occurrencesOf: anObject
	^counts at: anObject ifAbsent: [0]!

includes: anObject
	^counts includesKey: anObject!

sortedCounts
	"Associations from each count to its element, the commonest first."
	^(counts associations collect: [:each | each value -> each key]) sort: [:a :b | a >= b]!

do: aBlock
	counts keysAndValuesDo: [:each :count | count timesRepeat: [aBlock value: each]]!

asSet
	^counts keys asSet! !

!Bag methodsFor: 'adding and removing'!
add: anObject
	^self add: anObject withOccurrences: 1!

add: anObject withOccurrences: count
	counts at: anObject put: (self occurrencesOf: anObject) + count.
	^anObject!

remove: anObject ifAbsent: aBlock
	(counts at: anObject ifAbsent: [^aBlock value]) = 1
		ifTrue: [counts removeKey: anObject]
		ifFalse: [self add: anObject withOccurrences: -1].
	^anObject! !

!Bag methodsFor: 'private'!
postCopy
	counts := counts copy! !
