"Tests of the class library, and of the code that the compiler generates. Nothing here compiles at
run time, so an image with check.st and this file in it runs on any VM."!

Check subclass: #LibraryCheck
	instanceVariableNames: 'log'
	classVariableNames: 'Shared' poolDictionaries: '' category: 'Tests'!

LibraryCheck class instanceVariableNames: 'own'!

!LibraryCheck class methodsFor: 'helpers'!
own: anObject
	own := anObject.
	^{own. Shared}! !

!LibraryCheck methodsFor: 'helpers'!
initialize
	log := OrderedCollection new!

printString
	^[[super printString, '?'] value] value!

find: target
	[[#(1 2 3) do: [:each | each = target ifTrue: [^each]]] ensure: [log add: #inner]] ifCurtailed: [log add: #outer].
	^0!

escape
	^[:value | ^value]!

fetch: index
	| unused |
	<primitive: 173 error: code>
	^{code. unused}!

a: a b: b c: c d: d e: e f: f g: g h: h i: i
	^a + b + c + d + e + f + g + h + i! !

!LibraryCheck methodsFor: 'the language'!
testLiterals
	self that: #(1 -2 - 2 $a 'b''c' #d e at:put: at: put: + (nil true) #[1 255] 2.5)
		prints: '#(1 -2 #- 2 $a ''b''''c'' #d #e #at:put: #at: #put: #+ #(nil true) #[1 255] 2.5)'.
	self that: {16rFF. 2r1010. 36rZ. 1e3. -16r10. 16r-10. 2r1.1. 1.5e-2} is: #(255 10 35 1000 -16 -16 1.5 0.015).
	self that: 123456789012345678901234567890 - 1 prints: '123456789012345678901234567889'.
	self that: {3-1. 3 - -1. 3--1. 3@-1} prints: '#(2 4 4 3@-1)'.
	self that: {$é value. 'é' size. $é printString} is: #(233 1 '$é').
	self that: {1. 2. 3. 4. 5. 6. 7. 8. 9. {}} is: #(1 2 3 4 5 6 7 8 9 #())!

testConditionals
	| none |
	self that: {true ifFalse: [1]. false ifFalse: [1] ifTrue: [2]. true and: [3]. true or: [3]. false ifFalse: []} is: #(nil 1 3 true nil).
	self that: {none ifNil: [1]. 2 ifNil: [1]. none ifNotNil: [1]. 2 ifNotNil: [:it | it + 1]. 2 ifNotNil: [5]} is: #(1 2 nil 3 5).
	self that: {none ifNil: [1] ifNotNil: [:it | it]. 2 ifNotNil: [:it | it] ifNil: [1]. 2 ifNil: [1] ifNotNil: [4]} is: #(1 2 4).
	self that: (3 > 2 ifTrue: #yes ifFalse: #no) is: #yes.
	self that: [3 ifTrue: [4]] raises: Error!

testLoops
	| limit |
	limit := 3.
	self that: (1 to: limit do: [:each | limit := 1. log add: each]) is: 1.
	6 to: 1 by: -2 do: [:each | log add: each].
	0 to: 1 by: 0.5 do: [:each | log add: each].
	1 to: 3 by: limit + 1 do: [:each | log add: each].
	1 to: 2 do: [:each | | fresh | log add: fresh. fresh := each].
	self that: log asArray is: #(1 2 3 6 4 2 0 0.5 1.0 1 3 nil nil).
	self that: [(limit := limit + 1) < 5] whileTrue is: nil.
	self that: limit is: 5!

testClosures
	| late early count |
	1 to: 3 do: [:each | | own | own := each. log add: [own := own + 10. own + each]].
	self that: (log collect: [:block | block value; value]) asArray is: #(22 24 26).
	early := [late].
	late := 7.
	self that: early value is: 7.
	count := 0.
	log removeAll.
	[count < 2] whileTrue: [count := count + 1. log add: [count]].
	self that: log first value is: 2.
	self that: ((([:a | [:b | [:c | {a. b. c. late}]]] value: 1) value: 2) value: 3) is: #(1 2 3 7).
	self that: [[:a | a] value] raises: Error!

testSends
	self that: self printString is: 'a LibraryCheck?'.
	self that: (log add: 1; add: 2; yourself) size is: 2.
	self that: (3 + 1; * 2; negated abs + 1) is: 4.
	self that: (self a: 1 b: 2 c: 3 d: 4 e: 5 f: 6 g: 7 h: 8 i: 9) is: 45.
	self that: (self fetch: 9) is: #(#'bad index' nil).
	Shared := 5.
	self that: (LibraryCheck own: 4) is: #(4 5).
	self that: Smalltalk undeclared keys is: #()!

testNonLocalReturn
	self that: (self find: 2) is: 2.
	self that: (self find: 5) is: 0.
	self that: log asArray is: #(inner outer inner).
	self that: [self escape value: 1] raises: BlockCannotReturn! !

!LibraryCheck methodsFor: 'numbers'!
testIntegers
	self that: 25 factorial prints: '15511210043330985984000000'.
	self that: (10 raisedTo: 40) negated prints: '-1', (String new: 40 withAll: $0).
	self that: {(SmallInteger maxVal + 1) class. (SmallInteger maxVal + 1 - 1) class. SmallInteger minVal class}
		is: {LargePositiveInteger. SmallInteger. SmallInteger}.
	self that: {-7 // 2. -7 \\ 2. -7 quo: 2. -7 rem: 2. 12 gcd: -18. 4 lcm: 6. 99 sqrtFloor} is: #(-4 1 -3 -1 6 12 9).
	self that: {255 printStringBase: 16. 255 highBit. 3 raisedTo: 200 modulo: 1000} is: #('FF' 8 1).
	self that: {0 bitShift: 500. -1 bitShift: SmallInteger maxVal highBit. -5 bitShift: -200} is: {0. SmallInteger minVal. -1}.
	self that: {1 benchmark. 10 benchFib} is: #(1028 177).
	self that: [1 // 0] raises: ZeroDivide!

testLargeIntegerLaws
	| random samples |
	random := Random seed: 1.
	samples := #(1 30 59 60 61 63 64 65 130) inject: #() into: [:all :bits | | power |
		power := 1 bitShift: bits.
		all, {power. power negated. power - 1. (power * random next) truncated + 1. (power * random next) truncated negated - 1}].
	samples do: [:a |
		self that: a printString asNumber is: a.
		self that: (a bitShift: -7) is: a // 128.
		samples do: [:b |
			self that: {a // b * b + (a \\ b). (a quo: b) * b + (a rem: b). a + b - b. a * b / b. a / b * b} is: (Array new: 5 withAll: a).
			self that: {(a bitAnd: b) + (a bitOr: b). (a bitXor: b) + (2 * (a bitAnd: b))} is: {a + b. a + b}.
			self that: {a < b. a >= b. (a \\ b) abs < b abs. a \\ b * b >= 0} is: {(a - b) negative. (a - b) positive. true. true}]]!

testFractions
	self that: {1/3 + (1/6). 2/4 * 2. 1 - (1/3). (2/3) raisedTo: -2. 3 / -6} prints: '#((1/2) 1 (2/3) (9/4) (-1/2))'.
	self that: {(7/2) floor. (-7/2) floor. (7/2) rounded. (-7/2) ceiling. (1/3) asFloat} is: {3. -4. 4. -3. 1.0 / 3.0}.
	self that: {1/2 = 0.5. 0.1 = (1/10). 1/3 < 1. 1/3 > 0.3. (1/2) hash = 0.5 hash} is: #(true false true true true)!

testFloats
	self that: #(0.1 100.0 1.0e16 1.0e15 1.0e-4 1.0e-5 5.0e-324 1.7976931348623157e308 1.0e23 -0.0 123.456)
		prints: '#(0.1 100.0 1.0e16 1000000000000000.0 0.0001 1.0e-5 5.0e-324 1.7976931348623157e308 1.0e23 -0.0 123.456)'.
	self that: {0.1 + 0.2. Float nan. Float negativeInfinity} prints: '#(0.30000000000000004 NaN -Infinity)'.
	self that: {1.0e20 truncated. 2.5 rounded. -2.5 rounded. -2.5 floor. 2 sqrt} is: #(100000000000000000000 3 -3 -3 1.4142135623730951).
	self that: {(2 raisedTo: 70) + 1 > (2 raisedTo: 70) asFloat. Float nan < (1/2). 2.0 hash = 2 hash} is: #(true false true).
	self that: (2/3 printShowingDecimalPlaces: 3) is: '0.667'.
	self that: [1.0 / 0] raises: ZeroDivide!

testFloatsReadBackAsPrinted
	| random float |
	random := Random seed: 2.
	200 timesRepeat: [
		float := random next timesTwoPower: (random nextInteger: 1900) - 950.
		self that: float printString asNumber is: float]!

testGeometry
	self that: {(1@2) + 1. 2 * (1@2). 0.5 + (1@2). (0@0) dist: 3@4} prints: '#(2@3 2@4 1.5@2.5 5.0)'.
	self that: ((0@0 extent: 4@4) intersect: (2@1 corner: 9@9)) is: (2@1 corner: 4@4)! !

!LibraryCheck methodsFor: 'collections'!
testSequences
	self that: #(1 2), #(3) is: (1 to: 3) asArray.
	self that: {(1 to: 0) size. (10 to: 1 by: -4) asArray. (1 to: 6) select: #even. #(1 2 3) reversed} is: #(0 (10 6 2) (2 4 6) (3 2 1)).
	self that: (#(b2 a1 b1 a2) sorted: [:a :b | a first <= b first]) is: #(a1 a2 b2 b1).
	self that: (#(1 2) with: #(3 4) collect: #+) is: #(4 6).
	self that: ((FloatArray with: 1 with: 2.5) inject: 0 into: #+) is: 3.5.
	self that: [#(1) at: 2] raises: Error.
	self that: [(ByteArray new: 1) at: 1 put: 256] raises: Error!

testOrderedCollections
	1 to: 50 do: [:each | log addFirst: each negated; addLast: each].
	self that: {log size. log first. log last. log removeFirst. log removeLast. log remove: 1. log removeAt: 2. log size}
		is: #(100 -50 50 -50 50 1 -48 96).
	self that: (log copyFrom: 1 to: 2), #(7) prints: 'an OrderedCollection(-49 -47 7)'.
	self that: [log at: 97] raises: Error.
	self that: ((#(3 9 1) asSortedCollection: #>=) add: 4; add: 10; add: 0; asArray) is: #(10 9 4 3 1 0).
	self that: (LinkedList new add: Link new; addFirst: Link new; removeLast; size) is: 1!

testDictionariesAgreeWithAnArray
	| random dictionary set model key |
	random := Random seed: 3.
	dictionary := Dictionary new.
	set := Set new.
	model := Array new: 200.
	1 to: 3000 do: [:turn |
		key := random nextInteger: 200.
		random next < 0.6
			ifTrue: [model at: key put: (dictionary at: key printString put: turn). set add: key]
			ifFalse: [model at: key put: nil. dictionary removeKey: key printString ifAbsent: []. set remove: key ifAbsent: []]].
	self that: ((1 to: 200) collect: [:each | dictionary at: each printString ifAbsent: []]) is: model.
	self that: set sorted is: ((1 to: 200) select: [:each | (model at: each) notNil]).
	self that: dictionary copy is: dictionary.
	self that: ('banana' asBag occurrencesOf: $a) is: 3.
	self that: (IdentitySet with: 'a' copy with: 'a' copy) size is: 2!

testStrings
	self that: ('add', ':') asSymbol == #add: is: true.
	self that: ('never', 'Seen') asSymbol == ('neverS', 'een') asSymbol is: true.
	self that: {'abc' < 'abd'. 'ab' < 'abc'. #abc = 'abc'. 'abc' hash = #abc hash} is: #(true true true true).
	self that: {' a  b ' substrings. ' a b ' withBlanksTrimmed. 'a-b-c' copyReplaceAll: '-' with: '+-'} is: #(('a' 'b') 'a b' 'a+-b+-c').
	self that: {'hello' findString: 'll'. 'hello' findString: 'z'. '-1.5e2' asNumber. #abc asUppercase} is: #(3 0 -150.0 'ABC').
	self that: {#'two words'. #with:with:. #+} prints: '#(#''two words'' #with:with: #+)'.
	self that: [#abc at: 1 put: $z] raises: Error!

testStreams
	| stream |
	stream := 'one two' readStream.
	self that: {stream upTo: $ . stream peek. stream next: 2. stream upToEnd. stream next} is: #('one' $t 'tw' 'o' nil).
	self that: ((WriteStream with: 'a') nextPutAll: #b; print: 'c'; << 4; contents) is: 'ab''c''4'.
	self that: ((ReadWriteStream on: Array new) nextPutAll: (1 to: 3); reset; next; upToEnd) is: #(2 3)!

testGenerators
	| generator |
	self that: (Generator on: [:out | 1 to: 4 do: [:each | out yield: each squared]]) upToEnd is: #(1 4 9 16).
	self that: (Generator on: [:out | ]) atEnd is: true.
	generator := Generator on: [:out | out yield: 1; yield: (Notification signal: 'ask')].
	self that: ([generator upToEnd] on: Notification do: [:each | each resume: 2]) is: #(1 2)!

testFiles
	| file |
	file := FileStream forceNewFileNamed: 'library-check.txt'.
	file nextPutAll: 'first'; newLine; print: 42; close.
	file := FileStream readOnlyFileNamed: file name.
	self that: {file nextLine. file peek. file position. file size. file upToEnd. file atEnd} is: #('first' $4 6 8 '42' true).
	file close.
	FileStream deleteFileNamed: file name.
	self that: [FileStream contentsOf: file name] raises: FileError!

testWeakArrays
	| weak |
	weak := WeakArray with: log with: Object new.
	Smalltalk garbageCollect.
	self that: weak asArray is: {log. nil}! !

!LibraryCheck methodsFor: 'exceptions'!
testHandlerActions
	| tries |
	tries := 0.
	self that: ([(Warning signal: 'w') + 1] on: Notification do: [:e | e resume: 41]) is: 42.
	self that: ([(tries := tries + 1) < 3 ifTrue: [Error signal]. tries] on: Error do: [:e | e retry]) is: 3.
	self that: ([Error signal] on: Error do: [:e | e retryUsing: [7]]) is: 7.
	self that: ([[1/0 + 1] on: ZeroDivide do: [:e | e pass]] on: Error do: [:e | e resume: 4]) is: 5.
	self that: ([[Notification signal] on: Notification do: [:e | e outer + 1]] on: Notification do: [:e | e resume: 1]) is: 2.
	self that: ([[Error signal] on: Error do: [:e | e resignalAs: Warning new]] on: Warning do: [:e | 8]) is: 8.
	self that: ([nil foo] on: ZeroDivide, MessageNotUnderstood do: #description) is: 'MessageNotUnderstood: UndefinedObject>>foo'.
	self that: Notification signal is: nil.
	self that: [[Error signal] on: Error do: [:e | e resume: 1]] raises: Error!

testHandlersRunOutsideThemselves
	self that: ([[[Error signal] on: ZeroDivide do: [:e | #inner]] on: Error do: [:e | 1/0]] on: ZeroDivide do: [:e | #outer]) is: #outer.
	self that: ([Error signal] on: Error do: [:e | [1/0] on: ZeroDivide do: [:f | #own]]) is: #own!

testUnwinding
	[[[Error signal] ensure: [log add: 2]] ifCurtailed: [log add: 3]] on: Error do: [:e | log add: 1].
	[[[Error signal] ensure: [log add: Notification signal]] on: Notification do: [:e | e resume: 4]] on: Error do: [].
	self that: log asArray is: #(1 2 3 4)! !

!LibraryCheck methodsFor: 'processes'!
testScheduling
	| gate |
	gate := Semaphore new.
	[log add: #equal] fork.
	[gate wait. log add: #higher] forkAt: Processor activePriority + 1.
	gate signal.
	log add: #main.
	Processor yield.
	self that: log asArray is: #(higher main equal)!

testDelaysExpireInOrder
	| queue |
	queue := SharedQueue new.
	#(120 0 60) do: [:each | [(Delay forMilliseconds: each) wait. queue nextPut: each] fork].
	self that: (#(1 2 3) collect: [:each | queue next]) is: #(0 60 120)!

testTermination
	| waiting unstarted itself |
	waiting := [[Semaphore new wait] ensure: [log add: #waiting]] forkAt: Processor activePriority + 1.
	unstarted := [log add: #unstarted] fork.
	itself := [[Processor terminateActive. log add: #after] ensure: [log add: #itself]] forkAt: Processor activePriority + 1.
	unstarted terminate.
	waiting terminate.
	self that: log asArray is: #(itself waiting).
	self that: ({waiting. unstarted. itself} allSatisfy: #isTerminated) is: true!

testInterruptingAProcess
	| process |
	process := [[Semaphore new wait] on: UserInterrupt do: [log add: #caught]] forkAt: Processor activePriority + 1.
	process signalException: UserInterrupt new.
	self that: log asArray is: #(caught).
	self that: (Mutex new in: [:mutex | mutex critical: [mutex critical: [1]]]) is: 1!

testTheVMsSemaphoresReachTheRunningProcess
	| lowSpace interrupt |
	lowSpace := Smalltalk specialObjectsArray at: 18.
	interrupt := Smalltalk specialObjectsArray at: 31.
	self that: [lowSpace signal] raises: OutOfMemory.
	self that: [interrupt signal] raises: UserInterrupt! !

!LibraryCheck methodsFor: 'classes'!
testReflection
	self that: {3 class class. 3 class class class. 3 class class class class. Object class superclass}
		prints: '#(SmallInteger class Metaclass Metaclass class Class)'.
	self that: {Point >> #x. [1]. thisContext} prints: '#(Point>>x [] in LibraryCheck>>testReflection LibraryCheck>>testReflection)'.
	self that: {(Point >> #x) primitive. 3 respondsTo: #even. (1@2) instVarNamed: 'y'} is: #(264 true 2).
	self that: (Smalltalk allClasses allSatisfy: [:each | (Smalltalk at: each name) == each]) is: true! !

LibraryCheck run!
