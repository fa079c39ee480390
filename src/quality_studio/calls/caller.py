"""Makes the calls of a run: under the cap, at the right pace, journaled, in the ledger, and again if that may help."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, cast
from uuid import uuid4

from msgspec.structs import asdict, replace

from quality_studio.agents import registry
from quality_studio.agents.contract import Agent, Failure, Reply, Request
from quality_studio.calls import ledger
from quality_studio.calls.budget import Account, Budget, total
from quality_studio.calls.call_log import CallLog, PaidAnswer
from quality_studio.calls.forecast import Amount, CallSize, Forecast, Sort, shown_model
from quality_studio.calls.pace import NotStarted, Pace
from quality_studio.catalog.prices import price_of
from quality_studio.catalog.routing import Route
from quality_studio.errors import QualityError
from quality_studio.formats import ledger as lines
from quality_studio.formats.hashes import digest
from quality_studio.formats.layout import Unit
from quality_studio.formats.ledger import LedgerLine, Tokens
from quality_studio.formats.record import T, timestamp
from quality_studio.formats.run import UNREADABLE
from quality_studio.formats.usage import Cost, Usage
from quality_studio.formats.words import Kind
from quality_studio.review.answers import storable
from quality_studio.review.prompts import Prompt
from quality_studio.source.secrets import mask
from quality_studio.system.repository import Repository
from quality_studio.system.text import one_line

_ATTEMPTS = {"rateLimit": 6, "server": 4, "unreachable": 3}
_LONGEST_REST = 120


class CallFailed(Exception):
    """This call cannot succeed, and its units fail. The run goes on."""


class Rejected(CallFailed):
    """For a reason that lies in this request alone, such as its length."""


@dataclass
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
    reuses: bool = True  # answers that the journal holds for the same request
    _tried: set[Sort] = field(default_factory=set)
    _learning: set[Sort] = field(default_factory=set)

    def is_new(self, route: Route, size: CallSize) -> bool:
        """Under a cap, the first call of a sort runs alone, to learn how long its answers are."""
        sort = self.forecast.sort_of(route, size)
        return self.budget.limited and sort not in self._tried and not self.forecast.samples(sort)

    def reserve(self, account: Account) -> bool:
        waiting = [self.forecast.reservation(account.route, size) for size in account.waiting if self.budget.limited]
        return self.budget.hold(account, total(account.running + waiting))

    async def ask(
        self, account: Account, call: Prompt, size: CallSize, units: list[Unit], usable: Callable[[str], bool]
    ) -> PaidAnswer:
        """An answer that was paid for earlier and never used is not bought again. Raises CallFailed and NotStarted."""
        route = account.route
        key = digest([route.agent, route.model, route.thinking, call.system, call.prompt, call.schema_text])
        if paid := self.log.paid_answer(key):
            if self.reuses and usable(paid.text):
                _take(account.waiting, size)
                account.begun = True
                return paid
            self.log.set_aside(key)
        request = Request(call.system, call.prompt, call.schema, route.model, route.thinking, self.timeout)
        tries = 0
        while True:
            successes = self.pace.successes
            result = await self._attempt(account, request, size, units, usable, key)
            if isinstance(result, PaidAnswer):
                return result
            # While other calls get through, a rate limit is no reason to give up.
            tries = 1 if result.kind == "rateLimit" and self.pace.successes > successes else tries + 1
            self._give_up_if_hopeless(result, tries)
            account.waiting.append(size)
            await self.pace.rest(result.retry_after or 2 ** (tries - 1) * random.uniform(0.4, 0.8))

    async def ask_and_read(
        self, account: Account, call: Prompt, size: CallSize, units: list[Unit], read: Callable[[str], T | None]
    ) -> tuple[T, list[LedgerLine]]:
        """Asks once more if `read` makes nothing of the answer. With the line of each call."""
        asked = []
        for _ in range(2):
            answer = await self.ask(account, call, size, units, lambda text: read(text) is not None)
            asked.append(answer.line)
            if (found := read(answer.text)) is not None:
                return found, asked
        raise CallFailed(UNREADABLE)

    def _give_up_if_hopeless(self, failure: Failure, tries: int) -> None:
        message = one_line(mask(failure.message), 600)
        if tries < _ATTEMPTS.get(failure.kind, 1) and (failure.retry_after or 0) <= _LONGEST_REST:
            return
        if failure.kind in ("quota", "rateLimit"):
            wait = failure.retry_after and f"in {failure.retry_after:.0f} s"
            when = f"at {failure.resets_at}" if failure.resets_at else wait or "at a time that was not given"
            self.pace.halt("paused", f"The limit resets {when}. {message}")
        elif failure.kind in lines.REFUSALS:
            self.pace.halt("failed", message)
        else:
            raise Rejected(message) if failure.kind == "rejected" else CallFailed(message)
        raise NotStarted

    def _waits_for_room(self, account: Account) -> bool:
        """Work that has begun is not given up while other work may yet leave room for it under the cap."""
        others_may_yield = any(other.running or not other.begun for other in self.budget.holders)
        return account.begun and others_may_yield and not self.reserve(account)

    async def _attempt(
        self,
        account: Account,
        request: Request,
        size: CallSize,
        units: list[Unit],
        usable: Callable[[str], bool],
        key: str,
    ) -> PaidAnswer | Failure:
        sort = self.forecast.sort_of(account.route, size)
        async with self.pace.slot(lambda: sort not in self._learning and not self._waits_for_room(account)):
            reserved = self.forecast.reservation(account.route, size)
            _take(account.waiting, size)
            account.running.append(reserved)
            if not self.reserve(account):
                account.running.remove(reserved)
                account.waiting.append(size)
                raise NotStarted
            if self.is_new(account.route, size):
                self._learning.add(sort)
            line = self._line(account.route, size, units)
            self.log.begin(line, reserved)
            started = time.monotonic()
            result: Reply | Failure | None = None
            try:
                result = await self._call(request)
            finally:  # a cancelled call may have cost something too
                self._learning.discard(sort)
                line = self._close(account, line, result, reserved, started, usable, key)
            if isinstance(result, Reply):
                self._tried.add(sort)
                account.begun = True
                self.pace.succeeded()
                return PaidAnswer(storable(result.text), line)
            if result.kind == "rateLimit":
                self.pace.limited(started)
            return result

    async def _call(self, request: Request) -> Reply | Failure:
        watchdog = None if registry.spec(self.agent.name).runs_locally else self.timeout + 30
        try:
            async with asyncio.timeout(watchdog):
                return await self.agent.ask(request)
        except TimeoutError:
            return Failure("timeout", f"{self.agent.name} gave no answer within {self.timeout:.0f} s.")
        except QualityError as error:
            return Failure("setup", str(error))

    def _line(self, route: Route, size: CallSize, units: list[Unit]) -> LedgerLine:
        return LedgerLine(
            schema=lines.SCHEMA,
            schema_version=lines.VERSION,
            run_id=f"call-{uuid4().hex[:20]}",
            review_run_id=self.run_id,
            timestamp=timestamp(),
            model=shown_model(route.model),
            cli_type=route.agent,
            tokens=Tokens(),
            kind=self.kind,
            level=size.level,
            path=units[0].path if len({unit.path for unit in units}) == 1 else units[0].folder,
            purpose=size.purpose,
            outcome="interrupted",
            requested_model=shown_model(route.model),
            thinking=route.thinking,
            estimated_input_tokens=size.input_tokens,
            units=units,
        )

    def _close(
        self,
        account: Account,
        line: LedgerLine,
        result: Reply | Failure | None,
        reserved: Amount,
        started: float,
        usable: Callable[[str], bool],
        key: str,
    ) -> LedgerLine:
        usage = result.usage if result else Usage()
        reply = result if isinstance(result, Reply) else None
        changes: dict[str, Any] = {"outcome": result.kind} if isinstance(result, Failure) else {}
        if reply:
            changes = {"outcome": "answered", "model": shown_model(reply.model or line.model)}
        line = replace(
            line,
            tokens=Tokens(**asdict(usage), duration_ms=round((time.monotonic() - started) * 1000)),
            cost=self._cost(account.route, reply.model if reply else None, usage),
            **changes,
        )
        charged = Amount()
        if not line.was_refused:
            charged = Amount(
                usage.total or reserved.tokens, line.cost.usd if line.cost and usage.total else reserved.usd
            )
        text = storable(reply.text) if reply else None
        self.log.end(line, charged, text, key if reply else None)
        try:
            if text is not None and not usable(text):
                line = replace(line, outcome="unreadable")
                self.log.end(line, charged, text, None)
        finally:
            account.running.remove(reserved)
            self.budget.settle(account, reserved, charged)
            if self.budget.limited:  # only a cap needs reservations that follow the run
                self.forecast.learn(line)
            self._enter(line)
        return line

    def _cost(self, route: Route, reported_model: str | None, usage: Usage) -> Cost | None:
        now, catalog = datetime.now(UTC), self.forecast.catalog
        if route.is_free:
            return Cost(0.0, now.date().isoformat(), "runs on this machine")
        return price_of(catalog, reported_model or route.model, usage, now) or price_of(
            catalog, route.model, usage, now
        )

    def _enter(self, line: LedgerLine) -> None:
        try:
            ledger.append(self.repository, line)
        except (OSError, QualityError) as error:
            cause = self.log.database.note_failed_write(error)
            self.pace.halt("failed", f"The ledger cannot be written: {cause} No answer is lost.")
        else:
            self.log.in_ledger(line.run_id)
        if self.log.database.disk_is_full:
            self.pace.halt("failed", "The disk is full. No answer is lost.")


async def all_of(calls: Iterable[Awaitable[T]]) -> list[T]:
    """Every call in flight is paid for, so all are awaited before a failure is passed on."""
    results = await asyncio.gather(*calls, return_exceptions=True)
    if failures := [result for result in results if isinstance(result, BaseException)]:
        raise max(failures, key=lambda failure: not isinstance(failure, NotStarted))
    return cast(list[T], results)


def _take(sizes: list[CallSize], size: CallSize) -> None:
    """Removes the expected call that is most like this one."""
    if sizes:
        sizes.remove(min(sizes, key=lambda other: abs(other.input_tokens - size.input_tokens)))
