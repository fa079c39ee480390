"""NestJS controllers, gateways, message patterns and schedules."""

from __future__ import annotations

from typing import TYPE_CHECKING

from quality_studio.formats.boundary import BoundaryKind
from quality_studio.index.nodes import find_all, text_of
from quality_studio.sensors.boundaries.access import shown_by, shown_by_marks
from quality_studio.sensors.boundaries.facts import ANY, Access, Entry, Guard, Mount, Router
from quality_studio.sensors.boundaries.frameworks.routing import members
from quality_studio.sensors.boundaries.names import Definition, key
from quality_studio.sensors.boundaries.shapes import VERBS, Call, brief, fields
from quality_studio.sensors.boundaries.source import Source

if TYPE_CHECKING:
    from tree_sitter import Node

_APPLICATION = "*nestjs"
_METHODS = {verb.title(): verb.upper() for verb in VERBS} | {"All": ANY, "Sse": "GET"}
_JOBS: dict[str, BoundaryKind] = {
    **dict.fromkeys(("MessagePattern", "EventPattern", "Processor"), "queue"),
    **dict.fromkeys(("Cron", "Interval", "Timeout"), "schedule"),
}


def read(source: Source) -> None:
    for definition, mark in source.marks():
        name = _name(source, mark)
        if name == "Controller":
            _controller(source, definition, mark)
        elif name == "SubscribeMessage":
            access = _access(source, definition) or (_access(source, definition.owner) if definition.owner else None)
            event = source.string(mark.arg(0))
            source.facts.entries.append(Entry("websocket", "nestjs", event, mark.line, definition.title, access))
        elif name in _JOBS:
            subject = mark.arg(0) if name not in ("Interval", "Timeout") or not mark.args else mark.args[-1]
            text = source.string(subject) if source.is_text(subject) else brief(subject)
            text = f"{definition.title} {text}" if _JOBS[name] == "schedule" else text or definition.title
            source.add(_JOBS[name], "nestjs", text, mark.line, definition.title)
    _application(source)


def _name(source: Source, mark: Call) -> str:
    origin = source.origin(mark.callee)
    return origin.rpartition(".")[2] if origin.startswith("@nestjs/") else ""


def _application(source: Source) -> None:
    guards: list[Node] = []
    for call in source.calls:
        if call.name == "setGlobalPrefix":
            excluded = source.items(source.fields(call.arg(1)).get("exclude"))
            excludes = tuple(source.string(source.fields(item).get("path", item)).strip("/") for item in excluded)
            source.facts.routers[_APPLICATION] = Router("nestjs", source.string(call.arg(0)), excludes=excludes)
        elif call.name == "useGlobalGuards":
            guards += call.args
    if "APP_GUARD" in source.bindings:
        for provider in map(fields, find_all(source.root, {"object"})):
            if text_of(provider.get("provide")) == "APP_GUARD":
                guards += [provider[name] for name in ("useClass", "useExisting") if name in provider]
    if access := shown_by(guards):
        source.facts.guards.append(Guard(_APPLICATION, access))


def _controller(source: Source, controller: Definition, mark: Call) -> None:
    options, router = mark.arg(0), key(controller.node)
    path = source.fields(options).get("path") if source.fields(options) else options
    source.facts.routers[router] = Router("nestjs", access=_access(source, controller))
    source.facts.mounts.extend(Mount(_APPLICATION, router, prefix) for prefix in source.strings(path) or [""])
    for action in members(source, controller):
        for route in action.marks:
            if method := _METHODS.get(_name(source, route)):
                access = _access(source, action)
                for name in source.strings(route.arg(0)) or [""]:
                    entry = Entry("http", "nestjs", name, route.line, action.title, access, router, (method,))
                    source.facts.entries.append(entry)


def _access(source: Source, definition: Definition) -> Access | None:
    """`@Public()` exempts from a global guard, and may or may not from one beside it."""
    guards = [guard for mark in definition.marks if _name(source, mark) == "UseGuards" for guard in mark.args]
    return shown_by(guards) or shown_by_marks(definition.marks)
