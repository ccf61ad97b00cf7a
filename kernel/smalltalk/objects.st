"The root of the class hierarchy, and the objects that every program meets."!

nil subclass: #Object
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Kernel'!

!Object methodsFor: 'accessing'!
at: index
	<primitive: 60>
	^self errorBadIndex: index!

at: index put: anObject
	<primitive: 61>
	^self errorStoring: anObject at: index!

basicAt: index
	<primitive: 60>
	^self errorBadIndex: index!

basicAt: index put: anObject
	<primitive: 61>
	^self errorStoring: anObject at: index!

size
	<primitive: 62>
	^0!

basicSize
	<primitive: 62>
	^0!

instVarAt: index
	<primitive: 173>
	^self errorBadIndex: index!

instVarAt: index put: anObject
	<primitive: 174>
	^self errorBadIndex: index!

instVarNamed: name
	^self instVarAt: (self class allInstVarNames indexOf: name)!

instVarNamed: name put: anObject
	^self instVarAt: (self class allInstVarNames indexOf: name) put: anObject!

value
	^self!

yourself
	^self!

initialize! !

!Object methodsFor: 'comparing'!
== anObject
	<primitive: 110>
	^self primitiveFailed!

~~ anObject
	<primitive: 169>
	^(self == anObject) not!

= anObject
	^self == anObject!

~= anObject
	^(self = anObject) not!

hash
	^self identityHash!

identityHash
	<primitive: 75>
	^self primitiveFailed! !

!Object methodsFor: 'class membership'!
class
	<primitive: 111>
	^self primitiveFailed!

species
	^self class!

isKindOf: aClass
	^self class includesBehavior: aClass!

isMemberOf: aClass
	^self class == aClass!

respondsTo: selector
	^self class canUnderstand: selector! !

!Object methodsFor: 'testing'!
isNil
	^false!

notNil
	^true!

isArray
	^false!

isBehavior
	^false!

isBlock
	^false!

isCharacter
	^false!

isCollection
	^false!

isFloat
	^false!

isFraction
	^false!

isInteger
	^false!

isNumber
	^false!

isPoint
	^false!

isString
	^false!

isSymbol
	^false! !

!Object methodsFor: 'controlling'!
ifNil: nilBlock
	^self!

ifNotNil: notNilBlock
	^notNilBlock cull: self!

ifNil: nilBlock ifNotNil: notNilBlock
	^notNilBlock cull: self!

ifNotNil: notNilBlock ifNil: nilBlock
	^notNilBlock cull: self!

in: aBlock
	^aBlock value: self!

caseOf: cases
	^self caseOf: cases otherwise: [self error: 'no case for ', self printString]!

caseOf: cases otherwise: aBlock
	cases do: [:case | case key value = self ifTrue: [^case value value]].
	^aBlock value! !

!Object methodsFor: 'copying'!
copy
	^self shallowCopy postCopy!

postCopy!

shallowCopy
	<primitive: 148>
	Smalltalk makeRoomForSlots: self basicSize.
	^self retryShallowCopy!

retryShallowCopy
	<primitive: 148>
	^OutOfMemory signal! !

!Object methodsFor: 'converting'!
-> anObject
	^Association key: self value: anObject!

asString
	^self printString! !

!Object methodsFor: 'printing'!
printOn: aStream
	aStream nextPutAll: self class name withArticle!

printString
	^String streamContents: [:stream | self printOn: stream]!

displayString
	^self asString! !

!Object methodsFor: 'performing'!
perform: selector
	<primitive: 83>
	^self perform: selector withArguments: #()!

perform: selector with: first
	<primitive: 83>
	^self perform: selector withArguments: {first}!

perform: selector with: first with: second
	<primitive: 83>
	^self perform: selector withArguments: {first. second}!

perform: selector with: first with: second with: third
	<primitive: 83>
	^self perform: selector withArguments: {first. second. third}!

perform: selector withArguments: anArray
	<primitive: 84>
	^self error: 'wrong arguments for ', selector printString!

perform: selector withArguments: anArray inSuperclass: aClass
	<primitive: 100>
	^self primitiveFailed!

withArgs: anArray executeMethod: aMethod
	<primitive: 188>
	^self primitiveFailed! !

!Object methodsFor: 'changing identity'!
become: anObject
	{self} elementsExchangeIdentityWith: {anObject}!

becomeForward: anObject
	{self} elementsForwardIdentityTo: {anObject}!

primitiveChangeClassTo: anObject
	<primitive: 115>
	^self primitiveFailed!

isReadOnlyObject
	<primitive: 163>
	^true!

setIsReadOnlyObject: aBoolean
	"Answer the previous setting."
	<primitive: 164>
	^self primitiveFailed! !

!Object methodsFor: 'error handling'!
error: aString
	^Error new signal: aString!

assert: aBlock
	aBlock value ifFalse: [AssertionFailure signal: 'assertion failed']!

errorBadIndex: index
	^self error: 'index ', index printString, ' is out of bounds'!

errorStoring: anObject at: index
	(index isInteger and: [index between: 1 and: self basicSize]) ifFalse: [^self errorBadIndex: index].
	self isReadOnlyObject ifTrue: [^self attemptToAssign: anObject withIndex: index].
	^self error: self class name withArticle, ' cannot hold ', anObject printString!

