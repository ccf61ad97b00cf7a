'Profiling from inside an image that runs on Simoun. File this in, then evaluate, say:

	[10000 factorial printString] flamegraphTo: ''factorial.svg'''!

!BlockClosure methodsFor: 'profiling'!
flamegraphTo: fileName
	"Evaluate the receiver and answer its value. Write a profile of what every process does meanwhile.
	The name may also end in .folded, .pb.gz, .json or .txt, for the other formats."
	| profile |
	profile := self primitiveOpenProfile: fileName.
	^self ensure: [self primitiveCloseProfile: profile]!

primitiveOpenProfile: fileName
	<primitive: 'primitiveOpenProfile' module: 'ProfilerPlugin'>
	^self error: 'Cannot profile to ', fileName printString,
		': that takes Simoun, and a writable file ending in .svg, .folded, .pb.gz, .json or .txt'!

primitiveCloseProfile: profile
	<primitive: 'primitiveCloseProfile' module: 'ProfilerPlugin'>
	^self error: 'The profile could not be written'! !

!String methodsFor: 'profiling'!
writeRetainers
	"Write to the file of this name which objects retain the most memory."
	^self primitiveWriteRetainers: self!

primitiveWriteRetainers: fileName
	<primitive: 'primitiveWriteRetainers' module: 'ProfilerPlugin'>
	^self error: 'Cannot write the retainers: that takes Simoun, and a writable file'! !
