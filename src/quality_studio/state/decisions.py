"""Triage decisions: one file for each finding, and none of them rewrites a sidecar."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime

from quality_studio.formats import layout
from quality_studio.formats.decision import DISMISSED, VERSION, Decision
from quality_studio.formats.record import Unreadable, conflict_sides, read_versioned, to_json
from quality_studio.formats.words import Severity, TriageState
from quality_studio.system.repository import Repository
from quality_studio.system.stat_cache import StatCache
from quality_studio.system.text import decode

MAX_BYTES = 1_000_000


def today() -> date:
    return datetime.now(UTC).date()


def read_decision(text: str) -> Decision:
    """Of the two sides of a conflict, the later decision. Raises `Unreadable`."""
    sides = (read_versioned(side, Decision, VERSION) for side in conflict_sides(text) or [text])
    return max(sides, key=lambda decision: decision.decided_at)


class Triage:
    def __init__(self, decisions: Iterable[Decision], day: date, problems: Iterable[str] = ()) -> None:
        self.decisions = {decision.fingerprint: decision for decision in decisions}
        self.problems = list(problems)
        self.day = day

    def in_force(self, fingerprint: str, severity: Severity) -> Decision | None:
        decision = self.decisions.get(fingerprint)
        return decision if decision and not decision.lapse(severity, self.day) else None

    def state(self, fingerprint: str, severity: Severity) -> TriageState:
        decision = self.in_force(fingerprint, severity)
        return decision.state if decision else "open"

    def dismisses(self, fingerprint: str, severity: Severity) -> bool:
        return fingerprint in self.decisions and self.state(fingerprint, severity) in DISMISSED

    def reopened(self, fingerprint: str, severity: Severity) -> str | None:
        decision = self.decisions.get(fingerprint)
        return decision.lapse(severity, self.day) if decision and decision.state != "open" else None


def _files(repository: Repository) -> list[str]:
    return [f"{layout.TRIAGE}/{name}" for name in sorted(repository.names_in(layout.TRIAGE)) if name.endswith(".json")]


def _text(repository: Repository, file: str) -> str:
    return decode(repository.read(file, MAX_BYTES) or b"")


def load_triage(repository: Repository) -> Triage:
    def learn(files: list[tuple[str, os.stat_result]]) -> Iterator[Decision | str]:
        for file, _ in files:
            try:
                yield read_decision(_text(repository, file))
            except Unreadable as error:
                yield f"{file} {error}. Its finding counts as open."

    found = StatCache[Decision | str](repository, "triage", Decision | str).look_up(_files(repository), learn).values()
    decisions = (item for item in found if isinstance(item, Decision))
    return Triage(decisions, today(), (item for item in found if isinstance(item, str)))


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
    for file in _files(repository):
        with suppress(Unreadable):
            text = _text(repository, file)
            if conflict_sides(text):
                repository.write(file, to_json(read_decision(text)))
