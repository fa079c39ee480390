"""Reads and writes triage decisions: one file for each finding, and none of them rewrites a sidecar."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, date, datetime

from quality_studio.findings.triage import Triage
from quality_studio.formats import layout
from quality_studio.formats.decision import VERSION, Decision
from quality_studio.formats.record import Unreadable, conflict_sides, read_versioned, to_json
from quality_studio.system.git_objects import GitEntry, GitObjects
from quality_studio.system.repository import Repository
from quality_studio.system.stat_cache import StatCache
from quality_studio.system.text import decode

_MAX_BYTES = 1_000_000


def today() -> date:
    return datetime.now(UTC).date()


def is_decision_file(file: str) -> bool:
    return layout.folder_of(file) == layout.TRIAGE and file.endswith(".json")


def read_decision(text: str) -> Decision:
    """Returns the decision, or of the two sides of a conflict, the later one. Raises `Unreadable`."""
    sides = [read_versioned(side, Decision, VERSION) for side in conflict_sides(text) or [text]]
    return max(sides, key=lambda decision: decision.decided_at)


def load_triage(repository: Repository) -> Triage:
    def decision_or_problem(file: str) -> Decision | str:
        try:
            return read_decision(_text(repository, file))
        except Unreadable as error:
            return f"{file} {error}. Its finding counts as open."

    cache = StatCache[Decision | str](repository, "triage", Decision | str)
    decisions = []
    problems = []
    for result in cache.look_up_each(_files(repository), decision_or_problem).values():
        if isinstance(result, Decision):
            decisions.append(result)
        else:
            problems.append(result)
    return Triage(decisions, today(), problems)


def read_committed_decisions(objects: GitObjects, entries: Mapping[str, GitEntry]) -> dict[str, Decision]:
    """Returns the decisions by file. One that cannot be read is left out, so its finding is open."""
    decisions = {}
    for file, data in zip(entries, objects.read(list(entries.values()), _MAX_BYTES), strict=True):
        if isinstance(data, bytes):
            with suppress(Unreadable):
                decisions[file] = read_decision(decode(data))
    return decisions


def write_decision(repository: Repository, decision: Decision) -> None:
    """Raises `Unreadable` rather than replace what a newer version wrote."""
    file = layout.triage_path(decision.fingerprint)
    try:
        read_decision(_text(repository, file))
    except Unreadable as error:
        if not error.replaceable:
            raise
    repository.write(file, to_json(decision))


def mend_conflicts(repository: Repository) -> None:
    """Rewrites each decision that has merge markers as its later side."""
    for file in _files(repository):
        with suppress(Unreadable):
            text = _text(repository, file)
            if conflict_sides(text):
                repository.write(file, to_json(read_decision(text)))


def _files(repository: Repository) -> list[str]:
    files = [f"{layout.TRIAGE}/{name}" for name in sorted(repository.names_in(layout.TRIAGE))]
    return [file for file in files if is_decision_file(file)]


def _text(repository: Repository, file: str) -> str:
    return decode(repository.read(file, _MAX_BYTES) or b"")
