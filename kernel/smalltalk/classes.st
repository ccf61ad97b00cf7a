"Classes and metaclasses. The VM reads the first three slots, and debuggers the name in the seventh."!

"The format holds the kind of instance above 16 bits that count its named variables."
Object subclass: #Behavior
	instanceVariableNames: 'superclass methodDict format'
	classVariableNames: '' poolDictionaries: '' category: 'Kernel'!

!Behavior methodsFor: 'instance creation'!
new
	^self basicNew initialize!

new: size
	^(self basicNew: size) initialize!

basicNew
	<primitive: 70 error: code>
	code == #'insufficient object memory' ifFalse: [^self error: self name, ' cannot make instances'].
	Smalltalk makeRoomForSlots: self instSize.
	^self retryBasicNew!

basicNew: size
	<primitive: 71 error: code>
	code == #'insufficient object memory' ifFalse: [
		^self error: self name, ' cannot make an instance of size ', size printString].
	Smalltalk makeRoomForSlots: (self isBytes ifTrue: [size // 8] ifFalse: [size]).
	^self retryBasicNew: size!

retryBasicNew
	<primitive: 70>
	^OutOfMemory signal!

retryBasicNew: size
	<primitive: 71>
	^OutOfMemory signal!

allInstances
	<primitive: 177>
	^self primitiveFailed! !

!Behavior methodsFor: 'format'!
format
	^format!

instSize
	^format bitAnd: 16rFFFF!

instSpec
	^format bitShift: -16!

isVariable
	^(self instSpec between: 2 and: 4) or: [self isBits]!

isBits
	^self instSpec >= 9!

isBytes
	^self instSpec >= 16!

isWeak
	^self instSpec = 4! !

!Behavior methodsFor: 'testing'!
isBehavior
	^true!

isMeta
	^false!

identityHash
	"A class's hash is its index in the VM's class table."
	<primitive: 175>
	^self primitiveFailed! !

!Behavior methodsFor: 'hierarchy'!
superclass
	^superclass!

withAllSuperclasses
	^(superclass ifNil: [OrderedCollection new] ifNotNil: [superclass withAllSuperclasses]) addFirst: self; yourself!

allSuperclasses
	^self withAllSuperclasses allButFirst!

includesBehavior: aClass
	^self == aClass or: [self inheritsFrom: aClass]!

inheritsFrom: aClass
	| ancestor |
	ancestor := superclass.
	[ancestor == nil] whileFalse: [
		ancestor == aClass ifTrue: [^true].
		ancestor := ancestor superclass].
	^false! !

!Behavior methodsFor: 'methods'!
methodDict
	^methodDict!

selectors
	^methodDict keys!

>> selector
	^self compiledMethodAt: selector!

compiledMethodAt: selector
	^methodDict at: selector!

includesSelector: selector
	^methodDict includesKey: selector!

lookupSelector: selector
	^methodDict at: selector ifAbsent: [superclass ifNotNil: [superclass lookupSelector: selector]]!

canUnderstand: selector
	^(self lookupSelector: selector) notNil!

addSelector: selector withMethod: aMethod
	methodDict at: selector put: aMethod.
	selector flushCache!

removeSelector: selector
	methodDict removeKey: selector ifAbsent: [].
	selector flushCache!

flushCache
	<primitive: 89>
	^self primitiveFailed! !

!Behavior methodsFor: 'printing'!
name
	^'a nameless class'!

printOn: aStream
	aStream nextPutAll: self name! !

"Keeps the source of each method, to compile it again when the variables move."
Behavior subclass: #ClassDescription
	instanceVariableNames: 'instanceVariables sources'
	classVariableNames: '' poolDictionaries: '' category: 'Kernel'!

!ClassDescription methodsFor: 'accessing'!
instVarNames
	^instanceVariables!

allInstVarNames
	^superclass ifNil: [instanceVariables] ifNotNil: [superclass allInstVarNames, instanceVariables]!

sourceCodeAt: selector
	^sources at: selector!

withAllSubclasses
	^self subclasses inject: (OrderedCollection with: self) into: [:all :each |
		all addAll: each withAllSubclasses; yourself]!

allSubclasses
	^self withAllSubclasses allButFirst! !

!ClassDescription methodsFor: 'compiling'!
compile: source
	"Answer the selector of the new method. It is from no script, so its lines would only mislead."
	| selector |
	selector := self compile: source firstLine: 1.
	(self compiledMethodAt: selector) forgetLines.
	^selector!

compile: source classified: category
	^self compile: source!

compile: source firstLine: line
	| method |
	method := Compiler compile: source in: self asDoIt: false firstLine: line.
	sources at: method selector put: source.
	self addSelector: method selector withMethod: method.
	^method selector!

removeSelector: selector
	sources removeKey: selector ifAbsent: [].
	super removeSelector: selector!

compileAll
	sources values do: [:source | self compile: source]!

methodsFor: category
	^MethodsReader for: self!

methodsFor: category stamp: stamp
	^self methodsFor: category!

methodsFor: category stamp: stamp prior: position
	^self methodsFor: category!

commentStamp: stamp prior: position
	^CommentReader new! !

!ClassDescription methodsFor: 'changing shape'!
setSuperclass: aClass instSpec: spec variables: names
	superclass := aClass.
	methodDict := MethodDictionary new.
	instanceVariables := names.
	sources := IdentityDictionary new.
	self updateFormat: spec!

superclass: aClass instSpec: spec variables: names
	"Change the shape of this class and its subclasses. Instances keep their values, by name."
	| all family old instances migrated |
	all := aClass allInstVarNames, names.
	(all = self allInstVarNames and: [(self formatFor: spec size: all size) = format]) ifTrue: [
		superclass := aClass.
		instanceVariables := names.
		^self flushCache].
	family := self withAllSubclasses.
	old := OrderedCollection new.
	family do: [:each | old addAll: each allInstances].
	instances := old collect: [:each | each class contentsOf: each].
	superclass := aClass.
	instanceVariables := names.
	family do: [:each | each updateFormat: (each == self ifTrue: [spec] ifFalse: [each instSpec])].
	migrated := old with: instances collect: [:each :contents | each class instanceWith: contents].
	old notEmpty ifTrue: [old asArray elementsForwardIdentityTo: migrated asArray].
	family do: [:each | each compileAll].
	self flushCache!

checkSubclassInstSpec: spec variables: names
	| all |
	all := self allInstVarNames, names.
	all asSet size = all size ifFalse: [self error: 'two variables would have the same name'].
	(spec >= 9 and: [all notEmpty]) ifTrue: [self error: 'a class of bytes or words cannot have named variables']!

formatFor: spec size: size
	"Below 4, the low bit of a kind says whether there are named variables."
	^((spec < 4 ifTrue: [(spec bitAnd: 2) + size sign] ifFalse: [spec]) bitShift: 16) + size!

updateFormat: spec
	format := self formatFor: spec size: self allInstVarNames size!

contentsOf: instance
	"Its named values and its indexed ones."
	| named |
	named := Dictionary new.
	self allInstVarNames withIndexDo: [:each :index | named at: each put: (instance instVarAt: index)].
	^named -> ((1 to: instance basicSize) collect: [:index | instance basicAt: index])!

instanceWith: contents
	| instance |
	instance := self isVariable ifTrue: [self basicNew: contents value size] ifFalse: [self basicNew].
	self allInstVarNames withIndexDo: [:each :index |
		instance instVarAt: index put: (contents key at: each ifAbsent: [])].
	1 to: instance basicSize do: [:index | instance basicAt: index put: (contents value at: index)].
	^instance! !

ClassDescription subclass: #Class
	instanceVariableNames: 'subclasses name classPool category'
	classVariableNames: '' poolDictionaries: '' category: 'Kernel'!

!Class methodsFor: 'accessing'!
name
	^name!

category
	^category!

category: aString
	category := aString!

classPool
	^classPool!

subclasses
	^subclasses!

theNonMetaClass
	^self!

comment: aString
	"Comments are not kept."! !

!Class methodsFor: 'defining subclasses'!
subclass: aSymbol instanceVariableNames: names classVariableNames: shared poolDictionaries: pools category: aString
	^self define: aSymbol asSymbol instSpec: self instSpec variables: names substrings shared: shared category: aString!

variableSubclass: aSymbol instanceVariableNames: names classVariableNames: shared poolDictionaries: pools category: aString
	^self define: aSymbol asSymbol instSpec: 2 variables: names substrings shared: shared category: aString!

weakSubclass: aSymbol instanceVariableNames: names classVariableNames: shared poolDictionaries: pools category: aString
	^self define: aSymbol asSymbol instSpec: 4 variables: names substrings shared: shared category: aString!

ephemeronSubclass: aSymbol instanceVariableNames: names classVariableNames: shared poolDictionaries: pools category: aString
	^self define: aSymbol asSymbol instSpec: 5 variables: names substrings shared: shared category: aString!

variableWordSubclass: aSymbol instanceVariableNames: names classVariableNames: shared poolDictionaries: pools category: aString
	^self define: aSymbol asSymbol instSpec: 10 variables: names substrings shared: shared category: aString!

variableByteSubclass: aSymbol instanceVariableNames: names classVariableNames: shared poolDictionaries: pools category: aString
	^self define: aSymbol asSymbol instSpec: 16 variables: names substrings shared: shared category: aString! !

!Class methodsFor: 'private'!
define: aSymbol instSpec: spec variables: names shared: sharedNames category: aString
	"Make a subclass, or change the class of that name to be one."
	| class |
	self checkSubclassInstSpec: spec variables: names.
	class := Smalltalk classNamed: aSymbol.
	(class notNil and: [class name == aSymbol])
		ifTrue: [class moveUnder: self instSpec: spec variables: names]
		ifFalse: [
			class := (Metaclass basicNew setSuperclass: self class instSpec: 1 variables: #()) newSoleInstance.
			class setSuperclass: self instSpec: spec variables: names; setName: aSymbol.
			self addSubclass: class.
			Smalltalk at: aSymbol put: class].
	class category: aString.
	sharedNames substrings do: [:each | class classPool at: each asSymbol ifAbsentPut: []].
	^class!

setName: aSymbol
	name := aSymbol.
	subclasses := #().
	classPool := IdentityDictionary new!

addSubclass: aClass
	subclasses := subclasses copyWith: aClass!

removeSubclass: aClass
	subclasses := subclasses copyWithout: aClass!

moveUnder: parent instSpec: spec variables: names
	| oldParent |
	(parent includesBehavior: self) ifTrue: [^self error: name, ' cannot inherit from itself'].
	oldParent := superclass.
	self superclass: parent instSpec: spec variables: names.
	oldParent == parent ifTrue: [^self].
	oldParent removeSubclass: self.
	parent addSubclass: self.
	self class superclass: parent class instSpec: self class instSpec variables: self class instVarNames! !

ClassDescription subclass: #Metaclass
	instanceVariableNames: 'thisClass'
	classVariableNames: '' poolDictionaries: '' category: 'Kernel'!

!Metaclass methodsFor: 'accessing'!
name
	^thisClass name, ' class'!

isMeta
	^true!

soleInstance
	^thisClass!

theNonMetaClass
	^thisClass!

subclasses
	^thisClass subclasses collect: [:each | each class]!

allInstances
	^{thisClass}! !

!Metaclass methodsFor: 'changing shape'!
instanceVariableNames: names
	superclass checkSubclassInstSpec: self instSpec variables: names substrings.
	self superclass: superclass instSpec: self instSpec variables: names substrings!

newSoleInstance
	^thisClass := self basicNew! !
