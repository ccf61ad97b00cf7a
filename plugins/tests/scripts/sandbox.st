| check own socket handle |
check := [:value :expected | value = expected ifFalse: [self error: value printString, ' is not ', expected printString]].
check value: {nil onHasFileAccess. nil onHasSocketAccess. nil onCanWriteImage} value: #(true true true).
own := nil onGetUntrustedUserDirectory.
socket := nil onSocketCreate: 0 with: 0 with: 0 with: 0 with: 0.

nil onDisableFileAccess.
check value: {nil onHasFileAccess. nil onHasSocketAccess. nil onCanWriteImage} value: #(false true true).
handle := nil onFileOpen: own, '/draft' with: true.
nil onFileWrite: handle with: 'mine' with: 1 with: 4; onFileClose: handle.
check value: (nil onFileRename: own, '/draft' with: own, '/notes') value: nil.
check value: (nil onDirectoryCreate: own, '/sub') value: nil.
check value: (nil onDirectoryEntry: own, '/sub/..' with: 'notes') last value: 4.
check value: (nil onDirectoryLookup: own with: 1) size value: 5.
{Folder, '/letter'. Folder, '/new'. Folder, '/shortcut'. own, ' too/new'. own, '/../letter'. own, '/link'. own, '/dangling'. own, '/..'} do: [:path |
	{nil onFileOpen: path with: true. nil onFileOpenNew: path. nil onFileDelete: path.
	nil onFileRename: path with: own, '/taken'. nil onFileRename: own, '/notes' with: path.
	nil onDirectoryCreate: path. nil onDirectoryDelete: path. nil onDirectoryLookup: path with: 1. nil onDirectoryEntry: '/' with: path.
	nil onFileExists: path. nil onFileAttribute: path with: 8. nil onChangeMode: path with: 0. nil onOpendir: path. nil tryNaming: path}
		do: [:answer | check value: {path. answer} value: {path. #failed}]].

nil onDisableSocketAccess; onDisableImageWrite.
check value: {nil onHasFileAccess. nil onHasSocketAccess. nil onCanWriteImage} value: #(false false false).
{nil onSocketCreate: 0 with: 0 with: 0 with: 0 with: 0.
nil onSocketListenOnPortBacklogInterface: socket with: 0 with: 4 with: #[127 0 0 1].
nil onSocketConnectToPort: socket with: #[127 0 0 1] with: 0.
nil onInitializeNetwork: 0; onResolverStartNameLookup: 'localhost'.
nil trySaving. nil tryNaming: own, '/copy.image'} do: [:answer | check value: answer value: #failed]!
