"""What the reader of every coverage format returns. A reader raises `ValueError` for a report that it cannot use."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class MeasuredFile:
    """The lines of one file, under the report's name for it. A line that is in both groups ran."""

    name: str
    run: Iterable[int]
    not_run: Iterable[int]


@dataclass(frozen=True)
class CoverageReport:
    files: list[MeasuredFile]
    roots: tuple[str, ...] = ()  # the folders that the names may be relative to
    import_paths: bool = False  # the names begin with the path of a Go module


def line_numbers(numbers: Iterable[int] = ()) -> "array[int]":
    """Returns a compact list of line numbers. It takes four bytes a line, where a list takes forty."""
    return array("I", numbers)
