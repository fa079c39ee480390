"""Reads any language: its definitions, and every name without regard to scopes or types."""

from __future__ import annotations

from typing import TYPE_CHECKING

from quality_studio.index.chains import UNKNOWN, step
from quality_studio.index.nodes import words
from quality_studio.index.readers.base import SymbolReader
from quality_studio.index.references import callee_name

if TYPE_CHECKING:
    from collections.abc import Sequence

    from tree_sitter import Node

_IMPORTS = words(
    "import import_header package_header use_declaration namespace_use_declaration preproc_include using_declaration"
)
_TYPE_NAMES = words("type_identifier constant")
_NAMES = words("identifier simple_identifier name")


class _NameReader(SymbolReader):
    def namespace_of(self, root: Node) -> str:
        """Lets Java find Kotlin's classes."""
        if self.language.imports and self.language.family == "jvm":
            return self.language.imports.read(root).namespaces[0]
        return ""

    def visit_all(self, nodes: Sequence[Node]) -> list[str]:
        """Records what is called, and the names that look like a type's. Any other is most likely a variable."""
        callees = set()
        pending = list(reversed(nodes))
        while pending:
            node = pending.pop()
            if node.type in self.language.calls and (callee := callee_name(node, self.language.calls)):
                callees.add(callee.id)
                self.refer(step(UNKNOWN, self.text(callee)), callee, "call")
            if node.type in _TYPE_NAMES or (node.type in _NAMES and self.text(node)[:1].isupper()):
                if node.id not in callees:
                    self.refer(step(UNKNOWN, self.text(node)), node)
            elif node.type not in _IMPORTS:
                pending.extend(reversed(node.named_children))
        return []


READER = _NameReader
