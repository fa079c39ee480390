"""The trend as a chart of bars, with the latest commits that moved it."""

import math
import shutil
from collections.abc import Sequence
from itertools import pairwise

from quality_studio.cli.output import Text, bold, dim, say, table
from quality_studio.formats.words import Kind
from quality_studio.reports.trend import Point, Trend
from quality_studio.source.out_of_scope import describe_out_of_scope
from quality_studio.system.text import count

_BLOCKS = " ▁▂▃▄▅▆▇█"  # by their height in eighths of a row
_AXIS_WIDTH = 7  # the columns left of the bars
_WIDEST_CHART = 100
_WIDEST_BAR = 4
_SCORE_ROWS = 5
_COVERAGE_ROWS = 3
_MOST_COMMITS_LISTED = 5


def show_trend(trend: Trend) -> None:
    if not trend.points:
        say("There is no commit yet.")
        return
    unreviewed_kinds = []
    for kind in trend.kinds:
        if any(_score(point, kind) is not None for point in trend.points):
            _show_charts(trend.points, kind)
            _show_commits(trend.points, kind)
            say()
        else:
            unreviewed_kinds.append(kind)
    commits = count(len(trend.points), "commit")
    if unreviewed_kinds:
        message = f"No fresh {_join_with_or(unreviewed_kinds)} review of a file in {commits}."
        if len(unreviewed_kinds) == len(trend.kinds):
            message += " Only committed reviews count: commit the .quality folders."
        say(message)
    broken = [point for point in trend.points if point.problem]
    if broken:
        latest = broken[-1]
        say(f"No figures for {len(broken):,} of {commits}. In {latest.commit[:8]}: {latest.problem}")
    if trend.out_of_scope and trend.out_of_scope.files:
        say(dim(f"As of {trend.points[-1].commit[:8]}. {' '.join(describe_out_of_scope(trend.out_of_scope))}"))
    for note in trend.notes:
        say(note)


def _join_with_or(words: Sequence[str]) -> str:
    if len(words) == 1:
        return words[0]
    return f"{', '.join(words[:-1])} or {words[-1]}"


def _score(point: Point, kind: Kind) -> float | None:
    if not point.coverage:
        return None
    return point.coverage[kind].mean_of_fresh


def _percent_fresh(point: Point, kind: Kind) -> float | None:
    coverage = point.coverage.get(kind)
    if not coverage or not coverage.units:
        return None
    return 100 * coverage.states["fresh"] / coverage.units


def _show_charts(points: list[Point], kind: Kind) -> None:
    columns = _point_per_column(points)
    scores = [_score(point, kind) for point in columns]
    say(bold(f"{kind}: "), "score, the mean of fresh files")
    table(["", ""], _chart(scores, floor=_score_floor(scores), rows=_SCORE_ROWS))
    percentages = [_percent_fresh(point, kind) for point in columns]
    say(bold(f"{kind}: "), "coverage, the share of files that are fresh")
    table(["", ""], _chart(percentages, floor=0, rows=_COVERAGE_ROWS, suffix="%"))
    caption = f"{_day(points[0])} to {_day(points[-1])}, {count(len(points), 'commit')}"
    if len(points) > len(columns):
        caption += f", {len(columns)} of them drawn"
    say(dim(" " * _AXIS_WIDTH + caption))


def _day(point: Point) -> str:
    return point.time[:10]


def _point_per_column(points: list[Point]) -> list[Point]:
    """Fits the points to the terminal: many are sampled evenly, and few get several columns each."""
    room = max(2, min(_WIDEST_CHART, shutil.get_terminal_size().columns - _AXIS_WIDTH - 1))
    columns = []
    if len(points) > room:
        for column in range(room):
            columns.append(points[column * (len(points) - 1) // (room - 1)])
    else:
        bar_width = min(_WIDEST_BAR, room // len(points))
        for point in points:
            columns.extend([point] * bar_width)
    return columns


def _score_floor(scores: list[float | None]) -> int:
    """Returns where the axis starts: at the multiple of ten below the lowest score."""
    lowest = min((score for score in scores if score is not None), default=0)
    return max(0, (math.ceil(lowest / 10) - 1) * 10)


def _chart(values: list[float | None], *, floor: int, rows: int, suffix: str = "") -> list[list[Text]]:
    """Returns the rows of a bar chart from `floor` to 100, top row first."""
    heights = [_height_in_eighths(value, floor, rows) for value in values]
    labels = {0: f"{floor}{suffix}", rows - 1: f"100{suffix}"}
    lines: list[list[Text]] = []
    for row in reversed(range(rows)):
        bars = "".join(_block(height, row) for height in heights)
        lines.append([dim(labels.get(row, "").rjust(4)), "│" + bars])
    return lines


def _height_in_eighths(value: float | None, floor: int, rows: int) -> int | None:
    """Only 100 fills a bar, and any value above the floor is visible."""
    if value is None:
        return None
    if value <= floor:
        return 0
    return max(1, int((value - floor) / (100 - floor) * rows * 8))


def _block(height: int | None, row: int) -> str:
    """Returns a bar's character in one row. A missing value is a dot, so that it never looks like a low one."""
    if height is not None:
        return _BLOCKS[max(0, min(8, height - row * 8))]
    if row == 0:
        return "·"
    return " "


def _show_commits(points: list[Point], kind: Kind) -> None:
    """Lists the latest of these commits: the first, the last, and those that changed a figure."""
    known = [point for point in points if point.coverage]
    listed = [known[0]]
    for before, after in pairwise(known):
        if after is known[-1] or _figures(before, kind) != _figures(after, kind):
            listed.append(after)
    rows: list[list[Text]] = []
    for point in listed[-_MOST_COMMITS_LISTED:]:
        rows.append([dim(point.commit[:8]), _day(point), *_figures(point, kind), point.subject])
    table(["commit", "date", ">mean", ">fresh", ">findings", ""], rows)


def _figures(point: Point, kind: Kind) -> list[str]:
    """Returns the cells for the mean, the fresh files and the findings."""
    coverage = point.coverage[kind]
    mean = "-" if coverage.mean_of_fresh is None else f"{coverage.mean_of_fresh:.1f}"
    findings = str(coverage.findings) if coverage.findings else ""
    return [mean, f"{coverage.states['fresh']:,}/{coverage.units:,}", findings]
