"Goes before the scripts that run on two VMs. They write one line to out for each random case."
| out seed next below pick words digest say attempt |
out := WriteStream on: String new.
seed := 1980.
next := [seed := seed * 16807 \\ 2147483647].
below := [:limit | next value // 16 \\ limit].
pick := [:choices | choices at: (below value: choices size) + 1].
words := [:bitmap |
	1 to: bitmap size do: [:index | | word |
		word := (below value: 65536) * 65536 + (below value: 65536).
		bitmap basicAt: index put: (pick value:
			{word. word. word. word. 0. word bitOr: 16rFF000000. word bitAnd: 16rFFFFFF. word bitAnd: 16rFF00F0F0})].
	bitmap].
digest := [:bits | | sum |
	sum := 0.
	1 to: bits basicSize do: [:index | sum := sum * 1000003 + (bits basicAt: index) \\ 2147483647].
	sum].
say := [:values | values do: [:each | out nextPutAll: each printString; nextPut: $ ]. out newLine].
attempt := [:block | block on: Error do: [:error | error return: #failed]].
Utilities classPool at: #AuthorName put: 'test'; at: #AuthorInitials put: 'test'.