primitiveFailed
	^self error: 'a primitive failed in ', thisContext sender printString!

subclassResponsibility
	^self error: 'a subclass should have overridden ', thisContext sender selector printString!

shouldNotImplement
	^self error: thisContext sender selector printString, ' does not suit ', self class name withArticle! !

!Object methodsFor: 'sent by the VM'!
doesNotUnderstand: aMessage
	^(MessageNotUnderstood new message: aMessage receiver: self) signal!

cannotInterpret: aMessage
	^self error: 'a class has no method dictionary'!

mustBeBoolean
	^self error: 'a condition answered ', self class name withArticle, ', not true or false'!

attemptToAssign: anObject withIndex: index
	^self error: self class name withArticle, ' is read-only'! !

Object subclass: #UndefinedObject
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Kernel'!

!UndefinedObject methodsFor: 'testing'!
isNil
	^true!

notNil
	^false! !

!UndefinedObject methodsFor: 'controlling'!
ifNil: nilBlock
	^nilBlock value!

ifNotNil: notNilBlock
	^nil!

ifNil: nilBlock ifNotNil: notNilBlock
	^nilBlock value!

ifNotNil: notNilBlock ifNil: nilBlock
	^nilBlock value! !

!UndefinedObject methodsFor: 'copying'!
shallowCopy! !

!UndefinedObject methodsFor: 'printing'!
printOn: aStream
	aStream nextPutAll: 'nil'! !

"The compiler inlines the conditionals, so these methods need not be split between True and False."
Object subclass: #Boolean
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Kernel'!

!Boolean methodsFor: 'controlling'!
ifTrue: trueBlock
	^self ifTrue: [trueBlock value]!

ifFalse: falseBlock
	^self ifFalse: [falseBlock value]!

ifTrue: trueBlock ifFalse: falseBlock
	^self ifTrue: [trueBlock value] ifFalse: [falseBlock value]!

ifFalse: falseBlock ifTrue: trueBlock
	^self ifTrue: [trueBlock value] ifFalse: [falseBlock value]!

and: aBlock
	^self and: [aBlock value]!

or: aBlock
	^self or: [aBlock value]! !

!Boolean methodsFor: 'logic'!
xor: aBoolean
	^self ~~ aBoolean value!

eqv: aBoolean
	^self == aBoolean! !

!Boolean methodsFor: 'copying'!
shallowCopy! !

Boolean subclass: #True
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Kernel'!

!True methodsFor: 'logic'!
not
	^false!

& aBoolean
	^aBoolean!

| aBoolean
	^true! !

!True methodsFor: 'printing'!
printOn: aStream
	aStream nextPutAll: 'true'! !

Boolean subclass: #False
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Kernel'!

!False methodsFor: 'logic'!
not
	^true!

& aBoolean
	^false!

| aBoolean
	^aBoolean! !

!False methodsFor: 'printing'!
printOn: aStream
	aStream nextPutAll: 'false'! !

"A send that found no method. The VM knows this layout."
Object subclass: #Message
	instanceVariableNames: 'selector arguments lookupClass'
	classVariableNames: '' poolDictionaries: '' category: 'Kernel'!

!Message class methodsFor: 'instance creation'!
selector: aSymbol arguments: anArray
	^self new setSelector: aSymbol arguments: anArray! !

!Message methodsFor: 'accessing'!
setSelector: aSymbol arguments: anArray
	selector := aSymbol.
	arguments := anArray!

selector
	^selector!

arguments
	^arguments!

argument
	^arguments first!

lookupClass
	^lookupClass!

sendTo: receiver
	^receiver perform: selector withArguments: arguments! !

Object subclass: #Magnitude
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Kernel'!

!Magnitude methodsFor: 'comparing'!
< aMagnitude
	^self subclassResponsibility!

> aMagnitude
	^aMagnitude < self!

<= aMagnitude
	^(aMagnitude < self) not!

>= aMagnitude
	^(self < aMagnitude) not!

between: min and: max
	^self >= min and: [self <= max]!

max: aMagnitude
	^self > aMagnitude ifTrue: [self] ifFalse: [aMagnitude]!

min: aMagnitude
	^self < aMagnitude ifTrue: [self] ifFalse: [aMagnitude]!

min: upper max: lower
	^(self min: upper) max: lower! !

"Also the binding of a global or a class variable."
Magnitude subclass: #Association
	instanceVariableNames: 'key value'
	classVariableNames: '' poolDictionaries: '' category: 'Kernel'!

!Association class methodsFor: 'instance creation'!
key: aKey value: anObject
	^self basicNew key: aKey value: anObject! !

!Association methodsFor: 'accessing'!
key
	^key!

value
	^value!

value: anObject
	value := anObject!

key: aKey value: anObject
	key := aKey.
	value := anObject! !

!Association methodsFor: 'comparing'!
= anObject
	^self class == anObject class and: [key = anObject key and: [value = anObject value]]!

hash
	^key hash!

< anAssociation
	^key < anAssociation key! !

!Association methodsFor: 'printing'!
printOn: aStream
	aStream print: key; nextPutAll: ' -> '; print: value! !
