"Polymorphic sends and linked lists: tasks of several kinds pass parcels through a priority scheduler."

Benchmark subclass: #SchedulerBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Classics'!

Object subclass: #TaskParcel
	instanceVariableNames: 'link destination contents'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Classics'!

Object subclass: #ParcelQueue
	instanceVariableNames: 'first last'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Classics'!

Object subclass: #ScheduledTask
	instanceVariableNames: 'next scheduler inbox isHeld'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Classics'!

ScheduledTask subclass: #SourceTask
	instanceVariableNames: 'remaining random targets'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Classics'!

ScheduledTask subclass: #WorkerTask
	instanceVariableNames: 'target turns'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Classics'!

ScheduledTask subclass: #RelayTask
	instanceVariableNames: 'target waiting'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Classics'!

ScheduledTask subclass: #SinkTask
	instanceVariableNames: 'total source'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Classics'!

Object subclass: #TaskScheduler
	instanceVariableNames: 'tasks current switches'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Classics'!

!TaskParcel methodsFor: 'accessing'!
link
	^link!

link: aParcel
	link := aParcel!

destination
	^destination!

destination: aTask
	destination := aTask!

contents
	^contents ifNil: [contents := Array new: 4 withAll: 0]! !

!ParcelQueue methodsFor: 'queueing'!
isEmpty
	^first isNil!

add: aParcel
	aParcel link: nil.
	first isNil ifTrue: [first := aParcel] ifFalse: [last link: aParcel].
	last := aParcel!

removeFirst
	| parcel |
	parcel := first.
	first := parcel link.
	^parcel! !

!ScheduledTask methodsFor: 'scheduling'!
scheduler: aScheduler next: aTask
	scheduler := aScheduler.
	next := aTask.
	inbox := ParcelQueue new.
	isHeld := false!

next
	^next!

isReady
	^isHeld not and: [inbox isEmpty not]!

receive: aParcel
	inbox add: aParcel!

send: aParcel to: aTask
	aParcel destination: aTask.
	scheduler deliver: aParcel!

step
	self handle: inbox removeFirst! !

!SourceTask methodsFor: 'scheduling'!
count: anInteger targets: tasks
	remaining := anInteger.
	targets := tasks.
	random := BenchmarkRandom new!

handle: aParcel
	remaining := remaining - 1.
	remaining = 0 ifTrue: [isHeld := true].
	aParcel contents at: 1 put: (random upTo: 100).
	self send: aParcel to: (random pick: targets)! !

!WorkerTask methodsFor: 'scheduling'!
target: aTask
	target := aTask.
	turns := 0!

handle: aParcel
	| contents |
	contents := aParcel contents.
	2 to: contents size do: [:index |
		turns := turns >= 26 ifTrue: [1] ifFalse: [turns + 1].
		contents at: index put: (contents at: index - 1) + turns].
	self send: aParcel to: target! !

!RelayTask methodsFor: 'scheduling'!
target: aTask
	target := aTask!

handle: aParcel
	"Parcels go on in pairs."
	waiting isNil ifTrue: [^waiting := aParcel].
	self send: aParcel to: target; send: waiting to: target.
	waiting := nil! !

!SinkTask methodsFor: 'scheduling'!
source: aTask
	source := aTask.
	total := 0!

total
	^total!

handle: aParcel
	total := (total * 3 + aParcel contents last) bitAnd: 16rFFFFF.
	self send: aParcel to: source! !

!TaskScheduler methodsFor: 'scheduling'!
add: aTask
	"It has a higher priority than those before it."
	aTask scheduler: self next: tasks.
	^tasks := aTask!

deliver: aParcel
	aParcel destination receive: aParcel.
	current := tasks!

run
	switches := 0.
	current := tasks.
	[current notNil] whileTrue: [
		current isReady
			ifTrue: [switches := switches + 1. current step]
			ifFalse: [current := current next]].
	^switches! !

!SchedulerBenchmark methodsFor: 'workload'!
run
	| scheduler source sink relay workers |
	scheduler := TaskScheduler new.
	source := scheduler add: SourceTask new.
	sink := (scheduler add: SinkTask new) source: source.
	relay := (scheduler add: RelayTask new) target: sink.
	workers := (Array with: relay with: sink with: relay) collect: [:each | (scheduler add: WorkerTask new) target: each].
	source count: 150000 targets: workers.
	6 timesRepeat: [source receive: TaskParcel new].
	^Array with: scheduler run with: sink total!

expected
	^#(550246 862305)! !
