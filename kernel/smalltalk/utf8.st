"Text outside the image is UTF-8. A byte that is no part of a valid sequence becomes the character
16rDC00 plus its value, which no real text has, and is written back as that byte. So nothing is lost."!

Object subclass: #Utf8
	instanceVariableNames: ''
	classVariableNames: 'HighBytes' poolDictionaries: '' category: 'Text'!

!Utf8 class methodsFor: 'testing'!
isAscii: bytes
	HighBytes ifNil: [HighBytes := (ByteArray new: 128), (ByteArray new: 128 withAll: 1)].
	^(self findFirstIn: bytes among: HighBytes startingAt: 1) = 0!

findFirstIn: bytes among: table startingAt: start
	<primitive: 'primitiveFindFirstInString' module: 'MiscPrimitivePlugin'>
	^(1 to: bytes size) findFirst: [:index | (bytes basicAt: index) > 127]!

isEscape: code
	^code between: 16rDC80 and: 16rDCFF!

isUnicode: code
	^code < 16rD800 or: [code between: 16rE000 and: 16r10FFFF]! !

!Utf8 class methodsFor: 'decoding'!
decode: bytes
	"A primitive may have answered the bytes as a String."
	(self isAscii: bytes) ifTrue: [^(String new: bytes size) replaceFrom: 1 to: bytes size with: bytes startingAt: 1].
	^String streamContents: [:text | | index |
		index := 1.
		[index <= bytes size] whileTrue: [
			index := index + (self sizeOf: (text nextPut: (self characterIn: bytes at: index)) value)]]!

characterIn: bytes at: index
	| lead size code |
	lead := bytes basicAt: index.
	lead < 128 ifTrue: [^Character value: lead].
	size := self sizeFrom: lead.
	code := lead bitAnd: 127 >> size.
	index + 1 to: index + size - 1 do: [:next |
		(next <= bytes size and: [(bytes basicAt: next) between: 128 and: 191]) ifFalse: [^Character value: 16rDC00 + lead].
		code := code * 64 + (bytes basicAt: next) - 128].
	^Character value: ((size > 1 and: [(self sizeOf: code) = size and: [self isUnicode: code]])
		ifTrue: [code]
		ifFalse: [16rDC00 + lead])!

sizeFrom: lead
	(lead between: 16rC0 and: 16rF7) ifFalse: [^1].
	^lead < 16rE0 ifTrue: [2] ifFalse: [lead < 16rF0 ifTrue: [3] ifFalse: [4]]! !

!Utf8 class methodsFor: 'encoding'!
encode: text
	(self isAscii: text) ifTrue: [
		text class isBytes ifTrue: [^(ByteArray new: text size) replaceFrom: 1 to: text size with: text startingAt: 1]].
	^ByteArray streamContents: [:bytes | text do: [:each | self put: each value on: bytes]]!

put: code on: bytes
	| last |
	(code < 128 or: [self isEscape: code]) ifTrue: [^bytes nextPut: (code bitAnd: 255)].
	(self isUnicode: code) ifFalse: [^self put: 16rFFFD on: bytes].
	last := (self sizeOf: code) - 1.
	bytes nextPut: (16rFF80 >> last bitAnd: 255) + (code >> (6 * last)).
	last - 1 to: 0 by: -1 do: [:index | bytes nextPut: 128 + (code >> (6 * index) bitAnd: 63)]!

sizeOf: code
	(code < 128 or: [self isEscape: code]) ifTrue: [^1].
	^code < 16r800 ifTrue: [2] ifFalse: [code < 16r10000 ifTrue: [3] ifFalse: [4]]! !
