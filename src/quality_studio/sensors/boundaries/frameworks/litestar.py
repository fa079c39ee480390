"""Litestar's handlers, controllers and routers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from quality_studio.formats.boundary import BoundaryKind
from quality_studio.index.nodes import parts_of, text_of
from quality_studio.sensors.boundaries.access import shown_by
from quality_studio.sensors.boundaries.facts import ANY, Access, Entry, Mount, Router
from quality_studio.sensors.boundaries.names import Definition, key
from quality_studio.sensors.boundaries.shapes import CLASSES, VERBS, Call, words
from quality_studio.sensors.boundaries.source import Source

if TYPE_CHECKING:
    from tree_sitter import Node

_SOCKETS = words("websocket websocket_listener websocket_stream")
_HANDLERS = VERBS | _SOCKETS | {"route", "asgi"}


def read(source: Source) -> None:
    facts = source.facts
    for definition in source.definitions:
        if any(
            _name(source, base) == "Controller"
            for base in parts_of(definition.node.child_by_field_name("superclasses"))
        ):
            own, guards = (source.attribute(definition.node, name) for name in ("path", "guards"))
            facts.routers[key(definition.node)] = Router("litestar", source.string(own), shown_by(source.items(guards)))
    for definition, mark in source.marks():
        if (name := _name(source, mark.callee)) in _HANDLERS:
            _handler(source, definition, mark, name)
    for call in source.calls:
        if (name := _name(source, call.callee)) in ("Router", "Litestar"):
            is_router = name == "Router"
            path = source.string(call.arg(0 if is_router else None, "path"))
            facts.routers[key(call.node)] = Router("litestar", path, shown_by(source.items(call.arg(None, "guards"))))
            for handler in source.items(call.arg(int(is_router), "route_handlers")):
                facts.mounts.append(Mount(key(call.node), source.ref(handler)))
    for call in source.calls:
        if call.name == "register" and source.ref(call.receiver) in facts.routers:
            facts.mounts.append(Mount(source.ref(call.receiver), source.ref(call.arg(0, "value"))))


def _name(source: Source, node: Node) -> str:
    origin = source.origin(node)
    return origin.rpartition(".")[2] if origin.startswith("litestar.") else ""


def _handler(source: Source, definition: Definition, mark: Call, name: str) -> None:
    access = shown_by(source.items(mark.arg(None, "guards")))
    if not access and text_of(mark.arg(None, "exclude_from_auth")) == "True":
        access = Access("anonymous", "exclude_from_auth=True")
    kind: BoundaryKind = "websocket" if name in _SOCKETS else "http"
    methods = (name.upper(),) if name in VERBS else source.methods(mark.arg(None, "http_method")) or (ANY,)
    owner = definition.owner if definition.owner and definition.owner.node.type in CLASSES else definition
    source.facts.routers.setdefault(key(owner.node), Router("litestar"))
    for path in source.strings(mark.arg(0, "path")) or [""]:
        entry = Entry(
            kind, "litestar", path, mark.line, definition.title, access, key(owner.node), methods * (kind == "http")
        )
        source.facts.entries.append(entry)
