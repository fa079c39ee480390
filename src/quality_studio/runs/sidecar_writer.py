"""Gets paid reviews through the journal into the working tree, at once or after a crash."""

from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cache, partial
from hashlib import sha256

from filelock import Timeout

from quality_studio.calls import ledger
from quality_studio.calls.call_log import CHECK_PREFIX
from quality_studio.calls.pace import NotStarted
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
from quality_studio.source.paths import folders_above
from quality_studio.state.withheld import paths_quoted_in, withheld_among, without_quotes_of
from quality_studio.state.working import WorkingState
from quality_studio.system import worktrees
from quality_studio.system.atomic import sweep_drafts
from quality_studio.system.checkout import Checkout, CheckoutWatch, paths_between, pinned
from quality_studio.system.repository import Repository


def prepare_write(state: WorkingState, review: Review, outcome: UnitOutcome, last_sidecar: str | None) -> Unwritten:
    """Returns the sidecar of a review, ready for the journal. It takes the place of the unit's last one."""
    file = layout.sidecar_path(review.subject, review.kind)
    if withheld := withheld_among(state.tree, paths_quoted_in(review)):  # as in a review that is only carried over
        review = without_quotes_of(review, withheld)
    return Unwritten(
        outcome=outcome,
        file=file,
        data=state.sidecars.encode(review, last_sidecar),
        replaces=_digest_on_disk(state.repository, file),
        removes=last_sidecar if last_sidecar != file else None,
    )


def write_sidecar(repository: Repository, sidecar: Unwritten) -> None:
    repository.write(sidecar.file, sidecar.data)
    if sidecar.removes:
        repository.remove(sidecar.removes)


@dataclass(frozen=True)
class SidecarWriter:
    """Stores the results of one run."""

    repository: Repository
    journal: Journal
    run: Run
    checkout: CheckoutWatch

    def record(self, outcomes: list[UnitOutcome]) -> None:
        """Notes in the journal what became of units that got no new sidecar."""
        if outcomes:
            self.journal.record(self.run, outcomes)

    def write(self, sidecars: list[Unwritten], call_ids: Iterable[str]) -> list[UnitOutcome]:
        """Journals sidecars in place of the answers of these calls, and then writes them.

        Raises `NotStarted` on another branch. The answers then stay in the journal, for any later run to use.
        """
        if self.checkout.moved_to():
            raise NotStarted
        self.journal.hold_for_writing(self.run, sidecars, call_ids)
        return self.write_journaled(sidecars)

    def write_journaled(self, sidecars: list[Unwritten]) -> list[UnitOutcome]:
        """Returns the outcomes. A sidecar that cannot be written stays in the journal, and its unit fails."""
        written = []
        failed = []
        for sidecar in sidecars:
            try:
                write_sidecar(self.repository, sidecar)
                written.append(sidecar.outcome)
            except (OSError, QualityError) as error:
                cause = self.journal.database.note_failed_write(error)
                reason = (
                    f"its sidecar could not be written: {cause} The answer is kept; the next review writes it for free."
                )
                failed.append(bare_outcome(sidecar.outcome.unit, "failed", reason))
        self.journal.written(self.run, written)
        self.record(failed)
        return written + failed


def recover(repository: Repository, journal: Journal) -> dict[Kind, dict[Unit, str]]:
    """Finishes the writes of runs that died or could not write. What belongs to another branch waits.

    Returns the units whose sidecar still cannot be written, each with the reason.
    """
    blocked: dict[Kind, dict[Unit, str]] = {}
    entered = cache(partial(_calls_in_ledger, repository))
    for run_id in journal.runs_with_leftovers():
        with suppress(Timeout), journal.lock(run_id).acquire(timeout=0.1):
            if not journal.holds(run_id):  # as after a check or a judgement, which has calls and is no run
                _complete_ledger(repository, journal, run_id, entered)
                continue
            checkout = pinned(repository).checkout
            planned = journal.options(run_id).checkout
            unwritten = journal.unwritten(run_id)
            if planned and checkout.planned.is_away_from(planned):
                unwritten = _alike_in_both(repository, unwritten, planned, checkout.planned)
            else:
                _complete_ledger(repository, journal, run_id, entered)
            writer = SidecarWriter(repository, journal, journal.run(run_id, own=True), checkout)
            for outcome in _write_leftovers(writer, unwritten):
                if outcome.outcome == "failed":
                    blocked.setdefault(writer.run.kind, {})[outcome.unit] = outcome.reason or ""
    return blocked


