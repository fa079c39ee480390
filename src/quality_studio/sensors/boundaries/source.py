"""One parsed file as the framework readers see it: values, strings and references."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from quality_studio.formats.boundary import BoundaryKind
from quality_studio.index.nodes import child_of, parts_of, text_of
from quality_studio.sensors.boundaries import shapes
from quality_studio.sensors.boundaries.facts import Entry, Facts
from quality_studio.sensors.boundaries.names import Definition, Names, key, required_module
from quality_studio.sensors.boundaries.shapes import CLASSES, NAMES, Call, bare, brief, call_of, member, words

if TYPE_CHECKING:
    from tree_sitter import Node

_DEPTH = 10  # of constants made from constants, which may be circular
_STRINGS = words(
    "string template_string string_literal interpreted_string_literal raw_string_literal verbatim_string_literal "
    "interpolated_string_expression multiline_string_literal"
)
_SUMS = words("binary_operator binary_expression concatenated_string")
_KOTLIN_NAME = re.compile(r"(?<!\\)\$(\w+)")
_EXPORTS = re.compile(r"^(\.module)?\.exports\b(\.default\b)?")


class Source(Names):
    def __init__(self, root: Node, language: str) -> None:
        super().__init__(root, language)
        self.facts = Facts()
        self._mentioned: list[Node] = []

    def add(self, kind: BoundaryKind, framework: str, name: str, line: int, handler: str | None) -> None:
        """A boundary that belongs to no router."""
        self.facts.entries.append(Entry(kind, framework, name, line, handler))

    def imports(self, *names: str) -> bool:
        """Whether it imports one of these packages, or a part of one."""
        return any(re.match(rf"{re.escape(name)}($|[./])", module) for name in names for module in self.modules)

    def marks(self) -> Iterator[tuple[Definition, Call]]:
        return ((definition, mark) for definition in self.definitions for mark in definition.marks)

    def value(self, node: Node, depth: int = _DEPTH) -> Node:
        """The expression that a name or a member of a constant stands for in this file, else the node itself."""
        node = bare(node)
        found: Node | str | None = None
        if depth and node.type in NAMES and (binding := self.binding(node)):
            found = binding.value
        elif depth and (access := member(node)):
            holder = self.value(access[0], depth // 2)
            found = self.attribute(holder, access[1]) or shapes.fields(holder).get(access[1])
        return node if found is None or isinstance(found, str) else self.value(found, depth - 1)

    def attribute(self, holder: Node, name: str) -> Node | None:
        """What a class assigns to that name."""
        values = [found.value for found in self.bindings.get(name, ()) if found.scope == holder]
        return values[-1] if values and holder.type in CLASSES and not isinstance(values[-1], str) else None

    def items(self, node: Node | None) -> list[Node]:
        """The items of a list, or the one value."""
        found = shapes.elements(self.value(node)) if node else []
        return found if found is not None else [node] if node else []

    def fields(self, node: Node | None) -> dict[str, Node]:
        return shapes.fields(self.value(node)) if node else {}

    def is_text(self, node: Node | None) -> bool:
        """Whether it is a string, or a sum with one."""
        value = self.value(node) if node else None
        parts = parts_of(value) if value and value.type in _SUMS else [value] if value else []
        return any(self.value(part).type in _STRINGS | _SUMS for part in parts)

    def string(self, node: Node | None, depth: int = _DEPTH) -> str:
        """Its text, with `${code}` for each part that this file does not tell."""
        if node is None:
            return ""
        value = self.value(node)
        if depth and value.type in _STRINGS:
            text = "".join(self._piece(part, depth - 1) for part in value.named_children)
            return (self._with_names(text) if self.language == "kotlin" else text)[:500]
        if depth and value.type in _SUMS and (child_of(value, "+") or value.type == "concatenated_string"):
            return "".join(self.string(part, depth - 1) for part in parts_of(value))[:500]
        return "" if text_of(value) in ("None", "null") else f"${{{brief(node)}}}"

    def strings(self, node: Node | None) -> list[str]:
        return [self.string(item) for item in self.items(node)]

    def methods(self, node: Node | None) -> tuple[str, ...]:
        """From strings, or constants such as `RequestMethod.GET` and `http.MethodGet`."""
        return tuple(map(_method, self.strings(node)))

    def _piece(self, part: Node, depth: int) -> str:
        if part.type in ("interpolation", "template_substitution"):
            return self.string(next((p for p in parts_of(part) if p.type != "interpolation_brace"), None), depth)
        if part.type == "escape_sequence" and text_of(part)[1:] in ("\\", "/", "$", '"', "'"):
            return text_of(part)[1:]
        return "" if part.type.endswith(("_start", "_end", "_quote")) else text_of(part)

    def _with_names(self, text: str) -> str:
        def constant(match: re.Match[str]) -> str:
            values = [found.value for found in self.bindings.get(match[1], ())]
            is_plain = len(values) == 1 and not isinstance(values[0], str) and values[0].type in _STRINGS
            return text_of(values[0])[1:-1] if is_plain and not isinstance(values[0], str) else f"${{{match[1]}}}"

        return _KOTLIN_NAME.sub(constant, text)

    def ref(self, node: Node | None, depth: int = _DEPTH) -> str:
        """The reference for an expression."""
        if node is None:
            return "@"
        node = bare(node)
        if depth and node.type in NAMES:
            binding = self.binding(node)
            if binding is None:
                return _EXPORTS.sub("", f".{text_of(node)}")
            return binding.value if isinstance(binding.value, str) else self.ref(binding.value, depth - 1)
        if depth and (access := member(node)):
            return _EXPORTS.sub("", f"{self.ref(access[0], depth - 1)}.{access[1]}").removesuffix(".default")
        if depth and node.type in ("composite_literal", "assignment_expression"):
            return self.ref(node.child_by_field_name("type") or parts_of(node)[-1], depth - 1)
        if (call := call_of(node)) and (module := required_module(call)):
            return f"{module}|"
        self._mentioned.append(node)
        return key(node)

    def origin(self, node: Node | None) -> str:
        """The qualified name of something imported, such as `fastapi.APIRouter`; else nothing."""
        reference = self.ref(node)
        return reference.replace("|", "") if "|" in reference else ""

    def maker(self, node: Node | None) -> Call | None:
        """The call that made a value."""
        return call_of(self.value(node)) if node else None

    def declared_type(self, node: Node | None) -> Node | None:
        binding = self.binding(self.value(node)) if node and self.value(node).type in NAMES else None
        return binding.type if binding else None

    def link(self) -> None:
        """Records what the references lead to: exports, members, results of calls and of functions."""
        aliases = self.facts.aliases
        for name, bindings in self.bindings.items():
            for found in bindings:
                if found.scope == self.root or found.scope.type in CLASSES:
                    owner = "" if found.scope == self.root else key(found.scope)
                    aliases[f"{owner}.{name}"] = found.value if isinstance(found.value, str) else self.ref(found.value)
        for left, right in self.assignments:
            if member(left) or text_of(left) == "exports":
                aliases[self.ref(left)] = self.ref(right)
        for function, result in self.returns:
            aliases[f"{key(function)}#r"] = self.ref(result)
        for definition in self.definitions:
            if definition.node.type in CLASSES:
                aliases[f"{key(definition.node)}#r"] = key(definition.node)
            for receiver in parts_of(definition.node.child_by_field_name("receiver")):
                aliases[f"{self.ref(receiver.child_by_field_name('type'))}.{definition.name}"] = key(definition.node)
        for struct in self.structs:
            self._link_fields(self.ref(struct), struct)
        for export in (node for node in self.root.named_children if node.type == "export_statement"):
            self._link_export(export)
        done = set()
        while self._mentioned:
            if (node := self._mentioned.pop()).id not in done:
                done.add(node.id)
                self._link_fields(key(node), node)
                if call := call_of(node):
                    aliases.setdefault(key(node), f"{self.ref(call.callee)}#r")

    def _link_fields(self, owner: str, node: Node) -> None:
        for name, value in shapes.fields(node).items():
            if value.type in NAMES | shapes.CALLS | shapes.FUNCTIONS:
                self.facts.aliases[f"{owner}.{name}"] = self.ref(value)

    def _link_export(self, export: Node) -> None:
        aliases, origin = self.facts.aliases, export.child_by_field_name("source")
        module = f"{text_of(origin)[1:-1]}|"
        if child_of(export, "default", "="):
            aliases[""] = self.ref(parts_of(export)[-1])
        elif origin and child_of(export, "*"):
            self.facts.reexports.append(module)
        for item in parts_of(child_of(export, "export_clause")):
            local = item.child_by_field_name("name")
            names = (local, item.child_by_field_name("alias") or local)
            inner, outer = (f".{text_of(name)}".removesuffix(".default") for name in names)
            aliases[outer] = module + inner if origin else self.ref(local)


def _method(text: str) -> str:
    word: str = re.findall(r"\w*", text.rstrip("}"))[-2:][0].removeprefix("Method")
    return word.upper() if word.lower() in shapes.VERBS or "${" not in text else text
