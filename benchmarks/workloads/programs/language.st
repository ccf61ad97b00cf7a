"A small programming language: scanner, parser, constant folder, pretty-printer and interpreter.
Each run parses a program, prints it, parses the printed form and executes that."

Benchmark subclass: #LanguageBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

Error subclass: #ToyError
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

Object subclass: #ToyToken
	instanceVariableNames: 'kind value line'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

Object subclass: #ToyScanner
	instanceVariableNames: 'source line'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

Object subclass: #ToyParser
	instanceVariableNames: 'tokens'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

Object subclass: #ToyScope
	instanceVariableNames: 'parent bindings'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

Object subclass: #ToyClosure
	instanceVariableNames: 'function scope'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

Object subclass: #ToyNode
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

ToyNode subclass: #ToyLiteral
	instanceVariableNames: 'value'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

ToyNode subclass: #ToyVariable
	instanceVariableNames: 'name'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

ToyNode subclass: #ToyList
	instanceVariableNames: 'elements'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

ToyNode subclass: #ToyOperation
	instanceVariableNames: 'operator left right'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

ToyNode subclass: #ToyCall
	instanceVariableNames: 'callee arguments'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

ToyNode subclass: #ToyFunction
	instanceVariableNames: 'parameters body'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

ToyNode subclass: #ToyDefinition
	instanceVariableNames: 'name value'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

ToyDefinition subclass: #ToyAssignment
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

ToyNode subclass: #ToySequence
	instanceVariableNames: 'statements'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

ToyNode subclass: #ToyConditional
	instanceVariableNames: 'condition consequent alternative'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

ToyNode subclass: #ToyLoop
	instanceVariableNames: 'condition body'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

ToyNode subclass: #ToyAttempt
	instanceVariableNames: 'body rescue'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

Object subclass: #ToyPrinter
	instanceVariableNames: 'stream depth'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

!ToyToken methodsFor: 'accessing'!
kind: aSymbol value: anObject line: anInteger
	kind := aSymbol.
	value := anObject.
	line := anInteger!

kind
	^kind!

value
	^value!

matches: aString
	^kind ~~ #literal and: [value = aString]!

printOn: aStream
	aStream nextPutAll: kind; space; print: value; nextPutAll: ' in line '; print: line! !

!ToyScanner methodsFor: 'scanning'!
tokensOf: aString
	| tokens |
	source := ReadStream on: aString.
	line := 1.
	tokens := OrderedCollection new.
	[self skipSpace. source atEnd] whileFalse: [tokens add: self nextToken].
	tokens add: (self token: #end value: nil).
	^tokens!

token: kind value: value
	^ToyToken new kind: kind value: value line: line!

takeWhile: aBlock
	| taken |
	taken := WriteStream on: (String new: 8).
	[source atEnd not and: [aBlock value: source peek]] whileTrue: [taken nextPut: source next].
	^taken contents!

skipSpace
	line := line + ((self takeWhile: [:each | each isSeparator]) occurrencesOf: (Character codePoint: 10))!

nextToken
	source peek isDigit ifTrue: [^self number].
	source peek isLetter ifTrue: [^self word].
	(source peekFor: $`) ifTrue: [^self token: #literal value: (source upTo: $`)].
	(self isOperator: source peek) ifTrue: [^self operator].
	^self token: #punctuation value: (String with: source next)!

number
	| digits |
	digits := self takeWhile: [:each | each isDigit].
	^self token: #literal value: (digits inject: 0 into: [:sum :each | sum * 10 + each digitValue])!

word
	^self token: #name value: (self takeWhile: [:each | each isLetter or: [each isDigit]])!

isOperator: aCharacter
	^'+-*/%<>=&' includes: aCharacter!

operator
	^self token: #operator value: (self takeWhile: [:each | self isOperator: each])! !

!ToyParser methodsFor: 'tokens'!
accept: aString
	(tokens first matches: aString) ifFalse: [^false].
	tokens removeFirst.
	^true!

expect: aString
	(self accept: aString) ifFalse: [self fail: aString]!

fail: wanted
	ToyError new signal: 'expected ', wanted, ' but found ', tokens first printString!

