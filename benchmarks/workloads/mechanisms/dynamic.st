"Large programs, and the dynamic things that Smalltalk programs do. Each can cost a VM far more than
its share if a cache is too small or something is done to the whole heap."

Benchmark subclass: #ManyClassesBenchmark
	instanceVariableNames: 'receivers'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!

Object subclass: #ManyClassesParent
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!

Benchmark subclass: #DoItsBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!

Benchmark subclass: #BecomeNilBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!

Benchmark subclass: #SendersBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!

Benchmark subclass: #ProcessRingBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!

!ManyClassesParent methodsFor: 'stepping'!
first: sum ^self second: sum + 1!

second: sum ^self third: sum + 1!

third: sum ^self fourth: sum + 1!

fourth: sum ^sum + 1! !

!ManyClassesBenchmark methodsFor: 'workload'!
setUp
	"Four selectors for each of 10,000 classes that have no names."
	receivers := (1 to: 10000) collect: [:each |
		(Behavior basicNew
			instVarAt: 1 put: ManyClassesParent;
			instVarAt: 2 put: MethodDictionary new;
			instVarAt: 3 put: ManyClassesParent format;
			yourself) basicNew]!

run
	| sum |
	sum := 0.
	50 timesRepeat: [receivers do: [:each | sum := each first: sum]].
	^sum!

expected
	^50 * 10000 * 4! !

!DoItsBenchmark methodsFor: 'workload'!
run
	^(1 to: 200) inject: 0 into: [:sum :each |
		sum + (Compiler evaluate: '| s | s := ', each printString, '. 1 to: 30000 do: [:j | s := s + (j \\ 3)]. s')]!

expected
	^200 * 30000 + (200 * 201 // 2)! !

!BecomeNilBenchmark methodsFor: 'workload'!
run
	^(1 to: 1000) count: [:each | | holder |
		holder := Array with: Object new.
		holder first becomeForward: nil.
		holder first isNil]!

expected
	^1000! !

!SendersBenchmark methodsFor: 'workload'!
run
	| sum |
	sum := 0.
	2000 timesRepeat: [sum := sum + (self descend: 100 from: thisContext)].
	^sum!

descend: levels from: bottom
	| context count |
	levels > 0 ifTrue: [^self descend: levels - 1 from: bottom].
	context := thisContext.
	count := 0.
	[context == bottom] whileFalse: [count := count + 1. context := context sender].
	^count!

expected
	^2000 * 101! !

!ProcessRingBenchmark methodsFor: 'workload'!
run
	| gates done passes |
	gates := (1 to: 10000) collect: [:each | Semaphore new].
	done := Semaphore new.
	passes := 0.
	1 to: 10000 do: [:each |
		[20 timesRepeat: [(gates at: each) wait. passes := passes + 1. (gates atWrap: each + 1) signal].
		done signal] fork].
	gates first signal.
	10000 timesRepeat: [done wait].
	^passes!

expected
	^20 * 10000! !
