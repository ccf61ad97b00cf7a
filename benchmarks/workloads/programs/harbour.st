"A discrete-event simulation of a harbour: ships queue for berths, unload into warehouses and pay
their dues, and the harbour master writes a report."

Benchmark subclass: #HarbourBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

Object subclass: #Harbour
	instanceVariableNames: 'clock agenda eventCount random berths anchorage warehouse ledger waits visits log'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

Object subclass: #HarbourEvent
	instanceVariableNames: 'time serial subject'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

HarbourEvent subclass: #HarbourArrival
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

HarbourEvent subclass: #HarbourDeparture
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

HarbourEvent subclass: #HarbourCollection
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

HarbourEvent subclass: #HarbourStorm
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

Object subclass: #HarbourShip
	instanceVariableNames: 'name cargo position arrivedAt'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

HarbourShip subclass: #HarbourFreighter
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

HarbourShip subclass: #HarbourTanker
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

HarbourShip subclass: #HarbourFerry
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

Object subclass: #HarbourBerth
	instanceVariableNames: 'position depth ship busyTime'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

Object subclass: #HarbourWarehouse
	instanceVariableNames: 'stock capacity'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

Error subclass: #HarbourOverflow
	instanceVariableNames: 'excess'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

Object subclass: #HarbourMoney
	instanceVariableNames: 'cents'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

Object subclass: #HarbourLedger
	instanceVariableNames: 'accounts'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

Object subclass: #HarbourTally
	instanceVariableNames: 'samples'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

Object subclass: #HarbourReport
	instanceVariableNames: 'stream'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

!HarbourEvent methodsFor: 'scheduling'!
time: minutes serial: anInteger subject: anObject
	time := minutes.
	serial := anInteger.
	subject := anObject!

time
	^time!

serial
	^serial!

precedes: other
	^time < other time or: [time = other time and: [serial <= other serial]]! !

!HarbourArrival methodsFor: 'happening'!
happenIn: aHarbour
	aHarbour welcome: subject; expectShip! !

!HarbourDeparture methodsFor: 'happening'!
happenIn: aHarbour
	aHarbour release: subject! !

!HarbourCollection methodsFor: 'happening'!
happenIn: aHarbour
	aHarbour dispatchGoods; schedule: HarbourCollection for: nil after: 240! !

!HarbourStorm methodsFor: 'happening'!
happenIn: aHarbour
	aHarbour scatterSmallShips; schedule: HarbourStorm for: nil after: 1700! !

!HarbourShip methodsFor: 'sailing'!
launchWith: random at: time
	name := random word asUppercase, '-', (random upTo: 99) printString.
	position := (random upTo: 40) @ (random upTo: 40).
	arrivedAt := time.
	cargo := self goods collect: [:each | each -> (random upTo: self holdSize)]!

cargoDo: aBlock
	cargo do: [:each | aBlock value: each key value: each value]!

tonnage
	^cargo inject: 0 into: [:sum :each | sum + each value]!

