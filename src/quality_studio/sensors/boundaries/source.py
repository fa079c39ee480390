"""One parsed file, and the facts that the framework readers find in it."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from quality_studio.formats.boundary import BoundaryKind
from quality_studio.index.language import Language
from quality_studio.index.values import FileValues
from quality_studio.sensors.boundaries.facts import VERBS, Entry, Facts

if TYPE_CHECKING:
    from tree_sitter import Node


class Source(FileValues):
    def __init__(self, root: Node, language: Language) -> None:
        super().__init__(root, language)
        self.facts = Facts()

    def add(self, kind: BoundaryKind, framework: str, name: str, *, line: int, handler: str | None = None) -> None:
        """Adds a boundary that belongs to no router."""
        self.facts.entries.append(Entry(kind=kind, framework=framework, name=name, line=line, handler=handler))

    def is_router(self, node: Node | None) -> bool:
        """Tells whether the value is one of the routers found in this file so far."""
        return self.reference(node) in self.facts.routers

    def http_methods(self, node: Node | None) -> tuple[str, ...]:
        """Reads methods from strings, or from constants such as `RequestMethod.GET` and `http.MethodGet`."""
        return tuple(_http_method(text) for text in self.strings(node))


def _http_method(text: str) -> str:
    last_word = re.split(r"\W", text.rstrip("}"))[-1].removeprefix("Method")
    if last_word.lower() in VERBS or "${" not in text:
        return last_word.upper()
    return text
