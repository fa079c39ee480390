"""Findings and triage."""

from datetime import date
from typing import Annotated, Literal

from litestar import get, post
from msgspec import Meta

from quality_studio.findings.listed import ListedFinding
from quality_studio.formats import layout
from quality_studio.formats.decision import Decision
from quality_studio.formats.record import Record
from quality_studio.formats.words import KINDS, SEVERITIES, Kind, Severity, TriageState, at_least
from quality_studio.reports.task import as_task
from quality_studio.server.routes.parameters import KindOrAll, Limit, Offset
from quality_studio.server.shown import ShownFinding, shown_findings
from quality_studio.server.studio import Studio
from quality_studio.state.sensor_gaps import SensorGap, sensor_gaps
from quality_studio.state.tree_state import Coverage
from quality_studio.state.triage import decide

Fingerprints = Annotated[
    list[Annotated[str, Meta(pattern="^sha256:[a-f0-9]{64}$")]], Meta(min_length=1, max_length=1000)
]
Show = Literal["counting", "all", "open", "accepted", "waived", "false-positive"]


class FindingPage(Record, frozen=True):
    total: int
    offset: int
    severities: dict[Severity, int]  # of all that the other filters let through
    findings: list[ShownFinding]
    coverage: dict[Kind, Coverage]  # of the files and kinds that were asked for
    sensor_gaps: list[SensorGap]


class Chosen(Record, frozen=True, forbid_unknown_fields=True):
    fingerprints: Fingerprints


class TriageRequest(Chosen, frozen=True, forbid_unknown_fields=True):
    state: TriageState
    reason: Annotated[str, Meta(min_length=1, max_length=2000)]
    until: date | None = None


class Task(Record, frozen=True):
    text: str


@get("/findings", sync_to_thread=True)
def findings(
    studio: Studio,
    kind: KindOrAll = "all",
    severity: Severity = "info",
    show: Show = "counting",
    path: str = ".",
    q: str = "",
    offset: Offset = 0,
    limit: Limit = 100,
) -> FindingPage:
    """Worst first, at today's lines. `severity` is the least; `q` looks in path, title, description and fingerprint."""
    cache = studio.cache
    words = q.casefold().split()
    path = path.removeprefix("./").rstrip("/") or "."
    kinds = KINDS if kind == "all" else (kind,)

    severities = dict.fromkeys(SEVERITIES, 0)
    matches = []
    for finding in cache.findings:
        if finding.kind not in kinds or not _is_shown(finding, show):
            continue
        if layout.is_within(finding.path, path) and _has_words(finding, words):
            severities[finding.severity] += 1
            if at_least(finding.severity, severity):
                matches.append(finding)
    return FindingPage(
        total=len(matches),
        offset=offset,
        severities=severities,
        findings=shown_findings(matches[offset : offset + limit]),
        coverage={one_kind: cache.coverage_within(path, one_kind) for one_kind in kinds},
        sensor_gaps=sensor_gaps(cache.state, kinds, [path]),
    )


@get("/sensor-gaps", sync_to_thread=True)
def gaps(studio: Studio, kind: KindOrAll = "all", path: str = ".") -> list[SensorGap]:
    """What the sensors could not check for the standing reviews at or below `path`."""
    kinds = KINDS if kind == "all" else (kind,)
    return sensor_gaps(studio.cache.state, kinds, [path])


def _is_shown(finding: ListedFinding, show: Show) -> bool:
    if show == "counting":
        return finding.counts
    return show in ("all", finding.state)


def _has_words(finding: ListedFinding, words: list[str]) -> bool:
    if not words:
        return True
    text = f"{finding.path} {finding.title} {finding.description} {finding.rule_id} {finding.fingerprint}".casefold()
    return all(word in text for word in words)


@post("/triage", status_code=200, sync_to_thread=True)
def triage(studio: Studio, data: TriageRequest) -> list[Decision]:
    """Records one decision on each finding. If one of them is not known, none is recorded."""
    decisions = decide(studio.cache.state, data.fingerprints, data.state, data.reason, data.until)
    studio.refresh([layout.triage_path(decision.fingerprint) for decision in decisions])
    return decisions


@post("/findings/task", status_code=200, sync_to_thread=True)
def task(studio: Studio, data: Chosen) -> Task:
    """The chosen findings as a task for a coding agent."""
    chosen = set(data.fingerprints)
    return Task(as_task([finding for finding in studio.cache.findings if finding.fingerprint in chosen]))


ROUTES = (findings, gaps, triage, task)