draught
	^4 + (self tonnage // 40)!

minutesTo: aPoint
	^((position - aPoint) abs x + (position - aPoint) abs y) // 2!

minutesToUnload
	^self tonnage * 2!

waitUntil: time
	^time - arrivedAt!

dues
	^(HarbourMoney cents: 1250) * self tonnage!

isUrgent
	^false!

printOn: aStream
	aStream nextPutAll: self kind; space; nextPutAll: name! !

!HarbourFreighter methodsFor: 'sailing'!
kind
	^#freighter!

goods
	^#(timber grain steel)!

holdSize
	^80! !

!HarbourTanker methodsFor: 'sailing'!
kind
	^#tanker!

goods
	^#(oil)!

holdSize
	^300!

minutesToUnload
	^45 + (self tonnage * 0.75) ceiling!

dues
	^super dues * (7 / 5) + (HarbourMoney cents: 20000)! !

!HarbourFerry methodsFor: 'sailing'!
kind
	^#ferry!

goods
	^#(mail cars)!

holdSize
	^20!

isUrgent
	^true!

dues
	^super dues min: (HarbourMoney cents: 30000)! !

!HarbourBerth methodsFor: 'mooring'!
position: aPoint depth: metres
	position := aPoint.
	depth := metres.
	busyTime := 0!

isFree
	^ship isNil!

suits: aShip
	^self isFree and: [aShip draught <= depth]!

moor: aShip
	"Answer how long the ship will stay."
	| stay |
	ship := aShip.
	stay := (ship minutesTo: position) + ship minutesToUnload.
	busyTime := busyTime + stay.
	^stay!

castOff
	| leaving |
	leaving := ship.
	ship := nil.
	^leaving!

useUntil: time
	^busyTime / time!

printOn: aStream
	aStream nextPutAll: 'berth '; print: position x; nextPut: $/; print: depth! !

!HarbourOverflow methodsFor: 'accessing'!
excess
	^excess!

signalExcess: tons
	excess := tons.
	^self signal: 'the warehouse is full'! !

!HarbourWarehouse methodsFor: 'storing'!
capacity: tons
	capacity := tons.
	stock := Dictionary new!

tonsOf: good
	^stock at: good ifAbsent: [0]!

room
	^capacity - (stock inject: 0 into: [:sum :each | sum + each])!

store: tons of: good
	| fitting |
	fitting := tons min: self room.
	stock at: good put: (self tonsOf: good) + fitting.
	fitting < tons ifTrue: [HarbourOverflow new signalExcess: tons - fitting]!

goods
	^stock keys asSortedCollection!

takeHalfOf: good
	(self tonsOf: good) < 10 ifTrue: [^stock removeKey: good].
	^stock at: good put: (self tonsOf: good) // 2! !

!HarbourMoney class methodsFor: 'instance creation'!
cents: anInteger
	^self new setCents: anInteger! !

!HarbourMoney methodsFor: 'arithmetic'!
setCents: anInteger
	cents := anInteger!

cents
	^cents!

+ other
	^HarbourMoney cents: cents + other cents!

* aNumber
	^HarbourMoney cents: (cents * aNumber) floor!

min: other
	^cents < other cents ifTrue: [self] ifFalse: [other]!

negated
	^self * -1!

printOn: aStream
	cents negative ifTrue: [aStream nextPut: $-].
	aStream print: cents abs // 100; nextPut: $.; nextPutAll: ((cents abs \\ 100 + 100) printString copyFrom: 2 to: 3)! !

!HarbourLedger methodsFor: 'booking'!
accounts
	^accounts ifNil: [accounts := Dictionary new]!

book: money to: account
	(self accounts at: account ifAbsentPut: [OrderedCollection new]) add: money!

balanceOf: account
	^(accounts at: account) inject: (HarbourMoney cents: 0) into: [:sum :each | sum + each]!

reportOn: aReport
	accounts keys asSortedCollection do: [:each | aReport row: each value: (self balanceOf: each)]! !

!HarbourTally methodsFor: 'statistics'!
samples
	^samples ifNil: [samples := OrderedCollection new]!

add: aNumber
	^self samples add: aNumber!

meanOf: aBlock
	^(samples inject: 0 into: [:sum :each | sum + (aBlock value: each)]) / samples size!

mean
	^self meanOf: [:each | each]!

deviation
	^((self meanOf: [:each | each squared]) - self mean squared) asFloat sqrt!

percentile: anInteger
	^samples asSortedCollection at: (samples size * anInteger / 100) ceiling!

reportOn: aReport
	aReport row: 'mean wait' value: self mean floor; row: 'deviation' value: self deviation floor.
	#(50 90) do: [:each | aReport row: each printString, '% within' value: (self percentile: each)]! !

!HarbourReport methodsFor: 'writing'!
stream
	^stream ifNil: [stream := WriteStream on: String new]!

line: aString
	self stream nextPutAll: aString; nextPut: (Character codePoint: 10)!

heading: aString
	self line: aString asUppercase; line: (String new: aString size withAll: $=)!

row: label value: anObject
	| text |
	text := anObject printString.
	self line: label asString, (String new: (32 - label size - text size max: 1) withAll: $.), text!

contents
	^stream contents! !

!Harbour methodsFor: 'running'!
openWith: aRandom
	random := aRandom.
	clock := 0.
	eventCount := 0.
	agenda := SortedCollection sortBlock: [:a :b | a precedes: b].
	berths := (1 to: 4) collect: [:each | HarbourBerth new position: each * 10 @ 0 depth: 4 + (each * 2)].
	anchorage := OrderedCollection new.
	warehouse := HarbourWarehouse new capacity: 800.
	ledger := HarbourLedger new.
	waits := HarbourTally new.
	visits := Bag new.
	log := HarbourReport new.
	self expectShip; schedule: HarbourCollection for: nil after: 240; schedule: HarbourStorm for: nil after: 900!

schedule: anEventClass for: subject after: minutes
	eventCount := eventCount + 1.
	agenda add: (anEventClass new time: clock + minutes serial: eventCount subject: subject)!

runForDays: count
	[clock < (count * 1440)] whileTrue: [self advanceTo: agenda removeFirst]!

advanceTo: anEvent
	clock := anEvent time.
	anEvent happenIn: self.
	self assignBerths!

note: aString about: aShip
	log line: self timeOfDay, ' ', aShip printString, ' ', aString!

timeOfDay
	^(clock // 60 \\ 24) printString, 'h', (clock \\ 60) printString! !

!Harbour methodsFor: 'events'!
expectShip
	| delay kind |
	delay := random upTo: 120.
	kind := random pick: (Array with: HarbourFreighter with: HarbourTanker with: HarbourFerry).
	self schedule: HarbourArrival for: (kind new launchWith: random at: clock + delay) after: delay!

welcome: aShip
	visits add: aShip kind.
	aShip isUrgent ifTrue: [anchorage addFirst: aShip] ifFalse: [anchorage addLast: aShip]!

assignBerths
	anchorage copy do: [:ship | (self berthFor: ship) ifNotNil: [self dock: ship]]!

berthFor: aShip
	^berths detect: [:each | each suits: aShip] ifNone: [nil]!

dock: aShip
	| berth |
	berth := self berthFor: aShip.
	anchorage remove: aShip.
	waits add: (aShip waitUntil: clock).
	self schedule: HarbourDeparture for: berth after: (berth moor: aShip).
	self note: 'docks at ', berth printString about: aShip!

release: aBerth
	| ship |
	ship := aBerth castOff.
	ship cargoDo: [:good :tons | self unload: tons of: good].
	ledger book: ship dues to: ship kind!

unload: tons of: good
	[warehouse store: tons of: good]
		on: HarbourOverflow
		do: [:overflow | ledger book: (HarbourMoney cents: 300) negated * overflow excess to: #penalties]!

dispatchGoods
	warehouse goods do: [:each | warehouse takeHalfOf: each]!

scatterSmallShips
	(anchorage select: [:each | each tonnage < 120]) do: [:each |
		self note: 'runs from the storm' about: (anchorage remove: each)]! !

!Harbour methodsFor: 'reporting'!
report
	log heading: 'Visits'.
	visits asSet asSortedCollection do: [:each | log row: each value: (visits occurrencesOf: each)].
	log heading: 'Berths'.
	berths do: [:each | log row: each printString value: ((each useUntil: clock) * 100) floor].
	waits reportOn: (log heading: 'Waiting').
	ledger reportOn: (log heading: 'Accounts').
	^log contents! !

!HarbourBenchmark methodsFor: 'workload'!
run
	| random |
	random := BenchmarkRandom new.
	^(1 to: 50) inject: 0 into: [:sum :each |
		self checksum: sum with: (self checksumOf: (Harbour new openWith: random; runForDays: 4; report))]!

expected
	^627170! !
