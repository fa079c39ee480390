"""The report as one HTML page that needs no script and makes no request."""

from base64 import b64encode
from collections.abc import Mapping
from hashlib import sha256
from importlib.resources import files
from typing import NamedTuple

from quality_studio import __version__
from quality_studio.findings.labels import STALE, labels_of
from quality_studio.formats.grades import band_of
from quality_studio.formats.words import Kind
from quality_studio.reports import overview_wording, wording
from quality_studio.reports.contract import ReportFormat
from quality_studio.reports.excerpts import DETAILED
from quality_studio.reports.report import Report
from quality_studio.reports.trend import Trend
from quality_studio.system.text import clip, count, printable

LISTED = 2_000  # findings, the detailed ones among them
_NARROWEST_SHARE = 0.008  # of a stacked bar, so that a count of one stays visible among thousands


class BarSegment(NamedTuple):
    """One colour of a stacked bar. The start and the width are in percent."""

    name: str
    start: float
    width: float


class TrendLines(NamedTuple):
    """The two lines of the trend chart, as SVG paths in a box of 100 by 100."""

    mean: str
    coverage: str


def render(report: Report) -> str:
    from jinja2 import Environment, StrictUndefined

    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, finalize=_without_controls
    )
    environment.filters |= {"n": "{:,}".format, "g": "{:g}".format, "band": band_of, "clip": clip}
    style = _read_template("report.css")
    return environment.from_string(_read_template("report.html")).render(
        report=report,
        version=__version__,
        style=style,
        style_hash=b64encode(sha256(style.encode()).digest()).decode(),
        wording=wording,
        overview=overview_wording,
        count=count,
        labels_of=labels_of,
        stale=STALE,
        segments=_bar_segments,
        trend_lines=_trend_lines,
        new=report.new_fingerprints,
        detailed=DETAILED,
        listed=LISTED,
    )


def _read_template(name: str) -> str:
    return (files("quality_studio.reports") / "templates" / name).read_text(encoding="utf-8")


def _without_controls(value: object) -> object:
    """Spells out the control characters in each text that the template prints."""
    if type(value) is str:  # markup, a subclass of str, is the template's own
        return printable(value)
    return value


def _bar_segments(counts: Mapping[str, int]) -> list[BarSegment]:
    """Lays the counts of states out as a stacked bar, with the units that have no review last."""
    total = sum(counts.values())
    shares = {}
    for name, number in counts.items():
        if number:
            shares[name] = max(number / total, _NARROWEST_SHARE)
    segments = []
    start = 0.0
    for name in sorted(shares, key=lambda name: name in ("missing", "notStarted")):
        width = 100 * shares[name] / sum(shares.values())
        segments.append(BarSegment(name=name, start=round(start, 2), width=round(width, 2)))
        start += width
    return segments


def _trend_lines(trend: Trend | None, kind: Kind) -> TrendLines | None:
    """Returns the lines of a kind's chart, or None if there are fewer than two commits or none has a score."""
    if trend is None or len(trend.points) < 2:
        return None
    means: list[float | None] = []
    percents_fresh: list[float | None] = []
    for point in trend.points:
        coverage = point.coverage.get(kind)
        mean = None
        percent_fresh = None
        if coverage is not None:
            mean = coverage.mean_of_fresh
            if coverage.units:
                percent_fresh = 100 * coverage.states["fresh"] / coverage.units
        means.append(mean)
        percents_fresh.append(percent_fresh)
    if all(mean is None for mean in means):
        return None
    return TrendLines(mean=_step_path(means), coverage=_step_path(percents_fresh))


def _step_path(values: list[float | None]) -> str:
    """Returns an SVG path in which each value holds until the next. None leaves a gap, and is never drawn as 0."""
    width = 100 / len(values)
    steps = []
    previous = None
    for index, value in enumerate(values):
        if value is not None:
            command = "M" if previous is None else "L"  # move to the step, or draw a line to it
            steps.append(f"{command}{index * width:.2f} {100 - value:.1f}h{width:.2f}")
        previous = value
    return "".join(steps)


FORMAT = ReportFormat(
    title="HTML",
    purpose="One page to read or send.",
    media_type="text/html",
    extension="html",
    render=render,
    shows_trend=True,
)
