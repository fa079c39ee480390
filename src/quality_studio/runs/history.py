"""Past and present runs: this machine's from the journal, everyone's from their snapshots."""

from contextlib import closing, suppress

from msgspec.structs import asdict, replace

from quality_studio.calls.call_log import PaidAnswer
from quality_studio.errors import QualityError
from quality_studio.findings.listed import without_quote
from quality_studio.formats import layout
from quality_studio.formats.record import T, Unreadable, read_versioned, timestamp, to_json
from quality_studio.formats.run import VERSION, Run, RunState
from quality_studio.runs.journal import Journal, NotInJournal
from quality_studio.runs.snapshot import Snapshot
from quality_studio.system.atomic import sweep_drafts
from quality_studio.system.repository import Repository
from quality_studio.system.text import decode, without_folders

_MAX_BYTES = 1_000_000_000
_ENDED_IN_JOURNAL = 3  # each holds an outcome for every unit in its scope; earlier runs are known by their snapshots


def _snapshot_path(run_id: str) -> str:
    return f"{layout.SNAPSHOTS}/{run_id}.json"


def _from_journal(journal: Journal, run: Run) -> Snapshot:
    units = []
    for unit in journal.outcomes(run.run_id):
        if unit.outcome == "running" and run.state != "running":
            unit = replace(unit, outcome="notStarted")
        units.append(unit)
    units.sort(key=lambda unit: (unit.path, unit.level, unit.symbol or ""))
    return Snapshot(**asdict(run), units=units)


def end_run(repository: Repository, journal: Journal, run_id: str, state: RunState, reason: str | None) -> Snapshot:
    """Ends a run whose lock the caller holds. The snapshot is written first, so that no run has ended without one."""
    run = replace(journal.run(run_id, own=True), state=state, reason=reason, finished_at=timestamp())
    options = journal.options(run_id)
    snapshot = _from_journal(journal, journal.totalled(run))
    path = _snapshot_path(run_id)
    try:
        sweep_drafts(repository.writable(path))
        repository.write(path, to_json(_portable_snapshot(repository, snapshot)))
    except (OSError, QualityError) as error:
        cause = journal.database.note_failed_write(error)
        reason = f"{reason or ''} Its snapshot could not be written: {cause}".strip()
        run = replace(run, state="failed", reason=reason)
        snapshot = replace(snapshot, state="failed", reason=reason)
    journal.save(run, options)
    _prune(repository, journal, keep=run_id)
    return snapshot


def _prune(repository: Repository, journal: Journal, keep: str) -> None:
    """Removes from the journal the older ended runs that have a snapshot and nothing left to write."""
    old_runs = set(journal.ended()[_ENDED_IN_JOURNAL:])
    with_snapshot = old_runs.intersection(_snapshot_ids(repository))
    journal.forget(with_snapshot - {keep, *journal.runs_with_leftovers()})


def _portable_snapshot(repository: Repository, snapshot: Snapshot) -> Snapshot:
    """Returns the snapshot without source text, and without the folders of this machine that errors name."""
    units = []
    for unit in snapshot.units:
        if unit.findings or unit.resolved:
            findings = [without_quote(finding) for finding in unit.findings]
            unit = replace(unit, findings=findings, resolved=[without_quote(finding) for finding in unit.resolved])
        if unit.reason:
            unit = replace(unit, reason=_portable_text(repository, unit.reason))
        units.append(unit)
    if snapshot.reason:
        snapshot = replace(snapshot, reason=_portable_text(repository, snapshot.reason))
    return replace(snapshot, units=units)


def _portable_text(repository: Repository, text: str) -> str:
    return without_folders(text.replace(repository.prefix, ""))


def _snapshot_ids(repository: Repository) -> list[str]:
    names = repository.names_in(layout.SNAPSHOTS)
    return [name.removesuffix(".json") for name in names if name.endswith(".json")]


def _all_ids(repository: Repository, journal: Journal) -> list[str]:
    """Returns the ids of all runs, newest first."""
    # The journal is asked first: a run that is pruned from it meanwhile has a snapshot by then.
    return sorted({*journal.run_ids(), *_snapshot_ids(repository)}, reverse=True)


def _read_snapshot(repository: Repository, run_id: str, record: type[T]) -> T:
    data = repository.read(_snapshot_path(run_id), _MAX_BYTES) or b""
    return read_versioned(decode(data), record, VERSION)


def list_runs(repository: Repository, limit: int | None = None) -> list[Run]:
    """Returns the latest runs, newest first. Those whose snapshot cannot be read are left out."""
    runs = []
    with closing(Journal(repository)) as journal:
        for run_id in _all_ids(repository, journal)[:limit]:
            try:
                runs.append(journal.run(run_id))
            except NotInJournal:
                with suppress(Unreadable):
                    runs.append(_read_snapshot(repository, run_id, Run))
    return runs


def find_run(repository: Repository, name: str | None) -> str:
    """Returns the id of the one run that starts or ends with `name`, or with no name that of the latest run."""
    with closing(Journal(repository)) as journal:
        run_ids = _all_ids(repository, journal)
    if name:
        matches = [run_id for run_id in run_ids if run_id.startswith(name) or run_id.endswith(name)]
        cause = f"{len(matches) or 'No'} runs match `{name}`."
    else:
        matches = run_ids[:1]
        cause = "There has been no run yet."
    if len(matches) != 1:
        raise QualityError("no-such-run", cause, "`quality runs list` shows them.")
    return matches[0]


def show_run(repository: Repository, name: str | None) -> Snapshot:
    """Returns a run with its units: from the journal if it is there, else from its snapshot."""
    run_id = find_run(repository, name)
    with closing(Journal(repository)) as journal, suppress(NotInJournal):
        snapshot = _from_journal(journal, journal.run(run_id))
        if journal.holds(run_id):  # else it was pruned meanwhile, and its units may be missing
            return snapshot
    return _require_snapshot(repository, run_id)


def stored_run(repository: Repository, name: str) -> Snapshot:
    """Returns the committed snapshot, which never changes. Only a run that has none is read from the journal."""
    run_id = find_run(repository, name)
    if run_id in _snapshot_ids(repository):
        return _require_snapshot(repository, run_id)
    return show_run(repository, run_id)


def _require_snapshot(repository: Repository, run_id: str) -> Snapshot:
    try:
        return _read_snapshot(repository, run_id, Snapshot)
    except Unreadable as error:
        raise QualityError("bad-snapshot", f"{_snapshot_path(run_id)} {error}.", "Restore it from git.") from None


def unreadable_replies(repository: Repository, name: str | None) -> list[PaidAnswer]:
    run_id = find_run(repository, name)
    with closing(Journal(repository)) as journal:
        return journal.calls.unreadable_replies(run_id)
