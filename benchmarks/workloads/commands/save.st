"Saves the image over its copy. The built-in image has no file."
(Smalltalk includesKey: #SourceFiles) ifTrue: [Smalltalk snapshotPrimitive]
