"""How a job makes its calls."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from quality_studio.calls.budget import Account
from quality_studio.calls.call_errors import CallFailed, UnreadableAnswer
from quality_studio.calls.caller import AnsweredCall, Call, Caller
from quality_studio.calls.forecast import CallSize
from quality_studio.calls.pace import NotStarted
from quality_studio.formats.ledger import LedgerLine
from quality_studio.formats.record import T

Question = TypeVar("Question")


@dataclass(frozen=True, kw_only=True)
class Attempt(Generic[Question, T]):
    """One call that asked several things."""

    questions: list[Question]
    answers: Sequence[T | None]  # None where the answer to a question could not be read
    line: LedgerLine


class JobCalls:
    """Makes calls on the account of one job. Asking raises CallFailed and NotStarted.

    Once a call has failed, the job's calls that still wait for their turn are not made: they would be bought in vain.
    """

    def __init__(self, caller: Caller, account: Account) -> None:
        self.run_id = caller.run_id
        self._caller = caller
        self._account = account

    async def ask_each(
        self, questions: list[Question], call_for: Callable[[list[Question]], Call[Sequence[T | None]]]
    ) -> AsyncIterator[Attempt[Question, T]]:
        """Asks the questions in one call, and once more those whose answers cannot be read. Yields after each call."""
        try:
            for ask in (self._ask, self._ask_again):
                result = await ask(call_for(questions))
                answers = result.value or [None] * len(questions)
                yield Attempt(questions=questions, answers=answers, line=result.line)
                questions = [question for question, answer in zip(questions, answers, strict=True) if answer is None]
                if not questions:
                    return
            raise UnreadableAnswer(was_repeated=True)
        except CallFailed:
            self._account.has_failed = True
            raise

    async def _ask(self, call: Call[T]) -> AnsweredCall[T]:
        return await self._caller.ask(self._account, call)

    async def _ask_again(self, call: Call[T]) -> AnsweredCall[T]:
        self._account.repeats += 1
        try:
            return await self._ask(replace(call, is_repeat=True))
        finally:
            self._account.repeats -= 1

    async def ask_until_readable(self, call: Call[T]) -> tuple[T, list[LedgerLine]]:
        """Asks one question. Returns the value of its answer, with the line of each call."""

        def read(text: str) -> list[T] | None:
            value = call.read(text)
            if value is None:
                return None
            return [value]

        as_list: Call[Sequence[T | None]] = Call(prompt=call.prompt, size=call.size, units=call.units, read=read)
        lines = []
        async for attempt in self.ask_each([call], lambda _: as_list):
            lines.append(attempt.line)
            [value] = attempt.answers
        assert value is not None  # or `ask_each` would have raised
        return value, lines

    async def ask_if_possible(self, call: Call[T]) -> AnsweredCall[T] | None:
        """Makes a call that the job can do without. Returns None if it fails, or if the cap has no room for it."""
        waiting = list(self._account.waiting)
        self._account.waiting.append(call.size)
        try:
            return await self._ask(call)
        except NotStarted:
            if self._caller.pace.stop:
                raise
        except CallFailed:
            pass
        self._account.waiting = waiting
        return None

    def go_on_with(self, size: CallSize) -> None:
        """Lets the job go on after a failed call, and expects a call of this size in its place."""
        self._account.has_failed = False
        self._account.waiting.append(size)

    def are_in_ledger(self, lines: Iterable[LedgerLine]) -> bool:
        missing = {line.run_id for line in self._caller.log.not_in_ledger(self.run_id)}
        return not any(line.run_id in missing for line in lines)


async def all_of(calls: Iterable[Awaitable[T]]) -> list[T]:
    """Awaits calls side by side. Each one in flight is paid for, so all end before a failure is passed on."""
    values = []
    failures = []
    for result in await asyncio.gather(*calls, return_exceptions=True):
        if isinstance(result, BaseException):
            failures.append(result)
        else:
            values.append(result)
    for failure in failures:
        if not isinstance(failure, NotStarted):
            raise failure
    if failures:
        raise failures[0]
    return values
