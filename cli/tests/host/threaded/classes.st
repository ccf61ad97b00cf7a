"As much of Pharo's ThreadedFFI package as the VM looks at."
Object subclass: #Handled instanceVariableNames: 'handle' classVariableNames: '' poolDictionaries: '' category: 'Tests'!
Handled subclass: #Type instanceVariableNames: 'members codeOrOffsets' classVariableNames: '' poolDictionaries: '' category: 'Tests'!
Handled subclass: #Function instanceVariableNames: 'definition name' classVariableNames: '' poolDictionaries: '' category: 'Tests'!
Handled subclass: #Runner instanceVariableNames: 'isWorker' classVariableNames: '' poolDictionaries: '' category: 'Tests'!
Handled subclass: #Callback instanceVariableNames: 'data parameters result block' classVariableNames: 'All' poolDictionaries: '' category: 'Tests'!

!Object methodsFor: 'testing'!
is: expected
	self = expected ifFalse: [self say. expected say. Smalltalk quitPrimitive: 1]!

asArgument
	^self!

pin: aBoolean
	<primitive: 184>! !

!Handled methodsFor: 'testing'!
initialize
	handle := ExternalAddress new: 8!

handle
	^handle!

handle: anAddress
	handle := anAddress!

asArgument
	^handle! !

!Symbol methodsFor: 'testing'!
asType
	^Type new code: (self == #int ifTrue: [18] ifFalse: [#(void float double u8 u16 u32 u64 i8 i16 i32 i64 pointer) indexOf: self])! !

!Array methodsFor: 'testing'!
asType
	^Type new members: self asTypes!

asTypes
	^self collect: [:each | each asType]! !

!Type methodsFor: 'testing'!
code: anInteger
	codeOrOffsets := anInteger.
	^self fillBasicType!

members: types
	members := types. codeOrOffsets := Array new: types size.
	^self initializeStructType!

offsets
	^codeOrOffsets! !

!Function class methodsFor: 'testing'!
named: aString types: types
	^self new name: aString types: types fixed: nil! !

!Function methodsFor: 'testing'!
name: aString types: types fixed: count
	"The first type is the result's."
	| handles |
	name := aString.
	handle := nil loadSymbolFromModule: name with: 'threaded'.
	handles := types asTypes collect: [:each | each handle].
	definition := count
		ifNil: [Handled new defineFunction: handles allButFirst with: handles first]
		ifNotNil: [Handled new defineVariadicFunction: handles allButFirst with: handles first with: count]!

definition
	^definition! !

!Runner class methodsFor: 'testing'!
same
	^self new handle: nil getSameThreadRunnerAddress!

worker
	^self new beWorker createWorker!

main
	^self new beWorker handle: ((nil loadSymbolFromModule: 'mainThreadWorker' with: nil) load639: 0)! !

!Runner methodsFor: 'testing'!
beWorker
	isWorker := true!

invoke: function with: arguments
	| done task |
	isWorker ifNil: [^self sameThreadCallout: function with: arguments].
	done := Semaphore new.
	task := self workerCallout: function with: arguments with: done register.
	task == #failed ifTrue: [^task].
	done wait.
	^self workerExtractReturnValue: task!

call: name types: types with: arguments
	^self invoke: (Function named: name types: types) with: (arguments collect: [:each | each asArgument])!

call: name with: arguments
	^self call: name types: #(int), (arguments collect: [:each | each isInteger ifTrue: [#int] ifFalse: [#pointer]]) with: arguments! !

!Callback class methodsFor: 'testing'!
on: aBlock
	^self new types: #(int int) do: [:arguments :result | result store636: 0 put: (aBlock value: ((arguments load639: 0) load636: 0))]!

serve
	| queued |
	All := Dictionary new.
	queued := Semaphore new.
	nil initilizeCallbacks: queued register.
	[[queued wait. self run: (Handled new handle: nil readNextCallback)] repeat] forkAt: Processor activePriority + 2!

run: invocation
	[| record |
	record := invocation handle.
	(All at: (record load637: 0)) block value: (record load639: 16) value: (record load639: 8).
	[invocation callbackReturn] whileFalse: [(Delay forMilliseconds: 1) wait]] forkAt: Processor activePriority - 1! !

!Callback methodsFor: 'testing'!
types: types do: aBlock
	data := ExternalAddress new: 8. result := types first asType. parameters := types allButFirst asTypes. block := aBlock.
	self registerCallback: 'a callback'.
	All at: (nil fFIIntegerAt: (ByteArray withAll: data) with: 1 with: 8 with: false) put: self!

block
	^block!

data
	^data! !

Callback serve!
