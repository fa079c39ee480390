"""Makes the calls of a run: under the cap, at the right pace, journaled, in the ledger, and again if that may help."""

import asyncio
import random
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Generic

from msgspec.structs import replace

from quality_studio.agents import registry
from quality_studio.agents.contract import Agent, Failure, Reply, Request
from quality_studio.calls import ledger
from quality_studio.calls.billing import charge_for, closing_line, opening_line
from quality_studio.calls.budget import Account, Budget, total
from quality_studio.calls.call_log import CallLog
from quality_studio.calls.forecast import Amount, CallSize, Forecast, Sort
from quality_studio.calls.pace import NotStarted, Pace
from quality_studio.catalog.routing import Route
from quality_studio.errors import QualityError
from quality_studio.formats.hashes import digest
from quality_studio.formats.layout import Unit
from quality_studio.formats.ledger import REFUSALS, LedgerLine
from quality_studio.formats.record import T
from quality_studio.formats.words import Kind
from quality_studio.review.answers import storable
from quality_studio.review.prompts import Prompt
from quality_studio.source.secrets import mask
from quality_studio.system.repository import Repository
from quality_studio.system.text import one_line

READ_ATTEMPTS = 2
_ATTEMPTS = {"rateLimit": 6, "server": 4, "unreachable": 3}
_LONGEST_WAIT = 120
_WATCHDOG_MARGIN = 30


class CallFailed(Exception):
    """This call cannot succeed, and its units fail. The run goes on."""


class Rejected(CallFailed):
    """It failed for a reason that lies in this request alone, such as its length."""


class UnreadableAnswer(CallFailed):
    def __init__(self) -> None:
        super().__init__("the answer could not be read, twice")


@dataclass(frozen=True, kw_only=True)
class Call(Generic[T]):
    """One request to an agent."""

    prompt: Prompt
    size: CallSize
    units: list[Unit]
    read: Callable[[str], T | None]  # returns None for an answer that cannot be used


@dataclass(frozen=True)
class AnsweredCall(Generic[T]):
    value: T | None  # what the call's `read` made of the answer
    line: LedgerLine


