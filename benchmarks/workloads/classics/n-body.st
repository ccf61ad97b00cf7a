"Floats in instance variables that keep changing: bodies that attract each other in pairs."

Benchmark subclass: #NBodyBenchmark
	instanceVariableNames: ''
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Classics'!

Object subclass: #MassPoint
	instanceVariableNames: 'x y z vx vy vz mass'
	classVariableNames: '' poolDictionaries: '' category: 'Benchmarks-Classics'!

!MassPoint methodsFor: 'accessing'!
x
	^x!

y
	^y!

z
	^z!

mass
	^mass!

mass: aFloat radius: radius speed: speed
	mass := aFloat.
	x := radius.
	y := radius / 7.0.
	z := radius / -19.0.
	vx := speed / -7.0.
	vy := speed.
	vz := speed / 23.0! !

!MassPoint methodsFor: 'moving'!
pushX: dx y: dy z: dz by: factor
	vx := vx + (dx * factor).
	vy := vy + (dy * factor).
	vz := vz + (dz * factor)!

attract: other for: time
	| dx dy dz square strength |
	dx := other x - x.
	dy := other y - y.
	dz := other z - z.
	square := (dx * dx) + (dy * dy) + (dz * dz).
	strength := time / (square * square sqrt).
	self pushX: dx y: dy z: dz by: other mass * strength.
	other pushX: dx y: dy z: dz by: 0.0 - (mass * strength)!

moveFor: time
	x := x + (vx * time).
	y := y + (vy * time).
	z := z + (vz * time)!

kineticEnergy
	^0.5 * mass * ((vx * vx) + (vy * vy) + (vz * vz))! !

!NBodyBenchmark methodsFor: 'workload'!
advance: bodies by: time
	1 to: bodies size do: [:first |
		first + 1 to: bodies size do: [:second | (bodies at: first) attract: (bodies at: second) for: time]].
	bodies do: [:each | each moveFor: time]!

run
	| bodies |
	bodies := (0 to: 4) collect: [:orbit |
		orbit = 0
			ifTrue: [MassPoint new mass: 1.0 radius: 0.0 speed: 0.0]
			ifFalse: [MassPoint new mass: orbit / 8192.0 radius: orbit * 2.0 speed: 1.0 / (orbit * 2.0) sqrt]].
	30000 timesRepeat: [self advance: bodies by: 0.015625].
	^((bodies inject: 0.0 into: [:sum :each | sum + each kineticEnergy]) * 1.0e11) truncated!

expected
	^11811657! !
