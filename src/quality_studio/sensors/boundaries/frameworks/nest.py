"""NestJS controllers, gateways, message patterns and schedules."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from quality_studio.index.expressions import (
    CallSite,
    literal_fields,
)
from quality_studio.index.nodes import (
    find_all,
    short_code,
    text_of,
)
from quality_studio.index.scopes import DeclarationNode, reference_to
from quality_studio.sensors.boundaries.access import (
    shown_by,
    shown_by_decorators,
)
from quality_studio.sensors.boundaries.facts import ANY, VERBS, Access, Entry, Mount, RouteGuard, Router
from quality_studio.sensors.boundaries.source import Source

if TYPE_CHECKING:
    from tree_sitter import Node

_APPLICATION = "*nestjs"
_ROUTE_DECORATORS = {verb.title(): verb.upper() for verb in VERBS} | {"All": ANY, "Sse": "GET"}


def read(source: Source) -> None:
    for declaration, decorator in source.decorated():
        name = _nest_name(source, decorator)
        title = declaration.title
        if name == "Controller":
            _read_controller(source, declaration, decorator)
        elif name == "SubscribeMessage":
            _read_gateway_method(source, declaration, decorator)
        elif name in ("MessagePattern", "EventPattern", "Processor"):
            queue = _string_or_code(source, decorator.arg(0)) or title
            source.add("queue", "nestjs", queue, line=decorator.line, handler=title)
        elif name in ("Cron", "Interval", "Timeout"):
            when = decorator.arg(0)
            if name != "Cron" and decorator.args:
                when = decorator.args[-1]  # a name may come first
            schedule = f"{title} {_string_or_code(source, when)}"
            source.add("schedule", "nestjs", schedule, line=decorator.line, handler=title)
    _read_global_prefix(source)
    if access := shown_by(_global_guards(source)):
        source.facts.guards.append(RouteGuard(_APPLICATION, access))


def _nest_name(source: Source, decorator: CallSite) -> str:
    """Returns the name under which NestJS exports the decorator. Any other decorator has none."""
    name = source.imported_name(decorator.callee)
    return name.rpartition(".")[2] if name.startswith("@nestjs/") else ""


def _string_or_code(source: Source, node: Node | None) -> str:
    return source.string(node) if source.is_string(node) else short_code(node)


def _read_global_prefix(source: Source) -> None:
    for call in source.calls:
        if call.name != "setGlobalPrefix":
            continue
        excludes = []
        for excluded in source.elements(source.fields(call.arg(1)).get("exclude")):
            path = source.fields(excluded).get("path", excluded)
            excludes.append(source.string(path).strip("/"))
        prefix = source.string(call.arg(0))
        source.facts.routers[_APPLICATION] = Router("nestjs", prefix=prefix, excludes=tuple(excludes))


def _global_guards(source: Source) -> Iterator[Node]:
    for call in source.calls:
        if call.name == "useGlobalGuards":
            yield from call.args
    if "APP_GUARD" not in source.bindings:
        return
    for literal in find_all(source.root, {"object"}):
        provider = literal_fields(literal)
        if text_of(provider.get("provide")) == "APP_GUARD":
            for name in ("useClass", "useExisting"):
                if name in provider:
                    yield provider[name]


def _read_gateway_method(source: Source, method: DeclarationNode, decorator: CallSite) -> None:
    access = _access(source, method)
    if access is None and method.owner:
        access = _access(source, method.owner)
    event = source.string(decorator.arg(0))
    source.facts.entries.append(
        Entry(
            kind="websocket", framework="nestjs", name=event, line=decorator.line, handler=method.title, access=access
        )
    )


def _read_controller(source: Source, controller: DeclarationNode, decorator: CallSite) -> None:
    router = reference_to(controller.node)
    path = decorator.arg(0)
    if options := source.fields(path):
        path = options.get("path")
    source.facts.routers[router] = Router("nestjs", access=_access(source, controller))
    for prefix in source.strings(path) or [""]:
        source.facts.mounts.append(Mount(_APPLICATION, router, prefix=prefix))
    for action in source.members(controller):
        for route in action.decorators:
            if method := _ROUTE_DECORATORS.get(_nest_name(source, route)):
                _add_routes(source, action, route, method, router)


def _add_routes(source: Source, action: DeclarationNode, route: CallSite, method: str, router: str) -> None:
    access = _access(source, action)
    for path in source.strings(route.arg(0)) or [""]:
        source.facts.entries.append(
            Entry(
                kind="http",
                framework="nestjs",
                name=path,
                line=route.line,
                handler=action.title,
                access=access,
                router=router,
                methods=(method,),
            )
        )


def _access(source: Source, declaration: DeclarationNode) -> Access | None:
    """Returns what its own guards show, if anything: `@Public()` is only sure to exempt from a global guard."""
    guards = []
    for decorator in declaration.decorators:
        if _nest_name(source, decorator) == "UseGuards":
            guards += decorator.args
    return shown_by(guards) or shown_by_decorators(declaration.decorators)
