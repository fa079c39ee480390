"""The ids of boundaries, and what differs between two inventories."""

import hashlib
import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable

from msgspec.structs import asdict, replace

from quality_studio.formats.boundary import Boundary, BoundaryDelta, ChangedBoundary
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


def with_ids(boundaries: list[Boundary], service_of: Callable[[str], str]) -> list[Boundary]:
    """Returns the boundaries sorted, each with its id."""
    boundaries = sorted(boundaries, key=_sort_key)
    keys = []
    for boundary in boundaries:
        if boundary.name == MAIN:  # a main program has no name but its file
            keys.append([boundary.kind, boundary.name, boundary.path])
        else:
            keys.append([boundary.kind, boundary.name, service_of(boundary.path)])
    for detail in _DETAILS:
        counts = Counter(tuple(key) for key in keys)
        for key, boundary in zip(keys, boundaries, strict=True):
            if counts[tuple(key)] > 1:
                key.append(detail(boundary))

    occurrences: Counter[str] = Counter()
    result = []
    for key, boundary in zip(keys, boundaries, strict=True):
        text = ascii(key)
        occurrences[text] += 1
        digest = hashlib.sha256(f"{text}{occurrences[text]}".encode()).hexdigest()
        result.append(replace(boundary, id=digest[:16]))
    return result


def compare(before: Iterable[Boundary], after: Iterable[Boundary]) -> BoundaryDelta:
    """Returns what differs. `changed` holds each boundary whose authentication or handler does."""
    # All are keyed by position. A pair that matches leaves the first two.
    removed = dict(enumerate(before))
    new = dict(enumerate(after))
    changed = {}
    for match in _MATCHES:
        candidates: dict[Hashable, list[int]] = defaultdict(list)
        for position, boundary in reversed(removed.items()):
            candidates[boundary.kind, boundary.name, match(boundary)].append(position)
        for position, boundary in list(new.items()):
            if positions := candidates[boundary.kind, boundary.name, match(boundary)]:
                earlier = removed.pop(positions.pop())
                del new[position]
                if _behaviour(earlier) != _behaviour(boundary):
                    changed[position] = ChangedBoundary(**asdict(boundary), before=earlier)
    return BoundaryDelta(
        new=list(new.values()),
        changed=[changed[position] for position in sorted(changed)],
        removed=list(removed.values()),
    )


def _sort_key(boundary: Boundary) -> tuple[str, str, str, int, str]:
    return boundary.kind, boundary.name, boundary.path, boundary.line, boundary.authentication


def _behaviour(boundary: Boundary) -> Hashable:
    """Returns what a caller would meet, apart from the spacing and quotes that a formatter may change."""
    evidence = "".join((boundary.authentication_evidence or "").split()).replace("'", '"')
    return boundary.handler, boundary.authentication, evidence
