"""Imports in Java, Kotlin, C# and PHP, which name types rather than files."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from quality_studio.index.imports.sources import FileImports, Sources, nearest
from quality_studio.index.languages import csharp, java, php
from quality_studio.index.nodes import child_of, compact, field_text, find_all, parts_of, text_of

if TYPE_CHECKING:
    from tree_sitter import Node


_JVM_DECLARATIONS = {*java.TYPES, "object_declaration", "function_declaration", "property_declaration", "type_alias"}
_CSHARP_NAMESPACES = ("namespace_declaration", "file_scoped_namespace_declaration")
_DOTTED = {"scoped_type_identifier", "qualified_name", "field_access", "member_access_expression"}
_DOTTED |= {"navigation_expression", "user_type"}
_DOTTED_NAME = re.compile(rb"\w+(?:\.\w+)*")
_HEADERS = {"import", "import_declaration", "package_header", "package_declaration", "using_directive"}


def _uses(root: Node) -> set[str]:
    """Every name and dotted chain of names, but for those after a dot, and those being declared."""
    uses = set()
    pending = [root]
    while pending:
        node = pending.pop()
        if node.type in ("identifier", "type_identifier"):
            uses.add(text_of(node))
        elif node.type in _DOTTED:
            if node.end_byte - node.start_byte < 300 and (chain := _DOTTED_NAME.match(node.text or b"")):
                uses.add(chain[0].decode())
            parts = parts_of(node)
            pending += parts[:1] + [part for part in parts[1:] if part.child_count]
        elif node.type not in _HEADERS:
            name = node.child_by_field_name("name")
            if node.type == "attribute":
                uses.update((text_of(name), text_of(name) + "Attribute"))
            is_use = node.type.endswith("annotation")
            pending += [child for child in node.named_children if is_use or child != name]
    return uses


def _record(**fields: Iterable[str]) -> FileImports:
    return FileImports(**{field: tuple(sorted(set(values))) for field, values in fields.items()})


def _qualify(namespace: str, name: str) -> str:
    return f"{namespace}.{name}" if namespace else name


def extract_jvm(root: Node) -> FileImports:
    package, imports, opens, declares = "", [], [], []
    for node in root.named_children:
        name = compact(text_of(child_of(node, "scoped_identifier", "qualified_identifier", "identifier")))
        if node.type in ("package_declaration", "package_header"):
            package = name
        elif node.type in ("import_declaration", "import"):
            imports.append(name)
            opens += [name] if child_of(node, "asterisk", "*") else []
        elif node.type in _JVM_DECLARATIONS and not child_of(
            child_of(child_of(node, "modifiers"), "visibility_modifier"), "private"
        ):
            declares.append(
                _qualify(package, name or text_of(child_of(child_of(node, "variable_declaration"), "identifier")))
            )
    return _record(imports=imports, namespaces=[package], opens=opens, declares=declares, uses=_uses(root))


def extract_csharp(root: Node) -> FileImports:
    imports, declares, namespaces = [], [], {""}
    opens: list[str] = []
    opens_globally: list[str] = []
    pending = [(root, field_text(scoped, "name") if (scoped := child_of(root, _CSHARP_NAMESPACES[1])) else "")]
    while pending:
        node, namespace = pending.pop()
        if node.type == "using_directive":
            name = "".join(map(text_of, parts_of(node)[-1:])).removeprefix("global::").partition("<")[0]
            if child_of(node, "static", "="):
                imports.append(name)
            else:
                (opens_globally if child_of(node, "global") else opens).append(name)
        elif node.type in csharp.TYPES:
            declares.append(_qualify(namespace, field_text(node, "name")))
        else:
            if node.type == _CSHARP_NAMESPACES[0]:
                namespace = _qualify(namespace, field_text(node, "name"))
            namespaces.add(namespace)
            pending += [(child, namespace) for child in node.named_children]
    visible = {".".join(name.split(".")[:count]) for name in namespaces for count in range(name.count(".") + 2)}
    return _record(
        imports=imports,
        namespaces=visible,
        opens=opens,
        opens_globally=opens_globally,
        declares=declares,
        uses=_uses(root),
    )


def extract_php(root: Node) -> FileImports:
    namespace, namespaces, imports, declares, uses = "", {""}, [], [], []
    users = {"base_clause", "class_interface_clause", "named_type", "object_creation_expression", "use_declaration"}
    scoped = {"scoped_call_expression", "class_constant_access_expression"}
    for node in find_all(root, {"namespace_definition", "namespace_use_declaration", *php.TYPES, *users, *scoped}):
        if node.type == "namespace_definition":
            namespace = _dotted(node.child_by_field_name("name"))
            namespaces = (namespaces - {""}) | {namespace}
        elif node.type == "namespace_use_declaration":
            group = _dotted(child_of(node, "namespace_name"))
            for clause in find_all(node, {"namespace_use_clause"}):
                imports.append(_qualify(group, _dotted(child_of(clause, "qualified_name", "name"))))
        elif node.type in php.TYPES:
            declares.append(_qualify(namespace, field_text(node, "name")))
        else:
            parts = parts_of(node)[:1] if node.type in scoped else parts_of(node)
            uses += [_dotted(part) for part in parts if part.type in ("name", "qualified_name")]
    return _record(imports=imports, namespaces=namespaces, declares=declares, uses=uses)


def _dotted(name: Node | None) -> str:
    return text_of(name).strip("\\").replace("\\", ".")


class Resolver:
    """Finds the files that declare the names imported, and the names used from visible namespaces."""

    def __init__(self, sources: Sources) -> None:
        self._files = sources.files
        self._declared: dict[str, list[str]] = defaultdict(list)
        for path, facts in sources.files.items():
            for name in facts.declares:
                self._declared[name].append(path)

    def __call__(self, path: str) -> Iterator[str]:
        facts = self._files[path]
        for name in facts.imports:
            yield from nearest(path, self._declaring("", name))
        imported = {name.rpartition(".")[2] for name in facts.imports}
        visible = [*sorted(facts.namespaces, key=len, reverse=True), *self._opened(path)]
        for name in facts.uses:
            if name.partition(".")[0] not in imported:
                found = (self._declaring(namespace, name) for namespace in ([*visible, ""] if "." in name else visible))
                yield from nearest(path, next(filter(None, found), ()))

    def _opened(self, path: str) -> Sequence[str]:
        return self._files[path].opens

    def _declaring(self, namespace: str, name: str) -> Sequence[str]:
        """The files that declare the name, or the type of which it is a member."""
        while name:
            if files := self._declared.get(_qualify(namespace, name)):
                return files
            name = name.rpartition(".")[0]
        return ()


class PhpResolver(Resolver):
    """The same search, among PHP files only."""


class CSharpResolver(Resolver):
    def __init__(self, sources: Sources) -> None:
        super().__init__(sources)
        self._global_usings = [path for path, facts in sources.files.items() if facts.opens_globally]

    def _opened(self, path: str) -> Sequence[str]:
        """A project's global usings are taken to be the nearest ones."""
        shared = [name for file in nearest(path, self._global_usings) for name in self._files[file].opens_globally]
        return [*self._files[path].opens, *dict.fromkeys(shared)]
