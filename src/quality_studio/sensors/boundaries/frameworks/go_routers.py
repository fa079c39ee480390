"""Go's net/http, gin and chi."""

from __future__ import annotations

from typing import TYPE_CHECKING

from quality_studio.index.nodes import text_of
from quality_studio.sensors.boundaries.access import shown_by, shown_by_wrappers, strongest
from quality_studio.sensors.boundaries.facts import ANY, Entry, Guard, Mount, Router
from quality_studio.sensors.boundaries.frameworks.routing import hand_over
from quality_studio.sensors.boundaries.names import key
from quality_studio.sensors.boundaries.shapes import FUNCTIONS, VERBS, Call, handler_name, member, words
from quality_studio.sensors.boundaries.source import Source

if TYPE_CHECKING:
    from tree_sitter import Node

_GIN, _CHI = "github.com/gin-gonic/gin", "github.com/go-chi/chi"
_MAKERS = {
    **dict.fromkeys((f"{_GIN}.New", f"{_GIN}.Default"), "gin"),
    **dict.fromkeys((f"{_CHI}.NewRouter", f"{_CHI}.NewMux"), "chi"),
    "net/http.NewServeMux": "net/http",
}
_TYPES = {
    **dict.fromkeys((f"{_GIN}.{name}" for name in ("Engine", "RouterGroup", "IRouter", "IRoutes")), "gin"),
    **dict.fromkeys((f"{_CHI}.Router", f"{_CHI}.Mux"), "chi"),
    "net/http.ServeMux": "net/http",
}
_METHODS = {spelling: verb.upper() for verb in VERBS for spelling in (verb.upper(), verb.title())} | {"Any": ANY}
_HANDLES = words("Handle HandleFunc Method MethodFunc")


def read(source: Source) -> None:
    for call in source.calls:
        if framework := _MAKERS.get(source.origin(call.callee)):
            source.facts.routers[key(call.node)] = Router(framework)
    for call in source.calls:
        if call.receiver and (call.name in _METHODS or call.name in _HANDLES):
            _route(source, call)
        elif not call.receiver or not _structure(source, call):
            hand_over(source, call, lambda argument: _framework(source, argument) or _is_field(source, argument))


def _is_field(source: Source, node: Node) -> bool:
    return member(node) is not None and text_of(node).lower().endswith(("router", "mux", "engine"))


def _framework(source: Source, node: Node | None) -> str:
    """That of a router, as far as this file tells."""
    for _ in range(100):
        if router := source.facts.routers.get(source.ref(node)):
            return router.framework
        maker = source.maker(node)
        if not maker or maker.name not in ("Group", "With", "Use", "Route"):
            break
        node = maker.receiver
    return (
        "net/http" if source.origin(node) == "net/http" else _TYPES.get(source.origin(source.declared_type(node)), "")
    )


def _structure(source: Source, call: Call) -> bool:
    """Reads a group, a mount or middleware. False for any other call."""
    facts, router, at = source.facts, source.ref(call.receiver), call.node.end_byte
    if call.name == "Use":
        facts.aliases[key(call.node)] = router
        if access := shown_by(call.args):
            facts.guards.append(Guard(router, access, at=at))
    elif call.name == "With":
        facts.mounts.append(Mount(router, key(call.node), access=shown_by(call.args), at=at))
    elif call.name == "Mount" and len(call.args) == 2:
        facts.mounts.append(Mount(router, source.ref(call.args[1]), source.string(call.args[0]), at=at))
    elif call.args and (
        call.name == "Route" or (call.name == "Group" and source.value(call.args[0]).type in FUNCTIONS)
    ):
        prefix = source.string(call.args[0]) if call.name == "Route" else ""
        for child in (f"{source.ref(call.args[-1])}#0", key(call.node)):
            facts.mounts.append(Mount(router, child, prefix, at=at))
    elif call.name == "Group" and call.args:
        facts.mounts.append(Mount(router, key(call.node), source.string(call.args[0]), shown_by(call.args[1:]), at))
    else:
        return False
    return True


def _route(source: Source, call: Call) -> None:
    args, framework, router = call.args, _framework(source, call.receiver), source.ref(call.receiver)
    has_method = call.name in _HANDLES and len(args) > 2
    if len(args) < 2 or (framework == "net/http" and call.name in _METHODS):
        return  # a client's request
    path, handler = source.string(args[has_method]), args[-1]
    methods = source.methods(args[0]) if has_method else (_METHODS.get(call.name, ANY),)
    if call.name in _HANDLES and path.partition(" ")[0].isupper() and " " in path:
        method, path = path.split(" ", 1)
        methods, path = (method,), path.strip()
    access = strongest([shown_by(args[1 + has_method : -1]), shown_by_wrappers(handler)])
    inner = source.maker(handler)
    if (
        call.name == "Handle"
        and inner
        and source.origin(inner.callee) == "net/http.StripPrefix"
        and len(inner.args) > 1
    ):
        child, prefix = inner.args[1], source.string(inner.args[0])
        if source.ref(child) in source.facts.routers:
            source.facts.mounts.append(Mount(router, source.ref(child), prefix, access))
            return
    if not framework and path.startswith("/") and not source.origin(call.receiver) and call.name.isupper():
        framework = "gin" if source.imports(_GIN) else ""
    name, at = handler_name(handler), call.node.end_byte
    source.facts.entries.append(Entry("http", framework, path, call.line, name, access, router, methods, at))
