"Files and the standard streams, as UTF-8 text read and written through the FilePlugin. Sizes and
positions count bytes."!

"It may have read ahead: the character peeked, and after that the spare bytes."
Stream subclass: #FileStream
	instanceVariableNames: 'name handle peeked spare'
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
	^self primDelete: path asUtf8Bytes!

primDelete: path
	<primitive: 'primitiveFileDelete' module: 'FilePlugin'>
	^FileError signal: 'cannot delete ', path asString!

standardStream: aString
	^self new setName: aString; reopen!

standardHandles
	<primitive: 'primitiveFileStdioHandles' module: 'FilePlugin'>
	^self primitiveFailed! !

!FileStream methodsFor: 'opening'!
open: path forWriting: aBoolean
	name := path.
	handle := self primOpen: path asUtf8Bytes writable: aBoolean!

setName: aString
	name := aString!

reopen
	"For a standard stream."
	peeked := spare := nil.
	handle := self class standardHandles at: (#('stdin' 'stdout' 'stderr') indexOf: name)!

name
	^name!

close
	handle ifNotNil: [self primClose: handle].
	handle := nil! !

!FileStream methodsFor: 'reading'!
peek
	^peeked ifNil: [
		self nextByte ifNotNil: [:byte |
			peeked := byte < 128 ifTrue: [Character value: byte] ifFalse: [self characterFrom: byte]]]!

next
	| character |
	character := self peek.
	peeked := nil.
	^character!

atEnd
	^self peek isNil!

upToEnd
	^(ByteArray streamContents: [:bytes |
		bytes nextPutAll: self readAhead.
		peeked := spare := nil.
		[(bytes nextPutAll: (self read: 65536)) isEmpty] whileFalse]) asString!

collectionSpecies
	^String! !

!FileStream methodsFor: 'private'!
readAhead
	^(peeked ifNil: [#[]] ifNotNil: [peeked asUtf8Bytes]), (spare ifNil: [#[]])!

nextByte
	| byte |
	spare ifNil: [^(self read: 1) at: 1 ifAbsent: []].
	byte := spare first.
	spare := spare size > 1 ifTrue: [spare allButFirst].
	^byte!

characterFrom: lead
	| bytes byte character |
	bytes := ByteArray with: lead.
	[bytes size < (Utf8 sizeFrom: lead) and: [(byte := self nextByte) notNil]] whileTrue: [bytes := bytes copyWith: byte].
	character := Utf8 characterIn: bytes at: 1.
	spare := (bytes allButFirst: (Utf8 sizeOf: character value)), (spare ifNil: [#[]]).
	spare isEmpty ifTrue: [spare := nil].
	^character!

read: count
	| buffer |
	buffer := ByteArray new: count.
	^buffer first: (self primRead: handle into: buffer startingAt: 1 count: count)! !

!FileStream methodsFor: 'writing'!
nextPut: aCharacter
	self nextPutAll: (aCharacter isInteger ifTrue: [ByteArray with: aCharacter] ifFalse: [aCharacter asUtf8Bytes]).
	^aCharacter!

nextPutAll: aCollection
	| bytes |
	bytes := aCollection isString ifTrue: [aCollection asUtf8Bytes] ifFalse: [aCollection].
	bytes class isBytes ifFalse: [^super nextPutAll: aCollection].
	(peeked notNil or: [spare notNil]) ifTrue: [self position: self position].
	bytes isEmpty ifFalse: [self primWrite: handle from: bytes startingAt: 1 count: bytes size].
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
	^(self primGetPosition: handle) - self readAhead size!

position: anInteger
	peeked := spare := nil.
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
