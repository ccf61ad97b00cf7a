[| string |
string := [:longest | String withAll: ((1 to: (below value: longest)) collect: [:each | pick value: 'aaaaaAbB z'])].
1 to: 4000 do: [:case | | a b key start |
	a := string value: 200.
	b := (a copyFrom: 1 to: (below value: a size + 1)), (string value: 3).
	key := string value: 6.
	start := (below value: 40) + 1.
	say value: {case}, ({
		[a compare: b]. [a = b]. [a < b]. [a sameAs: b asUppercase]. [a hash]. [a asByteArray hash]. [digest value: a asLowercase].
		[a indexOf: $z startingAt: start]. [a findString: key startingAt: start].
		[a findString: key startingAt: start caseSensitive: false].
		[String findFirstInString: a inSet: (CharacterSet withAll: 'z') byteArrayMap startingAt: start]}
		collect: attempt)]] value.
