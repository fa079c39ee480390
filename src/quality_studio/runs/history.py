"""Past and present runs: this machine's from the journal, everyone's from their snapshots."""

from contextlib import closing, suppress

from msgspec.structs import asdict, replace

from quality_studio.calls.call_log import PaidAnswer
from quality_studio.errors import QualityError
from quality_studio.formats import layout
from quality_studio.formats.record import T, Unreadable, read_versioned, timestamp, to_json
from quality_studio.formats.run import VERSION, Run, RunState
from quality_studio.runs.journal import Journal
from quality_studio.runs.snapshot import Snapshot
from quality_studio.system.atomic import sweep_drafts
from quality_studio.system.repository import Repository
from quality_studio.system.text import decode, without_folders

_MAX_BYTES = 1_000_000_000
_ENDED_IN_JOURNAL = 3  # each holds an outcome for every unit in its scope; earlier runs are known by their snapshots


def _file(run_id: str) -> str:
    return f"{layout.SNAPSHOTS}/{run_id}.json"


def _from_journal(journal: Journal, run: Run) -> Snapshot:
    units = journal.outcomes(run.run_id)
    if run.state != "running":
        units = [replace(unit, outcome="notStarted") if unit.outcome == "running" else unit for unit in units]
    return Snapshot(**asdict(run), units=sorted(units, key=lambda unit: (unit.path, unit.level, unit.symbol or "")))


def end_run(repository: Repository, journal: Journal, run_id: str, state: RunState, reason: str | None) -> Snapshot:
    """The caller holds the run's lock. The snapshot comes first, so that no run has ended without one."""
    run = replace(journal.run(run_id, own=True), state=state, reason=reason, finished_at=timestamp())
    options = journal.options(run_id)
    snapshot = _from_journal(journal, journal.totalled(run))
    try:
        sweep_drafts(repository.writable(_file(run_id)))
        repository.write(_file(run_id), to_json(_to_commit(repository, snapshot)))
    except (OSError, QualityError) as error:
        reason = (
            f"{reason or ''} Its snapshot could not be written: {journal.database.note_failed_write(error)}".strip()
        )
        run, snapshot = replace(run, state="failed", reason=reason), replace(snapshot, state="failed", reason=reason)
    journal.save(run, options)
    old = set(journal.ended()[_ENDED_IN_JOURNAL:]) & set(_snapshot_ids(repository))
    journal.forget(old - {run_id, *journal.runs_with_leftovers()})
    return snapshot


def _to_commit(repository: Repository, snapshot: Snapshot) -> Snapshot:
    """Without this machine's folders, which programs and the system name in their errors."""

    def portable(reason: str | None) -> str | None:
        return reason and without_folders(reason.replace(repository.prefix, ""))

    units = [replace(unit, reason=portable(unit.reason)) if unit.reason else unit for unit in snapshot.units]
    return replace(snapshot, reason=portable(snapshot.reason), units=units)


def _snapshot_ids(repository: Repository) -> list[str]:
    names = repository.names_in(layout.SNAPSHOTS)
    return [name.removesuffix(".json") for name in names if name.endswith(".json")]


def _stored(repository: Repository, run_id: str, record: type[T]) -> T:
    return read_versioned(decode(repository.read(_file(run_id), _MAX_BYTES) or b""), record, VERSION)


def list_runs(repository: Repository, limit: int | None = None) -> list[Run]:
    """Newest first."""
    runs = []
    with closing(Journal(repository)) as journal:
        own = set(journal.run_ids())
        for run_id in sorted({*own, *_snapshot_ids(repository)}, reverse=True)[:limit]:
            with suppress(Unreadable):
                runs.append(journal.run(run_id) if run_id in own else _stored(repository, run_id, Run))
    return runs


def find_run(repository: Repository, name: str | None) -> str:
    """The id that starts or ends with `name`; with no name, the latest."""
    with closing(Journal(repository)) as journal:
        ids = sorted({*journal.run_ids(), *_snapshot_ids(repository)}, reverse=True)
    matches = [found for found in ids if found.startswith(name) or found.endswith(name)] if name else ids[:1]
    if len(matches) != 1:
        cause = f"{len(matches) or 'No'} runs match `{name}`." if name else "There has been no run yet."
        raise QualityError("no-such-run", cause, "`quality runs list` shows them.")
    return matches[0]


def show_run(repository: Repository, name: str | None) -> Snapshot:
    run_id = find_run(repository, name)
    with closing(Journal(repository)) as journal:
        if run_id in journal.run_ids():
            return _from_journal(journal, journal.run(run_id))
    return _snapshot(repository, run_id)


def stored_run(repository: Repository, name: str) -> Snapshot:
    """The committed snapshot, which never changes; the journal's view only of a run that has none."""
    run_id = find_run(repository, name)
    return _snapshot(repository, run_id) if run_id in _snapshot_ids(repository) else show_run(repository, run_id)


def _snapshot(repository: Repository, run_id: str) -> Snapshot:
    try:
        return _stored(repository, run_id, Snapshot)
    except Unreadable as error:
        raise QualityError("bad-snapshot", f"{_file(run_id)} {error}.", "Restore it from git.") from None


def unreadable_replies(repository: Repository, name: str | None) -> list[PaidAnswer]:
    run_id = find_run(repository, name)
    with closing(Journal(repository)) as journal:
        return journal.calls.unreadable_replies(run_id)
