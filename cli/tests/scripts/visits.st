"Saves and quits as the image's own menu does. On each later start it lets the user interface run,
notes how many debuggers have opened, and saves again."
| clock last watch save resumed |
clock := [((Smalltalk at: #WorldState) respondsTo: #lastCycleTime)
	ifTrue: [(Smalltalk at: #WorldState) perform: #lastCycleTime]
	ifFalse: [World perform: #lastStepTime]].
watch := [10 timesRepeat: [
	last := clock value.
	[clock value = last] whileTrue: [(Delay forMilliseconds: 20) wait]]].
"Etoys runs a cycle of its user interface as it starts up, so it saves from that process, or the two would collide."
resumed := Semaphore new.
save := (Smalltalk includesKey: #SmalltalkImage)
	ifTrue: [[
		(Smalltalk at: #WorldState) perform: 'addDeferredUIMessage:' asSymbol with: [
			(Smalltalk at: #SmalltalkImage) current snapshot: true andQuit: true.
			resumed signal].
		resumed wait]]
	ifFalse: [[Smalltalk snapshot: true andQuit: true]].
watch value.
1 to: 5 do: [:count |
	save value.
	watch value.
	(StandardFileStream new open: 'FOLDER/visit', count printString forWrite: true)
		nextPutAll: count printString, ' with ', Debugger allInstances size printString, ' debuggers';
		close]
