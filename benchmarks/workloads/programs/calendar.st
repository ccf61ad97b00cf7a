"The image's dates, times and durations: a timetable that is computed, printed and parsed back."

Benchmark subclass: #CalendarBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

!CalendarBenchmark methodsFor: 'workload'!
isAvailable
	^self hasCuisClasses: #(DateAndTime Duration)!

run
	| moments start step moment sum |
	moments := Smalltalk at: #DateAndTime.
	start := moments fromString: '1999-12-24T18:30:00+00:00'.
	step := (Smalltalk at: #Duration) days: 3 hours: 7 minutes: 11 seconds: 13.
	moment := start.
	sum := 0.
	3000 timesRepeat: [
		moment := moments fromString: (moment + step) printString.
		sum := self checksum: sum with: moment yearNumber + moment dayOfYear + moment hour + (moment - start) days.
		sum := self checksum: sum with: (self checksumOf: moment date weekday, (moment - start) printString)].
	^sum!

expected
	^858187! !
