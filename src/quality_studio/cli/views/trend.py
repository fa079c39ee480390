"""The trend as a chart of bars, with the latest commits that moved it."""

import math
import shutil
from collections.abc import Iterator
from itertools import pairwise

from quality_studio.cli.output import Text, bold, dim, say, table
from quality_studio.formats.words import Kind
from quality_studio.reports.trend import Point, Trend
from quality_studio.system.text import count

_EIGHTHS = " ▁▂▃▄▅▆▇█"
_AXIS = 7  # the columns left of the bars
_WIDEST, _WIDEST_BAR = 100, 4
_SCORE_ROWS, _COVERAGE_ROWS = 5, 3
_MOVES = 5


def show_trend(trend: Trend) -> None:
    if not trend.points:
        say("There is no commit yet.")
        return
    reviewed = [kind for kind in trend.kinds if any(_score(point, kind) is not None for point in trend.points)]
    for kind in reviewed:
        _charts(trend.points, kind)
        _moves(trend.points, kind)
        say()
    commits = count(len(trend.points), "commit")
    if others := [kind for kind in trend.kinds if kind not in reviewed]:
        kinds = " or ".join(others).replace(" or ", ", ", max(0, len(others) - 2))
        advice = "" if reviewed else " Only committed reviews count: commit the .quality folders."
        say(f"No fresh {kinds} statement on a file in {commits}.{advice}")
    if broken := [point for point in trend.points if point.problem]:
        say(f"No figures for {len(broken):,} of {commits}. In {broken[-1].commit[:8]}: {broken[-1].problem}")
    for note in trend.notes:
        say(note)


def _score(point: Point, kind: Kind) -> float | None:
    return point.coverage[kind].mean_of_fresh if point.coverage else None


def _percent_fresh(point: Point, kind: Kind) -> float | None:
    found = point.coverage.get(kind)
    return 100 * found.states["fresh"] / found.units if found and found.units else None


def _charts(points: list[Point], kind: Kind) -> None:
    room = max(2, min(_WIDEST, shutil.get_terminal_size().columns - _AXIS - 1))
    width = min(room, len(points) * min(_WIDEST_BAR, max(1, room // len(points))))
    if len(points) > width:
        shown = [points[column * (len(points) - 1) // (width - 1)] for column in range(width)]
    else:
        shown = [point for point in points for _ in range(width // len(points))]
    scores = [_score(point, kind) for point in shown]
    floor = max(0, (math.ceil(min((score for score in scores if score is not None), default=0) / 10) - 1) * 10)
    say(bold(f"{kind}: "), "score, the mean of fresh files")
    table(["", ""], _bars(scores, floor, _SCORE_ROWS, ""))
    say(bold(f"{kind}: "), "coverage, the share of files that are fresh")
    table(["", ""], _bars([_percent_fresh(point, kind) for point in shown], 0, _COVERAGE_ROWS, "%"))
    sampled = f", {width} of them drawn" * (len(points) > width)
    say(dim(f"{' ' * _AXIS}{points[0].time[:10]} to {points[-1].time[:10]}, {count(len(points), 'commit')}{sampled}"))


def _bars(values: list[float | None], floor: int, rows: int, unit: str) -> Iterator[list[Text]]:
    """From `floor` to 100. Only 100 fills a bar, and no value is a dot, so that it never looks like a low one."""
    heights = [
        None if value is None else max(value > floor, int((value - floor) / (100 - floor) * rows * 8))
        for value in values
    ]
    for row in reversed(range(rows)):
        label = f"100{unit}" if row == rows - 1 else "" if row else f"{floor}{unit}"
        gap = " " if row else "·"
        cells = (gap if height is None else _EIGHTHS[max(0, min(8, height - row * 8))] for height in heights)
        yield [dim(f"{label:>4}"), "│" + "".join(cells)]


def _moves(points: list[Point], kind: Kind) -> None:
    known = [point for point in points if point.coverage]
    moved = [after for before, after in pairwise(known) if _figures(before, kind) != _figures(after, kind)]
    listed = {point.commit: point for point in (known[0], *moved, known[-1])}
    rows: Iterator[list[Text]] = (
        [dim(point.commit[:8]), point.time[:10], *_figures(point, kind), point.subject]
        for point in list(listed.values())[-_MOVES:]
    )
    table(["commit", "date", ">mean", ">fresh", ">findings", ""], rows)


def _figures(point: Point, kind: Kind) -> list[str]:
    found = point.coverage[kind]
    mean = "-" if found.mean_of_fresh is None else f"{found.mean_of_fresh:.1f}"
    return [mean, f"{found.states['fresh']:,}/{found.units:,}", str(found.findings or "")]
