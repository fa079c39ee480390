"""Gets paid results from the journal into the working tree, at once or after a crash."""

from contextlib import suppress
from hashlib import sha256

from filelock import Timeout

from quality_studio.calls import ledger
from quality_studio.errors import QualityError
from quality_studio.formats import layout
from quality_studio.formats.layout import Unit
from quality_studio.formats.record import Unreadable
from quality_studio.formats.review import MAX_BYTES, Review
from quality_studio.formats.run import Run
from quality_studio.formats.words import Kind
from quality_studio.runs.journal import Journal, Unwritten
from quality_studio.runs.outcomes import bare_outcome
from quality_studio.runs.snapshot import UnitOutcome
from quality_studio.state.working import WorkingState
from quality_studio.system.atomic import sweep_drafts
from quality_studio.system.repository import Repository


def _digest(repository: Repository, file: str) -> str | None:
    with suppress(Unreadable):
        data = repository.read(file, MAX_BYTES)
        return None if data is None else sha256(data).hexdigest()
    return None


def ready_to_write(state: WorkingState, review: Review, outcome: UnitOutcome, earlier_file: str | None) -> Unwritten:
    file = layout.sidecar_path(review.subject, review.kind)
    data = state.sidecars.encode(review, earlier_file)
    return Unwritten(
        outcome, file, data, _digest(state.repository, file), earlier_file if earlier_file != file else None
    )


def write(repository: Repository, item: Unwritten) -> None:
    repository.write(item.file, item.data)
    if item.removes:
        repository.remove(item.removes)


def deliver(repository: Repository, journal: Journal, run: Run, items: list[Unwritten]) -> list[UnitOutcome]:
    """A statement that cannot be written stays in the journal, and its unit fails."""
    written, failed = [], []
    for item in items:
        try:
            write(repository, item)
            written.append(item.outcome)
        except (OSError, QualityError) as error:
            cause = journal.database.note_failed_write(error)
            reason = (
                f"its sidecar could not be written: {cause} The answer is kept; the next review writes it for free."
            )
            failed.append(bare_outcome(item.outcome.unit, "failed", reason))
    journal.written(run, written)
    if failed:
        journal.record(run, failed)
    return written + failed


def recover(repository: Repository, journal: Journal) -> dict[tuple[Unit, Kind], str]:
    """Finishes the writes of runs that died or could not write. Returns the units whose sidecar still cannot be."""
    stuck: dict[tuple[Unit, Kind], str] = {}
    for run_id in journal.runs_with_leftovers():
        with suppress(Timeout), journal.lock(run_id).acquire(timeout=0.1):
            _complete_ledger(repository, journal, run_id)
            if not (unwritten := journal.unwritten(run_id)):
                continue  # as after the judgement of a change, which has calls and is no run
            run = journal.run(run_id, own=True)
            due, overtaken = [], []
            for item in unwritten:
                _sweep(repository, item.file)
                if _digest(repository, item.file) in (item.replaces, sha256(item.data).hexdigest()):
                    due.append(item)
                else:
                    overtaken.append(bare_outcome(item.outcome.unit, "notStarted"))
            journal.written(run, overtaken)
            failed = (outcome for outcome in deliver(repository, journal, run, due) if outcome.outcome == "failed")
            stuck |= {(outcome.unit, run.kind): outcome.reason or "" for outcome in failed}
    return stuck


def recover_ledger(repository: Repository, journal: Journal) -> None:
    """Enters the calls of processes that died, and writes nothing else."""
    for run_id in journal.runs_with_leftovers():
        with suppress(Timeout), journal.lock(run_id).acquire(timeout=0.1):
            _complete_ledger(repository, journal, run_id)


def _sweep(repository: Repository, file: str) -> None:
    """Removes the drafts of a killed process: of the file, and of the guards of its folder."""
    home = file[: file.rindex(layout.FOLDER + "/") + len(layout.FOLDER)]
    for path in (file, f"{home}/.npmignore", f"{home}/.gitattributes"):
        if repository.is_real_folder(layout.folder_of(path)):
            sweep_drafts(repository.root / path)


def _complete_ledger(repository: Repository, journal: Journal, run_id: str) -> None:
    lines = journal.calls.not_in_ledger(run_id)
    _sweep(repository, layout.LEDGER)
    present = {line.run_id for line in ledger.read_ledger(repository).lines} if lines else set()
    for line in lines:
        if line.run_id not in present:
            ledger.append(repository, line)
        journal.calls.in_ledger(line.run_id)
