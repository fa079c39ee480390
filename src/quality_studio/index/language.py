"""The terms in which a language describes its definitions to the outline."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from quality_studio.index.nodes import compact, field_text

if TYPE_CHECKING:
    from tree_sitter import Node


@dataclass(frozen=True, slots=True)
class Head:
    """What a node defines. A scope only qualifies the names inside it. A function without a name is passed over."""

    role: Literal["function", "type", "scope"]
    name: str = ""
    body: Node | None = None  # the signature ends where this starts
    public: bool | None = True  # None: as its scope, and at the top level only if exported
    qualified: str = ""  # its part of the symbol id, where that is more than the name
    variant: str = ""  # tells it from its namesakes; members do not inherit it
    inside: Sequence[Node] | None = None  # where members are, if not among the node's children


@dataclass(frozen=True, slots=True)
class Place:
    """Where a node stands."""

    outer: Node  # the node with its wrappers
    attributes: Sequence[Node]  # those that precede it as siblings
    owner: Node  # the enclosing type or scope, or the root
    access: str  # the last access label before it, such as "private"


Reader = Callable[["Node", Place], Head | None]


@dataclass(frozen=True, slots=True)
class Rules:
    readers: Mapping[str, Reader]  # by node type; where there is none, or it gives None, the children are searched
    wrappers: Container[str] = ()  # belong to the one definition that they hold, like `export`
    opaque: Container[str] = ()  # not searched: nameless functions, and what can hold no definition
    access_labels: Container[str] = ()
    comments_document: bool = True  # whether a comment right above a definition is part of it
    exports: Callable[[Node], Container[str]] = lambda root: ()  # names exported apart from their definition


def named(
    role: Literal["function", "type", "scope"], public: Callable[[Node, Place], bool | None], variant: str = ""
) -> Reader:
    """A reader of nodes with the fields `name` and `body`. A function needs its body."""

    def read(node: Node, place: Place) -> Head | None:
        body = node.child_by_field_name("body")
        if role == "function" and body is None:
            return None
        return Head(role, field_text(node, "name"), body, public(node, place), variant=variant)

    return read


def always(node: Node, place: Place) -> bool:
    return True


def type_list(types: Iterable[str]) -> str:
    return "(" + ",".join(compact(name) for name in types) + ")"
