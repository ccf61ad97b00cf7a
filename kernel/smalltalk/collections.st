"What all collections share, and what those with an order add."!

Object subclass: #Collection
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Collections'!

!Collection class methodsFor: 'instance creation'!
withAll: aCollection
	^self new addAll: aCollection; yourself!

newFrom: aCollection
	^self withAll: aCollection!

with: first
	^self withAll: {first}!

with: first with: second
	^self withAll: {first. second}!

with: first with: second with: third
	^self withAll: {first. second. third}!

with: first with: second with: third with: fourth
	^self withAll: {first. second. third. fourth}! !

!Collection methodsFor: 'adding and removing'!
add: anObject
	^self shouldNotImplement!

addAll: aCollection
	aCollection do: [:each | self add: each].
	^aCollection!

remove: anObject ifAbsent: aBlock
	^self shouldNotImplement!

remove: anObject
	^self remove: anObject ifAbsent: [self errorNotFound: anObject]!

removeAll: aCollection
	aCollection do: [:each | self remove: each].
	^aCollection!

removeAllSuchThat: aBlock
	self removeAll: (self asArray select: aBlock)! !

!Collection methodsFor: 'testing'!
size
	^self count: [:each | true]!

isCollection
	^true!

isSequenceable
	^false!

isEmpty
	^self size = 0!

notEmpty
	^self isEmpty not!

ifEmpty: aBlock
	^self isEmpty ifTrue: [aBlock value] ifFalse: [self]!

ifNotEmpty: aBlock
	^self isEmpty ifTrue: [self] ifFalse: [aBlock cull: self]!

ifEmpty: emptyBlock ifNotEmpty: notEmptyBlock
	^self isEmpty ifTrue: [emptyBlock value] ifFalse: [notEmptyBlock cull: self]!

includes: anObject
	^self anySatisfy: [:each | anObject = each]!

includesAllOf: aCollection
	^aCollection allSatisfy: [:each | self includes: each]!

includesAnyOf: aCollection
	^aCollection anySatisfy: [:each | self includes: each]!

occurrencesOf: anObject
	^self count: [:each | anObject = each]! !

!Collection methodsFor: 'enumerating'!
do: aBlock
	^self subclassResponsibility!

do: aBlock separatedBy: separatorBlock
	| isFirst |
	isFirst := true.
	self do: [:each |
		isFirst ifTrue: [isFirst := false] ifFalse: [separatorBlock value].
		aBlock value: each]!

anySatisfy: aBlock
	self do: [:each | (aBlock value: each) ifTrue: [^true]].
	^false!

allSatisfy: aBlock
	self do: [:each | (aBlock value: each) ifFalse: [^false]].
	^true!

noneSatisfy: aBlock
	^(self anySatisfy: aBlock) not!

count: aBlock
	^self inject: 0 into: [:count :each | (aBlock value: each) ifTrue: [count + 1] ifFalse: [count]]!

detect: aBlock
	^self detect: aBlock ifNone: [self error: 'no element matches']!

detect: aBlock ifNone: noneBlock
	self do: [:each | (aBlock value: each) ifTrue: [^each]].
	^noneBlock value!

detectMax: aBlock
	^self fold: [:best :each | (aBlock value: each) > (aBlock value: best) ifTrue: [each] ifFalse: [best]]!

detectMin: aBlock
	^self fold: [:best :each | (aBlock value: each) < (aBlock value: best) ifTrue: [each] ifFalse: [best]]!

inject: initial into: aBlock
	| result |
	result := initial.
	self do: [:each | result := aBlock value: result value: each].
	^result!

fold: aBlock
	| result isFirst |
	isFirst := true.
	self do: [:each |
		result := isFirst ifTrue: [each] ifFalse: [aBlock value: result value: each].
		isFirst := false].
	^isFirst ifTrue: [self errorEmpty] ifFalse: [result]!

reduce: aBlock
	^self fold: aBlock!

collect: aBlock
	| result |
	result := self species new.
	self do: [:each | result add: (aBlock value: each)].
	^result!

select: aBlock
	| result |
	result := self copyEmpty.
	self do: [:each | (aBlock value: each) ifTrue: [result add: each]].
	^result!

reject: aBlock
	^self select: [:each | (aBlock value: each) not]!

select: selectBlock thenCollect: collectBlock
	^(self select: selectBlock) collect: collectBlock!

