| check path handle buffer forged first |
check := [:value :expected | value = expected ifFalse: [self error: value printString, ' is not ', expected printString]].
path := Folder, '/sub/a'.
check value: (nil onFileOpen: path with: true) value: #failed.
check value: (nil onDirectoryCreate: Folder, '/sub') value: nil.
check value: (nil onDirectoryCreate: Folder, '/sub') value: #failed.
check value: (nil onFileOpen: path with: false) value: #failed.

handle := nil onFileOpenNew: path.
check value: (nil onFileOpenNew: path) value: #failed.
check value: (nil onFileWrite: handle with: '.abcdefgh' with: 2 with: 8) value: 8.
check value: (nil onFileWrite: handle with: 'abc' with: 2 with: 3) value: #failed.
check value: (nil onFileSize: handle) value: 8.
check value: (nil onFileAtEnd: handle) value: true.
nil onFileSetPosition: handle with: 0.
check value: (nil onFileRead: handle with: (WordArray new: 3) with: 1 with: 3) value: 2.
nil onFileTruncate: handle with: 5; onFileSetPosition: handle with: 3.
buffer := '....' copy.
check value: (nil onFileRead: handle with: buffer with: 2 with: 3) value: 2.
check value: buffer value: '.de.'.
check value: (nil onFileSync: handle) value: nil.

"Only a handle that this run made, and has not closed, names a file."
forged := handle copy at: 1 put: (handle first bitXor: 1); yourself.
{forged. ByteArray new: 24. 'handle'. nil. 3} do: [:each | check value: (nil onFileSize: each) value: #failed].
check value: (nil onFileClose: handle) value: nil.
check value: (nil onFileSize: handle) value: #failed.
handle := nil onFileOpen: path with: false.
check value: (nil onFileWrite: handle with: 'x' with: 1 with: 1) value: #failed.

nil onFileRename: path with: Folder, '/sub/b'.
path := Folder, '/sub/b'.
first := nil onDirectoryLookup: Folder, '/sub' with: 1.
check value: {first at: 1. first at: 4. first at: 5} value: #('b' false 5).
check value: (nil onDirectoryLookup: Folder, '/sub' with: 2) value: nil.
check value: (nil onDirectoryLookup: Folder, '/none' with: 1) value: #failed.
check value: (nil onDirectoryEntry: Folder, '/sub' with: 'b') value: first.

nil onChangeMode: path with: 8r640.
check value: (nil onFileAttribute: path with: 2) value: (nil onFileMasks at: 4) + 8r640.
check value: ((nil onFileAttributes: path with: 1) at: 10) value: (first at: 3).
check value: nil onFileMasks first value: 8r170000.
first := nil onOpendir: Folder, '/sub'.
check value: first first value: 'b' asByteArray.
check value: (nil onReaddir: first last) value: nil.
check value: (nil onRewinddir: first last) first value: first first.
nil onClosedir: first last.
check value: (nil onReaddir: first last) value: #failed.

check value: (nil onDirectoryDelete: Folder, '/sub') value: #failed.
nil onFileDelete: path.
check value: (nil onFileExists: path) value: false.
check value: (nil onDirectoryDelete: Folder, '/sub') value: nil.

"Deleting a file also takes a directory, if that is empty."
nil onDirectoryCreate: Folder, '/sub'; onDirectoryCreate: path.
check value: (nil onFileDelete: Folder, '/sub') value: #failed.
check value: (nil onFileDelete: path) value: nil.
check value: (nil onFileExists: path) value: false.

"A path that is too long is not merely absent."
path := (String new: 5000) atAllPut: $a; yourself.
check value: (nil onDirectoryEntry: Folder with: path) value: #failed.
check value: (nil onFileExists: path) value: #failed.
check value: (nil onFileAttribute: path with: 13) value: #failed!
