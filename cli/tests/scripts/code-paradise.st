"Declares CodeParadise's primitives, and answers the answers that are wrong."!
!Object methodsFor: 'checks'!
cat: other <primitive: 'primitiveStringConcatenate:' module: 'CpSystemPlugin'> ^#failed!
order: other <primitive: 'primitiveStringAsciiCompare:' module: 'CpSystemPlugin'> ^#failed!
upper <primitive: 'primitiveStringAsUppercase' module: 'CpSystemPlugin'> ^#failed!
tokens: delimiters <primitive: 'primitiveStringFindTokens:' module: 'CpSystemPlugin'> ^#failed!
place: character <primitive: 'primitiveStringIndexOf:' module: 'CpSystemPlugin'> ^#failed!
has: part <primitive: 'primitiveStringIncludesSubstring:' module: 'CpSystemPlugin'> ^#failed!
textHash <primitive: 'primitiveStringHash' module: 'CpSystemPlugin'> ^#failed!
trimmed <primitive: 'primitiveStringTrim' module: 'CpSystemPlugin'> ^#failed!
parsed <primitive: 'primitiveStringAsNumber' module: 'CpSystemPlugin'> ^#failed!
printed: base <primitive: 'primitiveNumberPrintStringBase:' module: 'CpSystemPlugin'> ^#failed!
power: exponent <primitive: 'primitiveNumberRaisedTo:' module: 'CpSystemPlugin'> ^#failed!
drawn <primitive: 'primitiveIntegerAtRandom' module: 'CpSystemPlugin'> ^#failed!
isBare <primitive: 'primitiveSymbolIsLiteralSymbol' module: 'CpSystemPlugin'> ^#failed!
register: symbol <primitive: 'primitiveSymbolRegister:' module: 'CpSystemPlugin'> ^#failed!
unique: text <primitive: 'primitiveSymbolFromString:' module: 'CpSystemPlugin'> ^#failed!
variable: name <primitive: 'primitiveEnvironmentVariableAt:' module: 'CpSystemPlugin'> ^#failed!
variable: name put: text <primitive: 'primitiveEnvironmentVariableAt:put:' module: 'CpSystemPlugin'> ^#failed! !

| made |
made := '' class unique: 'new'.
nil register: #old; variable: 'MINE' put: 'yes'.
Smalltalk garbageCollect.
{('ab' cat: #c) -> 'abc'. ('ab' cat: 3) -> #failed. ('ab' order: 'abc') -> 1. ('b' order: 'abc') -> 3.
'a-z' upper -> 'A-Z'. (' a, b,' tokens: ', ') -> #('a' 'b'). ('abc' place: $c) -> 3. ('abc' place: 3) -> 0.
('abc' has: 'bc') -> true. 'a' textHash -> (16r3400 + 97 * 1664525 bitAnd: 16rFFFFFFF). ' a b ' trimmed -> 'a b'.
'-2.5e1' parsed class -> SmallInteger. '0.25' parsed -> 0.25. '16rff' parsed -> 255. '1x' parsed -> #failed. '40r1' parsed -> #failed.
(-255 printed: 16) -> '16r-ff'. (2.0 printed: 10) -> '2'. (1.5e21 printed: 10) -> '1.5e+21'. (1.0e-7 printed: 10) -> '1e-7'.
(5 printed: 1) -> #failed. (2.0 power: -1) -> 0.5. 1 drawn -> 1. 0 drawn -> #failed.
#at:put: isBare -> true. #+ isBare -> true. 'a b' isBare -> false.
(('' class unique: 'new') == made) -> true. ((nil unique: 'old') == #old) -> true. (Array unique: 'other') -> #failed.
(nil variable: 'MINE') -> 'yes'. (nil variable: 'TERM') -> 'xterm'. (nil variable: 'no such') -> nil}
	reject: [:each | each key = each value]
