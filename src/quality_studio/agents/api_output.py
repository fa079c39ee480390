"""Reads the responses of an endpoint that speaks OpenAI's chat completions."""

from typing import TYPE_CHECKING, Any

import msgspec

from quality_studio.agents.contract import (
    Failure,
    Reply,
)
from quality_studio.agents.endpoints import (
    key_advice,
)
from quality_studio.agents.failures import classify_failure, cut_off, refused, reset_time, seconds_to_wait
from quality_studio.formats.usage import Usage
from quality_studio.system.text import decode

if TYPE_CHECKING:
    from httpx2 import Response

LOGIN_ADVICE = key_advice("OPENAI_API_KEY")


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
    text: str = ""


class _ChatMessage(msgspec.Struct):
    content: str | list[_ContentPart] | None = None
    refusal: str | None = None


class _ChatChoice(msgspec.Struct):
    message: _ChatMessage
    finish_reason: str | None = None


class _ChatCompletion(msgspec.Struct):
    choices: list[_ChatChoice] | None = None
    model: str | None = None
    usage: _ChatUsage | None = None


class _ChatError(msgspec.Struct):
    message: Any
    code: Any = None
    type: Any = None


class _ChatErrorBody(msgspec.Struct):
    error: _ChatError


def read_reply(body: bytes) -> Reply | Failure:
    """Reads the body of a successful response."""
    try:
        completion = msgspec.json.decode(body, type=_ChatCompletion, strict=False)
    except ValueError:
        completion = _ChatCompletion()
    usage = _usage(completion.usage)
    if not completion.choices:
        error = f"The endpoint sent no chat completion: {decode(body[:2000])}"
        return classify_failure(error, None, LOGIN_ADVICE, usage=usage, otherwise="server")
    choice = completion.choices[0]
    if choice.finish_reason == "length":
        return cut_off(usage)
    if choice.message.refusal or choice.finish_reason == "content_filter":
        return refused(usage)
    content = choice.message.content or ""
    if isinstance(content, list):
        content = "".join(part.text for part in content)
    return Reply(content, usage, completion.model)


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


def read_failure(response: "Response", body: bytes) -> Failure:
    """Reads a response whose status is an error or a redirect."""
    text = decode(body)
    if response.is_redirect:
        error = f"The endpoint redirects to {response.headers.get('location')}, and no redirect is followed"
    else:
        error = _error_message(text)
    return classify_failure(
        f"HTTP {response.status_code}: {error}",
        response.status_code,
        LOGIN_ADVICE,
        retry_after=seconds_to_wait(response.headers.get("retry-after")),
        resets_at=reset_time(text),
    )


def _error_message(text: str) -> str:
    """Returns the message in OpenAI's error format, or the start of a body in any other."""
    try:
        error = msgspec.json.decode(text, type=_ChatErrorBody).error
    except ValueError:
        return text[:2000]
    code = error.code or error.type
    if code:
        return f"{error.message} ({code})"
    return str(error.message)
