"""Works through jobs of any kind, in parallel and under the cap, until they are done or the run stops."""

import asyncio
import traceback
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import AsyncIterator, Iterable
from pathlib import Path
from typing import NamedTuple

from quality_studio.calls.budget import Account
from quality_studio.calls.call_errors import (
    BadRequest,
    CallFailed,
    PlannedTooLarge,
    Rejected,
    ServerFailed,
    UnreadableAnswer,
)
from quality_studio.calls.caller import Caller
from quality_studio.calls.job_calls import JobCalls
from quality_studio.calls.pace import NotStarted
from quality_studio.errors import QualityError
from quality_studio.formats.layout import Unit
from quality_studio.formats.record import Unreadable
from quality_studio.runs.ordering import can_wait
from quality_studio.runs.plan import Job
from quality_studio.runs.streak import FailureStreak
from quality_studio.source.secrets import mask
from quality_studio.system.text import one_line

_SECONDS_TO_END = 0.5


class JobFailure(NamedTuple):
    reason: str
    is_unreadable: bool = False  # the agent answered, but nothing could be made of it


class JobHandler(ABC):
    """Does one job. There is a subclass for each kind of job: review, verification and judgement."""

    job: Job

    @property
    def units(self) -> list[Unit]:
        return []

    def claim(self) -> bool:
        """Takes the job's units for this run. Returns False if another run has them."""
        return True

    @abstractmethod
    def run(self, calls: JobCalls) -> AsyncIterator[list["JobHandler"]]:
        """Makes the calls. After each result that it has stored, it yields the jobs that follow from that."""

    def split(self, error: Rejected) -> list["JobHandler"]:
        """Returns smaller jobs that take over the rest of this one, or none if that cannot help."""
        return []

    @abstractmethod
    def fail(self, failure: JobFailure) -> None:
        """Records that the rest of the job cannot be done."""

    def release(self) -> None:  # noqa: B027
        """Undoes `claim`, however the job has ended."""


