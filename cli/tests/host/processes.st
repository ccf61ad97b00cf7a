!Object methodsFor: 'testing'!
spawn: words streams: streams environment: entries in: folder
	| arguments variables |
	arguments := words asTable.
	variables := entries ifNil: [#(nil nil)] ifNotNil: [entries asTable].
	^self spawn: words first in: (streams at: 1) out: (streams at: 2) errors: (streams at: 3)
		arguments: arguments first at: arguments last variables: variables first at: variables last in: folder!

spawn: program in: in out: out errors: errors arguments: a at: b variables: c at: d in: folder
	<primitive: 'primitiveForkExec' module: 'UnixOSProcessPlugin'> ^#failed!

asTable
	| table offsets |
	table := ByteArray new: self size + 1 * 8.
	offsets := self collect: [:each | | offset |
		offset := table size.
		table := table, each asByteArray, #[0].
		offset].
	^{table. offsets}!

shell: script streams: streams
	^self spawn: {'/bin/sh'. '-c'. script} streams: streams environment: nil in: nil!

exitStatus
	[(nil reapChildProcess: self) ifNotNil: [:ended | ^ended last].
	(Delay forMilliseconds: 5) wait] repeat!

readSome
	| buffer |
	buffer := String new: 100000.
	^buffer copyFrom: 1 to: (nil fileRead: self with: buffer with: 1 with: buffer size)!

readAll
	| all |
	all := WriteStream on: String new.
	[all nextPutAll: self readSome. nil testEndOfFileFlag: self] whileFalse.
	^all contents!

write: text
	^nil fileWrite: self with: text with: 1 with: text size!

outputOf: start
	"Answers what the child wrote to both streams, and its status."
	| pipe child |
	pipe := nil createPipe.
	child := start value: {nil. pipe last. pipe last}.
	nil fileClose: pipe last.
	^{pipe first readAll. child exitStatus}! !

