"""What the names in one file stand for."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from quality_studio.index.nodes import child_of, compact, field_text, find_all, parts_of, text_of
from quality_studio.sensors.boundaries import shapes
from quality_studio.sensors.boundaries.shapes import CLASSES, FUNCTIONS, Call, bare, words

if TYPE_CHECKING:
    from tree_sitter import Node

_DECLARATIONS = words(
    "assignment variable_declarator short_var_declaration var_spec const_spec property_declaration enum_assignment "
    "public_field_definition field_definition"
)
_ASSIGNMENTS = words("assignment_expression assignment_statement augmented_assignment")
_IMPORTS = words("import_statement import_from_statement import_spec")


class Definition(NamedTuple):
    node: Node
    name: str
    marks: list[Call]
    owner: Definition | None  # the class or function around it

    @property
    def title(self) -> str:
        return f"{self.owner.name}.{self.name}" if self.owner and self.owner.node.type in CLASSES else self.name

    @property
    def line(self) -> int:
        return (self.node.child_by_field_name("name") or self.node).start_point[0] + 1


class Binding(NamedTuple):
    scope: Node
    since: int
    value: Node | str  # an expression, or a reference
    type: Node | None = None  # of a parameter


def key(node: Node) -> str:
    return f"@{node.start_byte}-{node.end_byte}"


def holds(outer: Node, inner: Node) -> bool:
    return outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte


class Names:
    """Collected in one walk over the tree."""

    def __init__(self, root: Node, language: str) -> None:
        self.root, self.language = root, language
        self.bindings: dict[str, list[Binding]] = defaultdict(list)
        self.modules: set[str] = set()
        self.calls: list[Call] = []
        self.definitions: list[Definition] = []
        self.assignments: list[tuple[Node, Node]] = []
        self.returns: list[tuple[Node, Node]] = []
        self.structs: list[Node] = []
        self.loops: list[Node] = []
        self._scoped: dict[tuple[int, str], list[Binding]] = defaultdict(list)
        self._scopes, self._starts = [root], [-1]  # in source order
        self._outer: dict[int, Node] = {}
        pending: list[tuple[Node, Node, Definition | None, list[Node]]] = [(root, root, None, [])]
        while pending:
            node, scope, owner, before = pending.pop()
            if node.type in FUNCTIONS or node.type in CLASSES:
                owner, scope = self._define(node, scope, owner, before), self._enter(node, scope)
            elif node.type == "block" and language in ("go", "csharp"):
                scope = self._enter(node, scope)
            else:
                self._note(node, scope, owner)
            children, marks = [], before if node.type == "export_statement" else []
            for child in parts_of(node):
                children.append((child, scope, owner, marks))
                marks = [*marks, child] if child.type in ("decorator", "annotated_expression") else []
            pending += reversed(children)

    def binding(self, node: Node) -> Binding | None:
        """In the innermost scope that has the name: its last assignment before the use, else its first."""
        name, scope = text_of(node), self._scopes[bisect_right(self._starts, node.start_byte) - 1]
        while True:
            visible = self._scoped.get((scope.id, name), []) if holds(scope, node) else []
            usable = (found for found in reversed(visible) if found.since <= node.start_byte)
            first = (found for found in visible[:1] if not _is_inside(node, found))
            if (found := next(usable, None) or next(first, None)) or scope.id not in self._outer:
                return found
            scope = self._outer[scope.id]

    def _bind(self, name: str, binding: Binding) -> None:
        self.bindings[name].append(binding)
        self._scoped[binding.scope.id, name].append(binding)

    def _enter(self, scope: Node, outer: Node) -> Node:
        self._scopes.append(scope)
        self._starts.append(scope.start_byte)
        self._outer[scope.id] = outer
        return scope

    def _define(self, node: Node, scope: Node, owner: Definition | None, before: list[Node]) -> Definition:
        marks = shapes.marks_in(before + parts_of(node)[:-1] + parts_of(node)[-1:] * (node.type in CLASSES))
        definition = Definition(node, field_text(node, "name"), marks, owner)
        self.definitions.append(definition)
        if definition.name and not node.child_by_field_name("receiver"):
            self._bind(definition.name, Binding(scope, 0, node))
        for position, (name, annotation) in enumerate(_parameters(node.child_by_field_name("parameters"))):
            self._bind(name, Binding(node, 0, f"{key(node)}#{position}", annotation))
        for name, annotation in _parameters(node.child_by_field_name("receiver")):
            self._bind(name, Binding(node, 0, annotation or ""))
        if single := node.child_by_field_name("parameter"):
            self._bind(text_of(single), Binding(node, 0, f"{key(node)}#0"))
        if node.type in CLASSES:
            self._bind("this", Binding(node, 0, node))
        elif owner and self.language == "python" and owner.node.type in CLASSES:
            self._bind("self", Binding(node, 0, owner.node))
        return definition

    def _note(self, node: Node, scope: Node, owner: Definition | None) -> None:
        if node.type in shapes.CALLS and (call := shapes.call_of(node)):
            self.calls.append(call)
            if required := required_module(call):
                self.modules.add(required)
        elif node.type in _DECLARATIONS or node.type in _ASSIGNMENTS:
            self._assign(node, scope)
        elif node.type == "return_statement" and owner and parts_of(node):
            self.returns.append((owner.node, parts_of(node)[0]))
        elif node.type == "composite_literal":
            self.structs.append(node)
        elif node.type == "for_statement":
            self.loops.append(node)
        elif node.type in _IMPORTS:
            for name, module, steps in _imported(node, self.language):
                self.modules.add(module)
                self._bind(name, Binding(scope, 0, f"{module}|{steps}"))

    def _assign(self, node: Node, scope: Node) -> None:
        parts = [part for part in parts_of(node) if part.type not in ("modifiers", "accessibility_modifier")]
        if len(parts) < 2 or parts[-1] == node.child_by_field_name("type"):
            return
        left, right = bare(node.child_by_field_name("name") or parts[0]), bare(parts[-1])
        if left.type == "variable_declaration":
            left = parts_of(left)[0]
        if left.type == "pattern_list" and parts[-1].type == "expression_list":
            for target, value in zip(parts_of(left), parts_of(parts[-1]), strict=False):
                self._bind(text_of(target), Binding(scope, node.end_byte, value))
        self.assignments.append((left, right))
        if left.type == "object_pattern":
            if (call := shapes.call_of(right)) and (module := required_module(call)):
                for name, local in _renamed(parts_of(left)):
                    self._bind(local, Binding(scope, 0, f"{module}|.{name}"))
        elif node.type != "augmented_assignment" and not left.named_child_count:
            earlier = self.binding(left) if node.type in _ASSIGNMENTS else None
            self._bind(text_of(left), Binding(earlier.scope if earlier else scope, node.end_byte, right))


def _is_inside(use: Node, binding: Binding) -> bool:
    """In `a = f(a)` the inner `a` is another one."""
    value = binding.value
    return not isinstance(value, str) and value.type not in FUNCTIONS and holds(value, use)


def required_module(call: Call) -> str | None:
    is_import = call.name in ("require", "import") and call.args and call.args[0].type == "string"
    return text_of(call.args[0])[1:-1] if is_import and not call.receiver else None


def _parameters(node: Node | None) -> Iterator[tuple[str, Node | None]]:
    for parameter in parts_of(node):
        names = parameter.children_by_field_name("name") or [child_of(parameter, "identifier") or parameter]
        yield from ((text_of(name), parameter.child_by_field_name("type")) for name in names)


def _renamed(nodes: list[Node]) -> Iterator[tuple[str, str]]:
    """The outer and the local name of each `a` or `a as b`."""
    for node in nodes:
        parts = parts_of(node) if node.type != "dotted_name" else []
        yield text_of((parts or [node])[0]), text_of((parts or [node])[-1])


def _imported(node: Node, language: str) -> Iterator[tuple[str, str, str]]:
    """Each local name with its module and the steps into that."""
    if language == "go":
        module = re.sub(r"[/.]v\d+$", "", field_text(node, "path")[1:-1])
        yield field_text(node, "name") or module.rpartition("/")[2].removesuffix("-go"), module, ""
    elif language == "python":
        module = compact(field_text(node, "module_name"))
        for name, local in _renamed(node.children_by_field_name("name")):
            if module:
                yield local, module, f".{name}"
            else:
                top = name.partition(".")[0]
                yield (top, top, "") if name == local else (local, name, "")
    else:
        clause = child_of(node, "import_require_clause")
        module = field_text(clause or node, "source")[1:-1]
        clause = clause or child_of(node, "import_clause")
        for whole in filter(
            None, (child_of(holder, "identifier") for holder in (clause, child_of(clause, "namespace_import")))
        ):
            yield text_of(whole), module, ""
        for name, local in _renamed(list(find_all(node, {"import_specifier"}))):
            yield local, module, "" if name == "default" else f".{name}"
