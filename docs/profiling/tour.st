"Installs the Cuis packages whose files are its arguments."
Smalltalk scriptArguments do: [:path | CodePackageFile installPackage: path asFileEntry]
