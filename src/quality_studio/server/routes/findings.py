"""Findings and triage."""

from collections import Counter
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
from quality_studio.server.studio import Studio
from quality_studio.state.tree_state import Coverage
from quality_studio.state.triage import decide

Fingerprints = Annotated[
    list[Annotated[str, Meta(pattern="^sha256:[a-f0-9]{64}$")]], Meta(min_length=1, max_length=1000)
]


class FindingPage(Record, frozen=True):
    total: int
    offset: int
    severities: dict[Severity, int]  # of all that the other filters let through
    findings: list[ListedFinding]
    coverage: dict[Kind, Coverage]  # of the files and kinds that were asked for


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
    show: Literal["counting", "all", "open", "accepted", "waived", "false-positive"] = "counting",
    path: str = ".",
    q: str = "",
    offset: Offset = 0,
    limit: Limit = 100,
) -> FindingPage:
    """Worst first, at today's lines. `severity` is the least; `q` looks in path, title, description and fingerprint."""
    cache, words, path = studio.cache, q.casefold().split(), path.removeprefix("./").rstrip("/") or "."

    def matches(item: ListedFinding) -> bool:
        if kind not in ("all", item.kind) or not (item.counts if show == "counting" else show in ("all", item.state)):
            return False
        text = (
            f"{item.path} {item.title} {item.description} {item.rule_id} {item.fingerprint}".casefold() if words else ""
        )
        return layout.is_within(item.path, path) and all(word in text for word in words)

    found = list(filter(matches, cache.findings))
    counts = Counter(item.severity for item in found)
    found = [item for item in found if at_least(item.severity, severity)]
    severities = {name: counts[name] for name in SEVERITIES}
    coverage = {each: cache.coverage_within(path, each) for each in KINDS if kind in ("all", each)}
    return FindingPage(len(found), offset, severities, found[offset : offset + limit], coverage)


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
    return Task(as_task([item for item in studio.cache.findings if item.fingerprint in chosen]))


ROUTES = (findings, triage, task)
