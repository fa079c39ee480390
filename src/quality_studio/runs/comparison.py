"""The pinned baseline, and how a run differs from it."""

from quality_studio.errors import QualityError
from quality_studio.findings.comparison import UnitFindings, compare_findings, with_fate
from quality_studio.findings.listed import ListedFinding
from quality_studio.formats import layout
from quality_studio.formats.layout import Unit
from quality_studio.formats.record import Record, Unreadable, read_versioned, to_json
from quality_studio.formats.words import Kind, Level
from quality_studio.runs.history import show_run
from quality_studio.runs.snapshot import Snapshot, UnitOutcome
from quality_studio.system.repository import Repository
from quality_studio.system.text import decode

_VERSION = 1


class _Pin(Record, frozen=True):
    schema_version: int
    run_id: str


class ScoreMove(Record, frozen=True):
    level: Level
    path: str
    symbol: str | None
    before: int
    after: int


class Comparison(Record, frozen=True):
    baseline: str
    run_id: str
    compared: int  # units that both runs have a grade for
    only_in_baseline: int  # nothing is said about their findings
    only_in_run: int
    grades: list[ScoreMove]
    new: list[ListedFinding]
    resolved: list[ListedFinding]


class Baseline(Record, frozen=True, kw_only=True):
    """What stood when the pinned run ended."""

    run_id: str
    ended_at: str
    commit: str | None
    findings: dict[Unit, list[ListedFinding]]  # for every unit that had a grade


def baseline_of(repository: Repository, kind: Kind) -> str | None:
    """Returns the id of the pinned run of a kind."""
    file = layout.baseline_path(kind)
    data = repository.read_input(file, 10_000)
    if data is None:
        return None
    try:
        return read_versioned(decode(data), _Pin, _VERSION).run_id
    except Unreadable as error:
        raise QualityError("bad-snapshot", f"{file} {error}.", "Remove it and pin a run again.") from None


def load_baseline(repository: Repository, kind: Kind) -> Baseline | None:
    """Returns the pinned baseline of a kind, or None if no run is pinned."""
    run_id = baseline_of(repository, kind)
    if run_id is None:
        return None
    run = show_run(repository, run_id)
    if run.kind != kind:
        raise QualityError("no-baseline", f"The pinned run is a {run.kind} run.", "Pin another.")
    return Baseline(
        run_id=run.run_id,
        ended_at=run.finished_at or run.created_at,
        commit=run.commit,
        findings={unit: outcome.findings for unit, outcome in _graded(run).items()},
    )


def pin(repository: Repository, name: str | None) -> Snapshot:
    run = show_run(repository, name)
    if not run.finished_at:
        raise QualityError(
            "run-active", f"{run.run_id} is {run.state} and has no snapshot.", "Pin a run that has ended."
        )
    baseline_of(repository, run.kind)  # one from a newer version is not overwritten
    repository.write(layout.baseline_path(run.kind), to_json(_Pin(_VERSION, run.run_id)))
    return run


def compare_runs(repository: Repository, name: str | None, baseline_name: str | None = None) -> Comparison:
    run = show_run(repository, name)
    baseline_name = baseline_name or baseline_of(repository, run.kind)
    if baseline_name is None:
        raise QualityError("no-baseline", f"No {run.kind} run is pinned.", "Pin one with `quality runs pin RUN`.")
    baseline = show_run(repository, baseline_name)
    if baseline.kind != run.kind:
        raise QualityError(
            "no-baseline", f"A {run.kind} run cannot be compared with a {baseline.kind} run.", "Name another baseline."
        )
    return compare(baseline, run)


def compare(baseline: Snapshot, run: Snapshot) -> Comparison:
    """Compares the units that have a grade. Nothing is resolved in a unit that the run has none for."""
    before = _graded(baseline)
    after = _graded(run)
    units = []
    grades = []
    compared = 0
    unmatched = dict(before)
    for unit, new in after.items():
        old = before.get(unit) or before.get(Unit(unit.level, new.renamed_from or "", unit.symbol))
        units.append(_unit_findings(unit, run.kind, old, new))
        if old is None:
            continue
        compared += 1
        unmatched.pop(old.unit, None)
        if old.score != new.score:
            move = ScoreMove(
                level=unit.level, path=unit.path, symbol=unit.symbol, before=old.score or 0, after=new.score or 0
            )
            grades.append(move)
    for unit, old in unmatched.items():
        units.append(_unit_findings(unit, run.kind, old, None))

    changes = compare_findings(units)
    return Comparison(
        baseline=baseline.run_id,
        run_id=run.run_id,
        compared=compared,
        only_in_baseline=len(before) - compared,
        only_in_run=len(after) - compared,
        grades=grades,
        new=[finding for finding in _once_each(with_fate(changes, "new")) if finding.counts],
        resolved=_once_each(with_fate(changes, "resolved")),
    )


def _graded(run: Snapshot) -> dict[Unit, UnitOutcome]:
    return {outcome.unit: outcome for outcome in run.units if outcome.score is not None}


def _unit_findings(unit: Unit, kind: Kind, old: UnitOutcome | None, new: UnitOutcome | None) -> UnitFindings:
    before = old.findings if old else []
    if new is None:
        return UnitFindings(unit=unit, kind=kind, before=before, after=[], is_reviewed=False, checked_by=())
    checked_by = new.checked_by
    if checked_by is None:  # some snapshots name only the sensors that could not check
        checked_by = [finding.sensor for finding in before if finding.sensor and finding.sensor not in new.unavailable]
    return UnitFindings(
        unit=unit,
        kind=kind,
        before=before,
        after=new.findings,
        is_reviewed=True,
        checked_by=checked_by,
        ended=new.ended,
    )


def _once_each(findings: list[ListedFinding]) -> list[ListedFinding]:
    return list({finding.fingerprint: finding for finding in findings}.values())
