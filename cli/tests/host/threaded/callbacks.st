| callback done gate order |
{Runner same. Runner worker} do: [:runner | | deeper |
	(runner call: 'sum' with: {Callback on: [:n | (Array new: 1000) size + n]. 20}) is: 20210.
	(runner call: 'call' with: {Callback on: [:n | Smalltalk garbageCollect. (Delay forMilliseconds: 1) wait. n negated]. 8}) is: -7.
	deeper := Callback on: [:n | n = 0 ifTrue: [100] ifFalse: [runner call: 'call' with: {deeper. n - 1}]].
	(runner call: 'call' with: {deeper. 10}) is: 111.
	callback := Callback new types: #((i8 double) (i8 double) float) do: [:arguments :result |
		result store644: 8 put: ((arguments load639: 0) load644: 8) * ((arguments load639: 8) load643: 0)].
	(runner call: 'weigh' types: #(double pointer) with: {callback}) is: 6.0.
	nil unregisterCallback: callback data. (nil unregisterCallback: callback data) is: #failed.
	"It may be let go while it runs."
	callback := Callback on: [:n | nil unregisterCallback: callback data. n].
	(runner call: 'call' with: {callback. 1}) is: 2].

"Threads that C has started call back at once, while the image waits."
done := Semaphore new.
Runner same call: 'start_threads' with: {Callback on: [:n | done signal. n * n]}.
40 timesRepeat: [done wait].
(Runner worker call: 'join_threads' with: #()) is: 4 * 385.

"On the VM's thread, a callback that is ready first still returns after the one inside it."
gate := Semaphore new. order := OrderedCollection new.
[order add: (Runner same call: 'call' with: {Callback on: [:n | done signal. gate wait. n]. 10}). done signal] fork.
done wait.
order add: (Runner same call: 'call' with: {Callback on: [:n | gate signal. (Delay forMilliseconds: 5) wait. order size is: 0. n]. 20}).
done wait.
order asSortedCollection asArray is: #(11 21).
