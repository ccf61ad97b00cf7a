"Tests of compiling and of changing classes while the image runs. They need check.st, and a VM with
the CompilerPlugin."!

Check subclass: #CompilingCheck
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Tests'!

!CompilingCheck methodsFor: 'helpers'!
define: name under: parent with: variables
	^parent subclass: name instanceVariableNames: variables classVariableNames: 'Pooled' poolDictionaries: '' category: 'Tests'!

reportFor: script
	^([Script evaluate: script] on: SyntaxError do: #messageText) lines! !

!CompilingCheck methodsFor: 'tests'!
testEvaluating
	self that: (Compiler evaluate: '| a | a := 3. a + 4') is: 7.
	self that: (Compiler evaluate: '') is: nil.
	self that: (Compiler evaluate: '#brandNewSymbol') == ('brandNew', 'Symbol') asSymbol is: true.
	self that: (Compiler evaluate: 'Smalltalk at: #DefinedLate put: 5. DefinedLate') is: 5.
	Compiler evaluate: 'remembered := 6'.
	self that: (Compiler evaluate: 'remembered') is: 6.
	self that: [Compiler evaluate: 'neverAssigned'] raises: SyntaxError.
	self that: [Object compile: 'forgetful ^remembered'] raises: SyntaxError!

testMethodsComeAndGo
	| class |
	class := self define: #Growing under: Object with: ''.
	1 to: 12 do: [:each | class compile: 'm', each printString, ' ^', each printString].
	self that: {class new m12. class compile: 'm12 ^Pooled := #new'. class new m12} is: #(12 m12 new).
	class removeSelector: #m12.
	self that: [class new m12] raises: MessageNotUnderstood.
	self that: {class new m11. class classPool at: #Pooled} is: #(11 new)!

testInstancesFollowTheirClass
	| parent child object |
	parent := self define: #Parent under: Object with: 'a'.
	child := self define: #Child under: parent with: 'b'.
	child compile: 'start a := 1. b := 2'; compile: 'pair ^{a. b}'.
	object := child new start.
	self define: #Parent under: Object with: 'z a y'.
	self that: {object pair. object instVarAt: 4} is: #((1 2) 2).
	parent class instanceVariableNames: 'count'; compile: 'bump ^count := (count ifNil: [0]) + 1'.
	self that: {child bump; bump. parent bump. object class == child. child new start pair} is: #(2 1 true (1 2)).
	self that: [self define: #Parent under: child with: ''] raises: Error.
	self that: [self define: #Twin under: parent with: 'a'] raises: Error!

testScripts
	| lines |
	self that: (Script evaluate: '"Hi!!" ''plain!!'', $!! asString') is: 'plain!!!!'.
	lines := #('Object subclass: #Filed instanceVariableNames: '''' classVariableNames: '''' poolDictionaries: '''' category: '''' !!'
		'!!Filed commentStamp: '''' prior: 0!!' 'It isn''t code.!!'
		'!!Filed class methodsFor: ''a'' stamp: ''b''!!' 'shout ^''a' 'b!!!!''!! !!' '' 'Filed shout size').
	#(#[10] #[13] #[13 10]) do: [:ending |
		self that: (Script evaluate: (lines inject: #[239 187 191] asString into: [:all :each | all, each, ending asString])) is: 4]!

testSyntaxErrorsCountLinesFromTheStartOfTheFile
	self that: (self reportFor: '1!!
!!Object methodsFor: ''x''!!
broken
  ^3 + )!! !!') is: #('line 4, column 8: expected an expression' '  ^3 + )' '       ^')! !

CompilingCheck run!
