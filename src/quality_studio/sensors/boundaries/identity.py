"""The ids of boundaries, and what differs between two inventories."""

import hashlib
import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable

from msgspec.structs import replace

from quality_studio.formats.boundary import Boundary, BoundaryDelta
from quality_studio.sensors.boundaries.facts import MAIN

# What tells namesakes in one service apart, the most lasting first.
_DETAILS: tuple[Callable[[Boundary], str], ...] = (
    lambda boundary: posixpath.dirname(boundary.path),
    lambda boundary: boundary.handler or "",
    lambda boundary: boundary.path,
)
# How a boundary is recognised. After the id: a namesake came or went, or its service or program was moved.
_MATCHES: tuple[Callable[[Boundary], Hashable], ...] = (
    lambda boundary: (boundary.path, boundary.handler),
    lambda boundary: boundary.id,
    lambda boundary: boundary.path,
    lambda boundary: (boundary.handler, boundary.line),
    lambda boundary: (boundary.handler, posixpath.basename(boundary.path)),
)


def identified(boundaries: list[Boundary], service: Callable[[str], str]) -> list[Boundary]:
    """Sorted, each with its id. A main program has no name but its file."""
    boundaries = sorted(boundaries, key=lambda b: (b.kind, b.name, b.path, b.line, b.authentication))
    keys = [[b.kind, b.name, b.path if b.name == MAIN else service(b.path)] for b in boundaries]
    for detail in _DETAILS:
        counts = Counter(map(tuple, keys))
        keys = [[*key, detail(b)] if counts[tuple(key)] > 1 else key for key, b in zip(keys, boundaries, strict=True)]
    seen: Counter[str] = Counter()
    result = []
    for text, boundary in zip(map(ascii, keys), boundaries, strict=True):
        seen[text] += 1
        result.append(replace(boundary, id=hashlib.sha256(f"{text}{seen[text]}".encode()).hexdigest()[:16]))
    return result


def compare(before: Iterable[Boundary], after: Iterable[Boundary]) -> BoundaryDelta:
    """`changed` holds the later form of each boundary whose authentication or handler differs."""
    removed, new, changed = dict(enumerate(before)), dict(enumerate(after)), {}
    for match in _MATCHES:
        waiting: dict[Hashable, list[int]] = defaultdict(list)
        for position, boundary in reversed(removed.items()):
            waiting[boundary.kind, boundary.name, match(boundary)].append(position)
        for position, boundary in list(new.items()):
            if same := waiting[boundary.kind, boundary.name, match(boundary)]:
                del new[position]
                if _as_met(removed.pop(same.pop())) != _as_met(boundary):
                    changed[position] = boundary
    return BoundaryDelta(list(new.values()), [changed[at] for at in sorted(changed)], list(removed.values()))


def _as_met(boundary: Boundary) -> Hashable:
    evidence = "".join((boundary.authentication_evidence or "").split()).replace("'", '"')
    return boundary.handler, boundary.authentication, evidence