groupBy: aBlock
	| groups |
	groups := Dictionary new.
	self do: [:each | (groups at: (aBlock value: each) ifAbsentPut: [OrderedCollection new]) add: each].
	^groups!

anyOne
	self do: [:each | ^each].
	^self errorEmpty! !

!Collection methodsFor: 'statistics'!
sum
	^self fold: [:sum :each | sum + each]!

sum: aBlock
	^self inject: 0 into: [:sum :each | sum + (aBlock value: each)]!

max
	^self fold: [:max :each | max max: each]!

min
	^self fold: [:min :each | min min: each]!

average
	^self sum / self size! !

!Collection methodsFor: 'copying'!
copyEmpty
	^self species new!

copyWith: anObject
	^self copy add: anObject; yourself!

copyWithout: anObject
	^self reject: [:each | each = anObject]!

, aCollection
	^self copy addAll: aCollection; yourself!

union: aCollection
	^self asSet, aCollection!

intersection: aCollection
	^self select: [:each | aCollection includes: each]!

difference: aCollection
	^self reject: [:each | aCollection includes: each]! !

!Collection methodsFor: 'converting'!
as: aClass
	^aClass withAll: self!

asArray
	^Array withAll: self!

asByteArray
	^ByteArray withAll: self!

asOrderedCollection
	^OrderedCollection withAll: self!

asSet
	^Set withAll: self!

asIdentitySet
	^IdentitySet withAll: self!

asBag
	^Bag withAll: self!

asSortedCollection
	^SortedCollection withAll: self!

asSortedCollection: sortBlock
	^(SortedCollection sortBlock: sortBlock) addAll: self; yourself!

sorted
	^self sorted: [:a :b | a <= b]!

sorted: sortBlock
	^(Array withAll: self) sort: sortBlock! !

!Collection methodsFor: 'printing'!
printOn: aStream
	super printOn: aStream.
	self printElementsOn: aStream!

printElementsOn: aStream
	aStream nextPut: $(.
	self do: [:each | aStream print: each] separatedBy: [aStream space].
	aStream nextPut: $)! !

!Collection methodsFor: 'errors'!
errorEmpty
	^self error: 'this collection is empty'!

errorNotFound: anObject
	^self error: anObject printString, ' is not in this collection'! !

Collection subclass: #SequenceableCollection
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Collections'!

!SequenceableCollection class methodsFor: 'instance creation'!
ofSize: size
	"An instance whose elements are yet to be stored with at:put:."
	^self new: size!

streamContents: aBlock
	| stream |
	stream := WriteStream on: (self ofSize: 32).
	aBlock value: stream.
	^stream contents! !

!SequenceableCollection methodsFor: 'accessing'!
isSequenceable
	^true!

at: index ifAbsent: aBlock
	^(index between: 1 and: self size) ifTrue: [self at: index] ifFalse: [aBlock value]!

atWrap: index
	^self at: index - 1 \\ self size + 1!

first
	^self at: 1!

second
	^self at: 2!

third
	^self at: 3!

fourth
	^self at: 4!

last
	^self at: self size!

atAllPut: anObject
	1 to: self size do: [:index | self at: index put: anObject]!

swap: one with: another
	| saved |
	saved := self at: one.
	self at: one put: (self at: another).
	self at: another put: saved!

replaceFrom: start to: stop with: source
	self replaceFrom: start to: stop with: source startingAt: 1!

replaceFrom: start to: stop with: source startingAt: sourceStart
	start to: stop do: [:index | self at: index put: (source at: index - start + sourceStart)]! !

!SequenceableCollection methodsFor: 'searching'!
indexOf: anObject
	^self indexOf: anObject startingAt: 1!

indexOf: anObject ifAbsent: aBlock
	^(self indexOf: anObject) in: [:index | index = 0 ifTrue: [aBlock value] ifFalse: [index]]!

indexOf: anObject startingAt: start
	start to: self size do: [:index | (self at: index) = anObject ifTrue: [^index]].
	^0!

lastIndexOf: anObject
	^self findLast: [:each | each = anObject]!

includes: anObject
	^(self indexOf: anObject) > 0!

findFirst: aBlock
	1 to: self size do: [:index | (aBlock value: (self at: index)) ifTrue: [^index]].
	^0!

findLast: aBlock
	self size to: 1 by: -1 do: [:index | (aBlock value: (self at: index)) ifTrue: [^index]].
	^0!

