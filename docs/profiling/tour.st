"A little of everything, for the flamegraph in the README."
20 timesRepeat: [
	| words |
	words := (1 to: 30000) collect: [:each | (each * 7919 \\ 10007) printString].
	words asSet asSortedCollection first.
	6000 factorial printString size].
'done'
