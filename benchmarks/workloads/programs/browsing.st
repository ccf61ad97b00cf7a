"What a programmer asks the tools: a browser's lists and sources, then senders and implementors."

Benchmark subclass: #BrowsingBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Programs'!

!BrowsingBenchmark methodsFor: 'workload'!
isAvailable
	^self hasCuisClasses: #(Browser MethodReference)!

browse: class selector: selector
	| browser |
	browser := (Smalltalk at: #Browser) new.
	browser setClass: class selector: selector.
	(browser messageList includes: selector) ifFalse: [self error: 'the browser lost ', selector].
	^browser classList size + browser messageCategoryList size + browser acceptedContents size!

queries
	^#(#inject:into: #printOn: #at:put: #do: #yourself)!

run
	| sum |
	sum := 0.
	self methodsOf: #(Fraction Bag Interval Heap) do: [:class :selector |
		sum := self checksum: sum with: (self browse: class selector: selector)].
	^self queries inject: sum into: [:total :each |
		self checksum: total with: (Smalltalk allCallsOn: each) size * 1000 + (Smalltalk allImplementorsOf: each) size]!

check: answer
	"The tools find this very workload among the senders, and every implementor."
	| implementors |
	implementors := 0.
	Smalltalk allBehaviorsDo: [:each | (each includesSelector: #printOn:) ifTrue: [implementors := implementors + 1]].
	^(Smalltalk allImplementorsOf: #printOn:) size = implementors
		and: [(Smalltalk allCallsOn: #inject:into:) anySatisfy: [:each | each actualClass == self class]]! !
