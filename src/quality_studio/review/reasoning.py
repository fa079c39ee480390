"""Removes the reasoning that some models write before their answer, in a `<think>` block or one of its relatives."""

import json
import re

_NAMES = ("think", "thinking", "thought", "thoughts", "reasoning", "reflection", "scratchpad", "analysis", "seed:think")
_CLOSING_BY_OPENING = {f"<{name}>": f"</{name}>" for name in _NAMES} | {
    "[think]": "[/think]",  # Mistral
    "◁think▷": "◁/think▷",  # Kimi
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|start_thinking|>": "<|end_thinking|>",  # Cohere
    "<|channel>thought": "<channel|>",  # Gemma
    "<|channel|>analysis": "<|channel|>final",  # gpt-oss
}
_CLOSINGS = {*_CLOSING_BY_OPENING.values(), "assistantfinal"}  # gpt-oss, where a server drops its special tokens
_ANY_TAG = "|".join(re.escape(tag) for tag in sorted([*_CLOSING_BY_OPENING, *_CLOSINGS]))
_TAG = re.compile(_ANY_TAG, re.IGNORECASE | re.ASCII)
_TAG_OR_OBJECT = re.compile(rf'{_ANY_TAG}|\{{\s*"', re.IGNORECASE | re.ASCII)
# A failed parse takes time in proportion to the whole text.
_MOST_FAILURES_BETWEEN_TAGS = 100
_MOST_FAILURES = 1000


def without_reasoning(text: str) -> str:
    """Returns the text outside reasoning blocks.

    A block that is never closed runs to the end. A closing tag alone ends a block too, since many chat templates put
    the opening tag in the prompt.
    """
    if not _TAG.search(text):
        return text
    kept = []
    start = 0  # of the text after the last block
    awaited = None  # the tag that closes the current block
    for match in _unquoted_tags(text):
        tag = match[0].lower()
        if tag in _CLOSINGS and awaited in (None, tag):
            start = match.end()
            awaited = None
        elif awaited is None and _opens_block(text, start, match.start()):
            kept.append(text[start : match.start()])
            awaited = _CLOSING_BY_OPENING[tag]
    if awaited is None:
        kept.append(text[start:])
    return "\n".join(kept)


def _opens_block(text: str, start: int, position: int) -> bool:
    """Returns whether an opening tag stands where a block can begin, and not in the middle of a sentence."""
    before = text[max(start, position - 100) : position].rstrip(" \t")
    return not before or before[-1] in "\n\r}>.:!\ufeff" or before.endswith("<|start|>assistant")


def _unquoted_tags(text: str) -> list[re.Match[str]]:
    """Returns the tags that stand neither in a string of a valid JSON object nor between backticks."""
    decoder = json.JSONDecoder(strict=False)
    tags = []
    position = 0
    failures = 0
    failures_at_last_tag = 0
    pattern = _TAG_OR_OBJECT
    while match := pattern.search(text, position):
        position = match.end()
        if match[0].startswith("{"):
            try:
                _, position = decoder.raw_decode(text, match.start())
            except (ValueError, RecursionError):
                failures += 1
        else:
            failures_at_last_tag = failures
            if not _is_in_backticks(text, match):
                tags.append(match)
        pattern = _TAG_OR_OBJECT
        if failures >= min(_MOST_FAILURES, failures_at_last_tag + _MOST_FAILURES_BETWEEN_TAGS):
            pattern = _TAG
    return tags


def _is_in_backticks(text: str, tag: re.Match[str]) -> bool:
    after = text[tag.end() : tag.end() + 2]
    return text.endswith("`", 0, tag.start()) and after.startswith("`") and after != "``"
