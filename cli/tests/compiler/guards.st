"Heats one expression at a time on arguments that suit it, and then gives it one that does not. Each line
of the output is what came of that, which must not depend on whether the code was compiled. One turn
leaves the code quick, and fifteen have it optimised.

The expressions send primitives that answer #failed where the class library would raise an error."!

Object subclass: #Guards
	instanceVariableNames: 'mood hashed old stunted'
	classVariableNames: '' poolDictionaries: '' category: 'Tests'!

Object subclass: #Pair
	instanceVariableNames: 'left right'
	classVariableNames: '' poolDictionaries: '' category: 'Tests'!

Object subclass: #Cell
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Tests'!

!Guards methodsFor: 'cases'!
numbers
	#('+' '-' '*' '/' '//' '\\' 'bitAnd:' 'bitShift:' '<' 'quo:' 'bitXor:' 'p18:') do: [:operator |
		self try: 'a ', operator, ' b' with: [{12. 3}]].
	#('//' '\\') do: [:operator | self try: 'a ', operator, ' b' with: [{-13. 5}]].
	self try: 'a bitShift: b' with: [{12. -1}].
	self try: 'a / b' with: [{1.5. 2.5}].
	#(-0.0 5.9e-39 -1.1e-38 1.2e-38 6.8e38 -6.9e38) do: [:float | self try: 'a * b' once: {float. 1.0}].
	self try: 'a > b' with: [{2. 9007199254740992.0}].
	#(40 51 55 171) do: [:number |
		{3. 2.25. $a. nil} do: [:each | self try: 'a p', number printString with: [{each}]]].
	self try: 'a p16: b' with: [{nil. 3}].
	self try: 'nil p170: a' with: [{65}].
	self try: 'a bitXor: b' with: [{16r4000000000000001. 6}].
	self try: 'a bitShift: b' with: [{16r4000000000000001. -3}]!

