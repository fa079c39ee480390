"""Django's URL patterns and views, with the routers of Django REST framework."""

from __future__ import annotations

from typing import TYPE_CHECKING

from quality_studio.index.nodes import find_all, parts_of, text_of
from quality_studio.sensors.boundaries.access import shown_by, shown_by_marks, shown_by_wrappers, strongest
from quality_studio.sensors.boundaries.facts import ANY, Access, Entry, Mount, Router
from quality_studio.sensors.boundaries.names import Definition, key
from quality_studio.sensors.boundaries.shapes import Call, call_of, elements, handler_name, words
from quality_studio.sensors.boundaries.source import Source

if TYPE_CHECKING:
    from tree_sitter import Node

_PATHS = words("path re_path url")
_PATTERNS = ".urlpatterns"


def read(source: Source) -> None:
    lists = [right for left, right in source.assignments if text_of(left) == "urlpatterns"]
    for call in source.calls:
        maker = source.maker(call.receiver)
        if text_of(call.receiver) == "urlpatterns" and call.name in ("append", "extend", "insert"):
            lists += call.args[-1:]
        elif call.name == "register" and maker and maker.name.endswith("Router") and len(call.args) > 1:
            _view_set(source, call)
        elif call.name == "as_view":
            source.facts.aliases[key(call.node)] = source.ref(call.receiver)
    seen: set[tuple[int, str]] = set()
    for node in lists:
        _walk(source, node, _PATTERNS, seen)
    # Patterns under another name, or in a function: another file may include them.
    visited = {node for node, _ in seen}
    for node in find_all(source.root, {"list", "call"}):
        if any(item.id not in visited and _is_pattern(source, item) for item in elements(node) or [node]):
            own: set[tuple[int, str]] = set()
            _walk(source, node, key(node), own)
            visited.update(node for node, _ in own)
    for definition in source.definitions:
        if access := _view_access(source, definition):
            source.facts.views[key(definition.node)] = access


def _is_pattern(source: Source, node: Node) -> bool:
    call = call_of(node)
    origin = source.origin(call.callee) if call else ""
    return origin.startswith("django.") and origin.rpartition(".")[2] in _PATHS


def _walk(source: Source, start: Node, router: str, seen: set[tuple[int, str]]) -> None:
    pending = [(start, router)]
    while pending:
        node, router = pending.pop()
        if (node.id, router) not in seen:
            seen.update([(node.id, router), (source.value(node).id, router)])
            source.facts.routers[router] = Router("django")
            pending += _patterns(source, node, router)


def _patterns(source: Source, node: Node, router: str) -> list[tuple[Node, str]]:
    """Reads one expression, and returns the patterns inside it, each with its router."""
    value = source.value(node)
    call = call_of(value)
    inner = parts_of(value) if value.type == "binary_operator" else elements(value)
    if call and call.name in ("i18n_patterns", "format_suffix_patterns"):
        inner = call.args
    if inner is not None:
        return [(item, router) for item in inner]
    if not call or (source.origin(call.callee).rpartition(".")[2] or call.name) not in _PATHS:
        source.facts.mounts.append(Mount(router, source.ref(node)))
        return []
    route, view = source.string(call.arg(0, "route", "regex")), call.arg(1, "view")
    route = route if call.name == "path" else route.removeprefix("^").removesuffix("$")
    made = source.maker(view)
    if made and made.name == "include" and made.args:
        target = source.value(made.args[0])
        target = parts_of(target)[0] if target.type == "tuple" and parts_of(target) else target
        source.facts.mounts.append(Mount(router, key(call.node), route))
        if not source.is_text(target):
            return [(target, key(call.node))]
        source.facts.mounts.append(Mount(key(call.node), f"{source.string(target)}|{_PATTERNS}"))
    elif view:
        _entry(source, call, route + "*" * text_of(view).endswith(".urls"), view, router)
    return []


def _view_set(source: Source, call: Call) -> None:
    prefix = source.string(call.args[0])
    for route in (f"{prefix}/", f"{prefix}/<pk>/"):
        _entry(source, call, route.lstrip("/"), call.args[1], f"{source.ref(call.receiver)}.urls")


def _entry(source: Source, call: Call, route: str, view: Node, router: str) -> None:
    access = shown_by_wrappers(view)
    while (made := call_of(view)) and (inner := made.receiver if made.name == "as_view" else made.arg(0)):
        view = inner
    entry = Entry("http", "django", route, call.line, handler_name(view), access, router, (ANY,), view=source.ref(view))
    source.facts.entries.append(entry)


def _view_access(source: Source, view: Definition) -> Access | None:
    nodes = source.items(source.attribute(view.node, "permission_classes"))
    nodes += parts_of(view.node.child_by_field_name("superclasses"))
    for mark in view.marks:
        covers_all = mark.name == "method_decorator" and source.string(mark.arg(1, "name")) == "dispatch"
        nodes += source.items(mark.arg(0)) if covers_all or mark.name == "permission_classes" else []
    return strongest([shown_by_marks(view.marks), shown_by(nodes)])
