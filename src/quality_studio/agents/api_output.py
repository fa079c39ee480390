"""Reads the successful responses of an endpoint that speaks OpenAI's chat completions."""

import re
from typing import Any

import msgspec

from quality_studio.agents.api_errors import LOGIN_ADVICE, ProviderError
from quality_studio.agents.contract import Failure, Reply
from quality_studio.agents.failures import classify_failure, cut_off, refused
from quality_studio.agents.rejections import rejection_in
from quality_studio.formats.usage import Usage
from quality_studio.system.text import decode

_CUT_REASONS = ("length", "max_tokens", "model_length", "model_context_window_exceeded")
_BROKEN_REASONS = ("error", "insufficient_system_resource")  # OpenRouter's and DeepSeek's, with half an answer


class _TokenDetails(msgspec.Struct):
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    reasoning_tokens: int | None = None


class _ChatUsage(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    prompt_tokens_details: _TokenDetails | None = None
    completion_tokens_details: _TokenDetails | None = None


class _ContentPart(msgspec.Struct):
    type: str = "text"
    text: str = ""


class _ChatMessage(msgspec.Struct):
    content: str | list[_ContentPart] | None = None
    refusal: str | None = None
    tool_calls: Any = None
    function_call: Any = None


class _ChatChoice(msgspec.Struct):
    message: _ChatMessage | None = None
    finish_reason: str | None = None
    native_finish_reason: str | None = None  # OpenRouter passes on the provider's own
    error: Any = None


class _ChatCompletion(msgspec.Struct):
    choices: list[_ChatChoice] | None = None
    model: str | None = None
    usage: _ChatUsage | None = None
    service_tier: str | None = None
    error: Any = None


def read_reply(body: bytes) -> Reply | Failure:
    """Reads the body of a successful response. It may still hold an error that arose while the model was writing."""
    try:
        completion = msgspec.json.decode(body, type=_ChatCompletion, strict=False)
    except (ValueError, RecursionError):
        completion = _ChatCompletion()
    service_tier = completion.service_tier
    if service_tier and not re.fullmatch(r"\w{1,30}", service_tier):  # it is stored in the ledger
        service_tier = None
    return msgspec.structs.replace(_outcome_of(completion, body), model=completion.model, service_tier=service_tier)


def _outcome_of(completion: _ChatCompletion, body: bytes) -> Reply | Failure:
    usage = _usage(completion.usage)
    choice = completion.choices[0] if completion.choices else _ChatChoice()
    if error := completion.error or choice.error:
        return _error_in_success(ProviderError.of(error), usage)
    if failure := _unfinished(choice, usage):
        return failure
    if choice.message is None:
        error = f"The endpoint sent no chat completion: {decode(body[:2000])}"
        return classify_failure(error, None, LOGIN_ADVICE, usage=usage, otherwise="server")
    if choice.message.refusal:
        return refused(usage)
    content = choice.message.content or ""
    if isinstance(content, list):
        content = "".join(part.text for part in content if part.type not in ("thinking", "reasoning"))
    if not content.strip() and (choice.message.tool_calls or choice.message.function_call):
        return refused(usage, "it called a tool and gave no answer")
    return Reply(content, usage)


def _error_in_success(error: ProviderError, usage: Usage) -> Failure:
    return classify_failure(
        f"The endpoint reported an error: {error.message}",
        error.status,
        LOGIN_ADVICE,
        usage=usage,
        details=error.details,
        otherwise="server",
    )


def _unfinished(choice: _ChatChoice, usage: Usage) -> Failure | None:
    """Returns the failure that the finish reason stands for, if the model did not end its answer by itself."""
    for reason in (choice.native_finish_reason, choice.finish_reason):
        if not reason:
            continue
        if reason.lower() in _CUT_REASONS:
            return cut_off(usage)
        if reason == "refusal" or rejection_in(reason.upper(), None) == "refused":
            return refused(usage, reason)
    if choice.finish_reason in _BROKEN_REASONS:
        return Failure("server", f"The endpoint broke off its answer ({choice.finish_reason}).", usage)
    return None


def _usage(tokens: _ChatUsage | None) -> Usage:
    if tokens is None or not tokens.prompt_tokens:
        return Usage()
    input_details = tokens.prompt_tokens_details or _TokenDetails()
    output_details = tokens.completion_tokens_details or _TokenDetails()
    output_tokens = tokens.completion_tokens
    if output_tokens is not None and tokens.total_tokens:  # some servers count reasoning only in the total
        output_tokens = max(output_tokens, tokens.total_tokens - tokens.prompt_tokens)
    return Usage(
        input_tokens=tokens.prompt_tokens,
        output_tokens=output_tokens,
        cached_input_tokens=input_details.cached_tokens,
        cache_write_tokens=input_details.cache_write_tokens,
        reasoning_output_tokens=output_details.reasoning_tokens,
    )
