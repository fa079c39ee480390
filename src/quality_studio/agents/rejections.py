"""Recognises the errors that lie in one request alone: a refusal, a prompt that is too long, an answer that was cut."""

import re

from quality_studio.agents.contract import Rejection

# These words mean the same under any status. Gateways pass them on in a 500, and OpenRouter in a 403.
_PLAIN_WORDS: dict[Rejection, tuple[str, ...]] = {
    "refused": (
        r"cyber.policy|invalid_prompt|flagged (for|as|by|this)|input was flagged|requires moderation|flagged_input",
        r"content.?(filter|policy|management)|ResponsibleAIPolicyViolation|usage polic",
        r"content exists risk|data_inspection_failed|\(refusal\)",  # DeepSeek, Alibaba, OpenRouter
        r"json_validate_failed|tool_use_failed|output_parse_failed|failed to (generate|validate) json",  # Groq
        r"(?-i:\b(IMAGE_)?(RECITATION|SAFETY|PROHIBITED_CONTENT)\b|\b(BLOCKLIST|SPII)\b)",  # Gemini's finish reasons
        r"malformed.function.call|unexpected_tool_call",
    ),
    "promptTooLong": (
        r"context_length_exceeded|exceed_context_size_error|string_above_max_length|request_too_large",
        r"(prompt|input) (is )?too long|maximum (context|prompt|model) length|reduce the length of the messages",
        r"(exceeds?|longer than|greater than) (the )?(available |model's )?context (size|window|length|limit)",
        r"input token count.{0,40}(exceeds|only supports)|input tokens exceed the configured limit",
        r"context length of only|n_keep: \d+ ?>= ?n_ctx",  # LM Studio
    ),
    "answerCut": (r"max_tokens_exceeded|(?-i:\bMAX_TOKENS\b)|max_tokens or model output limit was reached",),
}
# These may also occur in a passing fault of a server, such as a cache that other requests have filled.
_VAGUE_WORDS: dict[Rejection, tuple[str, ...]] = {
    "promptTooLong": (r"context.(length|window|size)|(?<!took )(?<!taking )too long|exceeds the maximum.{0,30}token",),
    "answerCut": (r"output.tokens? (maximum|limit)|max_output_tokens",),
}
# Groq and OpenAI turn down a request that is larger than a whole minute's allowance. No wait helps it.
_OVER_ALLOWANCE = r"request too large.{0,300}?limit:? (\d[\d,]{2,10})"
_NUMBER = r"(\d[\d,]{2,10})\b"
_CONTEXT_SIZES = (
    rf"maximum (?:context|prompt|model) length (?:is |of |\(){_NUMBER}",  # OpenAI, vLLM, OpenRouter, xAI
    rf"context (?:size|length) (?:is only |of only |is |\(){_NUMBER}",  # llama.cpp, LM Studio, vLLM, Together
    rf"\bn_ctx\W{{1,4}}{_NUMBER}",  # llama.cpp, LM Studio
    rf"> {_NUMBER} maximum",  # Anthropic
    rf"context limit: \d+ \+ \d+ > {_NUMBER}",  # Anthropic
    rf"with {_NUMBER} maximum context length",  # Mistral
    rf"(?:tokens allowed \(|only supports up to ){_NUMBER}",  # Gemini
    rf"configured limit of {_NUMBER} tokens",  # OpenAI
    _OVER_ALLOWANCE,
)


def rejection_in(error_text: str, status: int | None) -> Rejection | None:
    if status == 413 or re.search(_OVER_ALLOWANCE, error_text, re.IGNORECASE):
        return "promptTooLong"
    if status in (401, 402, 429):  # their advice speaks of prompts and token limits too
        return None
    if rejection := _first_match(_PLAIN_WORDS, error_text):
        return rejection
    if status and status >= 500:
        return None
    return _first_match(_VAGUE_WORDS, error_text)


def _first_match(words: dict[Rejection, tuple[str, ...]], error_text: str) -> Rejection | None:
    for rejection, patterns in words.items():
        if re.search("|".join(patterns), error_text, re.IGNORECASE):
            return rejection
    return None


def context_tokens_in(error_text: str) -> int | None:
    """Returns the most tokens that a request may have, if the error names that number."""
    for pattern in _CONTEXT_SIZES:
        if size := re.search(pattern, error_text, re.IGNORECASE):
            return int(size[1].replace(",", "")) or None
    return None
