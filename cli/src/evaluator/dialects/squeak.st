"Squeak from version 2 on, Scratch, Etoys and Cuis 3."
node := Compiler new compile: source in: class notifying: nil ifFail: [nil].
class
	perform: ((class respondsTo: #addSelectorSilently:withMethod:)
		ifTrue: [#addSelectorSilently:withMethod:]
		ifFalse: [#addSelector:withMethod:])
	with: node selector
	with: ((node respondsTo: #generate) ifTrue: [node perform: #generate] ifFalse: [node generate: #(0 0 0 0)]).!

!Process class methodsFor: 'adding'!
textForEvaluator: text
	| out code |
	out := WriteStream on: (String new: text size).
	text do: [:each |
		code := each asciiValue = 13 ifTrue: [10] ifFalse: [each asciiValue bitAnd: 16r1FFFFF].
		code < 128
			ifTrue: [out nextPut: (Character value: code)]
			ifFalse: [self encode: code leading: 128 room: 64 on: out]].
	^out contents!

encode: code leading: marks room: room on: out
	(marks > 128 and: [code < room]) ifTrue: [^out nextPut: (Character value: marks + code)].
	self encode: code // 64 leading: marks + room room: room // 2 on: out.
	out nextPut: (Character value: code \\ 64 + 128)!

textFromEvaluator: bytes
	| code out |
	(bytes respondsTo: #utf8ToSqueak) ifTrue: [^bytes utf8ToSqueak].
	out := WriteStream on: String new.
	code := 0.
	bytes do: [:each |
		each asciiValue < 128
			ifTrue: [out nextPut: each]
			ifFalse: [
				each asciiValue >= 192
					ifTrue: [code := each asciiValue - 192]
					ifFalse: [
						code < 4 ifFalse: [self error: 'this image has no characters beyond Latin-1'].
						out nextPut: (Character value: code * 64 + each asciiValue - 128)]]].
	^out contents! !

"Nobody can see a debugger, a question or the Transcript."!

!Parser methodsFor: 'replacing'!
notify: message at: location
	Process syntaxError: message in: source contents at: location! !

!Debugger class methodsFor: 'replacing'!
openOn: process context: context label: label contents: text fullView: isFull
	Process stopScript: process at: context because: label!

openContext: context label: label contents: text
	Process stopScript: Processor activeProcess at: context because: label!

openInterrupt: label onProcess: process
	Process stopScript: process at: process suspendedContext because: label! !

!PopUpMenu methodsFor: 'replacing'!
startUpWithCaption: caption
	self error: 'nobody can answer: ', caption printString! !

!FillInTheBlank class methodsFor: 'replacing'!
request: caption initialAnswer: text centerAt: place
	self error: 'nobody can answer: ', caption printString! !

!Utilities class methodsFor: 'replacing'!
authorInitials
	^'simoun'! !

!TranscriptStream methodsFor: 'adding'!
endEntry
	Process tellEvaluator: 'show' text: self contents.
	self reset!

cr
	super cr.
	self endEntry! !
