"One send site that sees 1, 2, 6 or 40 receiver classes in turn. Each method is a real one,
too big for a VM to answer without activating it."

Benchmark subclass: #PolymorphismBenchmark
	instanceVariableNames: 'receivers'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!

PolymorphismBenchmark subclass: #OneClassBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!

PolymorphismBenchmark subclass: #TwoClassesBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!

PolymorphismBenchmark subclass: #SixClassesBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!

PolymorphismBenchmark subclass: #FortyClassesBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!

Object subclass: #Stepper
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!

!PolymorphismBenchmark methodsFor: 'workload'!
setUp
	receivers := (0 to: 239) collect: [:index |
		(Smalltalk at: ('Stepper', (index \\ self classCount + 1) printString) asSymbol) new]!

run
	| sum |
	sum := 0.
	1 to: 40000 do: [:pass |
		1 to: receivers size do: [:index | sum := (receivers at: index) after: sum]].
	^sum!

expected
	"Each class adds its number, and all are equally frequent."
	^40000 * 240 * (self classCount + 1) // 2! !

!OneClassBenchmark methodsFor: 'workload'!
classCount
	^1! !

!TwoClassesBenchmark methodsFor: 'workload'!
classCount
	^2! !

!SixClassesBenchmark methodsFor: 'workload'!
classCount
	^6! !

!FortyClassesBenchmark methodsFor: 'workload'!
classCount
	^40! !

Stepper subclass: #Stepper1 instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!
!Stepper1 methodsFor: 'stepping'!
after: sum ^sum + 1! !

Stepper subclass: #Stepper2 instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!
!Stepper2 methodsFor: 'stepping'!
after: sum ^sum + 2! !

Stepper subclass: #Stepper3 instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!
!Stepper3 methodsFor: 'stepping'!
after: sum ^sum + 3! !

Stepper subclass: #Stepper4 instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!
!Stepper4 methodsFor: 'stepping'!
after: sum ^sum + 4! !

Stepper subclass: #Stepper5 instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!
!Stepper5 methodsFor: 'stepping'!
after: sum ^sum + 5! !

Stepper subclass: #Stepper6 instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!
!Stepper6 methodsFor: 'stepping'!
after: sum ^sum + 6! !

Stepper subclass: #Stepper7 instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!
!Stepper7 methodsFor: 'stepping'!
after: sum ^sum + 7! !

Stepper subclass: #Stepper8 instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!
!Stepper8 methodsFor: 'stepping'!
after: sum ^sum + 8! !

Stepper subclass: #Stepper9 instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!
!Stepper9 methodsFor: 'stepping'!
after: sum ^sum + 9! !

Stepper subclass: #Stepper10 instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!
!Stepper10 methodsFor: 'stepping'!
after: sum ^sum + 10! !

Stepper subclass: #Stepper11 instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!
!Stepper11 methodsFor: 'stepping'!
after: sum ^sum + 11! !

Stepper subclass: #Stepper12 instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!
!Stepper12 methodsFor: 'stepping'!
after: sum ^sum + 12! !

Stepper subclass: #Stepper13 instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!
!Stepper13 methodsFor: 'stepping'!
after: sum ^sum + 13! !

Stepper subclass: #Stepper14 instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!
!Stepper14 methodsFor: 'stepping'!
after: sum ^sum + 14! !

Stepper subclass: #Stepper15 instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!
!Stepper15 methodsFor: 'stepping'!
after: sum ^sum + 15! !

Stepper subclass: #Stepper16 instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!
!Stepper16 methodsFor: 'stepping'!
after: sum ^sum + 16! !

Stepper subclass: #Stepper17 instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!
!Stepper17 methodsFor: 'stepping'!
after: sum ^sum + 17! !

Stepper subclass: #Stepper18 instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!
!Stepper18 methodsFor: 'stepping'!
after: sum ^sum + 18! !

Stepper subclass: #Stepper19 instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!
!Stepper19 methodsFor: 'stepping'!
after: sum ^sum + 19! !

Stepper subclass: #Stepper20 instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!
!Stepper20 methodsFor: 'stepping'!
after: sum ^sum + 20! !

Stepper subclass: #Stepper21 instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!
!Stepper21 methodsFor: 'stepping'!
after: sum ^sum + 21! !

Stepper subclass: #Stepper22 instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!
!Stepper22 methodsFor: 'stepping'!
after: sum ^sum + 22! !

Stepper subclass: #Stepper23 instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!
!Stepper23 methodsFor: 'stepping'!
after: sum ^sum + 23! !

Stepper subclass: #Stepper24 instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!
!Stepper24 methodsFor: 'stepping'!
after: sum ^sum + 24! !

Stepper subclass: #Stepper25 instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!
!Stepper25 methodsFor: 'stepping'!
after: sum ^sum + 25! !

Stepper subclass: #Stepper26 instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!
!Stepper26 methodsFor: 'stepping'!
after: sum ^sum + 26! !

Stepper subclass: #Stepper27 instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!
!Stepper27 methodsFor: 'stepping'!
after: sum ^sum + 27! !

Stepper subclass: #Stepper28 instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!
!Stepper28 methodsFor: 'stepping'!
after: sum ^sum + 28! !

Stepper subclass: #Stepper29 instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!
!Stepper29 methodsFor: 'stepping'!
after: sum ^sum + 29! !

Stepper subclass: #Stepper30 instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!
!Stepper30 methodsFor: 'stepping'!
after: sum ^sum + 30! !

Stepper subclass: #Stepper31 instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!
!Stepper31 methodsFor: 'stepping'!
after: sum ^sum + 31! !

Stepper subclass: #Stepper32 instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!
!Stepper32 methodsFor: 'stepping'!
after: sum ^sum + 32! !

Stepper subclass: #Stepper33 instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!
!Stepper33 methodsFor: 'stepping'!
after: sum ^sum + 33! !

Stepper subclass: #Stepper34 instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!
!Stepper34 methodsFor: 'stepping'!
after: sum ^sum + 34! !

Stepper subclass: #Stepper35 instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!
!Stepper35 methodsFor: 'stepping'!
after: sum ^sum + 35! !

Stepper subclass: #Stepper36 instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!
!Stepper36 methodsFor: 'stepping'!
after: sum ^sum + 36! !

Stepper subclass: #Stepper37 instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!
!Stepper37 methodsFor: 'stepping'!
after: sum ^sum + 37! !

Stepper subclass: #Stepper38 instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!
!Stepper38 methodsFor: 'stepping'!
after: sum ^sum + 38! !

Stepper subclass: #Stepper39 instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!
!Stepper39 methodsFor: 'stepping'!
after: sum ^sum + 39! !

Stepper subclass: #Stepper40 instanceVariableNames: '' classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!
!Stepper40 methodsFor: 'stepping'!
after: sum ^sum + 40! !
