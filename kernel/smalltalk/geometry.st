"Points and rectangles."!

Object subclass: #Point
	instanceVariableNames: 'x y'
	classVariableNames: '' poolDictionaries: '' category: 'Geometry'!

!Point class methodsFor: 'instance creation'!
x: newX y: newY
	^self basicNew setX: newX setY: newY! !

!Point methodsFor: 'accessing'!
setX: newX setY: newY
	x := newX.
	y := newY!

x
	^x!

y
	^y!

isPoint
	^true!

asPoint
	^self! !

!Point methodsFor: 'arithmetic'!
+ operand
	| other |
	other := operand asPoint.
	^x + other x @ (y + other y)!

- operand
	| other |
	other := operand asPoint.
	^x - other x @ (y - other y)!

* operand
	| other |
	other := operand asPoint.
	^x * other x @ (y * other y)!

/ operand
	| other |
	other := operand asPoint.
	^x / other x @ (y / other y)!

// operand
	| other |
	other := operand asPoint.
	^x // other x @ (y // other y)!

\\ operand
	| other |
	other := operand asPoint.
	^x \\ other x @ (y \\ other y)!

abs
	^x abs @ y abs!

negated
	^x negated @ y negated!

rounded
	^x rounded @ y rounded!

truncated
	^x truncated @ y truncated!

transposed
	^y @ x!

dotProduct: aPoint
	^x * aPoint x + (y * aPoint y)!

crossProduct: aPoint
	^x * aPoint y - (y * aPoint x)!

r
	^(self dotProduct: self) sqrt!

dist: aPoint
	^(aPoint - self) r! !

!Point methodsFor: 'comparing'!
= anObject
	^anObject isPoint and: [x = anObject x and: [y = anObject y]]!

hash
	^(x hash hashMultiply + y hash) hashMultiply!

< aPoint
	^x < aPoint x and: [y < aPoint y]!

<= aPoint
	^x <= aPoint x and: [y <= aPoint y]!

> aPoint
	^aPoint < self!

>= aPoint
	^aPoint <= self!

max: aPoint
	^(x max: aPoint x) @ (y max: aPoint y)!

min: aPoint
	^(x min: aPoint x) @ (y min: aPoint y)! !

!Point methodsFor: 'converting'!
corner: aPoint
	^Rectangle origin: self corner: aPoint!

extent: aPoint
	^Rectangle origin: self extent: aPoint!

adaptToInteger: receiver andSend: selector
	^receiver asPoint perform: selector with: self!

adaptToFraction: receiver andSend: selector
	^receiver asPoint perform: selector with: self!

adaptToFloat: receiver andSend: selector
	^receiver asPoint perform: selector with: self! !

!Point methodsFor: 'printing'!
printOn: aStream
	aStream print: x; nextPut: $@; print: y! !

"Includes its top and left edges, and not the other two."
Object subclass: #Rectangle
	instanceVariableNames: 'origin corner'
	classVariableNames: '' poolDictionaries: '' category: 'Geometry'!

!Rectangle class methodsFor: 'instance creation'!
origin: topLeft corner: bottomRight
	^self basicNew setOrigin: topLeft corner: bottomRight!

origin: topLeft extent: aPoint
	^self origin: topLeft corner: topLeft + aPoint! !

!Rectangle methodsFor: 'accessing'!
setOrigin: topLeft corner: bottomRight
	origin := topLeft.
	corner := bottomRight!

origin
	^origin!

corner
	^corner!

topLeft
	^origin!

bottomRight
	^corner!

left
	^origin x!

right
	^corner x!

top
	^origin y!

bottom
	^corner y!

width
	^corner x - origin x!

height
	^corner y - origin y!

extent
	^corner - origin!

center
	^origin + corner // 2!

area
	^(self width max: 0) * (self height max: 0)! !

!Rectangle methodsFor: 'testing'!
= anObject
	^self class == anObject class and: [origin = anObject origin and: [corner = anObject corner]]!

hash
	^origin hash hashMultiply bitXor: corner hash!

containsPoint: aPoint
	^origin <= aPoint and: [aPoint < corner]!

containsRect: aRectangle
	^origin <= aRectangle origin and: [aRectangle corner <= corner]!

intersects: aRectangle
	^(origin max: aRectangle origin) < (corner min: aRectangle corner)! !

!Rectangle methodsFor: 'combining'!
intersect: aRectangle
	^(origin max: aRectangle origin) corner: (corner min: aRectangle corner)!

merge: aRectangle
	^(origin min: aRectangle origin) corner: (corner max: aRectangle corner)!

translatedBy: delta
	^origin + delta corner: corner + delta!

insetBy: delta
	^origin + delta corner: corner - delta!

expandBy: delta
	^self insetBy: delta negated! !

!Rectangle methodsFor: 'printing'!
printOn: aStream
	aStream print: origin; nextPutAll: ' corner: '; print: corner! !
