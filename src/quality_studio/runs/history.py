"""Past and present runs: this machine's from the journal, everyone's from their snapshots."""

from collections.abc import Iterator
from contextlib import closing, suppress

from msgspec.structs import asdict, replace

from quality_studio.calls.call_log import PaidAnswer
from quality_studio.errors import QualityError
from quality_studio.formats import layout
from quality_studio.formats.record import Unreadable, read_versioned, timestamp
from quality_studio.formats.run import VERSION, Cap, Run, RunState
from quality_studio.formats.words import Kind
from quality_studio.runs.journal import Journal, NotInJournal
from quality_studio.runs.snapshot import Snapshot, UnitOutcome
from quality_studio.runs.snapshot_file import MAX_BYTES, decode_snapshot, encode_snapshot, portable, shortened
from quality_studio.system.atomic import sweep_drafts
from quality_studio.system.repository import Repository
from quality_studio.system.text import decode

_ENDED_IN_JOURNAL = 3  # earlier runs are known by their snapshots


def snapshot_path(run_id: str) -> str:
    return f"{layout.SNAPSHOTS}/{run_id}.json"


def _from_journal(journal: Journal, run: Run) -> Snapshot:
    units = []
    for unit in journal.outcomes(run.run_id):
        if unit.outcome == "running" and run.state != "running":
            unit = replace(unit, outcome="notStarted")
        units.append(unit)
    units.sort(key=UnitOutcome.order)
    return Snapshot(**asdict(run), units=units)


def end_run(
    repository: Repository,
    journal: Journal,
    run_id: str,
    state: RunState,
    reason: str | None,
    cap_reached: Cap | None = None,
) -> Snapshot:
    """Ends a run whose lock the caller holds. The snapshot is written first, so that no run has ended without one.

    A run that had nothing to do gets none, unless it has to replace that of its pause.
    """
    run = replace(
        journal.run(run_id, own=True), state=state, reason=reason, cap_reached=cap_reached, finished_at=timestamp()
    )
    options = journal.options(run_id)
    snapshot = _from_journal(journal, journal.totalled(run))
    path = snapshot_path(run_id)
    try:
        if not snapshot.had_nothing_to_do or run_id in _snapshot_ids(repository):
            sweep_drafts([repository.writable(path)])
            repository.write(path, encode_snapshot(shortened(portable(repository, snapshot))))
    except (OSError, QualityError) as error:
        cause = journal.database.note_failed_write(error)
        reason = f"{reason or ''} Its snapshot could not be written: {cause}".strip()
        run = replace(run, state="failed", reason=reason)
        snapshot = replace(snapshot, state="failed", reason=reason)
    journal.save(run, options)
    _prune(repository, journal, keep=run_id)
    return snapshot


def _prune(repository: Repository, journal: Journal, keep: str) -> None:
    """Removes the older ended runs from the journal, if they have nothing left to write and lack no snapshot."""
    old_runs = set(journal.ended()[_ENDED_IN_JOURNAL:])
    with_snapshot = old_runs.intersection(_snapshot_ids(repository))
    idle = set()
    for run_id in old_runs - with_snapshot:
        with suppress(NotInJournal):
            if journal.run(run_id).had_nothing_to_do:
                idle.add(run_id)
    journal.forget((with_snapshot | idle) - {keep, *journal.runs_with_leftovers()})


def _snapshot_ids(repository: Repository) -> list[str]:
    names = repository.names_in(layout.SNAPSHOTS)
    return [name.removesuffix(".json") for name in names if name.endswith(".json")]


def _all_ids(repository: Repository, journal: Journal) -> list[str]:
    """Returns the ids of all runs, newest first."""
    # The journal is asked first: a run that is pruned from it meanwhile has a snapshot by then.
    return sorted({*journal.run_ids(), *_snapshot_ids(repository)}, reverse=True)


def _snapshot_text(repository: Repository, run_id: str) -> str:
    return decode(repository.read(snapshot_path(run_id), MAX_BYTES) or b"")


def snapshots_after(repository: Repository, run: Run) -> Iterator[Snapshot]:
    """Yields the readable snapshots of the later runs of this kind, oldest first."""
    run_ids = [run_id for run_id in _snapshot_ids(repository) if run_id > run.run_id]
    return _snapshots(repository, sorted(run_ids), run.kind)


def snapshots_before(repository: Repository, run: Run) -> Iterator[Snapshot]:
    """Yields the readable snapshots of the earlier runs of this kind, newest first."""
    run_ids = [run_id for run_id in _snapshot_ids(repository) if run_id < run.run_id]
    return _snapshots(repository, sorted(run_ids, reverse=True), run.kind)


def _snapshots(repository: Repository, run_ids: list[str], kind: Kind) -> Iterator[Snapshot]:
    for run_id in run_ids:
        try:
            text = _snapshot_text(repository, run_id)
            if read_versioned(text, Run, VERSION).kind == kind:  # expanding the units takes far longer
                yield decode_snapshot(text)
        except Unreadable:
            continue


def list_runs(repository: Repository, limit: int | None = None) -> list[Run]:
    """Returns the latest runs, newest first. Those whose snapshot cannot be read are left out."""
    runs: list[Run] = []
    with closing(Journal(repository)) as journal:
        for run_id in _all_ids(repository, journal):
            if len(runs) == limit:
                break
            try:
                runs.append(journal.run(run_id))
            except NotInJournal:
                with suppress(Unreadable):
                    runs.append(read_versioned(_snapshot_text(repository, run_id), Run, VERSION))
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
    """Returns a run with its units: from the journal if it is there, else from its snapshot.

    The findings of a snapshot lack their description and fix: see `runs/finding_words.py`.
    """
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
        return decode_snapshot(_snapshot_text(repository, run_id))
    except Unreadable as error:
        raise QualityError("bad-snapshot", f"{snapshot_path(run_id)} {error}.", "Restore it from git.") from None


def unreadable_replies(repository: Repository, name: str | None) -> list[PaidAnswer]:
    run_id = find_run(repository, name)
    with closing(Journal(repository)) as journal:
        return journal.calls.unreadable_replies(run_id)
