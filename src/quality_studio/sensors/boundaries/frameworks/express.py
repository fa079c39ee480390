"""Express applications and routers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from quality_studio.formats.boundary import BoundaryKind
from quality_studio.index.nodes import text_of
from quality_studio.sensors.boundaries.access import shown_by, shown_by_wrappers, strongest
from quality_studio.sensors.boundaries.facts import ANY, Entry, Guard, Mount, Router
from quality_studio.sensors.boundaries.frameworks.routing import hand_over
from quality_studio.sensors.boundaries.names import holds, key
from quality_studio.sensors.boundaries.shapes import OBJECTS, VERBS, Call, brief, call_of, handler_name, member
from quality_studio.sensors.boundaries.source import Source

if TYPE_CHECKING:
    from tree_sitter import Node

_METHODS = VERBS | {"all", "ws"}
_ROUTER_NAMES = ("app", "router", "routes")


def read(source: Source) -> None:
    facts = source.facts
    for call in source.calls:
        if source.origin(call.callee) in ("express", "express.Router", "express-promise-router", "router"):
            facts.routers[key(call.node)] = Router("express")
    for call in source.calls:
        if call.name in _METHODS | {"use"} and source.ref(start := _chain(source, call)[0]) in facts.routers:
            facts.aliases[key(call.node)] = source.ref(start)  # these calls return their router
        if call.receiver and call.name in _METHODS:
            _route(source, call)
        elif call.receiver and call.name == "use":
            _use(source, call)
        else:
            hand_over(source, call, lambda argument: source.ref(argument) in facts.routers)
            if call.receiver is None and call.name != "require":
                hand_over(source, call, lambda argument: _is_router_parameter(source, argument))


def _is_router_parameter(source: Source, node: Node | None) -> bool:
    return text_of(node).lower().endswith(_ROUTER_NAMES) and "#" in source.ref(node)


def _chain(source: Source, call: Call) -> tuple[Node | None, Call | None, list[Node]]:
    """Where a chain of calls starts, its `route(path)` if it has one, and the middleware of that route's `all`."""
    receiver = call.receiver
    shared: list[Node] = []
    for _ in range(1000):
        previous = source.maker(receiver)
        if not previous or not previous.receiver or previous.name not in _METHODS | {"use", "route"}:
            break
        if previous.name == "route":
            return _chain(source, previous)[0], previous, shared
        shared += previous.args if previous.name == "all" else []
        receiver = previous.receiver
    return receiver, None, []


def _route(source: Source, call: Call) -> None:
    receiver, route, shared = _chain(source, call)
    path = route.arg(0) if route else call.arg(0)
    handlers = [item for node in call.args[0 if route else 1 :] for item in source.items(node)]
    if len(handlers) > 1 and text_of(handlers[-1]).lower().endswith("errorhandler"):
        handlers.pop()
    last = source.value(handlers[-1]) if handlers else None
    if path is None or last is None or last.type in OBJECTS or source.is_text(last):
        return  # a setting that is read, or a client's request
    router = source.ref(receiver)
    is_express = source.origin(source.declared_type(receiver)).startswith("express")
    takes_request = brief(last.child_by_field_name("parameters")).startswith("(req")
    is_likely = (takes_request or source.imports("express")) and _is_router_parameter(source, receiver)
    access = strongest([shown_by(shared + handlers[:-1]), shown_by_wrappers(handlers[-1])])
    kind: BoundaryKind = "websocket" if call.name == "ws" else "http"
    methods = {"all": (ANY,), "ws": ()}.get(call.name, (call.name.upper(),))
    for name in source.strings(path):
        framework = "express" if is_express or (is_likely and name.startswith("/")) else ""
        handler, at = handler_name(handlers[-1]), call.node.end_byte
        source.facts.entries.append(Entry(kind, framework, name, call.line, handler, access, router, methods, at))


def _is_path(source: Source, call: Call) -> bool:
    """Whether the first argument of `use` is a path. Of one from another file, only the name tells."""
    first = source.items(call.args[0])[:1]
    if len(call.args) < 2 or not first:
        return False
    name = text_of(first[0])
    is_named = not call_of(first[0]) and (
        name.isupper() or name.lower().endswith(("path", "prefix", "url", "base", "root"))
    )
    return source.is_text(first[0]) or source.value(first[0]).type == "regex" or is_named


def _use(source: Source, call: Call) -> None:
    if not call.args:
        return
    router = source.ref(_chain(source, call)[0])
    has_path = _is_path(source, call)
    items = [item for node in call.args[has_path:] for item in source.items(node)]
    mounted = [(prefix, items) for prefix in (source.strings(call.args[0]) if has_path else [""])]
    for prefix, handlers in _from_table(source, call) or mounted:
        for handler in handlers:
            at = handler.end_byte if holds(call.node, handler) else call.node.end_byte
            source.facts.mounts.append(Mount(router, source.ref(handler), prefix, at=at))
            if access := shown_by([handler]):
                source.facts.guards.append(Guard(router, access, prefix, at, source.ref(handler)))


def _from_table(source: Source, call: Call) -> list[tuple[str, list[Node]]]:
    """Reads `table.forEach((row) => router.use(row.path, row.router))` row by row."""
    columns = [access[1] for node in call.args if (access := member(node))]
    loops = (c for c in source.calls if c.name == "forEach" and holds(c.node, call.node))
    if len(columns) < 2 or len(columns) != len(call.args) or not (loop := next(loops, None)):
        return []
    rows = [row for row in map(source.fields, source.items(loop.receiver)) if all(name in row for name in columns)]
    return [(source.string(row[columns[0]]), [row[name] for name in columns[1:]]) for row in rows]
