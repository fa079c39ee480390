"""Follows what the calls of a run show of one model's real context."""

import time

from quality_studio.calls.call_errors import PlannedTooLarge, TooLarge
from quality_studio.calls.context_cache import LearnedContext, forget_context, keep_context, read_context
from quality_studio.calls.cuts import PromptCut, find_cut, may_be_constant
from quality_studio.calls.notices import Notices
from quality_studio.calls.token_counts import TokenCounts
from quality_studio.catalog.routing import Route
from quality_studio.formats.usage import Usage
from quality_studio.review.prompts import Prompt
from quality_studio.review.sizes import SMALLEST_CONTEXT

_HOW_TO_RAISE = "To raise a local server's context, set OLLAMA_CONTEXT_LENGTH for Ollama, or -c for llama-server."


class ContextWatch:
    def __init__(self, destination: str, route: Route, notices: Notices) -> None:
        self.counts = TokenCounts()
        self._destination = destination
        self._model = route.model
        self._notices = notices
        self._largest_read = 0  # the most input tokens counted for a prompt that was not cut
        self._counts_of_cuts: set[int] = set()
        self._is_from_cache = True
        self._known = read_context(destination, route.model)
        if self._known and self._known.tokens < route.context_tokens:  # the user's setting outranks it
            self._forget()
        if self._known:
            notices.tell(
                f"An earlier run found that {self._model} takes {self._known.tokens:,} tokens at this endpoint. "
                "If you have raised that since, set QUALITY_CONTEXT_TOKENS to the new size."
            )

    def check_before_sending(self, route: Route, prompt: Prompt) -> None:
        """Raises `PlannedTooLarge` for a long prompt that was planned before the real context was known."""
        context = self._smaller_context(route)
        if context and prompt.tokens > context // 2:
            raise PlannedTooLarge(f"The prompt does not fit in {context:,} tokens. {_HOW_TO_RAISE}", context)

    def needs_other_count(self, prompt: Prompt, usage: Usage, shared_tokens: int) -> bool:
        """Whether the usage looks like a cut, but may be what the endpoint reports for any prompt."""
        return self.counts.are_in_doubt and self._find_cut(prompt, usage, shared_tokens) is not None

    def check_count(self, route: Route, prompt: Prompt, usage: Usage, shared_tokens: int) -> TooLarge | None:
        """Returns the error of a call whose usage shows that the model did not have all of the prompt before it."""
        counted = usage.input_tokens
        if not counted:
            return None
        if self.counts.are_constant:
            if self._known and self._known.cuts and self._known.tokens == counted:
                self._forget()
            return None
        cut = self._find_cut(prompt, usage, shared_tokens)
        if cut:
            if cut.is_certain or (counted in self._counts_of_cuts and counted >= self._largest_read):
                self._learn(cut.context_tokens, cuts=True)
            self._counts_of_cuts.add(counted)
            cause = f"The server cut the prompt: it counted {counted:,} tokens of about {prompt.prompt_tokens:,}."
            return TooLarge(f"{cause} {_HOW_TO_RAISE}", self._smaller_context(route))

        self._largest_read = max(self._largest_read, counted)
        self.counts.note_read_whole(prompt, counted)
        if self._known and counted > self._known.tokens:
            self._forget()
        if self._known and self._known.cuts and (usage.total or 0) > self._known.tokens:
            # A server that cuts prompts also makes room for a long answer, by dropping the start of the prompt.
            if self._is_from_cache:  # or it has a larger context by now, which the next run will find out
                forget_context(self._destination, self._model)
            cause = f"The prompt and its answer overflowed the context of {self._known.tokens:,} tokens."
            return TooLarge(f"{cause} {_HOW_TO_RAISE}", self._smaller_context(route))
        return None

    def note_too_long(self, route: Route, prompt: Prompt, message: str, context_tokens: int | None) -> TooLarge:
        """Learns from a prompt that was refused for its length, and returns the call's error."""
        if context_tokens and context_tokens >= self._largest_read:
            self._learn(context_tokens, cuts=False)
        elif prompt.tokens > max(self._largest_read, SMALLEST_CONTEXT):
            self._learn(prompt.tokens, cuts=False)
        return TooLarge(f"{message} {_HOW_TO_RAISE}", self._smaller_context(route))

    def _find_cut(self, prompt: Prompt, usage: Usage, shared_tokens: int) -> PromptCut | None:
        counted = usage.input_tokens or 0
        cut = find_cut(prompt, usage, shared_tokens=shared_tokens, largest_read=self._largest_read)
        if cut is None or not may_be_constant(counted) or not self.counts.is_in_proportion(prompt, counted):
            return cut
        # A thrifty tokenizer has probably hit a round number. That is sure if a cut would have left only half.
        if cut.context_tokens > counted * 1.5:
            return None
        return PromptCut(cut.context_tokens, is_certain=False)

    def _smaller_context(self, route: Route) -> int | None:
        """Returns the context to plan for, if that is less than the route was planned for."""
        if self._known is None:
            return None
        context = max(self._known.tokens, SMALLEST_CONTEXT)
        if context < route.context_tokens:
            return context
        return None

    def _learn(self, tokens: int, *, cuts: bool) -> None:
        self._is_from_cache = False
        if self._known and self._known.tokens <= tokens:
            return
        self._known = LearnedContext(tokens=tokens, cuts=cuts, learned_at=time.time())
        keep_context(self._destination, self._model, self._known)
        self._notices.tell(
            f"{self._model} takes at most {tokens:,} tokens at this endpoint, so long units are read in smaller parts. "
            + _HOW_TO_RAISE
        )

    def _forget(self) -> None:
        self._known = None
        forget_context(self._destination, self._model)
