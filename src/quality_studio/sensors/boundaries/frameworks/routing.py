"""What the readers of routers share."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from quality_studio.sensors.boundaries.facts import Mount
from quality_studio.sensors.boundaries.names import Definition
from quality_studio.sensors.boundaries.shapes import Call
from quality_studio.sensors.boundaries.source import Source

if TYPE_CHECKING:
    from tree_sitter import Node


def hand_over(source: Source, call: Call, is_router: Callable[[Node], object]) -> None:
    """In `register(app)`, the routes that `register` adds to its parameter are those of `app`."""
    for position, argument in enumerate(call.args):
        if is_router(argument):
            parameter = f"{source.ref(call.callee)}#{position}"
            source.facts.mounts.append(Mount(source.ref(argument), parameter, at=call.node.end_byte))


def mark_named(definition: Definition, name: str) -> Call | None:
    return next((mark for mark in definition.marks if mark.name == name), None)


def members(source: Source, owner: Definition) -> list[Definition]:
    return [found for found in source.definitions if found.owner is owner]
