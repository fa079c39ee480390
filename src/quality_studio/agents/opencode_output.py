"""Reads what opencode prints."""

import re

import msgspec

from quality_studio.agents.contract import (
    Failure,
    FailureKind,
    Reply,
)
from quality_studio.agents.failures import classify_failure, cut_off, refused, reset_time, seconds_to_wait
from quality_studio.agents.program import (
    error_text,
    parse_events,
)
from quality_studio.formats.record import Record
from quality_studio.formats.usage import Usage
from quality_studio.system.process import Outcome
from quality_studio.system.text import decode

_LOGGED_ERROR = re.compile(r'error="(?:AI_APICallError: )?((?:[^"\\]|\\.)*)"')


class _CacheTokens(Record, frozen=True):
    read: int = 0
    write: int = 0


class _OpencodeTokens(Record, frozen=True):
    input: int = 0
    output: int = 0
    reasoning: int = 0
    cache: _CacheTokens = _CacheTokens()


class _OpencodePart(Record, frozen=True):
    text: str = ""
    reason: str = ""
    tokens: _OpencodeTokens = _OpencodeTokens()


class _ErrorData(Record, frozen=True):
    message: str = ""
    status_code: int | None = None
    response_headers: dict[str, str] = msgspec.field(default_factory=dict)
    response_body: str = ""


class _OpencodeError(Record, frozen=True):
    name: str = ""
    data: _ErrorData = _ErrorData()


class _OpencodeEvent(Record, frozen=True):
    type: str
    part: _OpencodePart = _OpencodePart()
    error: _OpencodeError | None = None


def is_logged_failure(line: bytes) -> bool:
    """Returns whether a request has failed. No setting stops opencode's retries, and only its log tells of them."""
    return b"stream error" in line and not line.startswith(b"{")


def read_reply(login_advice: str, outcome: Outcome) -> Reply | Failure:
    answer = ""
    steps = []
    error = None
    for event in parse_events(outcome.stdout, _OpencodeEvent):
        if event.type == "text":
            answer = event.part.text
        elif event.type == "step_finish":
            steps.append(event.part)
        if error is None:
            error = event.error

    usage = Usage.sum(_usage(step.tokens) for step in steps if step.tokens != _OpencodeTokens())
    if steps and steps[-1].reason == "length":
        return cut_off(usage)
    if steps and steps[-1].reason == "content-filter":
        return refused(usage)
    if steps and not error:
        return Reply(answer, usage)
    if error and error.name != "UnknownError":
        return classify_failure(
            error.data.message or error.name,
            error.data.status_code,
            login_advice,
            usage=usage,
            retry_after=seconds_to_wait(error.data.response_headers.get("retry-after")),
            resets_at=reset_time(error.data.response_body),
            details=error.data.response_body,
        )
    # opencode is stopped only when it is about to retry, so then the error is worth retrying.
    otherwise: FailureKind = "server" if outcome.ending == "stopped" else "setup"
    return classify_failure(_unknown_error_text(outcome, error), None, login_advice, usage=usage, otherwise=otherwise)


def _unknown_error_text(outcome: Outcome, error: _OpencodeError | None) -> str:
    if logged := _LOGGED_ERROR.search(decode(outcome.stderr)):
        return logged[1]
    if error:
        return error.data.message
    return error_text(outcome)


def _usage(tokens: _OpencodeTokens) -> Usage:
    return Usage(
        input_tokens=tokens.input + tokens.cache.read + tokens.cache.write,
        output_tokens=tokens.output + tokens.reasoning,
        cached_input_tokens=tokens.cache.read,
        cache_write_tokens=tokens.cache.write,
        reasoning_output_tokens=tokens.reasoning,
    )
