"In Etoys: writes a project with a scripted object to a file. Each later start opens the last file,
runs the script, notes where the object went, and writes the next."
| folder write project star last resumed |
folder := FileDirectory on: 'FOLDER'.
Utilities setAuthorInitials: 'x'.
write := [:number |
	project := Project newMorphic.
	project world viewBox: Display boundingBox.
	project world addMorph: (star := StarMorph new position: number * 100 @ 50; name: 'Wanderer'; yourself).
	star setProperty: #planets toValue: (Dictionary new at: 'earth' put: number * 1.5; yourself).
	star assuredPlayer assureUniClass.
	star player class compileSilently: 'wander self costume left: self costume left + 7' classified: #scripts.
	project thumbnail ifNil: [project makeThumbnail].
	project exportSegmentWithChangeSet: nil fileName: 'trip', number printString, '.pr' directory: folder withoutInteraction: true].
last := WorldState lastCycleTime.
[WorldState lastCycleTime = last] whileTrue: [(Delay forMilliseconds: 20) wait].
resumed := Semaphore new.
Processor activeProcess priority: Processor userInterruptPriority.
1 to: 5 do: [:count |
	write value: count.
	WorldState addDeferredUIMessage: [SmalltalkImage current snapshot: true andQuit: true. resumed signal].
	resumed wait.
	project := [ProjectLoading
			openName: nil
			stream: (folder readOnlyFileNamed: 'trip', count printString, '.pr')
			fromDirectory: folder
			withProjectView: nil]
		on: ProjectEntryNotification do: [:notification | notification return: notification projectToEnter].
	last := project world submorphNamed: 'Wanderer'.
	last player perform: 'wander' asSymbol.
	(folder newFileNamed: 'visit', count printString)
		print: (Array with: last == star with: last left with: ((last valueOfProperty: #planets) at: 'earth'));
		close]