def _alike_in_both(
    repository: Repository, unwritten: list[Unwritten], planned: Checkout, now: Checkout
) -> list[Unwritten]:
    """Returns the reviews of units that are the same on this branch as on the one that they were planned on."""
    if not planned.commit or not now.commit:
        return unwritten
    differing = paths_between(repository.root, planned.commit, now.commit)
    if differing is None:
        return []
    if not differing:
        return unwritten
    changed = differing | folders_above(differing)
    return [sidecar for sidecar in unwritten if sidecar.outcome.path not in changed]


def _write_leftovers(writer: SidecarWriter, unwritten: list[Unwritten]) -> list[UnitOutcome]:
    """A sidecar that someone else has written meanwhile is left as it is."""
    due = []
    overtaken = []
    for sidecar in unwritten:
        _remove_drafts(writer.repository, sidecar.file)
        if _digest_on_disk(writer.repository, sidecar.file) in (sidecar.replaces, sha256(sidecar.data).hexdigest()):
            due.append(sidecar)
        else:
            overtaken.append(bare_outcome(sidecar.outcome.unit, "notStarted"))
    writer.journal.written(writer.run, overtaken)
    return writer.write_journaled(due)


def recover_ledger(repository: Repository, journal: Journal) -> None:
    """Enters the calls of processes that died in the ledger, and those of checks in any working tree of the clone."""
    entered = cache(partial(_calls_in_ledger, repository))

    def enter(source: Journal, run_ids: list[str]) -> None:
        for run_id in run_ids:
            with suppress(Timeout), source.lock(run_id).acquire(timeout=0.1):
                _complete_ledger(repository, source, run_id, entered)

    enter(journal, journal.runs_with_leftovers())
    for folder in worktrees.other_caches(repository):
        with (
            suppress(QualityError),
            closing(Journal(repository, folder)) as other,
        ):
            enter(other, [run_id for run_id in other.runs_with_leftovers() if run_id.startswith(CHECK_PREFIX)])


def _calls_in_ledger(repository: Repository) -> set[str]:
    """Read it once: the lines of a thousand checks may be waiting."""
    return {line.run_id for line in ledger.read_ledger(repository).lines}


def _complete_ledger(repository: Repository, journal: Journal, run_id: str, entered: Callable[[], set[str]]) -> None:
    _remove_drafts(repository, layout.LEDGER)
    lines = journal.calls.not_in_ledger(run_id)
    if not lines:
        return
    for line in lines:
        if line.run_id not in entered():
            ledger.append(repository, line)
        journal.calls.in_ledger(line.run_id)


def _remove_drafts(repository: Repository, file: str) -> None:
    """Removes the drafts of a killed process: of the file, and of the guards of its `.quality` folder."""
    folder = file[: file.rindex(layout.FOLDER + "/") + len(layout.FOLDER)]
    paths = (file, f"{folder}/.npmignore", f"{folder}/.gitattributes")
    sweep_drafts(repository.root / path for path in paths if repository.is_real_folder(layout.folder_of(path)))


def _digest_on_disk(repository: Repository, file: str) -> str | None:
    with suppress(Unreadable):
        data = repository.read(file, MAX_BYTES)
        if data is not None:
            return sha256(data).hexdigest()
    return None
