"A token passed round a ring of processes, each waiting on its own Semaphore."

Benchmark subclass: #ProcessSwitchesBenchmark
	instanceVariableNames: 'token'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Mechanisms'!

!ProcessSwitchesBenchmark methodsFor: 'workload'!
relayFrom: inbox to: outbox
	60000 timesRepeat: [
		inbox wait.
		token := token + 1.
		outbox signal]!

run
	| inboxes done |
	token := 0.
	done := Semaphore new.
	inboxes := (1 to: 10) collect: [:each | Semaphore new].
	inboxes withIndexDo: [:inbox :index |
		[self relayFrom: inbox to: (inboxes at: index \\ inboxes size + 1).
		done signal] fork].
	inboxes first signal.
	inboxes size timesRepeat: [done wait].
	^token!

expected
	^600000! !
