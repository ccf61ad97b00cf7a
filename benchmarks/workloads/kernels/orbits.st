"Floats in small immutable objects: planets that attract each other."

Benchmark subclass: #OrbitsBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

Object subclass: #OrbitVector
	instanceVariableNames: 'x y z'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

Object subclass: #OrbitBody
	instanceVariableNames: 'mass position velocity'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Kernels'!

!OrbitVector class methodsFor: 'instance creation'!
x: x y: y z: z
	^self new setX: x y: y z: z! !

!OrbitVector methodsFor: 'arithmetic'!
setX: newX y: newY z: newZ
	x := newX.
	y := newY.
	z := newZ!

x
	^x!

y
	^y!

z
	^z!

+ other
	^OrbitVector x: x + other x y: y + other y z: z + other z!

- other
	^OrbitVector x: x - other x y: y - other y z: z - other z!

* factor
	^OrbitVector x: x * factor y: y * factor z: z * factor!

dot: other
	^(x * other x) + (y * other y) + (z * other z)!

length
	^(self dot: self) sqrt! !

!OrbitBody methodsFor: 'moving'!
mass: aFloat position: place velocity: speed
	mass := aFloat.
	position := place.
	velocity := speed!

mass
	^mass!

position
	^position!

fallTowards: other for: time
	| offset distance |
	offset := other position - position.
	distance := offset length.
	velocity := velocity + (offset * (other mass * time / (distance * distance * distance)))!

driftFor: time
	position := position + (velocity * time)! !

!OrbitsBenchmark methodsFor: 'workload'!
solarSystem
	| bodies rest |
	rest := OrbitVector x: 0.0 y: 0.0 z: 0.0.
	bodies := OrderedCollection with: (OrbitBody new mass: 1.0 position: rest velocity: rest).
	1 to: 5 do: [:orbit |
		bodies add: (OrbitBody new
			mass: orbit / 65536.0
			position: (OrbitVector x: orbit asFloat y: 0.0 z: orbit / 16.0)
			velocity: (OrbitVector x: 0.0 y: 1.0 / orbit sqrt z: 0.0))].
	^bodies!

run
	| bodies |
	bodies := self solarSystem.
	8000 timesRepeat: [
		bodies do: [:body |
			bodies do: [:other | other == body ifFalse: [body fallTowards: other for: 0.0078125]]].
		bodies do: [:body | body driftFor: 0.0078125]].
	^((bodies inject: 0 into: [:sum :each | sum + each position length]) * 1000000) rounded!

expected
	^15055165! !
