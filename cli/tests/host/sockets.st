"A socket that waits only on its semaphores, so that a lost signal hangs the test."
Object subclass: #Socket instanceVariableNames: 'handle changed readable writable' classVariableNames: '' poolDictionaries: '' category: 'Tests'!

!Socket methodsFor: 'testing'!
initialize
	changed := Semaphore new. readable := Semaphore new. writable := Semaphore new!

handle
	^handle!

family: family type: type
	handle := nil socketCreate3Semaphores: family with: type with: 0 with: 0 with: changed register with: readable register with: writable register!

from: listener
	handle := nil socketAccept3Semaphores: listener with: 0 with: 0 with: changed register with: readable register with: writable register!

status
	^nil socketConnectionStatus: handle!

settle
	| status |
	[(status := self status) = 1] whileTrue: [changed wait].
	^status!

awaitEnd
	| status |
	[(status := self status) = 2] whileTrue: [changed wait].
	^status!

listen
	nil socketListenOnPortBacklogInterface: handle with: 0 with: 1024 with: #[127 0 0 1].
	^nil socketLocalPort: handle!

nextCaller
	self settle.
	^Socket new from: handle!

awaitData
	[nil socketReceiveDataAvailable: handle] whileFalse: [self status = 2 ifFalse: [^false]. readable wait].
	^true!

read
	| buffer |
	self awaitData ifFalse: [^nil].
	buffer := String new: 9000.
	^buffer copyFrom: 1 to: (nil socketReceiveDataBufCount: handle with: buffer with: 1 with: buffer size)!

write: data
	| next |
	next := 1.
	[next <= data size] whileTrue: [
		[nil socketSendDone: handle] whileFalse: [writable wait].
		next := next + (nil socketSendDataBufCount: handle with: data with: next with: data size - next + 1)]!

echo
	| data |
	[(data := self read) isNil] whileFalse: [self write: data].
	nil socketCloseConnection: handle; socketDestroy: handle! !

