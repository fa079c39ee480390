"""Keeps a request that is sent twice from starting two runs."""

from contextlib import closing, suppress

from filelock import BaseFileLock, FileLock
from msgspec.structs import replace

from quality_studio.errors import QualityError
from quality_studio.formats.words import Kind
from quality_studio.runs.journal import Journal, NotInJournal
from quality_studio.runs.options import Options
from quality_studio.system.repository import Repository


def start_lock(repository: Repository, kind: Kind) -> BaseFileLock:
    """It is held until the new run is in the journal, so that the next start finds it there."""
    return FileLock(repository.cache / f"studio-start.{kind}.lock")


def refuse_repeat(repository: Repository, options: Options, asked_at: str) -> None:
    """Raises `QualityError` if a run with these options is under way, or was when this one was asked for."""
    with closing(Journal(repository)) as journal:
        for run_id in journal.run_ids():
            with suppress(NotInJournal):
                if not _are_same(options, journal.options(run_id)):
                    continue
                run = journal.run(run_id)
                if run.state == "running" or (run.finished_at or "") >= asked_at:
                    cause = f"A run with the same options has been started already: {run_id}."
                    raise QualityError("run-active", cause, "Wait for it to end, or cancel it.")


def _are_same(asked: Options, stored: Options) -> bool:
    """A stored run also names the agent that was found for it, and what was checked out."""
    settings = replace(asked.settings, agent=asked.settings.agent or stored.settings.agent)
    return stored == replace(asked, settings=settings, standing=stored.standing, checkout=stored.checkout)
