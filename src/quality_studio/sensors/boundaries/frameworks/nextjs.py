"""Next.js route handlers and API routes. Their address is their file's place, which the inventory fills in."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from quality_studio.index.nodes import child_of, field_text, find_all, parts_of, text_of
from quality_studio.sensors.boundaries.access import shown_by_wrappers
from quality_studio.sensors.boundaries.facts import ANY, Entry
from quality_studio.sensors.boundaries.shapes import FUNCTIONS, VERBS, handler_name
from quality_studio.sensors.boundaries.source import Source

if TYPE_CHECKING:
    from tree_sitter import Node


def read(source: Source) -> None:
    for name, node, value in _exports(source):
        if name == "default" or (name.isupper() and name.lower() in VERBS):
            method, access = ANY if name == "default" else name, shown_by_wrappers(source.value(value))
            entry = Entry("http", "nextjs", "", node.start_point[0] + 1, handler_name(value), access, methods=(method,))
            source.facts.entries.append(entry)


def _exports(source: Source) -> Iterator[tuple[str, Node, Node]]:
    """Each exported name, with where it is exported and its value."""
    for left, right in source.assignments:
        if text_of(left) == "module.exports":
            yield "default", left, right
    for export in (node for node in source.root.named_children if node.type == "export_statement"):
        last = parts_of(export)[-1:]
        if child_of(export, "default") and last:
            yield "default", export, last[0]
            continue
        for item in parts_of(child_of(export, "export_clause")):
            local = item.child_by_field_name("name") or item
            yield field_text(item, "alias") or text_of(local), item, local
        declaration = export.child_by_field_name("declaration")
        if declaration and declaration.type in FUNCTIONS:
            yield field_text(declaration, "name"), declaration, declaration
        for variable in parts_of(declaration):
            if variable.type == "variable_declarator" and (value := variable.child_by_field_name("value")):
                for name in find_all(parts_of(variable)[0], {"identifier", "shorthand_property_identifier_pattern"}):
                    yield text_of(name), variable, value
