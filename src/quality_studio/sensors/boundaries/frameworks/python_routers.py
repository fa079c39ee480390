"""FastAPI and Flask. They share most verbs, so it is the router that tells which of them a route belongs to."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from quality_studio.index.nodes import find_all, parts_of
from quality_studio.sensors.boundaries.access import shown_by, shown_by_marks, shown_by_wrappers, strongest
from quality_studio.sensors.boundaries.facts import ANY, Access, Entry, Guard, Mount, Router
from quality_studio.sensors.boundaries.frameworks.routing import hand_over
from quality_studio.sensors.boundaries.names import Definition, key
from quality_studio.sensors.boundaries.shapes import CLASSES, VERBS, Call, brief, call_of, handler_name, words
from quality_studio.sensors.boundaries.source import Source

if TYPE_CHECKING:
    from tree_sitter import Node

_ROUTERS = {"FastAPI": "fastapi", "APIRouter": "fastapi", "Flask": "flask", "Blueprint": "flask"}
_DECORATORS = VERBS | words("route api_route websocket websocket_route")
_ADDERS = words("add_url_rule add_api_route add_route add_api_websocket_route add_websocket_route")


def read(source: Source) -> None:
    facts = source.facts
    for call in source.calls:
        framework, prefix = _framework_made(source, call), call.arg(None, "prefix", "url_prefix")
        if framework or (prefix and call.name.endswith(("Router", "Module"))):  # a subclass from another file
            facts.routers[key(call.node)] = Router(framework or "", source.string(prefix), _dependencies(source, call))
    for call in source.calls:
        if call.receiver and call.name in ("include_router", "register_blueprint", "mount"):
            _mount(source, call)
        elif call.receiver and call.name in _ADDERS:
            _added_route(source, call)
        else:
            hand_over(source, call, lambda argument: source.ref(argument) in facts.routers)
    for definition, mark in source.marks():
        if mark.receiver and mark.name in _DECORATORS and mark.arg(0, "path", "rule"):
            _route(source, mark, definition.title, _access(source, definition, mark), ("GET",))
        elif mark.name == "before_request" and (access := shown_by_marks(definition.marks)):
            facts.guards.append(Guard(source.ref(mark.receiver), access))


def _framework_made(source: Source, call: Call) -> str | None:
    """Subclasses count: those of this file, and imported ones that are named after their base."""
    made = source.value(call.callee)
    for node in parts_of(made.child_by_field_name("superclasses")) if made.type in CLASSES else [call.callee]:
        package, _, name = source.origin(node).rpartition(".")
        for base, framework in _ROUTERS.items():
            is_own = name == base and package.partition(".")[0] == framework
            if is_own or (name != base and name.endswith(base) and name[0].isupper()):
                return framework
    return None


def _mount(source: Source, call: Call) -> None:
    is_application = call.name == "mount"
    prefix = call.arg(0, "path") if is_application else call.arg(None, "prefix", "url_prefix")
    child = call.arg(1, "app") if is_application else call.arg(0, "router", "blueprint")
    # The variable of a loop over a literal list stands for each of its items.
    loops = [loop for loop in source.loops if child and brief(loop.child_by_field_name("left")) == brief(child)]
    around = [loop for loop in loops if loop.start_byte <= call.node.start_byte < loop.end_byte]
    overrides = call.name == "register_blueprint" and prefix is not None and brief(prefix) != "None"
    for router in source.items(around[-1].child_by_field_name("right") if around else child):
        parent, access = source.ref(call.receiver), _dependencies(source, call)
        mount = Mount(parent, source.ref(router), source.string(prefix), access, 0, overrides, is_application)
        source.facts.mounts.append(mount)


def _added_route(source: Source, call: Call) -> None:
    view = call.arg(2, "view_func") if call.name == "add_url_rule" else call.arg(1, "endpoint", "route")
    if view is None:
        return
    made = source.maker(view)
    target = made.receiver if made and made.name == "as_view" and made.receiver else view
    node = source.value(target)
    definition = next((found for found in source.definitions if found.node == node), None)
    access = shown_by_wrappers(view) or _dependencies(source, call)
    methods: tuple[str, ...] = ("GET",)
    if target != view:
        own = (found.name for found in source.definitions if definition and found.owner == definition)
        methods = tuple(name.upper() for name in own if name in VERBS) or (ANY,)
        access = access or shown_by(source.items(source.attribute(node, "decorators")))
    elif definition:
        access = access or _access(source, definition, call)
    _route(source, call, handler_name(target), access, methods)


def _route(source: Source, call: Call, handler: str | None, access: Access | None, methods: tuple[str, ...]) -> None:
    path = source.string(call.arg(0, "path", "rule"))
    is_socket = "websocket" in call.name
    methods = (call.name.upper(),) if call.name in VERBS else source.methods(call.arg(None, "methods")) or methods
    is_path = path.startswith("/") or (not path and call.name != "patch")
    # Enough where the router comes from somewhere that cannot be followed.
    framework = next((name for name in ("fastapi", "flask") if is_path and source.imports(name)), "")
    router = source.ref(call.receiver)
    if is_socket:
        entry = Entry("websocket", framework, path, call.line, handler, access, router)
    else:
        entry = Entry("http", framework, path, call.line, handler, access, router, methods)
    source.facts.entries.append(entry)


def _access(source: Source, definition: Definition, route: Call) -> Access | None:
    """A decorator above the route's own wraps a function that is already registered, and so guards nothing."""
    is_decorator = route in definition.marks
    below = definition.marks[definition.marks.index(route) + 1 :] if is_decorator else definition.marks
    found = [shown_by_marks(below), _dependencies(source, route)]
    for parameter in parts_of(definition.node.child_by_field_name("parameters")):
        found += _injected(source, parameter)
        if (annotation := parameter.child_by_field_name("type")) and "|" not in brief(annotation):
            found += _injected(source, source.value(annotation))
            if brief(annotation).startswith("Current") and source.origin(annotation):
                found.append(shown_by([annotation]))
    return strongest(found)


def _dependencies(source: Source, call: Call) -> Access | None:
    items = source.items(call.arg(None, "dependencies"))
    return strongest(access for item in items for access in _injected(source, source.value(item)))


def _injected(source: Source, node: Node) -> Iterator[Access]:
    for call in filter(None, map(call_of, find_all(node, {"call"}))):
        dependency = call.arg(0, "dependency")
        if dependency and (source.origin(call.callee) or call.name).endswith(("Depends", "Security")):
            maker = source.maker(dependency)
            if maker and "auto_error" in maker.named and brief(maker.named["auto_error"]) != "True":
                continue
            is_scheme = maker and source.origin(maker.callee).startswith("fastapi.security")
            if is_scheme or shown_by([dependency]):
                yield Access("required", brief(call.node))
