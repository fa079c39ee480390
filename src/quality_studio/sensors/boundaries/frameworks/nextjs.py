"""Next.js route handlers and API routes. Their address is their file's path, which the inventory fills in."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from quality_studio.index.expressions import (
    FUNCTIONS,
)
from quality_studio.index.nodes import (
    child_of,
    children_of,
    field_text,
    find_all,
    last_part,
    line_of,
    parts_of,
    text_of,
)
from quality_studio.sensors.boundaries.access import (
    shown_by_wrappers,
)
from quality_studio.sensors.boundaries.facts import ANY, VERBS, Entry
from quality_studio.sensors.boundaries.frameworks.routing import handler_name
from quality_studio.sensors.boundaries.source import Source

if TYPE_CHECKING:
    from tree_sitter import Node


class _ExportedValue(NamedTuple):
    name: str
    node: Node  # where it is exported
    value: Node


def read(source: Source) -> None:
    for export in _exports(source):
        if export.name == "default":
            method = ANY
        elif export.name.isupper() and export.name.lower() in VERBS:
            method = export.name
        else:
            continue
        source.facts.entries.append(
            Entry(
                kind="http",
                framework="nextjs",
                name="",
                line=line_of(export.node),
                handler=handler_name(export.value),
                access=shown_by_wrappers(source.value(export.value)),
                methods=(method,),
            )
        )


def _exports(source: Source) -> Iterator[_ExportedValue]:
    for target, value in source.assignments:
        if text_of(target) == "module.exports":
            yield _ExportedValue("default", target, value)
    for statement in children_of(source.root, "export_statement"):
        last = last_part(statement)
        if last and child_of(statement, "default"):
            yield _ExportedValue("default", statement, last)
        else:
            yield from _named_exports(statement)


def _named_exports(statement: Node) -> Iterator[_ExportedValue]:
    for specifier in parts_of(child_of(statement, "export_clause")):
        local = specifier.child_by_field_name("name") or specifier
        yield _ExportedValue(field_text(specifier, "alias") or text_of(local), specifier, local)
    declaration = statement.child_by_field_name("declaration")
    if declaration and declaration.type in FUNCTIONS:
        yield _ExportedValue(field_text(declaration, "name"), declaration, declaration)
    for variable in parts_of(declaration):
        value = variable.child_by_field_name("value")
        if variable.type == "variable_declarator" and value:
            for name in find_all(parts_of(variable)[0], {"identifier", "shorthand_property_identifier_pattern"}):
                yield _ExportedValue(text_of(name), variable, value)
