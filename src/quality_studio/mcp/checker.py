"""Runs the server's checks: one at a time, under one cap, and each to its end even if the client stops waiting."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from quality_studio.calls.budget import Budget
from quality_studio.calls.forecast import Amount
from quality_studio.changes.check.calling import check_lock
from quality_studio.changes.check.proposal import propose_check
from quality_studio.changes.check.result import CheckResult
from quality_studio.changes.check.running import run_check
from quality_studio.errors import QualityError, system_error
from quality_studio.formats.run import Cap
from quality_studio.formats.words import Kind
from quality_studio.mcp.background import in_background
from quality_studio.mcp.consent import Consent
from quality_studio.runs.snapshot import UnitOutcome
from quality_studio.system.memory import free_earlier_states
from quality_studio.system.repository import Repository
from quality_studio.system.text import count

OnProgress = Callable[[float, None, str], Awaitable[None]]  # gets the seconds waited, no total, and a message
_PROGRESS_SECONDS = 5


class CheckRequest(NamedTuple):
    paths: tuple[str, ...]  # from the root; none means the whole change
    kind: Kind


@dataclass(frozen=True, kw_only=True)
class FinishedCheck:
    request: CheckRequest
    result: CheckResult
    branch: str
    hashes: dict[str, str | None]  # of the changed files, as they were read


class _StartedCheck(NamedTuple):
    request: CheckRequest
    outcome: Future[FinishedCheck | QualityError]
    read: list[UnitOutcome]  # grows while it runs


class Checker:
    def __init__(self, root: Path, consent: Consent) -> None:
        self._root = root
        self._consent = consent
        self._budget = Budget(consent.cap, Amount())
        self._latest: _StartedCheck | None = None

    def cap_left(self) -> Cap:
        cap = self._budget.cap
        spent = self._budget.spent
        tokens = None
        cost = None
        if cap.max_tokens is not None:
            tokens = max(0, cap.max_tokens - spent.tokens)
        if cap.max_cost is not None:
            cost = round(max(0.0, cap.max_cost - spent.usd), 6)
        return Cap(tokens, cost)

    async def check(
        self, request: CheckRequest, seconds: float, on_progress: OnProgress
    ) -> FinishedCheck | QualityError | None:
        """Returns None if the time is up. The check then goes on, and the next one takes its answers."""
        began = time.monotonic()
        while (earlier := self._latest) and not earlier.outcome.done():
            outcome = await _wait_for(earlier, began, seconds, on_progress)
            if outcome is None:
                return None
            # It may have missed an edit, so its verdict is not taken. But a call that failed is not made again at once.
            if earlier.request == request and _left_work_undone(outcome):
                return outcome
        read: list[UnitOutcome] = []
        # If the server ends first, the journal has the calls, as after a run that was killed.
        self._latest = _StartedCheck(request, in_background(lambda: self._outcome_of(request, read)), read)
        return await _wait_for(self._latest, began, seconds, on_progress)

    def _outcome_of(self, request: CheckRequest, read: list[UnitOutcome]) -> FinishedCheck | QualityError:
        try:
            return self._run(request, read)
        except QualityError as error:
            return error
        except OSError as error:
            return system_error(error)
        finally:
            free_earlier_states()

    def _run(self, request: CheckRequest, read: list[UnitOutcome]) -> FinishedCheck:
        consent = self._consent
        paths = [self._root / path for path in request.paths] or [self._root]
        with check_lock(Repository(self._root)):
            proposal = propose_check(paths, consent.base, {**consent.flags, "kind": request.kind})
            consent.require_same_terms(proposal.choice)
            self._budget = Budget(proposal.estimate.cap, self._budget.spent)
            result = run_check(proposal, consent.gate, read.append, self._budget)
        hashes = {path: proposal.state.tree.hash_of(path) for path in proposal.change.paths}
        return FinishedCheck(request=request, result=result, branch=proposal.change.branch, hashes=hashes)


async def _wait_for(
    started: _StartedCheck, began: float, seconds: float, on_progress: OnProgress
) -> FinishedCheck | QualityError | None:
    outcome = asyncio.wrap_future(started.outcome)
    while (waited := time.monotonic() - began) < seconds:
        await on_progress(waited, None, f"Checking: {count(len(started.read), 'file')} read")
        await asyncio.wait([outcome], timeout=min(_PROGRESS_SECONDS, seconds - waited))
        if outcome.done():
            return outcome.result()
    return None


def _left_work_undone(outcome: FinishedCheck | QualityError) -> bool:
    return isinstance(outcome, QualityError) or any(file.outcome == "not-checked" for file in outcome.result.files)
