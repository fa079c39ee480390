"""The files of a working tree or a commit: which are in scope, and their text with secrets masked."""
