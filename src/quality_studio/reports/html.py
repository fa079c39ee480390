"""One page that needs no script and makes no request."""

from base64 import b64encode
from collections.abc import Iterator, Mapping
from hashlib import sha256
from importlib.resources import files
from typing import NamedTuple

from quality_studio import __version__
from quality_studio.formats.grades import band_of
from quality_studio.formats.words import Kind
from quality_studio.reports import wording
from quality_studio.reports.excerpts import DETAILED
from quality_studio.reports.report import Report
from quality_studio.reports.trend import Trend
from quality_studio.system.text import clip, count, printable

LISTED = 2_000  # findings, the detailed ones among them


class Segment(NamedTuple):
    name: str
    start: float  # in percent
    width: float


class Lines(NamedTuple):
    """SVG paths in a box of 100 by 100."""

    mean: str
    coverage: str


def render(report: Report) -> str:
    from jinja2 import Environment, StrictUndefined

    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, finalize=_shown
    )
    environment.filters |= {"n": "{:,}".format, "g": "{:g}".format, "band": band_of, "clip": clip}
    style = _template("report.css")
    return environment.from_string(_template("report.html")).render(
        report=report,
        version=__version__,
        style=style,
        style_hash=b64encode(sha256(style.encode()).digest()).decode(),
        wording=wording,
        count=count,
        segments=_segments,
        trend_lines=_trend_lines,
        new=set(report.new),
        detailed=DETAILED,
        listed=LISTED,
    )


def _template(name: str) -> str:
    return (files("quality_studio.reports") / "templates" / name).read_text(encoding="utf-8")


def _shown(value: object) -> object:
    return printable(value) if type(value) is str else value  # markup, a subclass of str, is the template's own


def _segments(counts: Mapping[str, int]) -> Iterator[Segment]:
    """Of a stacked bar. A count of one stays visible among thousands, and what is absent comes last."""
    total, start = sum(counts.values()), 0.0
    widths = {name: max(number / total, 0.008) for name, number in counts.items() if number}
    for name in sorted(widths, key=lambda name: name in ("missing", "notStarted")):
        width = 100 * widths[name] / sum(widths.values())
        yield Segment(name, round(start, 2), round(width, 2))
        start += width


def _trend_lines(trend: Trend | None, kind: Kind) -> Lines | None:
    """None where there is no line to draw."""
    points = [point.coverage.get(kind) for point in trend.points] if trend else []
    means = [point.mean_of_fresh if point else None for point in points]
    if len(means) < 2 or all(mean is None for mean in means):
        return None
    shares = [100 * point.states["fresh"] / point.units if point and point.units else None for point in points]
    return Lines(_steps(means), _steps(shares))


def _steps(values: list[float | None]) -> str:
    """Each value holds until the next commit. One that is absent leaves a gap, and is never drawn as 0."""
    width, parts = 100 / len(values), []
    for index, value in enumerate(values):
        if value is not None:
            joined = index and values[index - 1] is not None
            parts.append(f"{'L' if joined else 'M'}{index * width:.2f} {100 - value:.1f}h{width:.2f}")
    return "".join(parts)
