"""Follows the code of one finding to today's text: in its definition, under a new name, or in another file."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

from quality_studio.findings import anchoring, holders
from quality_studio.formats.finding import Holder, Surroundings
from quality_studio.units.source_file import SourceFile, Span


class Destination(NamedTuple):
    """A file that the code of a finding may have moved to."""

    source: SourceFile
    occupied: set[str]  # the definitions that have such a finding of their own, and so are copies
    is_newer: bool  # its text may be from after the finding's review


class Trace(NamedTuple):
    """What a review recorded of a finding's code."""

    code: str
    line: int
    surroundings: Surroundings | None
    holder: Holder | None


class Place(NamedTuple):
    source: SourceFile
    span: Span
    is_edited: bool = False  # the span is then the nearest line
    is_in_doubt: bool = False  # its definition may as well have been deleted, and another one written


class Destinations(Protocol):
    def __call__(self, trace: Trace, *, only_newer: bool) -> Iterable[Destination]: ...


def no_destinations(trace: Trace, *, only_newer: bool) -> list[Destination]:
    return []


def follow_code(
    trace: Trace, source: SourceFile | None, within: Span | None, destinations: Destinations
) -> Place | None:
    """Returns None if the definition or file that held the code is deleted, and is nowhere else.

    `source` is its own file, if that still exists. `within` is the span of the function that is its unit.
    """
    holder = trace.holder
    if holder is None or holder.name == holders.TOP_LEVEL:
        return _outside_definitions(trace, source, destinations)
    if source and within:
        return _find(trace, source, within) or nearest_place(trace, source, within)
    if source and (body := holders.bodies_of(source).get(holder.name)):
        place = _find(trace, source, body.span) or _behind_a_stub(trace, holder, body, destinations)
        return place or _nearest_of(trace, source, body.lines)
    if body := _renamed_or_moved(trace, holder, source, destinations):
        return _in_body(trace, holder, body)
    if source and (place := _find(trace, source, None)):
        has_twins = trace.surroundings is not None and trace.surroundings.occurrences > 1
        return place if has_twins or not holder.sketch else place._replace(is_edited=True, is_in_doubt=True)
    return None


def _find(trace: Trace, source: SourceFile, within: Span | None) -> Place | None:
    span = anchoring.follow(source, trace.code, trace.line, trace.surroundings, within)
    if span is None:
        return None
    return Place(source, span)


def _in_body(trace: Trace, holder: Holder, body: holders.Body) -> Place:
    as_if_unique = trace._replace(surroundings=None)
    place = _find(trace, body.source, body.span) or _find(as_if_unique, body.source, body.span)
    place = place or _nearest_of(trace, body.source, body.lines)
    if holder.sketch and not body.is_certainly(holder):
        return place._replace(is_edited=True, is_in_doubt=True)
    return place


def _renamed_or_moved(
    trace: Trace, holder: Holder, source: SourceFile | None, destinations: Destinations
) -> holders.Body | None:
    """In a file that is older than the review, only the same body will do."""
    bodies = []
    if source and (renamed := holders.find_renamed_holder(source, holder, trace.code)):
        bodies.append(renamed)
    is_renamed = bool(bodies) and bodies[0].is_certainly(holder)
    for other in destinations(trace, only_newer=is_renamed):
        moved = holders.find_moved_holder(other.source, holder, trace.code, other.occupied)
        if moved and (other.is_newer or moved.is_certainly(holder)):
            bodies.append(moved)
    return holders.likeliest(bodies, holder, trace.code)


def _behind_a_stub(trace: Trace, holder: Holder, body: holders.Body, destinations: Destinations) -> Place | None:
    """Finds the body in another file, where all that stayed behind under its name is something else."""
    if body.share_of_sketch(holder) >= 0.5 or body.has_line_like(trace.code):
        return None
    for other in destinations(trace, only_newer=True):
        moved = holders.find_moved_holder(other.source, holder, trace.code, other.occupied)
        if moved and moved.is_certainly(holder) and holders.holds_code(moved, trace.code):
            return _in_body(trace, holder, moved)
    return None


def _outside_definitions(trace: Trace, source: SourceFile | None, destinations: Destinations) -> Place | None:
    """With no definition to go by, code has moved only if the lines around it came along."""
    if source and (place := _find(trace, source, None)):
        return place
    if trace.surroundings:
        for other in destinations(trace, only_newer=source is not None):
            place = _find(trace._replace(surroundings=None), other.source, None)
            if place is None or other.occupied:
                continue
            place = _find(trace, other.source, None) or place
            if anchoring.has_kept_neighbours(trace.surroundings, other.source, place.span):
                return place
    if source:
        return nearest_place(trace, source, None)
    return None


def nearest_place(trace: Trace, source: SourceFile, within: Span | None) -> Place | None:
    """Returns the line that has taken the place of the code, or None if the file is empty."""
    start, end = within or (0, len(source.text))
    numbers = range(source.line_at(start), source.line_at(end - 1) + 1)
    lines = [number for number in numbers if number and source.lines[number - 1].strip()]
    if not lines:
        return None
    return _nearest_of(trace, source, lines)


def _nearest_of(trace: Trace, source: SourceFile, lines: list[int]) -> Place:
    line = anchoring.nearest_line(source, lines, trace.code, trace.line, trace.surroundings)
    return Place(source, source.span_of_line(line), is_edited=True)
