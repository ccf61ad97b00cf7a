"Collections of a fixed size."!

SequenceableCollection subclass: #ArrayedCollection
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Collections'!

!ArrayedCollection class methodsFor: 'instance creation'!
new
	^self new: 0!

new: size withAll: anObject
	^(self new: size) atAllPut: anObject!

withAll: aCollection
	| result index |
	result := self new: aCollection size.
	index := 0.
	aCollection do: [:each | result at: (index := index + 1) put: each].
	^result! !

!ArrayedCollection methodsFor: 'accessing'!
size
	<primitive: 62>
	^0!

replaceFrom: start to: stop with: source startingAt: sourceStart
	<primitive: 105>
	super replaceFrom: start to: stop with: source startingAt: sourceStart! !

ArrayedCollection variableSubclass: #Array
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Collections'!

!Array class methodsFor: 'instance creation'!
new: size
	^self basicNew: size! !

!Array methodsFor: 'converting'!
isArray
	^true!

asArray
	^self class == Array ifTrue: [self] ifFalse: [super asArray]! !

!Array methodsFor: 'changing identity'!
elementsExchangeIdentityWith: anArray
	<primitive: 128>
	^self primitiveFailed!

elementsForwardIdentityTo: anArray
	<primitive: 72>
	^self primitiveFailed! !

!Array methodsFor: 'sorting'!
mergeSortFrom: first to: last using: scratch by: sortBlock
	"scratch starts with the same elements. The two arrays swap roles at each level."
	| middle left right |
	first >= last ifTrue: [^self].
	middle := first + last // 2.
	scratch mergeSortFrom: first to: middle using: self by: sortBlock.
	scratch mergeSortFrom: middle + 1 to: last using: self by: sortBlock.
	left := first.
	right := middle + 1.
	first to: last do: [:index |
		(right > last or: [left <= middle and: [sortBlock value: (scratch at: left) value: (scratch at: right)]])
			ifTrue: [self at: index put: (scratch at: left). left := left + 1]
			ifFalse: [self at: index put: (scratch at: right). right := right + 1]]! !

!Array methodsFor: 'printing'!
printOn: aStream
	self class == Array ifFalse: [^super printOn: aStream].
	aStream nextPut: $#.
	self printElementsOn: aStream! !

"An element that nothing else refers to becomes nil."
Array weakSubclass: #WeakArray
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Collections'!

ArrayedCollection variableByteSubclass: #ByteArray
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Collections'!

!ByteArray methodsFor: 'converting'!
asByteArray
	^self!

asString
	^Utf8 decode: self! !

!ByteArray methodsFor: 'comparing'!
hash
	^String hashBytes: self startingWith: self size! !

!ByteArray methodsFor: 'printing'!
printOn: aStream
	aStream nextPutAll: '#['.
	self do: [:each | aStream print: each] separatedBy: [aStream space].
	aStream nextPut: $]! !

"Unsigned integers of 32 bits."
ArrayedCollection variableWordSubclass: #WordArray
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Collections'!

"The VM expects this class among its special objects."
WordArray variableWordSubclass: #Bitmap
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Collections'!

"Floats of 32 bits."
ArrayedCollection variableWordSubclass: #FloatArray
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Collections'!

!FloatArray methodsFor: 'accessing'!
at: index
	<primitive: 'primitiveAt' module: 'FloatArrayPlugin'>
	^self errorBadIndex: index!

at: index put: aNumber
	<primitive: 'primitiveAtPut' module: 'FloatArrayPlugin'>
	aNumber isFloat ifTrue: [^self errorStoring: aNumber at: index].
	^self at: index put: aNumber asFloat! !

SequenceableCollection subclass: #Interval
	instanceVariableNames: 'start stop step'
	classVariableNames: '' poolDictionaries: '' category: 'Collections'!

!Interval class methodsFor: 'instance creation'!
from: first to: last
	^self from: first to: last by: 1!

from: first to: last by: increment
	increment = 0 ifTrue: [^self error: 'the step must not be zero'].
	^self basicNew setFrom: first to: last by: increment! !

!Interval methodsFor: 'accessing'!
setFrom: first to: last by: increment
	start := first.
	stop := last.
	step := increment!

size
	^stop - start // step + 1 max: 0!

at: index
	(index isInteger and: [index between: 1 and: self size]) ifFalse: [^self errorBadIndex: index].
	^index - 1 * step + start!

increment
	^step!

species
	^Array! !

!Interval methodsFor: 'enumerating'!
do: aBlock
	0 to: self size - 1 do: [:index | aBlock value: index * step + start]!

collect: aBlock
	| result |
	result := Array new: self size.
	1 to: result size do: [:index | result at: index put: (aBlock value: index - 1 * step + start)].
	^result! !

!Interval methodsFor: 'printing'!
printOn: aStream
	aStream nextPut: $(; print: start; nextPutAll: ' to: '; print: stop.
	step = 1 ifFalse: [aStream nextPutAll: ' by: '; print: step].
	aStream nextPut: $)! !
