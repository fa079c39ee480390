"""Tells from the tokens that a server counted whether it cut the prompt.

Ollama answers a prompt that is too long as if nothing were wrong, after dropping its start. The only sign is the count:
it is far below what was sent, or it is exactly what a context of a usual size leaves.
"""

import re
from typing import NamedTuple

from quality_studio.formats.usage import Usage
from quality_studio.review.prompts import Prompt
from quality_studio.review.sizes import BYTES_PER_TOKEN, SMALLEST_CONTEXT

# No tokenizer fits this much source into one token, once runs of one character are taken out.
_MOST_BYTES_PER_TOKEN = 7
_RUN = re.compile(r"(\s)\s+|(.)\2{3,}")
# Gateways that do not count report a small constant, and a cache that holds the whole prompt leaves a few tokens.
_SMALLEST_REAL_COUNT = 1300
_SMALLEST_CONTEXT = 512
_SMALLEST_USUAL_CONTEXT = 2048
_GREEDIEST_TOKENIZER = 2.5  # tokens for each one that we estimate, in text that is mostly digits


class PromptCut(NamedTuple):
    context_tokens: int  # the context that the count points to
    is_certain: bool  # otherwise an honest count may have hit a round number by chance


def find_cut(prompt: Prompt, usage: Usage, *, shared_tokens: int, largest_read: int) -> PromptCut | None:
    """Returns the cut that a call's usage shows, or None if it shows none.

    `shared_tokens` is the start that the prompt's text has in common with others: a server may have that in its cache,
    and leave it out of the count. `largest_read` is the longest prompt that the model is known to have read whole.
    """
    counted = usage.input_tokens
    if not counted:
        return None
    cut = _cut_to_usual_size(prompt, counted)
    if cut and cut.context_tokens >= largest_read:
        return cut
    # Some providers report cached tokens beside the input, and not as a part of it.
    with_cached = counted + (usage.cached_input_tokens or 0) + (usage.cache_write_tokens or 0)
    if counted < _SMALLEST_REAL_COUNT or with_cached >= prompt.prompt_tokens:
        return None
    if with_cached < _bytes_without_runs(prompt.text) / _MOST_BYTES_PER_TOKEN - shared_tokens:
        return PromptCut(counted, is_certain=counted >= largest_read)
    return None


def _cut_to_usual_size(prompt: Prompt, counted: int) -> PromptCut | None:
    estimated = prompt.prompt_tokens
    for kept in (2, 3):  # newer versions of Ollama leave half of the context, and a few tokens more
        context = 2 * (counted - kept)
        if _is_usual_size(context) and estimated * _GREEDIEST_TOKENIZER > context and estimated > counted * 1.2:
            return PromptCut(context, is_certain=_is_power_of_two(context) or _is_well_over(prompt, counted, 1.5))

    for kept_free in range(6):  # a server may keep a few tokens free for the answer
        context = counted + kept_free
        if _is_power_of_two(context) and context >= _SMALLEST_USUAL_CONTEXT:
            may_be_longer = kept_free <= 1 and estimated * _GREEDIEST_TOKENIZER > counted
            if may_be_longer or estimated > counted:
                return PromptCut(context, is_certain=_is_well_over(prompt, counted, 1))
    for context in (counted, counted + 1):
        may_be_longer = context >= SMALLEST_CONTEXT and estimated * _GREEDIEST_TOKENIZER > counted
        if _is_usual_size(context) and (may_be_longer or estimated > counted):
            return PromptCut(context, is_certain=_is_well_over(prompt, counted, 1.5))
    return None


def _is_well_over(prompt: Prompt, counted: int, factor: float) -> bool:
    return _bytes_without_runs(prompt.system + prompt.text) / BYTES_PER_TOKEN > counted * factor


def _bytes_without_runs(text: str) -> int:
    return len(_RUN.sub(r"\1\2", text).encode())


def _is_usual_size(context: int) -> bool:
    if _is_power_of_two(context):
        return True
    return context >= 2000 and (context % 1000 == 0 or context % 1024 == 0)


def _is_power_of_two(context: int) -> bool:
    return context >= _SMALLEST_CONTEXT and context.bit_count() == 1


def may_be_constant(counted: int) -> bool:
    """Whether a count that never changes may be made up. One that is what a context leaves is taken to be real."""
    contexts = [counted, counted + 1, 2 * (counted - 2), 2 * (counted - 3)]
    return not any(_is_power_of_two(context) for context in contexts)