class Runner:
    def __init__(self, caller: Caller) -> None:
        self.contested: list[JobHandler] = []  # their claim was refused
        self.left_undone = False
        self._caller = caller
        self._pace = caller.pace
        self._queue: deque[JobHandler] = deque()
        self._active: dict[JobHandler, asyncio.Task[None]] = {}
        self._sent_back: set[JobHandler] = set()
        self._streak = FailureStreak()
        self._suspects: dict[JobHandler, JobFailure] = {}  # turned down, perhaps only because the settings are wrong

    async def run(self, handlers: Iterable[JobHandler]) -> None:
        """Starts the jobs in the order given, as far as the cap allows. Those that were rejected before go last."""
        self._queue.extend(sorted(handlers, key=self._was_rejected_before))
        try:
            while True:
                self._collect_ended()
                try:
                    self._start_what_fits()
                except Exception as error:
                    self._pace.halt("failed", _describe(error))
                if not self._active or (self._pace.stop and self._pace.stop.state == "cancelled"):
                    break
                await self._pace.next_change()
        finally:
            await _cancel(set(self._active.values()))
        if self._queue or self._active:
            self.left_undone = True
        if self._streak.errors and not self._pace.stop:
            self._name_the_cause()
        if self._suspects:
            self.left_undone = True

    def _was_rejected_before(self, handler: JobHandler) -> bool:
        rejected = self._caller.forecast.rejected_units(handler.job.route, self._caller.kind)
        return bool(rejected) and not rejected.isdisjoint(handler.units)

    def _collect_ended(self) -> None:
        for handler, task in list(self._active.items()):
            if task.done():
                del self._active[handler]
                task.result()

    def _start_what_fits(self) -> None:
        """A job that does not fit under the cap now keeps its place, since it may fit when others have ended.

        Until they have, no test or style sheet takes the room that product code is waiting for.
        """
        too_large = []
        product_waits = False
        while self._queue and self._has_room():
            place = self._streak.next_place(len(self._queue))
            handler = self._queue[place]
            del self._queue[place]
            account = Account(handler.job.route, list(handler.job.sizes))
            if product_waits and _can_wait(handler):
                too_large.append(handler)
            elif not self._caller.reserve(account):
                too_large.append(handler)
                if not product_waits and not _can_wait(handler):
                    product_waits = not all(_can_wait(other) for other in self._active)
            elif handler.claim():
                task = asyncio.create_task(self._run_job(handler, account))
                task.add_done_callback(lambda _: self._pace.notify())
                self._active[handler] = task
                self._streak.started(handler)
            else:
                self._caller.budget.release(account)
                self.contested.append(handler)
        self._queue.extendleft(reversed(too_large))

    def _has_room(self) -> bool:
        if self._pace.stop or len(self._active) >= self._pace.limit:
            return False
        if self._streak.is_hopeless:  # the run ends, unless a job that is under way still succeeds
            return False
        paying = [other.job for other in self._active if other.job.sizes]  # the others have all their answers already
        return not any(self._caller.must_run_alone(job.route, job.sizes[0]) for job in paying)

    async def _run_job(self, handler: JobHandler, account: Account) -> None:
        """Raises nothing, since that would end the calls of the other jobs, which are paid for."""
        try:
            try:
                await self._make_calls(handler, account)
            finally:
                self._caller.budget.release(account)
                handler.release()
        except Exception as error:
            self._pace.halt("failed", _describe(error))

    async def _make_calls(self, handler: JobHandler, account: Account) -> None:
        try:
            async for follow_ups in handler.run(JobCalls(self._caller, account)):
                self._streak.succeeded()
                self._fail_suspects()
                self._queue.extendleft(follow_ups)
        except NotStarted:
            self._send_back(handler, account)
        except Exception as error:
            was_split = self._split_or_fail(handler, error)
            if not isinstance(error, PlannedTooLarge):
                self._streak.failed(handler, error, was_split=was_split)

    def _split_or_fail(self, handler: JobHandler, error: Exception) -> bool:
        """Returns whether smaller jobs have taken the place of the failed one."""
        if isinstance(error, Rejected):
            try:
                smaller_jobs = handler.split(error)
            except Exception as error_of_split:
                handler.fail(JobFailure(f"{error} {_describe(error_of_split)}"))
                return False
            if smaller_jobs:
                self._queue.extendleft(reversed(smaller_jobs))
                return True
        failure = JobFailure(_describe(error), is_unreadable=isinstance(error, UnreadableAnswer))
        if isinstance(error, BadRequest) and not self._streak.has_ever_succeeded:
            self._suspects[handler] = failure
        else:
            handler.fail(failure)
        return False

    def _fail_suspects(self) -> None:
        """Called when the settings are known to work, so that the fault lies in these jobs."""
        for handler, failure in self._suspects.items():
            handler.fail(failure)
        self._suspects.clear()

    def _send_back(self, handler: JobHandler, account: Account) -> None:
        """A job whose reservation grew while it waited for its turn gets back in line, once."""
        if account.begun or handler in self._sent_back:
            self.left_undone = True
        else:
            self._sent_back.add(handler)
            self._queue.appendleft(handler)

    def _name_the_cause(self) -> None:
        """Ends a run as failed if the last failures are the reason for its outcome, and not the cap or a few units."""
        if any(self._has_worked_before(handler) for handler in self._suspects):
            self._fail_suspects()
        last = self._streak.errors[-1]
        if self._suspects or self._streak.is_hopeless or self._streak.points_to_endpoint:
            self._halt_for_streak()
            return
        is_capped = self.left_undone and self._caller.budget.limited
        if is_capped and (isinstance(last, ServerFailed) or not self._streak.has_ever_succeeded):
            no_room = self._caller.budget.no_room_for("more")
            self._pace.halt("failed", f"The last call failed. {no_room} {_describe(last)}")

    def _has_worked_before(self, handler: JobHandler) -> bool:
        forecast = self._caller.forecast
        return any(forecast.samples(forecast.sort_of(handler.job.route, size)) for size in handler.job.sizes)

    def _halt_for_streak(self) -> None:
        errors = self._streak.errors
        reason = _describe(errors[-1])
        if len(errors) > 1 and not isinstance(errors[-1], BadRequest):
            reason = f"{self._streak.failed_calls} calls in a row failed. The last: {reason}"
        self._pace.halt("failed", reason)


def _can_wait(handler: JobHandler) -> bool:
    return bool(handler.units) and all(can_wait(unit) for unit in handler.units)


def _describe(error: Exception) -> str:
    if isinstance(error, CallFailed | QualityError | Unreadable | OSError):
        return str(error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"a fault in this tool, at {Path(place.filename).name}:{place.lineno}: {one_line(mask(repr(error)), 300)}"


async def _cancel(tasks: set[asyncio.Task[None]]) -> None:
    """Cancels until they end: Python 3.11's `wait_for`, which libraries use, drops a cancel that meets a result."""
    ended = asyncio.gather(*tasks, return_exceptions=True)
    while not ended.done():
        for task in tasks:
            task.cancel()
        await asyncio.wait([ended], timeout=_SECONDS_TO_END)
