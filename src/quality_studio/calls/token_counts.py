"""What the input tokens that one endpoint has reported in a run say of its way of counting."""

from quality_studio.calls.cuts import may_be_constant
from quality_studio.review.prompts import Prompt

# An endpoint that counts reports a few dozen tokens for this, and one that reports a constant gives itself away.
TINY_PROMPT = Prompt(
    system="Answer in JSON.",
    text="Set `ok` to true.",
    schema={
        "type": "object",
        "properties": {"ok": {"type": "boolean"}},
        "required": ["ok"],
        "additionalProperties": False,
    },
)
_OVERCOUNT = 1.3  # counted tokens for each one that we estimate
_SCATTER = 0.9  # of that ratio between the prompts of one run


class TokenCounts:
    def __init__(self) -> None:
        self.was_tiny_prompt_sent = False
        self._counts: set[int] = set()
        self._has_overcount = False
        self._longest_read = 0  # the estimated tokens of the longest prompt that was read whole
        self._count_of_longest = 0

    def note(self, prompt: Prompt, counted: int | None) -> None:
        if not counted:
            return
        self._counts.add(counted)
        if counted > prompt.tokens * _OVERCOUNT and may_be_constant(counted):
            self._has_overcount = True

    def note_read_whole(self, prompt: Prompt, counted: int) -> None:
        if prompt.prompt_tokens > self._longest_read:
            self._longest_read = prompt.prompt_tokens
            self._count_of_longest = counted

    @property
    def are_constant(self) -> bool:
        """Whether every prompt got the same count, including one that was far shorter than that."""
        return len(self._counts) == 1 and self._has_overcount

    @property
    def are_in_doubt(self) -> bool:
        """Whether nothing shows yet if the one count so far is a constant or the size of a context."""
        return len(self._counts) == 1 and not self._has_overcount and may_be_constant(min(self._counts))

    def is_in_proportion(self, prompt: Prompt, counted: int) -> bool:
        """Whether the count is as high, for the prompt's length, as that of the longest prompt that was read whole."""
        if not self._longest_read:
            return False
        return counted >= prompt.prompt_tokens * self._count_of_longest / self._longest_read * _SCATTER
