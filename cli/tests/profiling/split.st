"Four parts, each timed by the clock. Prints each part's name and microseconds."!
Object subclass: #Split
	instanceVariableNames: 'times large kept'
	classVariableNames: '' poolDictionaries: '' category: 'Tests'!

!Split methodsFor: 'parts'!
loop
	| sum |
	sum := 0.
	1 to: 400000 do: [:i | sum := sum * 31 + i \\ 65521].
	^sum!

caller
	| sum |
	sum := 0.
	1 to: 100000 do: [:i | sum := self callee: sum with: i].
	^sum!

callee: sum with: i
	^((sum * 31 + i \\ 65521) * 17 + i \\ 32749) * 13 + i \\ 16381!

primitive
	^large * large!

allocation
	1 to: 60000 do: [:i | kept at: i \\ 1000 + 1 put: (Array new: 20)]! !

!Split methodsFor: 'running'!
time: part
	| start |
	start := self microseconds.
	self perform: part.
	times at: part put: (times at: part ifAbsent: [0]) + self microseconds - start!

runFor: seconds
	| end |
	times := Dictionary new.
	large := 7 raisedTo: 150000.
	kept := Array new: 1000.
	self restartProfile.
	end := self microseconds + (seconds * 1000000).
	[#(loop caller primitive allocation) do: [:part | self time: part].
	self microseconds < end] whileTrue.
	times keysAndValuesDo: [:part :time | Transcript show: part; show: ' '; show: time printString; cr]!

microseconds
	<primitive: 240>!

restartProfile
	<primitive: 'primitiveRestartProfile' module: 'ProfilerPlugin'>! !
