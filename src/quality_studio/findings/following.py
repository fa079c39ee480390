"""Follows the code of one finding to today's text: in its definition, under a new name, or in another file."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from quality_studio.findings import anchoring, holders
from quality_studio.formats.finding import Holder, Surroundings
from quality_studio.units.source_file import SourceFile, Span


class Destination(NamedTuple):
    """A file that the code of a finding may have moved to."""

    source: SourceFile
    occupied: set[str]  # the definitions that have such a finding of their own, and so are copies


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


Destinations = Callable[[Holder], Iterable[Destination]]


def follow_code(
    trace: Trace, source: SourceFile | None, within: Span | None, destinations: Destinations | None
) -> Place | None:
    """Returns None if the definition or file that held the code is deleted, and is nowhere else.

    `source` is its own file, if that still exists. `within` is the span of the function that is its unit.
    """
    holder = trace.holder
    if source and (within or holder is None or holder.name == holders.TOP_LEVEL):
        return _find(trace, source, within) or nearest_place(trace, source, within)
    if holder is None:
        return None
    if source and (body := holders.bodies_of(source).get(holder.name)):
        return _in_its_definition(trace, body)
    if body := _renamed_or_moved(trace, holder, source, destinations):
        as_if_unique = trace._replace(surroundings=None)
        found = _find(trace, body.source, body.span) or _find(as_if_unique, body.source, body.span)
        return found or _nearest_of(trace, body.source, body.lines)
    if source:
        return _find(trace, source, None)
    return None


def _find(trace: Trace, source: SourceFile, within: Span | None) -> Place | None:
    span = anchoring.follow(source, trace.code, trace.line, trace.surroundings, within)
    if span is None:
        return None
    return Place(source, span)


def _in_its_definition(trace: Trace, body: holders.Body) -> Place:
    """The same code elsewhere in the file is a copy if the definition has an edited form. Otherwise it was moved."""
    place = _find(trace, body.source, body.span)
    if place is None and not body.has_line_like(trace.code):
        place = _find(trace, body.source, None)
    return place or _nearest_of(trace, body.source, body.lines)


def _renamed_or_moved(
    trace: Trace, holder: Holder, source: SourceFile | None, destinations: Destinations | None
) -> holders.Body | None:
    bodies = []
    if source and (renamed := holders.find_renamed_holder(source, holder, trace.code)):
        bodies.append(renamed)
    if destinations:
        for other, occupied in destinations(holder):
            if moved := holders.find_moved_holder(other, holder, trace.code, occupied):
                bodies.append(moved)
    return holders.likeliest(bodies, holder, trace.code)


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
