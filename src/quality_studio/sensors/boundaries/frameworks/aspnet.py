"""ASP.NET Core's minimal APIs, hubs and controllers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from quality_studio.index.nodes import child_of, field_text, parts_of, text_of
from quality_studio.sensors.boundaries.access import shown_by_marks, shown_by_name, strongest
from quality_studio.sensors.boundaries.facts import ANY, Access, Entry, Guard, Mount, Router
from quality_studio.sensors.boundaries.frameworks.routing import mark_named, members
from quality_studio.sensors.boundaries.names import Definition, key
from quality_studio.sensors.boundaries.shapes import VERBS, Call, brief, handler_name, marks_in, words
from quality_studio.sensors.boundaries.source import Source

if TYPE_CHECKING:
    from tree_sitter import Node

_MAPS = {f"Map{verb.title()}": verb.upper() for verb in VERBS} | {"Map": ANY, "MapHealthChecks": ANY}
_ATTRIBUTES = {f"Http{verb.title()}": verb.upper() for verb in VERBS}
_CONVENTIONS = {"RequireAuthorization": "Authorize", "AllowAnonymous": "AllowAnonymous"}
_BUILDERS = words("WebApplication IEndpointRouteBuilder RouteGroupBuilder")
_CONTROLLERS = "*controllers"


def read(source: Source) -> None:
    facts = source.facts
    accesses: dict[str, Access | None] = {}
    for call in source.calls:
        if call.name in _CONVENTIONS and call.receiver:
            start = source.ref(_start(source, call.receiver))
            evidence = f"{call.name}({', '.join(map(brief, call.args))})"
            accesses[start] = strongest([accesses.get(start), shown_by_name(_CONVENTIONS[call.name], evidence)])
    for call in source.calls:
        if call.receiver:
            _mapped(source, call, call.receiver, accesses.pop(key(call.node), None))
    facts.guards.extend(Guard(router, access) for router, access in accesses.items() if access)
    for definition in source.definitions:
        if definition.node.type == "class_declaration":
            _controller(source, definition)
        first = parts_of(definition.node.child_by_field_name("parameters"))[:1]
        if definition.name and first and field_text(first[0], "type") in _BUILDERS:
            facts.aliases[f"*{definition.name}"] = key(definition.node)


def _start(source: Source, node: Node) -> Node:
    """What a chain of conventions, such as `.WithTags().RequireAuthorization()`, is about."""
    for _ in range(1000):
        call = source.maker(node)
        if not call or not call.receiver or call.name.startswith("Map") or call.name == "Build":
            break
        node = call.receiver
    return node


def _mapped(source: Source, call: Call, receiver: Node, access: Access | None) -> None:
    facts, path = source.facts, call.arg(0, "pattern", "prefix")
    if not call.name.startswith(("Map", "Add", "Register", "Use")) or (call.name == "Map" and not source.is_text(path)):
        return
    router = source.ref(_start(source, receiver))
    if call.name == "MapGroup":
        facts.routers[key(call.node)] = Router("aspnet", source.string(path), access)
        facts.mounts.append(Mount(router, key(call.node)))
    elif call.name == "MapControllers" and access:
        facts.guards.append(Guard(_CONTROLLERS, access))
    elif call.name == "MapHub":
        hub = text_of(call.callee).rpartition("<")[2].rstrip(">")
        facts.entries.append(Entry("websocket", "aspnet", source.string(path), call.line, hub, access, router))
    elif path and (call.name in _MAPS or call.name == "MapMethods"):
        handler = call.arg(2 if call.name == "MapMethods" else 1, "handler")
        if handler and source.is_text(handler):
            return  # a mapper's, not a route
        methods = (_MAPS[call.name],) if call.name in _MAPS else source.methods(call.arg(1, "httpMethods"))
        marks = marks_in(parts_of(source.value(handler))) if handler else []
        access = strongest([access, shown_by_marks(marks)])
        name = source.string(path)
        facts.entries.append(Entry("http", "aspnet", name, call.line, handler_name(handler), access, router, methods))
    elif router in facts.routers or call.name.startswith("Map") or call.name.endswith(("Endpoints", "Routes")):
        facts.mounts.append(
            Mount(
                source.ref(_start(source, call.args[0])) if _is_static(source, call) else router,
                f"*{call.name}#0",
                access=access,
            )
        )
        facts.aliases[key(call.node)] = router


def _is_static(source: Source, call: Call) -> bool:
    """`Endpoints.MapUsers(group)`, as against `group.MapUsers()`."""
    return bool(call.args) and text_of(call.receiver)[:1].isupper() and source.ref(call.receiver).startswith(".")


def _controller(source: Source, controller: Definition) -> None:
    actions = [action for action in members(source, controller) if action.node.type == "method_declaration"]
    bases = [text_of(base) for base in parts_of(child_of(controller.node, "base_list"))]
    is_controller = any("Controller" in name for name in (controller.name, *bases)) or mark_named(
        controller, "ApiController"
    )
    if not is_controller:
        return
    base = next((found for found in source.definitions if found.name in bases), None)
    marks = controller.marks + (base.marks if base else [])
    prefixes = _templates(source, controller.marks) or _templates(source, marks)
    router = key(controller.node)
    source.facts.routers[router] = Router("aspnet", access=shown_by_marks(marks))
    source.facts.mounts.append(Mount(_CONTROLLERS, router))
    area = next((source.string(mark.arg(0)) for mark in marks if mark.name == "Area"), "[area]")
    for action in actions:
        modifiers = {text_of(part) for part in action.node.children if part.type == "modifier"}
        if (
            "public" not in modifiers
            or (modifiers & {"static", "override"} and not action.marks)
            or mark_named(action, "NonAction")
        ):
            continue
        renamed = mark_named(action, "ActionName")
        tokens = {
            "controller": controller.name.removesuffix("Controller"),
            "action": source.string(renamed.arg(0)) if renamed else action.name.removesuffix("Async"),
            "area": area,
        }
        for method, template in _routes(source, action):
            for path in _paths(prefixes, template):
                for token, text in tokens.items():
                    path = path.replace(f"[{token}]", text).replace(f"[{token.title()}]", text)
                access = shown_by_marks(action.marks)
                entry = Entry("http", "aspnet", path, action.line, action.title, access, router, (method,))
                source.facts.entries.append(entry)


def _templates(source: Source, marks: list[Call]) -> list[str]:
    return [source.string(mark.arg(0, "template")) for mark in marks if mark.name == "Route"]


def _routes(source: Source, action: Definition) -> list[tuple[str, str]]:
    """A verb without a template of its own applies to each `[Route]`."""
    verbs = [(_ATTRIBUTES[mark.name], mark.arg(0, "template")) for mark in action.marks if mark.name in _ATTRIBUTES]
    routes = [(method, source.string(template)) for method, template in verbs if template]
    plain, templates = [method for method, template in verbs if not template], _templates(source, action.marks)
    if plain or templates or not routes:
        routes += [(method, template) for method in plain or [ANY] for template in templates or [""]]
    return routes


def _paths(prefixes: list[str], template: str) -> list[str]:
    """With no template at all, the address follows from a convention that is set elsewhere."""
    if template.startswith(("/", "~/")):
        return [template.removeprefix("~")]
    return [f"{prefix.rstrip('/')}/{template}" for prefix in prefixes] or [template or "${route}/[controller]/[action]"]