@dataclass(kw_only=True)
class Caller:
    repository: Repository
    log: CallLog
    agent: Agent
    budget: Budget
    forecast: Forecast
    pace: Pace
    run_id: str
    kind: Kind
    timeout: float
    reuses_answers: bool = True  # those that the journal holds for the same request
    _answered: set[Sort] = field(default_factory=set)
    _learning: set[Sort] = field(default_factory=set)

    def must_run_alone(self, route: Route, size: CallSize) -> bool:
        """Under a cap, the first call of a sort runs alone, to learn how long its answers are."""
        sort = self.forecast.sort_of(route, size)
        return self.budget.limited and sort not in self._answered and not self.forecast.samples(sort)

    def reserve(self, account: Account) -> bool:
        """Reserves all the calls of an account under the cap. Returns whether they fit."""
        amounts = list(account.running)
        if self.budget.limited:
            amounts += [self.forecast.reservation(account.route, size) for size in account.waiting]
        return self.budget.reserve(account, total(amounts))

    async def ask(self, account: Account, call: Call[T]) -> AnsweredCall[T]:
        """Makes a call, unless its answer was paid for earlier and never used. Raises CallFailed and NotStarted."""
        route = account.route
        prompt = call.prompt
        key = digest([route.agent, route.model, route.thinking, prompt.system, prompt.text, prompt.schema_text])
        if paid := self.log.paid_answer(key):
            value = call.read(paid.text) if self.reuses_answers else None
            if value is not None:
                account.stop_waiting_for(call.size)
                account.begun = True
                return AnsweredCall(value, paid.line)
            self.log.set_aside(key)

        attempts = 0
        while True:
            successes = self.pace.successes
            result = await self._attempt(account, call, key)
            if isinstance(result, AnsweredCall):
                return result
            attempts += 1
            if result.kind == "rateLimit" and self.pace.successes > successes:
                attempts = 1  # while other calls get through, a rate limit is no reason to give up
            self._give_up_if_hopeless(result, attempts)
            account.waiting.append(call.size)
            await self.pace.rest(result.retry_after or 2 ** (attempts - 1) * random.uniform(0.4, 0.8))

    def _give_up_if_hopeless(self, failure: Failure, attempts: int) -> None:
        if attempts < _ATTEMPTS.get(failure.kind, 1) and (failure.retry_after or 0) <= _LONGEST_WAIT:
            return
        message = one_line(mask(failure.message), 600)
        if failure.kind in ("quota", "rateLimit"):
            self.pace.halt("paused", f"The limit resets {_reset_time(failure)}. {message}")
            raise NotStarted
        if failure.kind in REFUSALS:
            self.pace.halt("failed", message)
            raise NotStarted
        if failure.kind == "rejected":
            raise Rejected(message)
        raise CallFailed(message)

    async def _attempt(self, account: Account, call: Call[T], key: str) -> AnsweredCall[T] | Failure:
        route = account.route
        sort = self.forecast.sort_of(route, call.size)
        async with self.pace.slot(lambda: sort not in self._learning and not self._waits_for_room(account)):
            reserved = self._start_spending(account, call.size)
            if self.must_run_alone(route, call.size):
                self._learning.add(sort)
            line = opening_line(self.run_id, self.kind, route, call.size, call.units)
            self.log.begin(line, reserved)
            started = time.monotonic()
            outcome: Reply | Failure | None = None
            try:
                outcome = await self._send(route, call.prompt)
            finally:  # a cancelled call may have cost something too
                self._learning.discard(sort)
                line = closing_line(line, outcome, time.monotonic() - started, route, self.forecast.catalog)
                result = self._record(account, call, key, line, outcome, reserved)
            if isinstance(outcome, Failure):
                if outcome.kind == "rateLimit":
                    self.pace.limited(started)
                return outcome
            self._answered.add(sort)
            account.begun = True
            self.pace.succeeded()
            return result

    def _waits_for_room(self, account: Account) -> bool:
        """Work that has begun is not given up while other work may yet leave room for it under the cap."""
        others_may_yield = any(other.running or not other.begun for other in self.budget.accounts)
        return account.begun and others_may_yield and not self.reserve(account)

    def _start_spending(self, account: Account, size: CallSize) -> Amount:
        """Moves a call from waiting to running, and returns what is reserved for it. Raises NotStarted."""
        reserved = self.forecast.reservation(account.route, size)
        account.stop_waiting_for(size)
        account.running.append(reserved)
        if not self.reserve(account):
            account.running.remove(reserved)
            account.waiting.append(size)
            raise NotStarted
        return reserved

    async def _send(self, route: Route, prompt: Prompt) -> Reply | Failure:
        request = Request(
            system=prompt.system,
            prompt=prompt.text,
            schema=prompt.schema,
            model=route.model,
            thinking=route.thinking,
            timeout=self.timeout,
        )
        watchdog = None if registry.spec(self.agent.name).runs_locally else self.timeout + _WATCHDOG_MARGIN
        try:
            async with asyncio.timeout(watchdog):
                return await self.agent.ask(request)
        except TimeoutError:
            return Failure("timeout", f"{self.agent.name} gave no answer within {self.timeout:.0f} s.")
        except QualityError as error:
            return Failure("setup", str(error))

    def _record(
        self,
        account: Account,
        call: Call[T],
        key: str,
        line: LedgerLine,
        outcome: Reply | Failure | None,
        reserved: Amount,
    ) -> AnsweredCall[T]:
        """Journals the end of a call before anything else happens to its answer, then reads it and pays for it."""
        charged = charge_for(line, reserved)
        text = None
        if isinstance(outcome, Reply):
            text = storable(outcome.text)
            self.log.end(line, charged, text, key)
        else:
            self.log.end(line, charged, None, None)
        value = None
        try:
            if text is not None:
                value = call.read(text)
                if value is None:
                    line = replace(line, outcome="unreadable")
                    self.log.end(line, charged, text, None)
        finally:
            account.running.remove(reserved)
            self.budget.settle(account, reserved, charged)
            if self.budget.limited:  # only a cap needs reservations that follow the run
                self.forecast.learn(line)
            self._append_to_ledger(line)
        return AnsweredCall(value, line)

    def _append_to_ledger(self, line: LedgerLine) -> None:
        try:
            ledger.append(self.repository, line)
        except (OSError, QualityError) as error:
            cause = self.log.database.note_failed_write(error)
            self.pace.halt("failed", f"The ledger cannot be written: {cause} No answer is lost.")
        else:
            self.log.in_ledger(line.run_id)
        if self.log.database.disk_is_full:
            self.pace.halt("failed", "The disk is full. No answer is lost.")


def _reset_time(failure: Failure) -> str:
    if failure.resets_at:
        return f"at {failure.resets_at}"
    if failure.retry_after:
        return f"in {failure.retry_after:.0f} s"
    return "at a time that was not given"
