| small large buffer format function worker task done |
small := #(i8 double). large := {#i16. small. #i32}.
small asType structByteSize is: 16. large asType structByteSize is: 32. large asType offsets is: #(0 8 24).
#u16 asType typeByteSize is: 2. #() asType is: #failed. #unknown asType is: #failed.

{Runner same. Runner worker. Runner main} do: [:runner | | same bytes |
	same := [:type :value | runner call: 'same_', type types: {type. type} with: {value}].
	#((u8 i8 8) (u16 i16 16) (u32 i32 32) (u64 i64 64)) do: [:each | | count |
		count := 1 bitShift: each last.
		{0. count - 1} do: [:fits | (same value: each first value: fits) is: fits].
		{count / -2. -1. count / 2 - 1} do: [:fits | (same value: (each at: 2) value: fits) is: fits].
		{-1. count. nil. 1.0} do: [:misfit | (same value: each first value: misfit) is: #failed].
		{count / -2 - 1. count / 2} do: [:misfit | (same value: (each at: 2) value: misfit) is: #failed]].
	(same value: #u8 value: $A) is: 65.
	(same value: #float value: 1.5) is: 1.5. (same value: #double value: 1.0e300) is: 1.0e300.
	buffer := nil fFIAllocate: 32.
	(same value: #pointer value: buffer) is: buffer. (same value: #pointer value: (ByteArray new: 8)) is: #failed.
	(runner call: 'same_u8' types: #(void u8) with: #(1)) is: runner.
	(runner call: 'same_u8' types: #(u8 u8) with: #(1 2)) is: #failed.
	(runner call: 'mixed' types: #(double i8 float u16 double) with: #(-1 0.5 3 0.25)) is: 554.0.
	(runner call: 'spilled' types: #(i64 i64 i64 i64 i64 i64 i64 i64 i64 i8) with: #(1 1 1 1 1 1 2 3 -4)) is: -3674.

	buffer store632: 0 put: 7; store644: 8 put: 1.25.
	bytes := runner call: 'heavier' types: {small. small} with: {buffer}.
	bytes first is: 7.
	nil copyFromTo: (runner call: 'heavier' types: {small. small} with: {bytes}) with: buffer with: 16.
	(buffer load644: 8) is: 5.0.
	buffer store634: 0 put: -2; store644: 16 put: 3.0; store636: 24 put: 9.
	nil copyFromTo: (runner call: 'swapped' types: {large. large} with: {buffer}) with: buffer with: 32.
	{buffer load634: 0. buffer load644: 16. buffer load636: 24} is: #(9 6.0 -2).
	{ByteArray new: 15. ExternalAddress new: 8} do: [:bad | (runner call: 'heavier' types: {small. small} with: {bad}) is: #failed].

	format := nil fFIAllocate: 8.
	nil copyFromTo: '%d %.1f' with: format with: 7.
	function := Function new name: 'sprintf' types: #(int pointer pointer int double) fixed: 2.
	(runner invoke: function with: {buffer. format. 42. 2.5}) is: 6.
	nil copyFromTo: buffer with: (bytes := String new: 6) with: 6. bytes is: '42 2.5'].

"A handle that has been freed fails."
function := Function named: 'abs' types: #(int int).
worker := Runner worker.
done := Handled new handle: function definition handle copy.
function definition freeDefinition. done freeDefinition is: #failed.
(worker invoke: function with: #(1)) is: #failed.
(nil loadSymbolFromModule: 'absent' with: 'threaded') is: #failed.
(nil loadSymbolFromModule: 'primitiveLoadSymbolFromModule' with: nil) class is: ExternalAddress.

"The image can lay out a call's arguments and its result itself."
done := Semaphore new.
function := Function named: 'mixed' types: #(double i8 float u16 double).
large := (1 to: 5) collect: [:each | nil fFIAllocate: 8].
(large at: 1) store632: 0 put: -1. (large at: 2) store643: 0 put: 0.5.
(large at: 3) store633: 0 put: 3. (large at: 4) store644: 0 put: 0.25.
1 to: 4 do: [:index | buffer store639: index - 1 * 8 put: (large at: index)].
(worker performWorkerCall: function with: buffer with: large last with: done register) is: worker.
done wait. (large last load644: 0) is: 554.0.
(worker performWorkerCall: function with: (ExternalAddress new: 8) with: large last with: 0) is: #failed.
(worker performWorkerCall: function with: buffer with: (ExternalAddress new: 8) with: 0) is: #failed.

"The image runs while a worker is busy, and a released worker ends the call that it has."
done := Semaphore new.
task := worker workerCallout: (Function named: 'wait_for_gate' types: #(int)) with: #() with: done register.
(worker workerExtractReturnValue: task) is: #failed.
worker releaseWorker. Smalltalk garbageCollect.
Runner same call: 'open_gate' with: #(). done wait.
(worker workerExtractReturnValue: task) is: 5. (worker workerExtractReturnValue: task) is: #failed.
(worker call: 'abs' with: #(1)) is: #failed.
