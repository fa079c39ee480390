"""What decorators, dependencies and middleware show about authentication. It is told from their names."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from quality_studio.sensors.boundaries.facts import Access
from quality_studio.sensors.boundaries.shapes import NAMES, Call, bare, brief, call_of, member, words

if TYPE_CHECKING:
    from tree_sitter import Node

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_REQUIRES = re.compile(
    r"\b(auth|authenticated?|authentication|authenticator|authorized?|authorization|jwt|bearer|protect|protected"
    r"|secured|(logged|signed) in|current .*user|oauth scheme|roles allowed|is admin"
    r"|(login|token|admin|member|permissions?|roles?) required"
    r"|(verify|requires?|needs|check|ensure|validate) (api key|(access )?token|login|user|admin|roles?|permissions?))\b"
)
# A name with any other word, such as `authLimiter`, `optional_auth` or `get_auth_service`, shows nothing.
_VOCABULARY = words(
    "auth authenticate authenticated authentication authenticator authorize authorized authorization jwt bearer "
    "protect protected secured logged signed in current user superuser oauth scheme roles role allowed is admin login "
    "token member staff permission permissions required verify require requires check ensure validate api key access "
    "get active middleware guard mixin basic with must be pre use http func request fresh dep needs"
)
_NEGATIONS = words("no not skip without optional maybe disable")
_OPEN = words("AllowAnonymous AllowAny PermitAll Public IsPublic SkipAuth login_not_required")
_PERMITS = re.compile(r'"(permitAll|isAnonymous)(\(\))?"')
_OPTIONAL = re.compile(
    r"(optional\W+true|(auto_error|required)\W+false|anonymous|permitAll|\Wsession\W)", re.IGNORECASE
)


def shown_by_name(name: str, evidence: str) -> Access | None:
    if name in _OPEN or (name == "PreAuthorize" and _PERMITS.search(evidence)):
        return Access("anonymous", evidence)
    parts = [word.lower() for word in _WORD.findall(name)]
    if parts[-2:] == ["login", "required"] and _NEGATIONS.isdisjoint(parts):
        parts = parts[-2:]  # a project's own variant
    is_required = _VOCABULARY.issuperset(parts) and _REQUIRES.search(" ".join(parts))
    return Access("required", evidence) if is_required and not _OPTIONAL.search(evidence) else None


def strongest(found: Iterable[Access | None]) -> Access | None:
    """At one level, an explicit exemption beats a requirement."""
    return min(filter(None, found), key=lambda access: access.state != "anonymous", default=None)


def shown_by_marks(marks: Iterable[Call]) -> Access | None:
    return strongest(shown_by_name(mark.name, brief(mark.node).lstrip("@")) for mark in marks)


def shown_by(nodes: Iterable[Node]) -> Access | None:
    """From middleware, guards or dependencies, called or not."""
    return strongest(shown_by_name(_name(node), brief(node)) for node in nodes)


def shown_by_wrappers(handler: Node | None) -> Access | None:
    """From the calls around a handler, as in `login_required(view)`."""
    while (call := call_of(handler)) and call.args:
        if access := shown_by_name(call.name, brief(call.callee)):
            return access
        handler = call.args[-1]
    return None


def _name(node: Node) -> str:
    node = bare(node)
    if call := call_of(node):
        node = call.callee
    if access := member(node):
        return f"{brief(access[0])} {access[1]}" if access[1].lower() in ("required", "middleware") else access[1]
    return brief(node) if node.type in NAMES else ""
