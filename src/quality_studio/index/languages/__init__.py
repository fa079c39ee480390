"""The languages that the index can read.

To add one, write a module in this package that defines `LANGUAGE`, and name the module in `_MODULES`.
"""

from __future__ import annotations

import posixpath
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from quality_studio.index.language import Language

_MODULES = (
    "c",
    "cpp",
    "csharp",
    "go",
    "java",
    "javascript",
    "kotlin",
    "php",
    "python",
    "ruby",
    "rust",
    "tsx",
    "typescript",
)


@cache
def all_languages() -> tuple[Language, ...]:
    """Returns every language. The first call imports their modules, but no grammar."""
    return tuple(import_module(f"{__name__}.{module}").LANGUAGE for module in _MODULES)


def find_language(path: str) -> Language | None:
    """Returns the language of a file. Only the extension decides, so symbol ids never depend on a guess."""
    return _by_extension().get(extension_of(path))


def language_of(path: str) -> str | None:
    """Returns the name of a file's language, or None if the index cannot read the file."""
    language = find_language(path)
    return language.name if language else None


def family_of(path: str) -> str:
    """Returns the name of the languages that can import this file, such as "jvm". It is empty for an unknown one."""
    language = find_language(path)
    return language.family if language else ""


def extension_of(path: str) -> str:
    return posixpath.splitext(path)[1].lower()


@cache
def _by_extension() -> dict[str, Language]:
    languages = {}
    for language in all_languages():
        for extension in language.extensions:
            languages[extension] = language
    return languages