elements
	{[{1. 2. 3}]. [ByteArray new: 3]. [WordArray new: 3]} do: [:sequence |
		self try: 'a p60: b' with: [{sequence value. 2}].
		self try: 'a p61: b put: c' with: [{sequence value. 2. 7}]].
	self try: 'a p63: b' with: [{WordArray new: 3. 1}].
	self try: 'a p64: b put: c' with: [{String new: 3. 1. $a}].
	self try: 'a p239: b put: c' with: [{FloatArray new: 3. 1. 0.5}].
	self try: 'a p60: b' with: [{Pair >> #describe:. (Pair >> #describe:) size}].
	self try: 'a p68: b' with: [{Pair >> #describe:. 2}].
	self try: 'a p173: b' with: [{Pair new. 2}].
	self try: 'a p174: b put: c' with: [{Pair new. 2. 7}].
	self try: 'a p105: b to: c with: d startingAt: e' with: [{ByteArray new: 3. 1. 2. #[4 5 6]. 2}].
	self try: 'a p105: b to: c with: d startingAt: e' with: [{Array new: 3. 1. 2. #(4 5 6). 2}].
	self try: '| to | to := #[1 2 3 4 5 6 7 8 9 10] copy. ^to p105: 2 to: 10 with: ({to copy. to} at: mood) startingAt: 1'.
	self try: '| to from | Smalltalk garbageCollectMost. to := {Array new: 1. old} at: mood. from := {Pair new}.
		to p105: 1 to: 1 with: from startingAt: 1. Smalltalk garbageCollectMost.
		stunted := Array new: 200. ^to first == from first'!

bytes
	| order |
	order := ByteArray new: 256.
	1 to: 256 do: [:index | order at: index put: 255 - (index - 1 // 2)].
	#('' 'b' 'c' 'cd' 'd' 'abcdefgh' 'abcdefghi' 'abcdefghk' 'abcdefghijklmnopqrstuvwxyz abcdefghi') do: [:other |
		#('b' 'abcdefghi') do: [:one |
			self try: 'a p158: b' once: {one. other}.
			self try: 'a p158: b order: c' once: {other. one. order}.
			self try: 'self collate: a with: b order: c' once: {one. other. order}].
		self try: 'self hash: a from: b' once: {other. -77}.
		#(1 2 9 10) do: [:start | self try: 'self find: a in: b from: c' once: {105. other. start}]].
	self try: 'a p158: b order: c' with: [{'abc' copy. 'abe' copy. order}].
	self try: 'self collate: a with: b order: c' with: [{'abc' copy. 'abe' copy. order}].
	self try: 'self hash: a from: b' with: [{'abc' copy. 7}].
	self try: 'self find: a in: b from: c' with: [{98. 'abc' copy. 1}].
	{[{1. 2. 3}]. ['abcdefghi' copy]. [WordArray new: 3 withAll: 5]} do: [:sequence |
		self try: 'a p148' with: [{sequence value}]].
	#(7 9 11) do: [:each | self try: '#(7 $a 9 nil) p132: a + 0' with: [{each}]].
	self try: '(Array new: (#(2 0) at: mood)) p148'.
	self try: '(Array new: (#(2 300) at: mood)) p148'!

collate: left with: right order: order
	<primitive: 'primitiveCompareString' module: 'MiscPrimitivePlugin'>
	^#failed!

hash: string from: initial
	<primitive: 'primitiveStringHash' module: 'MiscPrimitivePlugin'>
	^#failed!

find: byte in: string from: start
	<primitive: 'primitiveIndexOfAsciiInString' module: 'MiscPrimitivePlugin'>
	^#failed!

objects
	self try: 'a p75 > 0' with: [{hashed}].
	self try: 'a p71: b' with: [{Array. 3}].
	self try: '| class | 1 to: 40 do: [:turn | class := (Array p71: (#(3000 -1) at: mood)) class]. ^class == Array'.
	self try: 'a p70 class == a' with: [{Cell}].
	self try: '(Cell instVarAt: 3 put: ({Object format. Pair format} at: mood); p70) p173: 2'.
	Cell instVarAt: 3 put: Object format.
	stunted := Cell new.
	Cell instVarAt: 3 put: Pair format.
	self try: '({Cell new. stunted} at: mood) p173: 2'.
	self try: 'a left: 3' with: [{Pair new}].
	self try: '({Pair new. Pair new setIsReadOnlyObject: true; yourself} at: mood) left: 3'.
	self try: 'a ifTrue: [1] ifFalse: [2]' with: [{true}].
	{nil. 1.5. Pair new} do: [:each | self try: 'a kind' with: [{each}]]!

contexts
	self try: 'a p210: b' with: [{self contextWith: 2. 1}].
	self try: 'a p211: b put: 7' with: [{self contextWith: 2. 1}].
	self try: 'a p76: b' with: [{self contextWith: 16. 16}].
	self try: '| to | to := {self contextWith: 2. thisContext} at: mood. to p211: 1 put: 7. ^a'!

blocks
	self try: 'a value' with: [{Pair new readerOf: 5}].
	#('3' 'Object new' '(ByteArray new: 32)') do: [:misfit |
		self try: '((Pair new readerOf: 5) withReceiver: ({Pair new. ', misfit, '} at: mood)) value'].
	self try: '(({Pair new readerOf: 5. (Pair new readerOf: 5) emptied} at: mood)) value'.
	#('3' '(WordArray new: 4)' '{1}' '(Array new: 0)') do: [:misfit |
		self try: '(Pair new sharer basicAt: 1 put: ({{1. 2}. ', misfit, '} at: mood); yourself) value'].
	self try: '| k block | k := mood. block := [k]. ({[]. block} at: mood) scribble. ^block value'! !

!Guards methodsFor: 'trying'!
run
	hashed := Object new.
	hashed identityHash.
	old := Array new: 1.
	Smalltalk garbageCollect.
	self numbers; elements; bytes; objects; contexts; blocks!

contextWith: depth
	^(MethodContext basicNew: 16) p76: depth!

strangers
	^{0. 1. -1. 3. 4. 5. 17. 70. -70. 256. 3000. 9007199254740993. SmallInteger maxVal. SmallInteger minVal.
		1 bitShift: 64. -1 bitShift: 62. 0.0. -2.5. 1.0e300. -1.0e300. Float nan.
		Character value: 1. Character value: 2. Character value: 3. nil. Object new. Cell shallowCopy. [6].
		Array new: 1. WordArray new: 3 withAll: 4000000000. MethodContext basicNew: 16. thisContext}!

try: source
	"The expression goes wrong by itself when the mood is 2."
	self define: source.
	self show: source after: [Array new: 5] given: [mood := 2. Array new: 5]!

try: source once: arguments
	| padded |
	self define: source.
	padded := [arguments, (Array new: 5) first: 5].
	self show: source after: padded given: padded!

try: source with: argumentsBlock
	| arguments |
	self define: source.
	arguments := [argumentsBlock value, (Array new: 5) first: 5].
	1 to: argumentsBlock value size do: [:position |
		1 to: self strangers size do: [:index |
			self show: source after: arguments given: [
				arguments value at: position put: (self strangers at: index); yourself]].
		self show: source after: arguments given: [| given |
			given := arguments value.
			(given at: position) kind = #plain ifTrue: [
				given at: position put: ((given at: position) shallowCopy setIsReadOnlyObject: true; yourself)].
			given]]!

define: source
	"The methods that it sends start cold too."
	Pair
		compile: 'left: anObject left := anObject. ^right';
		compile: 'readerOf: anObject right := 4. ^[{right. anObject}]';
		compile: 'sharer | x y | ^[| were | were := {x == nil. y == nil}. x := y := 1. were]'.
	self class compile: 'a: a b: b c: c d: d e: e ', (source first = $| ifTrue: [''] ifFalse: ['^']), source!

show: source after: usualBlock given: strangeBlock
	#(1 15) do: [:turns | self show: source after: turns of: usualBlock given: strangeBlock]!

show: source after: turns of: usualBlock given: strangeBlock
	"A copy of the method has no code and has seen nothing."
	| arguments answer |
	self class addSelector: #a:b:c:d:e: withMethod: (self class >> #a:b:c:d:e:) shallowCopy.
	mood := 1.
	turns timesRepeat: [self attempt: usualBlock value].
	arguments := strangeBlock value.
	"A vast shift would only fill the memory."
	((source = 'a bitShift: b') and: [(arguments at: 2) isInteger and: [(arguments at: 2) > 3000]]) ifTrue: [^self].
	answer := self attempt: arguments.
	Transcript show: source; show: ' for '; show: (arguments describe: 2); show: ' is '; showln: (answer describe: 2)!

attempt: arguments
	^[self perform: #a:b:c:d:e: withArguments: arguments] on: Error do: [:error | error class name]! !

!BlockClosure methodsFor: 'meddling'!
withReceiver: anObject
	self instVarNamed: 'receiver' put: anObject!

emptied
	| copy |
	copy := self class basicNew: 0.
	1 to: self class instSize do: [:index | copy instVarAt: index put: (self instVarAt: index)].
	^copy!

scribble
	self basicSize > 0 ifTrue: [self basicAt: 1 put: 7]! !

!Object methodsFor: 'describing'!
kind
	^#plain!

describe: depth
	| slots |
	(depth = 0 or: [self kind ~= #plain]) ifTrue: [^self class name].
	slots := (1 to: (self basicSize min: 5)) collect: [:index | (self basicAt: index) describe: depth - 1].
	^slots inject: self class name, self basicSize printString into: [:text :each | text, ' ', each]! !

!Pair methodsFor: 'describing'!
describe: depth
	^{left. right} describe: depth! !

!Symbol methodsFor: 'describing'!
describe: depth
	^self! !

#(UndefinedObject Boolean Number Character Point) do: [:name |
	(Smalltalk at: name) compile: 'kind ^#', name; compile: 'describe: depth ^self printString'].
#(Behavior MethodContext BlockClosure CompiledMethod CompiledBlock) do: [:name | (Smalltalk at: name) compile: 'kind ^#', name].
Integer compile: 'describe: depth ^self class name, (self rem: 1000000007) printString'.
Character compile: 'describe: depth ^self value printString'.
#('p16: y' 'p18: y' 'p40' 'p51' 'p55' 'p60: i' 'p61: i put: v' 'p63: i' 'p64: i put: v' 'p68: i' 'p70' 'p71: n' 'p75' 'p76: n'
	'p105: i to: j with: s startingAt: k' 'p132: x' 'p148' 'p158: s' 'p158: s order: t' 'p170: n' 'p171' 'p173: i' 'p174: i put: v' 'p210: i' 'p211: i put: v'
	'p239: i put: v') do: [:pattern |
		Object compile: pattern, ' <primitive: ', ((pattern copyUpTo: $:) copyWithout: $p), '> ^#failed'].
Guards new run.
#done
