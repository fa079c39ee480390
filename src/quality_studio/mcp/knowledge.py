"""The answers of the MCP tools. Each scans the working tree anew, so it sees the edits made since the last one."""

import os
from collections.abc import Sequence
from pathlib import Path

from quality_studio.errors import QualityError
from quality_studio.findings.listed import ListedFinding
from quality_studio.formats.out_of_scope import OutOfScopeSummary
from quality_studio.formats.record import Record
from quality_studio.formats.words import KINDS, LEVELS, Kind, Level, Severity, at_least
from quality_studio.guidelines.guideline import Guideline
from quality_studio.runs.estimate import Estimate
from quality_studio.runs.options import Options
from quality_studio.runs.proposal import propose
from quality_studio.state.findings import current_findings
from quality_studio.state.guidelines import GuidelineEntry, list_guidelines
from quality_studio.state.sensor_gaps import SensorGap, sensor_gaps
from quality_studio.state.status import CoverageSummary, status_of
from quality_studio.state.tree_state import UnitStatus
from quality_studio.state.working import WorkingState
from quality_studio.system.repository import repository_at
from quality_studio.system.settings import load_settings
from quality_studio.units.selection import select_units

MOST_FINDINGS = 50
_FILE_LEVELS: tuple[Level, ...] = ("file", "function")


class Findings(Record, frozen=True):
    total: int
    next_offset: int | None
    items: list[ListedFinding]


class FindingList(Record, frozen=True):
    findings: Findings
    coverage: list[CoverageSummary]  # so that an empty list is not taken for clean code
    out_of_scope: OutOfScopeSummary
    sensor_gaps: list[SensorGap]


class FileKnowledge(Record, frozen=True):
    path: str
    not_reviewed: str | None  # why it has no states
    states: list[UnitStatus]  # of the file in each kind, and of those of its functions that have a review
    findings: Findings
    dismissed: Findings  # waived, false-positive and refuted ones, each with its reason
    sensor_gaps: list[SensorGap]
    guidelines: list[GuidelineEntry]


def about_file(root: Path, path: str) -> FileKnowledge:
    state = WorkingState(repository_at(root))
    path = relative_path(root, path, must_exist=False)
    if os.path.isdir(root / path):
        raise QualityError("no-such-path", f"{path} is a folder.", "Name a file, or list the folder's findings.")

    states = []
    for unit in status_of(state, [path], KINDS, _FILE_LEVELS).units:
        if unit.level == "file" or unit.state != "missing":
            states.append(unit)
    counting = []
    dismissed = []
    for finding in current_findings(state, KINDS, [path]):
        if finding.counts:
            counting.append(finding)
        elif finding.is_excluded:
            dismissed.append(finding)
    return FileKnowledge(
        path=path,
        not_reviewed=_why_not_reviewed(state, root, path),
        states=states,
        findings=_page(counting),
        dismissed=_page(dismissed),
        sensor_gaps=sensor_gaps(state, KINDS, [path]),
        guidelines=_guidelines_for(state, [path], _FILE_LEVELS),
    )


def _why_not_reviewed(state: WorkingState, root: Path, path: str) -> str | None:
    source = state.tree.listed.get(path)
    if source is not None:
        return source.reason
    if os.path.lexists(root / path):
        return "git ignores it, or it is not this repository's"
    return "it does not exist"


def list_findings(
    root: Path, path: str, kind: Kind | None, severity: Severity, everything: bool, limit: int, offset: int
) -> FindingList:
    state = WorkingState(repository_at(root))
    paths = [relative_path(root, path)]
    kinds = [kind] if kind else KINDS
    findings = []
    for finding in current_findings(state, kinds, paths):
        if at_least(finding.severity, severity) and (everything or finding.counts):
            findings.append(finding)
    status = status_of(state, paths, kinds, ["file"])
    return FindingList(
        findings=_page(findings, limit, offset),
        coverage=status.summaries,
        out_of_scope=status.out_of_scope_summary,
        sensor_gaps=sensor_gaps(state, kinds, paths),
    )


def guidelines_at(root: Path, path: str) -> list[GuidelineEntry]:
    state = WorkingState(repository_at(root))
    path = relative_path(root, path, must_exist=False)
    if not os.path.isdir(root / path):
        return _guidelines_for(state, [path], _FILE_LEVELS)
    files = [unit.path for unit in select_units(state.hierarchy, ["file"], [path])]
    return _guidelines_for(state, files, LEVELS)


def estimate(root: Path, paths: Sequence[str], kind: Kind, level: Level) -> Estimate:
    repository = repository_at(root)
    settings, notes = load_settings(repository, {})
    chosen = tuple(relative_path(root, path) for path in paths)
    options = Options(paths=chosen, kind=kind, levels=(level,), settings=settings)
    return propose(repository, options, notes).estimate


def relative_path(root: Path, path: str, *, must_exist: bool = True) -> str:
    """Returns the path from the root, and refuses one that leads outside it, so that no other repository is read."""
    outside = QualityError("outside-repository", f"{path} is outside {root}.", "This server knows only that folder.")
    if "\0" in path:
        raise outside
    real_path = Path(os.path.realpath(root / path))
    if not real_path.is_relative_to(root):
        raise outside
    if must_exist and not os.path.lexists(real_path):
        raise QualityError("no-such-path", f"{path} does not exist.", "Paths start at the root of the repository.")
    return real_path.relative_to(root).as_posix()


def _page(findings: list[ListedFinding], limit: int = MOST_FINDINGS, offset: int = 0) -> Findings:
    end = offset + limit
    next_offset = None
    if end < len(findings):
        next_offset = end
    return Findings(total=len(findings), next_offset=next_offset, items=findings[offset:end])


def _guidelines_for(state: WorkingState, files: list[str], levels: Sequence[Level]) -> list[GuidelineEntry]:
    """Returns the guidelines that apply to any of these files, which need not exist yet."""
    entries = []
    for guideline, entry in zip(state.guidelines, list_guidelines(state), strict=True):
        if _applies_in_any_kind(guideline, files, levels):
            entries.append(entry)
    return entries


def _applies_in_any_kind(guideline: Guideline, files: list[str], levels: Sequence[Level]) -> bool:
    for kind in KINDS:
        for level in levels:
            if not guideline.why_not(kind, level, files):
                return True
    return False