identifier
	^tokens first kind == #name ifTrue: [tokens removeFirst value asSymbol] ifFalse: [self fail: 'a name']!

listOf: aBlock separator: separator until: closer
	| items |
	items := OrderedCollection new.
	[self accept: closer] whileFalse: [
		items isEmpty ifFalse: [self expect: separator].
		items add: aBlock value].
	^items asArray! !

!ToyParser methodsFor: 'grammar'!
parse: aString
	tokens := ToyScanner new tokensOf: aString.
	^self sequence!

sequence
	self expect: '{'.
	^ToySequence new statements: (self listOf: [self expression] separator: ';' until: '}')!

expression
	(self accept: 'let') ifTrue: [^self binding: ToyDefinition].
	(self accept: 'set') ifTrue: [^self binding: ToyAssignment].
	(self accept: 'if') ifTrue: [^self conditional].
	(self accept: 'while') ifTrue: [^self loop].
	(self accept: 'try') ifTrue: [^self attempt].
	(self accept: 'fun') ifTrue: [^self function].
	^self operationAbove: 0!

binding: aClass
	| name |
	name := self identifier.
	self expect: '='.
	^aClass new name: name value: self expression!

conditional
	^ToyConditional new if: self expression then: self sequence else: self alternative!

alternative
	^(self accept: 'else') ifTrue: [self sequence] ifFalse: [ToySequence new statements: #()]!

loop
	^ToyLoop new while: self expression do: self sequence!

attempt
	^ToyAttempt new try: self sequence rescue: self alternative!

function
	self expect: '('.
	^ToyFunction new parameters: (self listOf: [self identifier] separator: ',' until: ')') body: self sequence!

nextPrecedence
	^tokens first kind == #operator ifTrue: [ToyOperation precedenceOf: tokens first value] ifFalse: [0]!

operationAbove: floor
	| node precedence |
	node := self call.
	[(precedence := self nextPrecedence) > floor] whileTrue: [
		node := ToyOperation new left: node operator: tokens removeFirst value right: (self operationAbove: precedence)].
	^node!

call
	| node |
	node := self primary.
	[self accept: '('] whileTrue: [node := ToyCall new callee: node arguments: (self expressionsUntil: ')')].
	^node!

expressionsUntil: closer
	^self listOf: [self expression] separator: ',' until: closer!

primary
	tokens first kind == #literal ifTrue: [^ToyLiteral new value: tokens removeFirst value].
	(self accept: '(') ifTrue: [^self parenthesised].
	(self accept: '[') ifTrue: [^ToyList new elements: (self expressionsUntil: ']')].
	^ToyVariable new name: self identifier!

parenthesised
	| node |
	node := self expression.
	self expect: ')'.
	^node! !

!ToyScope class methodsFor: 'instance creation'!
inside: aScope
	^self new setParent: aScope! !

!ToyScope methodsFor: 'binding'!
setParent: aScope
	parent := aScope.
	bindings := Dictionary new!

define: name as: value
	^bindings at: name put: value!

valueOf: name
	^bindings at: name ifAbsent: [(self parentFor: name) valueOf: name]!

assign: name to: value
	^(bindings includesKey: name) ifTrue: [self define: name as: value] ifFalse: [(self parentFor: name) assign: name to: value]!

parentFor: name
	^parent ifNil: [ToyError new signal: 'undefined: ', name]! !

!ToyClosure methodsFor: 'calling'!
function: aFunction scope: aScope
	function := aFunction.
	scope := aScope!

valueWithArguments: values
	^function applyTo: values in: (ToyScope inside: scope)! !

!ToyPrinter methodsFor: 'printing'!
sourceOf: aNode
	stream := WriteStream on: String new.
	depth := 0.
	self node: aNode.
	^stream contents!

text: aString
	stream nextPutAll: aString!

node: aNode
	aNode printWith: self!

node: aNode above: precedence
	aNode precedence > precedence ifTrue: [self node: aNode] ifFalse: [self text: '('; node: aNode; text: ')']!

list: nodes
	nodes do: [:each | self node: each] separatedBy: [self text: ', ']!

newLine
	stream nextPut: (Character codePoint: 10).
	depth timesRepeat: [stream tab]!

indented: aBlock
	depth := depth + 1.
	aBlock ensure: [depth := depth - 1]! !

!ToyNode methodsFor: 'defaults'!
folded
	^self!

isConstant
	^false!

precedence
	^9!

foldAll: nodes
	^nodes collect: [:each | each folded]!

evaluateAll: nodes in: aScope
	^nodes collect: [:each | each evaluateIn: aScope]! !

!ToyLiteral methodsFor: 'node'!
value: anObject
	value := anObject!

isConstant
	^true!

evaluateIn: aScope
	^value!

printWith: aPrinter
	aPrinter text: (value isString ifTrue: ['`', value, '`'] ifFalse: [value printString])! !

!ToyVariable methodsFor: 'node'!
name: aSymbol
	name := aSymbol!

evaluateIn: aScope
	^aScope valueOf: name!

printWith: aPrinter
	aPrinter text: name! !

!ToyList methodsFor: 'node'!
elements: nodes
	elements := nodes!

folded
	^ToyList new elements: (self foldAll: elements)!

evaluateIn: aScope
	^(self evaluateAll: elements in: aScope) asOrderedCollection!

printWith: aPrinter
	aPrinter text: '['; list: elements; text: ']'! !

!ToyOperation class methodsFor: 'operators'!
rowFor: anOperator
	"Each row has a spelling, a precedence and a selector."
	^#(('<' 1 #<) ('>' 1 #>) ('==' 1 #=) ('&' 2 #,) ('+' 2 #+) ('-' 2 #-) ('*' 3 #*) ('/' 3 #/) ('%' 3 #\\))
		detect: [:row | row first = anOperator]
		ifNone: [ToyError new signal: 'unknown operator ', anOperator]!

precedenceOf: anOperator
	^(self rowFor: anOperator) at: 2! !

!ToyOperation methodsFor: 'node'!
left: aNode operator: aString right: anotherNode
	left := aNode.
	operator := ToyOperation rowFor: aString.
	right := anotherNode!

precedence
	^operator at: 2!

isFoldable
	^left isConstant and: [right isConstant and: [operator first ~= '/']]!

folded
	| node |
	node := ToyOperation new left: left folded operator: operator first right: right folded.
	^node isFoldable ifTrue: [ToyLiteral new value: (node evaluateIn: nil)] ifFalse: [node]!

evaluateIn: aScope
	^(left evaluateIn: aScope) perform: operator last with: (right evaluateIn: aScope)!

printWith: aPrinter
	aPrinter node: left above: self precedence - 1; text: ' ', operator first, ' '; node: right above: self precedence! !

!ToyCall methodsFor: 'node'!
callee: aNode arguments: nodes
	callee := aNode.
	arguments := nodes!

folded
	^ToyCall new callee: callee folded arguments: (self foldAll: arguments)!

evaluateIn: aScope
	^(callee evaluateIn: aScope) valueWithArguments: (self evaluateAll: arguments in: aScope)!

printWith: aPrinter
	aPrinter node: callee; text: '('; list: arguments; text: ')'! !

!ToyFunction methodsFor: 'node'!
parameters: names body: aNode
	parameters := names.
	body := aNode!

folded
	^ToyFunction new parameters: parameters body: body folded!

evaluateIn: aScope
	^ToyClosure new function: self scope: aScope!

applyTo: values in: aScope
	parameters with: values do: [:name :value | aScope define: name as: value].
	^body evaluateIn: aScope!

printWith: aPrinter
	aPrinter text: 'fun('.
	parameters do: [:each | aPrinter text: each] separatedBy: [aPrinter text: ', '].
	aPrinter text: ') '; node: body! !

!ToyDefinition methodsFor: 'node'!
name: aSymbol value: aNode
	name := aSymbol.
	value := aNode!

keyword
	^'let '!

folded
	^self class new name: name value: value folded!

evaluateIn: aScope
	^aScope define: name as: (value evaluateIn: aScope)!

printWith: aPrinter
	aPrinter text: self keyword; text: name; text: ' = '; node: value! !

!ToyAssignment methodsFor: 'node'!
keyword
	^'set '!

evaluateIn: aScope
	^aScope assign: name to: (value evaluateIn: aScope)! !

!ToySequence methodsFor: 'node'!
statements: nodes
	statements := nodes!

folded
	^ToySequence new statements: (self foldAll: statements)!

evaluateIn: aScope
	^statements inject: nil into: [:last :each | each evaluateIn: aScope]!

printWith: aPrinter
	aPrinter text: '{'; indented: [
		statements do: [:each | aPrinter newLine; node: each] separatedBy: [aPrinter text: ';']].
	aPrinter newLine; text: '}'! !

!ToyConditional methodsFor: 'node'!
if: aNode then: trueNode else: falseNode
	condition := aNode.
	consequent := trueNode.
	alternative := falseNode!

folded
	^ToyConditional new if: condition folded then: consequent folded else: alternative folded!

evaluateIn: aScope
	^((condition evaluateIn: aScope) ifTrue: [consequent] ifFalse: [alternative]) evaluateIn: aScope!

printWith: aPrinter
	aPrinter text: 'if '; node: condition; text: ' '; node: consequent; text: ' else '; node: alternative! !

!ToyLoop methodsFor: 'node'!
while: aNode do: anotherNode
	condition := aNode.
	body := anotherNode!

folded
	^ToyLoop new while: condition folded do: body folded!

evaluateIn: aScope
	^[condition evaluateIn: aScope] whileTrue: [body evaluateIn: aScope]!

printWith: aPrinter
	aPrinter text: 'while '; node: condition; text: ' '; node: body! !

!ToyAttempt methodsFor: 'node'!
try: aNode rescue: anotherNode
	body := aNode.
	rescue := anotherNode!

folded
	^ToyAttempt new try: body folded rescue: rescue folded!

evaluateIn: aScope
	^[body evaluateIn: aScope] on: ToyError, ZeroDivide do: [:error | rescue evaluateIn: aScope]!

printWith: aPrinter
	aPrinter text: 'try '; node: body; text: ' else '; node: rescue! !

!LanguageBenchmark methodsFor: 'workload'!
program
	^'{
	let fib = fun(n) { if n < 2 { n } else { fib(n - 1) + fib(n - 2) } };
	let gcd = fun(a, b) { while b > 0 { let rest = a % b; set a = b; set b = rest }; a };
	let each = fun(list, action) { let i = 0; while i < size(list) { set i = i + 1; action(at(list, i)) } };
	let map = fun(list, f) { let result = []; each(list, fun(x) { push(result, f(x)) }); result };
	let fold = fun(list, start, f) { each(list, fun(x) { set start = f(start, x) }); start };
	let counter = fun() { let count = 0; fun() { set count = count + 1 } };
	let next = counter();
	let numbers = [next(), next(), next(), 2 * 2, (1 + 2) * 3 - 4, 60 * 60 * 24];
	say(fib(7));
	say(gcd(1071 * 12, 462 * 18));
	say(fold(numbers, 0, fun(sum, x) { sum + 1 / x }));
	say(fold(map(numbers, fun(x) { x * x * x }), 1, fun(product, x) { product * x * 1000 }));
	say(fold(map([`to`, `be`, `or` & ` not`], fun(word) { word & ` ` }), ``, fun(a, b) { a & b }));
	say(try { 1 / (next() - 4) } else { `infinite` });
	say(try { missing + 1 } else { `undefined` })
	}'!

globalsWritingOn: output
	^(ToyScope inside: nil)
		define: #say as: [:value | output print: value; space];
		define: #size as: [:list | list size];
		define: #at as: [:list :index | list at: index];
		define: #push as: [:list :value | list add: value];
		yourself!

transcript
	| listing output |
	listing := ToyPrinter new sourceOf: (ToyParser new parse: self program) folded.
	output := WriteStream on: String new.
	(ToyParser new parse: listing) evaluateIn: (self globalsWritingOn: output).
	[ToyParser new parse: '{ let x = (1 + 2; x }'] on: ToyError do: [:error | output nextPutAll: error messageText].
	^listing, (output contents reject: [:each | '()' includes: each])!

run
	^(1 to: 50) inject: 0 into: [:sum :each | self checksum: sum with: (self checksumOf: self transcript)]!

expected
	^346939! !
