"""The findings as a list to work through: one short row for each, in order and in groups."""

from collections import Counter
from collections.abc import Callable
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import Literal

from quality_studio.findings.arranging import Order, examples_of, in_order
from quality_studio.findings.labels import labels_of
from quality_studio.findings.listed import ListedFinding
from quality_studio.formats.layout import folder_of
from quality_studio.formats.record import Record, SparseRecord
from quality_studio.formats.words import Severity, TriageState
from quality_studio.reports.owners import ownership_of
from quality_studio.runs.ordering import RECENT_COMMITS
from quality_studio.server.state_cache import StateCache, key_of
from quality_studio.system import git

Grouping = Literal["none", "file", "folder", "owner", "like"]
_Group = tuple[str, str]  # what tells it from the others, and its name
_ROOT = {".": "(root)"}


class InboxRow(SparseRecord, frozen=True, kw_only=True):
    key: str  # names it to `/findings/detail`. Two rows may share a fingerprint, and then share each decision.
    fingerprint: str
    severity: Severity
    title: str
    place: str
    state: TriageState
    counts: bool
    until: date | None = None
    labels: list[str] = []
    group: int | None = None  # an index into the groups


class Arranged(Record, frozen=True):
    rows: list[InboxRow]
    groups: list[str]
    note: str | None  # why the groups are not what was asked for


def arrange(
    cache: StateCache,
    findings: list[ListedFinding],
    is_listed: Callable[[ListedFinding], bool],
    order: Order,
    grouping: Grouping,
) -> Arranged:
    """Groups stand in the order of their first findings, listed or not, so that a decision moves no group."""
    findings = in_order(findings, order, churn_of(cache.state.repository.root))
    if grouping == "none":
        return Arranged([_row(finding, None) for finding in findings if is_listed(finding)], [], None)
    groups, note = _groups_of(cache, findings, grouping)
    members: dict[_Group, list[ListedFinding]] = {group: [] for group in groups}
    for group, finding in zip(groups, findings, strict=True):
        if is_listed(finding):
            members[group].append(finding)
    names: list[str] = []
    rows = []
    for (_, name), listed in members.items():
        if listed:
            rows += [_row(finding, len(names)) for finding in listed]
            names.append(name)
    return Arranged(rows, names, note)


def churn_of(root: Path) -> Counter[str]:
    """Returns how many of the recent commits touched each file."""
    return _churn_at(root, git.answer(root, "rev-parse", "--verify", "--quiet", "HEAD"))


@lru_cache(maxsize=1)
def _churn_at(root: Path, head: str | None) -> Counter[str]:
    if head is None:
        return Counter()
    return git.churn(root, RECENT_COMMITS)


def _groups_of(cache: StateCache, findings: list[ListedFinding], grouping: Grouping) -> tuple[list[_Group], str | None]:
    """Returns the group of each finding, and a note if there is one."""
    if grouping == "like":
        return [(key_of(example), _name_of_example(example)) for example in examples_of(findings)], None
    note = None
    if grouping == "owner":
        names, note = _owners_of(cache, findings)
    elif grouping == "folder":
        names = [_folder_of(cache, finding.path) for finding in findings]
    else:
        names = [finding.path for finding in findings]
    return [(name, _ROOT.get(name, name)) for name in names], note


def _name_of_example(example: ListedFinding) -> str:
    if example.sensor:
        return example.rule_id
    return example.title


def _folder_of(cache: StateCache, path: str) -> str:
    """A finding of a namespace, a module or the project may stand on a folder."""
    if path in cache.outline.folders:
        return path
    return folder_of(path)


def _owners_of(cache: StateCache, findings: list[ListedFinding]) -> tuple[list[str], str | None]:
    ownership = ownership_of(cache.state.tree, findings, cache.state.triage.day.isoformat())
    if ownership is None:
        return ["No owner"] * len(findings), "Owners come from a CODEOWNERS file, and this repository has none."
    names = [", ".join(ownership.by_path.get(finding.path, ())) or "No owner" for finding in findings]
    return names, ownership.problem


def _row(finding: ListedFinding, group: int | None) -> InboxRow:
    return InboxRow(
        key=key_of(finding),
        fingerprint=finding.fingerprint,
        severity=finding.severity,
        title=finding.title,
        place=finding.place,
        state=finding.state,
        counts=finding.counts,
        until=finding.until,
        labels=[label.name for label in labels_of(finding)],
        group=group,
    )
