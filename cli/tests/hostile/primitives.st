"Case n calls primitive n \\ 600 with generated receivers and arguments. Each is made anew, so that the
primitive may ruin it without ruining the image."!

Object subclass: #Triple instanceVariableNames: 'a b c' classVariableNames: '' poolDictionaries: '' category: 'Tests'!

!Triple methodsFor: 'samples'!
a: x b: y c: z
	a := x. b := y. c := z!

sum
	^{a. b. c}!

with: x
	| y |
	y := 1 @ 2.
	^thisContext shallowCopy swapSender: nil; yourself!

dead
	^thisContext!

block: x
	| shared |
	^[:y | shared := x. ^{a. y}]! !

| leftOut number make values class process |
"Saving, quitting, stopping, idling, and those that would turn on the image's own workings."
leftOut := #(0 97 113 114 117 120 121 124 125 134 136 230 242 247).
class := [Triple shallowCopy instVarAt: 3 put: (Hostile below: 32) * 65536 + (Hostile pick: #(0 0 1 3 6 300)); yourself].
process := [[Hostile giveUp] newProcess priority: (Hostile pick: #(10 60))].
make := [(Hostile pick: values) value].
values := {[nil]. [true]. [$a]. [1.5]. [Float nan + 0]. [1.0e300 * 2]. [Hostile pick: #(-1 0 1 2 3)]. [Hostile below: 8]. [Hostile pick: #(60 61 70 83 85 118 148 201 255 256 300)].
	[Hostile pick: {SmallInteger maxVal. SmallInteger minVal. 1 bitShift: 32. 65535}].
	[(Hostile pick: #(1 -1)) bitShift: (Hostile pick: #(62 63 64 127 700))]. [LargePositiveInteger new: (Hostile below: 20)].
	[Object new]. [3 @ 4]. ['text' copy]. [ByteArray new: (Hostile pick: #(0 1 8 256))]. [WordArray new: (Hostile below: 4)].
	[WeakArray new: 2]. [Array new: (Hostile pick: #(0 1 200 300))]. [{make value}]. [{make value}]. [{make value. make value}].
	[Triple new a: make value b: make value c: make value]. [Triple new a: nil b: nil c: (Hostile pick: #(nil 0 1))].
	[{1. 2} setIsReadOnlyObject: true; yourself]. ['text' copy setIsReadOnlyObject: true; yourself]. class. class. process.
	[(#(83 84 100 119) includes: number) ifTrue: [Hostile pick: #(sum with: dead unknown)]].
	[(Triple compiledMethodAt: (Hostile pick: #(sum with: dead))) shallowCopy]. [Triple new block: 1]. [[Triple new]].
	[Triple new with: 1]. [Triple new dead]. [MethodContext basicNew: (Hostile below: 3)]. [FullBlockClosure basicNew: 1]}.
Hostile casesDo: [:case | | answered |
	answered := 0.
	number := case \\ 600.
	((leftOut includes: number) or: [number between: 266 and: 519]) ifFalse: [
		0 to: 4 do: [:count | | selector |
			selector := Object compile: (#('try' 'try: a' 'try: a with: b' 'try: a with: b with: c' 'try: a with: b with: c with: d') at: count + 1),
				' <primitive: ', number printString, ' error: code> ^#failed'.
			(#(60 150 150 40 40) at: count + 1) timesRepeat: [| receiver arguments |
				receiver := make value.
				arguments := (1 to: count) collect: [:index | make value].
				Hostile apart: [(receiver perform: selector withArguments: arguments) == #failed ifFalse: [answered := answered + 1]]]].
		Smalltalk garbageCollect].
	answered]!
