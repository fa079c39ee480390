"""Pausing, resuming and cancelling a run from any process."""

from collections.abc import Mapping
from contextlib import closing, suppress
from typing import Any

from filelock import Timeout

from quality_studio.errors import QualityError
from quality_studio.formats.run import Run
from quality_studio.runs.history import end_run, find_run
from quality_studio.runs.journal import ENDED, Journal, NotInJournal
from quality_studio.runs.options import Options
from quality_studio.runs.resume_options import corrected_options
from quality_studio.runs.sidecar_writer import recover, recover_ledger
from quality_studio.system.repository import Repository

_LIVE = ("running",)
_RESUMABLE = ("paused", "capped", "interrupted", "failed")
_WAIT_FOR_END = 10  # seconds


def _steerable(repository: Repository, journal: Journal, name: str | None, states: tuple[str, ...], verb: str) -> Run:
    """Returns the named run, which must be in one of `states`, or with no name the latest run that is."""
    if name is None:
        return _latest_in(journal, states, verb)
    run_id = find_run(repository, name)
    try:
        run = journal.run(run_id)
    except NotInJournal:
        raise QualityError(
            "run-elsewhere", f"{run_id} is not in this machine's journal.", "`quality review` does what is left."
        ) from None
    if run.state not in states:
        raise QualityError(
            "run-ended",
            f"{run_id} is {run.state}, so there is nothing to {verb}.",
            "`quality review` starts a new run.",
        )
    return run


def _latest_in(journal: Journal, states: tuple[str, ...], verb: str) -> Run:
    for run_id in journal.run_ids():
        try:
            run = journal.run(run_id)
        except NotInJournal:
            continue
        if run.state in states:
            return run
    raise QualityError("no-such-run", f"There is no run to {verb}.", "`quality runs list` shows them.")


def pause(repository: Repository, name: str | None) -> Run:
    """Asks a run to pause, and returns at once. The run ends as paused when its calls in flight have finished."""
    with closing(Journal(repository)) as journal:
        run = _steerable(repository, journal, name, _LIVE, "pause")
        journal.steer(run.run_id, "pause")
        return run


def cancel(repository: Repository, name: str | None) -> Run:
    """Cancels a run, and waits for it and its calls to end. A capped or failed run has to be named."""
    states: tuple[str, ...] = (*_LIVE, "paused", "interrupted")
    if name:
        states = _LIVE + _RESUMABLE
    with closing(Journal(repository)) as journal:
        run = _steerable(repository, journal, name, states, "cancel")
        journal.steer(run.run_id, "cancel")
        with suppress(Timeout):  # the request stands, so the run counts as cancelled once its process has ended
            _wait_for_end(journal, run)
            recover(repository, journal)
            recover_ledger(repository, journal)
            with journal.lock(run.run_id).acquire(timeout=_WAIT_FOR_END):
                if journal.run(run.run_id, own=True).state not in ENDED:
                    end_run(repository, journal, run.run_id, "cancelled", "It was cancelled.")
        return journal.run(run.run_id)


def _wait_for_end(journal: Journal, run: Run) -> None:
    """Raises `Timeout` if a process still holds the run after a while."""
    with journal.lock(run.run_id).acquire(timeout=_WAIT_FOR_END):
        pass


def to_resume(
    repository: Repository,
    name: str | None,
    flags: Mapping[str, Any],
    server_flags: Mapping[str, Any] = {},
    *,
    unchanged: bool = False,
) -> tuple[Run, Options | None]:
    """Returns a run and the options to resume it with. With `unchanged`, those are the stored ones.

    If the run is still finishing its calls after a pause, this only lifts the pause, and the options are None.
    """
    with closing(Journal(repository)) as journal:
        run = _steerable(repository, journal, name, _RESUMABLE + _LIVE, "resume")
        stored = journal.options(run.run_id)
        options = stored
        if not unchanged:
            options = corrected_options(repository, stored, flags, server_flags)
        if run.state in _LIVE:
            if options.settings == stored.settings and journal.lift_pause(run.run_id):
                if journal.is_alive(run.run_id):
                    return run, None
            elif journal.control(run.run_id) == "accepted":
                with suppress(Timeout):
                    _wait_for_end(journal, run)
            run = _steerable(repository, journal, run.run_id, _RESUMABLE + _LIVE, "resume")
        if run.state in _LIVE:
            raise QualityError("run-active", f"{run.run_id} is still running.", "Pause it and let it end first.")
        return run, options


def options_to_resume(
    repository: Repository, name: str, flags: Mapping[str, Any], server_flags: Mapping[str, Any]
) -> tuple[Run, Options]:
    """Returns a run and the options that it would be resumed with, and leaves the run as it is."""
    with closing(Journal(repository)) as journal:
        run = _steerable(repository, journal, name, _RESUMABLE + _LIVE, "resume")
        return run, corrected_options(repository, journal.options(run.run_id), flags, server_flags)


def is_pausing(repository: Repository, run_id: str) -> bool:
    with closing(Journal(repository)) as journal:
        try:
            return journal.control(run_id) in ("pause", "accepted") and journal.run(run_id).state in _LIVE
        except NotInJournal:
            return False
