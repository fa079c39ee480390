"""Pausing, resuming and cancelling a run from any process."""

import time
from collections.abc import Mapping
from contextlib import closing
from typing import Any

from msgspec.structs import replace

from quality_studio.errors import QualityError
from quality_studio.formats.run import Run
from quality_studio.runs.history import end_run, find_run
from quality_studio.runs.journal import Journal, NotInJournal
from quality_studio.runs.options import Options
from quality_studio.runs.sidecar_writer import recover
from quality_studio.system.repository import Repository
from quality_studio.system.settings import with_flags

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
        deadline = time.monotonic() + _WAIT_FOR_END
        while journal.is_alive(run.run_id):
            if time.monotonic() > deadline:
                return journal.run(run.run_id)
        if journal.run(run.run_id).state in _RESUMABLE:
            recover(repository, journal)
            with journal.lock(run.run_id):
                end_run(repository, journal, run.run_id, "cancelled", "It was cancelled.")
        return journal.run(run.run_id)


def to_resume(repository: Repository, name: str | None, flags: Mapping[str, Any]) -> tuple[Run, Options | None]:
    """Returns a run and the options to resume it with.

    If the run is still finishing its calls after a pause, this only lifts the pause, and the options are None.
    """
    with closing(Journal(repository)) as journal:
        run = _steerable(repository, journal, name, _RESUMABLE + _LIVE, "resume")
        if run.state in _LIVE:
            has_flags = any(value is not None for value in flags.values())
            if has_flags or journal.control(run.run_id) != "pause":
                raise QualityError("run-active", f"{run.run_id} is still running.", "Pause it and let it end first.")
            journal.steer(run.run_id, None)
            time.sleep(0.2)  # it may have been just about to end
            run = journal.run(run.run_id)
            if run.state not in _RESUMABLE:
                return run, None
        return run, _options(journal, run, flags)


def stored_options(repository: Repository, name: str, flags: Mapping[str, Any]) -> tuple[Run, Options]:
    """Returns a run and the options that it would be resumed with, and leaves the run as it is."""
    with closing(Journal(repository)) as journal:
        run = _steerable(repository, journal, name, _RESUMABLE + _LIVE, "resume")
        return run, _options(journal, run, flags)


def _options(journal: Journal, run: Run, flags: Mapping[str, Any]) -> Options:
    options = journal.options(run.run_id)
    return replace(options, settings=with_flags(options.settings, flags))


def is_pausing(repository: Repository, run_id: str) -> bool:
    with closing(Journal(repository)) as journal:
        try:
            return journal.control(run_id) == "pause"
        except NotInJournal:
            return False
