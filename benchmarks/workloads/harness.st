"What every workload inherits: timing, checking, and the report that the runner reads.
A workload defines run, and either expected or check:."

Object subclass: #Benchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Harness'!

Object subclass: #BenchmarkRandom
	instanceVariableNames: 'seed'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Harness'!

!Benchmark methodsFor: 'workload'!
isAvailable
	"Whether this image has the tools that the workload uses."
	^true!

setUp
	"Prepare what the runs share. Not timed."!

run
	"Do the work once. Answer a small value that depends on all of it, the same each time."
	^self subclassResponsibility!

expected
	^self subclassResponsibility!

check: answer
	"Whether the first run was right. Not timed."
	^answer = self expected! !

!Benchmark methodsFor: 'asking the image'!
hasClasses: names
	^names allSatisfy: [:name | Smalltalk includesKey: name]!

hasCuisClasses: names
	"Other families have classes of the same names, which give other answers."
	^(Smalltalk includesKey: #CodePackage) and: [self hasClasses: names]!

classesNamed: names
	^names collect: [:name | Smalltalk at: name]!

methodsOf: classNames do: aBlock
	"Evaluate aBlock with each class and each of its selectors, in a fixed order."
	(self classesNamed: classNames) do: [:class |
		class selectors asSortedCollection do: [:selector | aBlock value: class value: selector]]! !

!Benchmark methodsFor: 'checksums'!
checksum: sum with: anInteger
	^sum * 31 + anInteger \\ 1000003!

checksumOf: aString
	^aString inject: 0 into: [:sum :each | self checksum: sum with: each codePoint]!

checksumOfBytecodes: aMethod
	^(aMethod initialPC to: aMethod endPC) inject: 0 into: [:sum :pc | self checksum: sum with: (aMethod at: pc)]!

checksumOfPixels: aForm
	"Of a sample, so that summing costs little beside drawing."
	^(1 to: aForm bits size by: 61) inject: 0 into: [:sum :index | self checksum: sum with: (aForm bits at: index)]! !

!Benchmark methodsFor: 'measuring'!
reportAfter: warmUp for: duration
	"Answer the report as a String. Both arguments are in microseconds."
	| report |
	report := WriteStream on: String new.
	[self isAvailable
		ifTrue: [self measureAfter: warmUp for: duration on: report]
		ifFalse: [self report: 'unavailable' value: '' on: report]]
			on: Error
			do: [:error | self report: 'failed' value: error description on: report].
	^report contents!

measureAfter: warmUp for: duration on: report
	| start answer |
	self setUp.
	self restartProfile.
	start := self microseconds.
	answer := self run.
	self report: 'first' value: (self microseconds - start) printString on: report.
	(self check: answer) ifFalse: [self error: 'wrong answer ', answer printString].
	self report: 'answer' value: answer printString on: report.
	warmUp > 0 ifTrue: [
		[self microseconds - start < warmUp] whileTrue: [self timeRunAnswering: answer].
		self restartProfile].
	start := self microseconds.
	[self report: 'warm' value: (self timeRunAnswering: answer) printString on: report.
	self microseconds - start < duration] whileTrue!

timeRunAnswering: firstAnswer
	| start answer time |
	start := self microseconds.
	answer := self run.
	time := self microseconds - start.
	answer = firstAnswer ifFalse: [
		self error: 'wrong answer ', answer printString, ' after ', firstAnswer printString].
	^time!

report: key value: aString on: report
	report nextPutAll: '@@'; nextPutAll: key; space; nextPutAll: aString; nextPut: (Character codePoint: 10)!

microseconds
	<primitive: 240>
	^Time millisecondClockValue * 1000!

restartProfile
	"Make Simoun's profile and statistics forget what came before. Other VMs do nothing."
	<primitive: 'primitiveRestartProfile' module: 'ProfilerPlugin'>! !

!BenchmarkRandom class methodsFor: 'instance creation'!
new
	^super new seed: 20011! !

!BenchmarkRandom methodsFor: 'drawing'!
seed: anInteger
	seed := anInteger!

upTo: limit
	"An integer from 1 to limit, from Park and Miller's sequence, which is the same in every image."
	seed := seed * 16807 \\ 2147483647.
	^seed \\ limit + 1!

pick: choices
	^choices at: (self upTo: choices size)!

word
	| stream |
	stream := WriteStream on: String new.
	(self upTo: 3) timesRepeat: [stream nextPut: (self pick: 'bdklmnrst'); nextPut: (self pick: 'aeiou')].
	^stream contents! !
