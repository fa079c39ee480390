"""The pinned baseline, and how a run differs from it."""

from quality_studio.errors import QualityError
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


def baseline_of(repository: Repository, kind: Kind) -> str | None:
    file = layout.baseline_path(kind)
    data = repository.read_input(file, 10_000)
    try:
        return None if data is None else read_versioned(decode(data), _Pin, _VERSION).run_id
    except Unreadable as error:
        raise QualityError("bad-snapshot", f"{file} {error}.", "Remove it and pin a run again.") from None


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
    """A finding is resolved only where the run has a grade for its unit."""
    before, after = _graded(baseline), _graded(run)
    pairs = [
        (old, new)
        for unit, new in after.items()
        if (old := before.get(unit) or before.get(Unit(unit.level, new.renamed_from or "", unit.symbol)))
    ]
    had = {finding.fingerprint for outcome in before.values() for finding in outcome.findings}
    has = {finding.fingerprint for outcome in after.values() for finding in outcome.findings}
    new = {f.fingerprint: f for outcome in after.values() for f in outcome.findings if f.fingerprint not in had}
    resolved = {f.fingerprint: f for old, _ in pairs for f in old.findings if f.fingerprint not in has}
    return Comparison(
        baseline.run_id,
        run.run_id,
        len(pairs),
        len(before) - len(pairs),
        len(after) - len(pairs),
        [ScoreMove(b.level, b.path, b.symbol, a.score or 0, b.score or 0) for a, b in pairs if a.score != b.score],
        [finding for finding in new.values() if finding.counts],
        [finding for finding in resolved.values() if not finding.unverified],
    )


def _graded(run: Snapshot) -> dict[Unit, UnitOutcome]:
    return {outcome.unit: outcome for outcome in run.units if outcome.score is not None}
