"""The languages that have a grammar."""

import posixpath

_EXTENSIONS = {
    "python": "py pyi pyw",
    "javascript": "js jsx mjs cjs",
    "typescript": "ts mts cts",
    "tsx": "tsx",
    "csharp": "cs csx",
    "java": "java",
    "go": "go",
    "rust": "rs",
    "c": "c",
    "cpp": "cpp cc cxx c++ h hpp hh hxx h++ inl ipp tpp",
    "ruby": "rb rake gemspec",
    "php": "php phtml",
    "kotlin": "kt kts",
}
_LANGUAGES = {f".{extension}": language for language, names in _EXTENSIONS.items() for extension in names.split()}


def language_of(path: str) -> str | None:
    """The language by extension. A `.h` file counts as C++, so that its symbol ids do not depend on its content."""
    return _LANGUAGES.get(posixpath.splitext(path)[1].lower())
