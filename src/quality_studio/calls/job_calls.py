"""How a job makes its calls."""

import asyncio
from collections.abc import Awaitable, Iterable

from quality_studio.calls.budget import Account
from quality_studio.calls.caller import READ_ATTEMPTS, AnsweredCall, Call, Caller, UnreadableAnswer
from quality_studio.calls.pace import NotStarted
from quality_studio.formats.ledger import LedgerLine
from quality_studio.formats.record import T


class JobCalls:
    """Makes calls on the account of one job. Asking raises CallFailed and NotStarted."""

    def __init__(self, caller: Caller, account: Account) -> None:
        self.run_id = caller.run_id
        self._caller = caller
        self._account = account

    async def ask(self, call: Call[T]) -> AnsweredCall[T]:
        return await self._caller.ask(self._account, call)

    async def ask_until_readable(self, call: Call[T]) -> tuple[T, list[LedgerLine]]:
        """Asks once more if the answer cannot be read. Returns its value, with the line of each call."""
        lines = []
        for _ in range(READ_ATTEMPTS):
            result = await self.ask(call)
            lines.append(result.line)
            if result.value is not None:
                return result.value, lines
        raise UnreadableAnswer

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
