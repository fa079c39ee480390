"""How long texts are, and how much one call may hold."""

from dataclasses import dataclass

# Source with line numbers, under current tokenizers. The ledger corrects it for each model.
BYTES_PER_TOKEN = 3.85
_BRIEF_AND_SCHEMA = 1000


def tokens_in(text: str) -> int:
    return round((len(text) if text.isascii() else len(text.encode())) / BYTES_PER_TOKEN)


@dataclass(frozen=True)
class PromptLimits:
    """In tokens. Long prompts lose findings, so these stay far below a large model's context."""

    part: int = 12_000
    shared: int = 6_000
    digest: int = 20_000
    guidelines: int = 32_000
    files: int = 8
    functions: int = 40

    @classmethod
    def for_context(cls, context_tokens: int) -> "PromptLimits":
        """A third of the context is left to guidelines and the answer, and as much again to a greedier tokenizer."""
        room = (context_tokens - _BRIEF_AND_SCHEMA) * 2 // 5
        part = min(cls.part, room)
        share = part / cls.part
        files, functions = (max(1, round(count * share)) for count in (cls.files, cls.functions))
        return cls(part, part // 2, min(cls.digest, room), min(cls.guidelines, room // 2), files, functions)
