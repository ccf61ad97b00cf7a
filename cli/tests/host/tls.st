"For each certificate and server name: how the handshake ended, the verdict, the peer's name, and what got through."
#(('good' 'localhost') ('good' '') ('good' '127.0.0.1') ('unknown' 'localhost') ('old' 'localhost')) do: [:case |
	| client server buffer count report pass |
	client := nil create. server := nil create. buffer := String new: 4096. count := 0.
	nil setStringProperty: server with: 1 with: case first; setStringProperty: client with: 2 with: case last.
	[(count := nil connect: client with: buffer with: 1 with: count with: buffer) > 0]
		whileTrue: [count := nil accept: server with: buffer with: 1 with: count with: buffer].
	report := count printString, ' ', (nil getIntProperty: client with: 3) printString, ' ', (nil getStringProperty: client with: 0).
	pass := [:text :from :to |
		count := nil encrypt: from with: text with: 1 with: text size with: buffer.
		report := report, ' ', (buffer copyFrom: 1 to: (nil decrypt: to with: buffer with: 1 with: count with: buffer))].
	count = 0 ifTrue: [pass value: 'ping' value: client value: server; value: 'pong' value: server value: client].
	report say]!
