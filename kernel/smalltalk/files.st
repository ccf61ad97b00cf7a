"Files and the standard streams, as bytes read and written through the FilePlugin."!

Stream subclass: #FileStream
	instanceVariableNames: 'name handle peeked'
	classVariableNames: '' poolDictionaries: '' category: 'Streams'!

!FileStream class methodsFor: 'opening'!
readOnlyFileNamed: path
	^self new open: path forWriting: false!

fileNamed: path
	"For reading and writing. The file is made if there is none."
	^self new open: path forWriting: true!

forceNewFileNamed: path
	^(self fileNamed: path) truncate!

contentsOf: path
	| file |
	file := self readOnlyFileNamed: path.
	^[file upToEnd] ensure: [file close]!

deleteFileNamed: path
	<primitive: 'primitiveFileDelete' module: 'FilePlugin'>
	^FileError signal: 'cannot delete ', path!

standardStream: aString
	^self new setName: aString; reopen!

standardHandles
	<primitive: 'primitiveFileStdioHandles' module: 'FilePlugin'>
	^self primitiveFailed! !

!FileStream methodsFor: 'opening'!
open: path forWriting: aBoolean
	name := path.
	handle := self primOpen: path writable: aBoolean!

setName: aString
	name := aString!

reopen
	"For a standard stream."
	peeked := nil.
	handle := self class standardHandles at: (#('stdin' 'stdout' 'stderr') indexOf: name)!

name
	^name!

close
	handle ifNotNil: [self primClose: handle].
	handle := nil! !

!FileStream methodsFor: 'reading'!
peek
	^peeked ifNil: [peeked := (self read: 1) at: 1 ifAbsent: []]!

next
	| character |
	character := self peek.
	peeked := nil.
	^character!

atEnd
	^self peek isNil!

upToEnd
	^String streamContents: [:result |
		[self atEnd] whileFalse: [result nextPut: self next; nextPutAll: (self read: 65536)]]!

collectionSpecies
	^String!

read: count
	| buffer |
	buffer := String new: count.
	^buffer first: (self primRead: handle into: buffer startingAt: 1 count: count)! !

!FileStream methodsFor: 'writing'!
nextPut: aCharacter
	self nextPutAll: (String with: aCharacter).
	^aCharacter!

nextPutAll: aCollection
	aCollection class isBytes ifFalse: [^super nextPutAll: aCollection].
	peeked ifNotNil: [self position: self position].
	aCollection isEmpty ifFalse: [self primWrite: handle from: aCollection startingAt: 1 count: aCollection size].
	^aCollection!

print: anObject
	self nextPutAll: anObject printString!

flush
	self primFlush: handle!

truncate
	self primTruncate: handle to: self position! !

!FileStream methodsFor: 'positioning'!
size
	^self primSize: handle!

position
	^(self primGetPosition: handle) - (peeked ifNil: [0] ifNotNil: [1])!

position: anInteger
	peeked := nil.
	self primSetPosition: handle to: anInteger!

reset
	self position: 0!

setToEnd
	self position: self size! !

!FileStream methodsFor: 'primitives'!
cannot: verb
	^FileError signal: 'cannot ', verb, ' ', name asString!

primOpen: path writable: aBoolean
	<primitive: 'primitiveFileOpen' module: 'FilePlugin'>
	^self cannot: 'open'!

primClose: aHandle
	<primitive: 'primitiveFileClose' module: 'FilePlugin'>
	^self cannot: 'close'!

primRead: aHandle into: buffer startingAt: index count: count
	<primitive: 'primitiveFileRead' module: 'FilePlugin'>
	^self cannot: 'read'!

primWrite: aHandle from: buffer startingAt: index count: count
	<primitive: 'primitiveFileWrite' module: 'FilePlugin'>
	^self cannot: 'write'!

primFlush: aHandle
	<primitive: 'primitiveFileFlush' module: 'FilePlugin'>
	^self cannot: 'write'!

primTruncate: aHandle to: size
	<primitive: 'primitiveFileTruncate' module: 'FilePlugin'>
	^self cannot: 'truncate'!

primSize: aHandle
	<primitive: 'primitiveFileSize' module: 'FilePlugin'>
	^self cannot: 'measure'!

primGetPosition: aHandle
	<primitive: 'primitiveFileGetPosition' module: 'FilePlugin'>
	^self cannot: 'seek in'!

primSetPosition: aHandle to: position
	<primitive: 'primitiveFileSetPosition' module: 'FilePlugin'>
	^self cannot: 'seek in'! !

FileStream subclass: #StdIOWriteStream
	instanceVariableNames: ''
	classVariableNames: 'Stdout Stderr' poolDictionaries: '' category: 'Streams'!

!StdIOWriteStream class methodsFor: 'accessing'!
stdout
	^Stdout ifNil: [Stdout := self standardStream: 'stdout']!

stderr
	^Stderr ifNil: [Stderr := self standardStream: 'stderr']!

flushAll
	Stdout ifNotNil: [Stdout flush].
	Stderr ifNotNil: [Stderr flush]!

startUp
	"Handles do not outlive their session."
	Stdout ifNotNil: [Stdout reopen].
	Stderr ifNotNil: [Stderr reopen].
	StdIOReadStream startUp! !

!StdIOWriteStream methodsFor: 'primitives'!
cannot: verb
	"Reporting an error would need these streams again, so a closed one ends the program."
	Smalltalk exit: 1! !

FileStream subclass: #StdIOReadStream
	instanceVariableNames: ''
	classVariableNames: 'Stdin' poolDictionaries: '' category: 'Streams'!

!StdIOReadStream class methodsFor: 'accessing'!
stdin
	^Stdin ifNil: [Stdin := self standardStream: 'stdin']!

startUp
	Stdin ifNotNil: [Stdin reopen]! !
