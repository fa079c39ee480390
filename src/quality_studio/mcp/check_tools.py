"""The tools that spend. They share one cap, and one memory of what the agent was told."""

from collections.abc import Sequence
from pathlib import Path

from quality_studio.errors import QualityError
from quality_studio.formats.words import Kind
from quality_studio.mcp.check_answer import AnswerWriter, CheckAnswer, not_checked, still_running
from quality_studio.mcp.checker import Checker, CheckRequest, FinishedCheck, OnProgress
from quality_studio.mcp.consent import Consent
from quality_studio.mcp.knowledge import relative_path
from quality_studio.mcp.stop_hook import HookAnswer, StopHook
from quality_studio.system.repository import locate


class CheckTools:
    def __init__(self, root: Path, consent: Consent) -> None:
        self._root = root
        self._kind = consent.kind
        self._checker = Checker(root, consent)
        self._writer = AnswerWriter()
        self._hook = StopHook()

    async def check(self, paths: Sequence[str], kind: Kind | None, wait: float, on_progress: OnProgress) -> CheckAnswer:
        """Raises `QualityError` for a bad path. Any other failure is a verdict."""
        request = CheckRequest(self._own_paths(paths), kind or self._kind)
        return self._answer(await self._checker.check(request, wait, on_progress))

    async def stop_hook(self, is_same_turn: bool, wait: float, on_progress: OnProgress) -> HookAnswer:
        outcome = await self._checker.check(CheckRequest((), self._kind), wait, on_progress)
        hashes = outcome.hashes if isinstance(outcome, FinishedCheck) else {}
        return self._hook.answer(self._answer(outcome), hashes, is_same_turn=is_same_turn)

    def _own_paths(self, paths: Sequence[str]) -> tuple[str, ...]:
        """The user agreed to send this repository's code, and not that of one in a folder of it."""
        relative_paths = tuple(relative_path(self._root, path) for path in paths)
        if paths:
            repository, _ = locate([self._root / path for path in relative_paths])
            if repository.root != self._root:
                cause = f"{repository.root} is another repository."
                raise QualityError("outside-repository", cause, f"This server checks only {self._root}.")
        return relative_paths

    def _answer(self, outcome: FinishedCheck | QualityError | None) -> CheckAnswer:
        left = self._checker.cap_left()
        if outcome is None:
            return still_running(left)
        if isinstance(outcome, QualityError):
            return not_checked(f"{outcome} [{outcome.code}]", left)
        return self._writer.answer(outcome, left)