indexOfSubCollection: part startingAt: start
	part isEmpty ifTrue: [^0].
	start to: self size - part size + 1 do: [:index | (self has: part at: index) ifTrue: [^index]].
	^0!

has: part at: start
	1 to: part size do: [:index | (self at: start + index - 1) = (part at: index) ifFalse: [^false]].
	^true!

beginsWith: prefix
	^prefix size <= self size and: [self has: prefix at: 1]!

endsWith: suffix
	^suffix size <= self size and: [self has: suffix at: self size - suffix size + 1]! !

!SequenceableCollection methodsFor: 'comparing'!
= anObject
	^self == anObject or: [
		self species == anObject species and: [self size = anObject size and: [self has: anObject at: 1]]]!

hash
	^self inject: self size into: [:hash :each | (hash + each hash) hashMultiply]! !

!SequenceableCollection methodsFor: 'enumerating'!
do: aBlock
	1 to: self size do: [:index | aBlock value: (self at: index)]!

reverseDo: aBlock
	self size to: 1 by: -1 do: [:index | aBlock value: (self at: index)]!

withIndexDo: aBlock
	1 to: self size do: [:index | aBlock value: (self at: index) value: index]!

doWithIndex: aBlock
	self withIndexDo: aBlock!

keysAndValuesDo: aBlock
	1 to: self size do: [:index | aBlock value: index value: (self at: index)]!

with: other do: aBlock
	self checkSameSizeAs: other.
	1 to: self size do: [:index | aBlock value: (self at: index) value: (other at: index)]!

collect: aBlock
	| result |
	result := self species ofSize: self size.
	1 to: self size do: [:index | result at: index put: (aBlock value: (self at: index))].
	^result!

withIndexCollect: aBlock
	| index |
	index := 0.
	^self collect: [:each | aBlock value: each value: (index := index + 1)]!

with: other collect: aBlock
	self checkSameSizeAs: other.
	^self withIndexCollect: [:each :index | aBlock value: each value: (other at: index)]!

select: aBlock
	^self species streamContents: [:result |
		self do: [:each | (aBlock value: each) ifTrue: [result nextPut: each]]]!

checkSameSizeAs: other
	self size = other size ifFalse: [self error: 'the collections differ in size']! !

!SequenceableCollection methodsFor: 'copying'!
copyFrom: start to: stop
	| size |
	size := stop - start + 1 max: 0.
	^(self species ofSize: size) replaceFrom: 1 to: size with: self startingAt: start!

grownTo: size
	^(self species ofSize: size) replaceFrom: 1 to: self size with: self startingAt: 1!

, other
	^(self grownTo: self size + other size) replaceFrom: self size + 1 to: self size + other size with: other startingAt: 1!

copyWith: anObject
	^(self grownTo: self size + 1) at: self size + 1 put: anObject; yourself!

first: count
	^self copyFrom: 1 to: count!

last: count
	^self allButFirst: self size - count!

allButFirst
	^self allButFirst: 1!

allButFirst: count
	^self copyFrom: count + 1 to: self size!

allButLast
	^self allButLast: 1!

allButLast: count
	^self first: self size - count!

copyUpTo: anObject
	^self first: (self indexOf: anObject ifAbsent: [self size + 1]) - 1!

copyReplaceAll: old with: new
	^self species streamContents: [:result | | start found |
		start := 1.
		[(found := self indexOfSubCollection: old startingAt: start) = 0] whileFalse: [
			result nextPutAll: (self copyFrom: start to: found - 1); nextPutAll: new.
			start := found + old size].
		result nextPutAll: (self allButFirst: start - 1)]!

reversed
	| result |
	result := self species ofSize: self size.
	1 to: self size do: [:index | result at: index put: (self at: self size + 1 - index)].
	^result!

reverse
	^self reversed! !

!SequenceableCollection methodsFor: 'sorting'!
sort
	self sort: [:a :b | a <= b]!

sort: sortBlock
	"A stable merge sort, in place. sortBlock says whether its first argument may come first."
	| sorted |
	sorted := Array withAll: self.
	sorted mergeSortFrom: 1 to: sorted size using: sorted copy by: sortBlock.
	self replaceFrom: 1 to: sorted size with: sorted startingAt: 1!

isSorted
	2 to: self size do: [:index | (self at: index - 1) <= (self at: index) ifFalse: [^false]].
	^true! !

!SequenceableCollection methodsFor: 'converting'!
readStream
	^ReadStream on: self!

writeStream
	^WriteStream on: self! !
