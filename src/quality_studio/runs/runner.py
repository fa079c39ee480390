"""Works through jobs of any kind, in parallel and under the cap, until they are done or the run stops."""

import asyncio
import traceback
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import AsyncIterator, Iterable
from pathlib import Path
from typing import NamedTuple

from quality_studio.calls.budget import Account
from quality_studio.calls.caller import Caller, CallFailed, Rejected, UnreadableAnswer
from quality_studio.calls.job_calls import JobCalls
from quality_studio.calls.pace import NotStarted
from quality_studio.errors import QualityError
from quality_studio.formats.record import Unreadable
from quality_studio.runs.plan import Job
from quality_studio.source.secrets import mask
from quality_studio.system.text import one_line

_MOST_FAILURES_IN_A_ROW = 12
_SECONDS_TO_END = 0.5


class JobFailure(NamedTuple):
    reason: str
    is_unreadable: bool = False  # the agent answered, but nothing could be made of it


class JobHandler(ABC):
    """Does one job. There is a subclass for each kind of job: review, verification and judgement."""

    job: Job

    def claim(self) -> bool:
        """Takes the job's units for this run. Returns False if another run has them."""
        return True

    @abstractmethod
    def run(self, calls: JobCalls) -> AsyncIterator[list["JobHandler"]]:
        """Makes the calls. After each result that it has stored, it yields the jobs that follow from that."""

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
        self._failures_in_a_row = 0

    async def run(self, handlers: Iterable[JobHandler]) -> None:
        """Starts the jobs in the order given, as far as the cap allows."""
        self._queue.extend(handlers)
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

    def _collect_ended(self) -> None:
        for handler, task in list(self._active.items()):
            if task.done():
                del self._active[handler]
                task.result()

    def _start_what_fits(self) -> None:
        """A job that does not fit under the cap now keeps its place, since it may fit when others have ended."""
        too_large = []
        while self._queue and self._has_room():
            handler = self._queue.popleft()
            account = Account(handler.job.route, list(handler.job.sizes))
            if not self._caller.reserve(account):
                too_large.append(handler)
            elif handler.claim():
                task = asyncio.create_task(self._run_job(handler, account))
                task.add_done_callback(lambda _: self._pace.notify())
                self._active[handler] = task
            else:
                self._caller.budget.release(account)
                self.contested.append(handler)
        self._queue.extendleft(reversed(too_large))

    def _has_room(self) -> bool:
        if self._pace.stop or len(self._active) >= self._pace.limit:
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
                self._failures_in_a_row = 0
                self._queue.extendleft(follow_ups)
        except NotStarted:
            self._send_back(handler, account)
        except Exception as error:
            failure = JobFailure(_describe(error), is_unreadable=isinstance(error, UnreadableAnswer))
            if not isinstance(error, Rejected):
                self._count_failure(failure)
            handler.fail(failure)

    def _send_back(self, handler: JobHandler, account: Account) -> None:
        """A job whose reservation grew while it waited for its turn gets back in line, once."""
        if account.begun or handler in self._sent_back:
            self.left_undone = True
        else:
            self._sent_back.add(handler)
            self._queue.appendleft(handler)

    def _count_failure(self, failure: JobFailure) -> None:
        """Stops a run in which nothing succeeds, before it has paid for everything."""
        self._failures_in_a_row += 1
        if self._failures_in_a_row >= _MOST_FAILURES_IN_A_ROW:
            self._pace.halt("failed", f"{_MOST_FAILURES_IN_A_ROW} calls in a row failed. The last: {failure.reason}")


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
