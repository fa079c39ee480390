"""What the server can tell. Each answer takes a new survey, so it sees the edits made since the last one."""

import os
from collections.abc import Sequence
from pathlib import Path

from quality_studio.errors import QualityError
from quality_studio.findings.listed import ListedFinding
from quality_studio.formats.record import Record
from quality_studio.formats.words import KINDS, LEVELS, Kind, Level, Severity, at_least
from quality_studio.runs.estimate import Estimate
from quality_studio.runs.options import Options
from quality_studio.runs.proposal import propose
from quality_studio.state.findings import current_findings
from quality_studio.state.guidelines import GuidelineEntry, list_guidelines
from quality_studio.state.status import CoverageSummary, status_of
from quality_studio.state.tree_state import UnitStatus
from quality_studio.state.working import WorkingState
from quality_studio.system.repository import repository_at
from quality_studio.system.settings import load_settings
from quality_studio.units.selection import select_units

MOST_FINDINGS = 50


class Findings(Record, frozen=True):
    total: int
    next_offset: int | None
    items: list[ListedFinding]


class FindingList(Record, frozen=True):
    findings: Findings
    coverage: list[CoverageSummary]  # so that an empty list is not taken for clean code


class FileKnowledge(Record, frozen=True):
    path: str
    not_reviewed: str | None  # why it has no states
    states: list[UnitStatus]  # of the file in each kind, and of those of its functions that have a statement
    findings: Findings
    dismissed: Findings  # waived, false-positive and refuted ones, each with its reason
    guidelines: list[GuidelineEntry]


def about_file(root: Path, path: str) -> FileKnowledge:
    state, path = WorkingState(repository_at(root)), _inside(root, path, must_exist=False)
    if os.path.isdir(root / path):
        raise QualityError("no-such-path", f"{path} is a folder.", "Name a file, or list the folder's findings.")
    source = state.tree.listed.get(path)
    unlisted = "git ignores it, or it is not this repository's" if os.path.lexists(root / path) else "it does not exist"
    units = status_of(state, [path], KINDS, ["file", "function"]).units
    found = current_findings(state, KINDS, [path])
    dismissed = [item for item in found if item.is_excluded]
    return FileKnowledge(
        path,
        unlisted if source is None else source.reason,
        [unit for unit in units if unit.level == "file" or unit.state != "missing"],
        _page([item for item in found if item.counts]),
        _page(dismissed),
        _applying(state, [path], ["file", "function"]),
    )


def list_findings(
    root: Path, path: str, kind: Kind | None, severity: Severity, everything: bool, limit: int, offset: int
) -> FindingList:
    state, paths, kinds = WorkingState(repository_at(root)), [_inside(root, path)], [kind] if kind else KINDS
    found = [item for item in current_findings(state, kinds, paths) if at_least(item.severity, severity)]
    shown = [item for item in found if everything or item.counts]
    return FindingList(_page(shown, limit, offset), status_of(state, paths, kinds, ["file"]).summaries)


def guidelines_at(root: Path, path: str) -> list[GuidelineEntry]:
    state, path = WorkingState(repository_at(root)), _inside(root, path, must_exist=False)
    if not os.path.isdir(root / path):
        return _applying(state, [path], ["file", "function"])
    files = [unit.path for unit in select_units(state.hierarchy, ["file"], [path])]
    return _applying(state, files, LEVELS)


def estimate(root: Path, paths: Sequence[str], kind: Kind, level: Level) -> Estimate:
    repository = repository_at(root)
    settings, notes = load_settings(repository, {})
    chosen = tuple(_inside(root, path) for path in paths)
    return propose(repository, Options(paths=chosen, kind=kind, levels=(level,), settings=settings), notes).estimate


def _inside(root: Path, path: str, *, must_exist: bool = True) -> str:
    """The path from the root. It only ever selects among the repository's own files, and never chooses another."""
    place = None if "\0" in path else Path(os.path.realpath(root / path))
    if place is None or not place.is_relative_to(root):
        raise QualityError("outside-repository", f"{path} is outside {root}.", "This server knows only that folder.")
    if must_exist and not os.path.lexists(place):
        raise QualityError("no-such-path", f"{path} does not exist.", "Paths start at the root of the repository.")
    return place.relative_to(root).as_posix()


def _page(found: list[ListedFinding], limit: int = MOST_FINDINGS, offset: int = 0) -> Findings:
    end = offset + limit
    return Findings(len(found), end if end < len(found) else None, found[offset:end])


def _applying(state: WorkingState, files: list[str], levels: Sequence[Level]) -> list[GuidelineEntry]:
    """The files need not exist yet."""
    return [
        entry
        for guideline, entry in zip(state.guidelines, list_guidelines(state), strict=True)
        if any(not guideline.why_not(kind, level, files) for kind in KINDS for level in levels)
    ]
