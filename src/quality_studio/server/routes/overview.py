"""What the Overview leads with: the open findings, what has changed since the baselines, and what is out of scope."""

import heapq
from collections import Counter
from collections.abc import Iterable

from litestar import get

from quality_studio.findings.listed import ListedFinding, worst_first
from quality_studio.formats.record import Record
from quality_studio.formats.words import KINDS, SEVERITIES, Kind, Severity
from quality_studio.reports.ages import age_of, ages_by_severity
from quality_studio.reports.baseline import since_baseline
from quality_studio.reports.overview import MissingBaseline, SeverityAges, SinceBaseline
from quality_studio.reports.report import Selection
from quality_studio.server.shown import ShownFinding, shown_findings
from quality_studio.server.studio import Studio
from quality_studio.source.out_of_scope import describe_out_of_scope, summarize_out_of_scope
from quality_studio.units.hierarchy import PROJECT

_LISTED = 6
_RECENT_DAYS = 7


class FindingSample(Record, frozen=True):
    """How many findings of some sort there are, and the worst few."""

    total: int
    severities: dict[Severity, int]
    worst: list[ShownFinding]


class OpenFindings(Record, frozen=True):
    open: FindingSample
    by_kind: dict[Kind, dict[Severity, int]]
    ages: list[SeverityAges]
    recent: FindingSample  # first reported in the last `recent_days`
    recent_days: int
    to_recheck: int
    unanchored: int


class BaselineChange(Record, frozen=True):
    """The fields mean what those of a report's `sinceBaseline` do."""

    kind: Kind
    run_id: str
    ended_at: str
    new_outside_baseline: int
    reopened: int
    dismissed: int
    unaccounted: int


class SinceBaselines(Record, frozen=True):
    baselines: list[BaselineChange]
    missing: list[MissingBaseline]
    new: FindingSample  # in the kinds that have a baseline
    fixed: FindingSample


class OutOfScopeText(Record, frozen=True):
    files: int
    sentences: list[str]  # on the categories, and where the vendored and excluded files are


def _sample(findings: Iterable[ListedFinding]) -> FindingSample:
    findings = list(findings)
    counts = Counter(finding.severity for finding in findings)
    return FindingSample(
        total=len(findings),
        severities={severity: counts[severity] for severity in SEVERITIES if counts[severity]},
        worst=shown_findings(heapq.nsmallest(_LISTED, findings, key=worst_first)),
    )


def _is_recent(finding: ListedFinding, today: str) -> bool:
    age = age_of(finding, today)
    return age.days < _RECENT_DAYS and not age.at_least


@get("/overview/findings", sync_to_thread=True)
def open_findings(studio: Studio) -> OpenFindings:
    """The findings that count, of every kind and level."""
    cache = studio.cache
    today = cache.state.triage.day.isoformat()
    findings = [finding for finding in cache.findings if finding.counts]
    return OpenFindings(
        open=_sample(findings),
        by_kind={kind: cache.finding_counts.within([PROJECT], kind) for kind in KINDS},
        ages=ages_by_severity(findings, today),
        recent=_sample(finding for finding in findings if _is_recent(finding, today)),
        recent_days=_RECENT_DAYS,
        to_recheck=sum(finding.to_recheck for finding in findings),
        unanchored=sum(finding.unverified for finding in findings),
    )


@get("/overview/baselines", sync_to_thread=True)
def since_baselines(studio: Studio) -> SinceBaselines:
    """What is new and what was fixed since the pinned run of each kind."""
    cache = studio.cache
    baselines = []
    missing = []
    new = []
    fixed = []
    for kind in KINDS:
        change = since_baseline(cache.state, kind, Selection(), cache.findings)
        if isinstance(change, MissingBaseline):
            missing.append(change)
            continue
        baselines.append(_baseline_change(change))
        fingerprints = set(change.new)
        new += [one for one in cache.findings if one.kind == kind and one.counts and one.fingerprint in fingerprints]
        fixed += change.fixed
    return SinceBaselines(baselines=baselines, missing=missing, new=_sample(new), fixed=_sample(fixed))


def _baseline_change(change: SinceBaseline) -> BaselineChange:
    return BaselineChange(**{name: getattr(change, name) for name in BaselineChange.__struct_fields__})


@get("/out-of-scope", sync_to_thread=True)
def out_of_scope(studio: Studio, path: str = ".") -> OutOfScopeText:
    """The files at or below `path` that no review reads."""
    summary = summarize_out_of_scope(studio.cache.state.tree.with_absent, [path])
    return OutOfScopeText(files=summary.files, sentences=list(describe_out_of_scope(summary)))


ROUTES = (open_findings, since_baselines, out_of_scope)
