"""How long texts are, and how much one call may hold."""

from dataclasses import dataclass, replace

# Source with line numbers, under current tokenizers. The ledger corrects it for each model.
BYTES_PER_TOKEN = 3.85
_BRIEF_AND_SCHEMA_TOKENS = 1000
SMALLEST_CONTEXT = 2000  # in which the brief, some code and an answer fit
MOST_HALVINGS = 3  # of a text whose prompt or answer was too large
_SMALLEST_TEXT_TO_HALVE = 100  # tokens


def tokens_in(text: str) -> int:
    """Estimates the tokens of a text from its size in UTF-8."""
    if text.isascii():  # spares most texts a copy
        return round(len(text) / BYTES_PER_TOKEN)
    return round(len(text.encode()) / BYTES_PER_TOKEN)


@dataclass(frozen=True)
class PromptLimits:
    """The most that one call shows. Long prompts lose findings, so these stay far below a large model's context."""

    part: int = 12_000  # tokens of one unit, or of one part of a longer one
    shared: int = 6_000  # tokens of the small files that share a call
    digest: int = 20_000  # tokens of the digest of a namespace, module or project
    guidelines: int = 32_000  # tokens of all guidelines together
    context: int = 3_500  # tokens of what the units call, and of their callers
    callers: int = 1_500  # tokens of the callers of what a change has altered
    follow_up: int = 4_000  # tokens of what the reviewer of one unit has asked for
    false_positives: int = 1_500  # characters of the list of findings that people called false
    files: int = 8  # in one call
    functions: int = 40  # in one call

    @classmethod
    def for_context(cls, context_tokens: int) -> "PromptLimits":
        """Returns the limits for a model with a context of this size."""
        # A third of the context is left to guidelines and the answer, and as much again to a greedier tokenizer.
        room = (context_tokens - _BRIEF_AND_SCHEMA_TOKENS) * 2 // 5
        part = min(cls.part, room)
        scale = part / cls.part
        return cls(
            part=part,
            shared=part // 2,
            digest=min(cls.digest, room),
            guidelines=min(cls.guidelines, room // 2),
            context=round(cls.context * scale),
            callers=round(cls.callers * scale),
            follow_up=round(cls.follow_up * scale),
            false_positives=round(cls.false_positives * scale),
            files=max(1, round(cls.files * scale)),
            functions=max(1, round(cls.functions * scale)),
        )

    def for_half_of(self, tokens: int) -> "PromptLimits | None":
        """Returns limits under which a text of this size takes two calls, or None if it is too short to divide."""
        if tokens < _SMALLEST_TEXT_TO_HALVE:
            return None
        part = min(tokens, self.part) * 3 // 5  # leaves room to cut at a definition
        return replace(
            self,
            part=part,
            shared=min(self.shared, part),
            digest=min(tokens, self.digest) // 2,
            context=min(self.context, part // 4),
        )
