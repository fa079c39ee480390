"""Reads what the Gemini CLI prints, and what it logs of a call."""

from contextlib import suppress
from pathlib import Path

import msgspec

from quality_studio.agents.contract import Failure, Reply
from quality_studio.agents.failures import classify_failure, cut_off, refused, reset_time
from quality_studio.agents.program import error_text, parse_events, unless_cut_off
from quality_studio.formats.record import Record
from quality_studio.formats.usage import Usage
from quality_studio.system.process import Outcome

_LOGIN_EXIT_CODE = 41
_TURN_LIMIT_EXIT_CODE = 53
_NO_ANSWER = "INVALID_STREAM"  # the type of error for a request that was served and brought no text
_CUT_OFF = "MAX_TOKENS_EXCEEDED"


class _GeminiTokens(Record, frozen=True):
    prompt: int = 0
    candidates: int = 0
    cached: int = 0
    thoughts: int = 0


class _RequestStats(Record, frozen=True):
    errors_by_type: dict[str, int] = msgspec.field(default_factory=dict)


class _ModelStats(Record, frozen=True):
    tokens: _GeminiTokens
    api: _RequestStats = _RequestStats()


class _GeminiStats(Record, frozen=True):
    models: dict[str, _ModelStats] = msgspec.field(default_factory=dict)


class _GeminiError(Record, frozen=True):
    message: str
    type: str | None = None
    code: int | str | None = None


class _GeminiOutput(Record, frozen=True):
    response: str | None = None
    stats: _GeminiStats = _GeminiStats()
    error: _GeminiError | None = None


class _LoggedTokens(Record, frozen=True):
    input: int
    output: int
    cached: int = 0
    thoughts: int = 0


class _LoggedMessage(Record, frozen=True):
    tokens: _LoggedTokens


def read_reply(login_advice: str, outcome: Outcome) -> Reply | Failure:
    output = _parse_output(outcome.stdout) or _parse_output(outcome.stderr) or _GeminiOutput()
    usage = Usage.sum(_usage(stats.tokens) for stats in output.stats.models.values() if stats.tokens.prompt)
    if output.response is not None and not output.error:
        models = list(output.stats.models)
        last_model = models[-1] if models else None
        return unless_cut_off(Reply(output.response, usage, last_model))
    if outcome.code == _TURN_LIMIT_EXIT_CODE:
        return refused(usage, "it called a tool in place of answering")

    error = output.error or _GeminiError(error_text(outcome))
    if error.type == _NO_ANSWER:
        return _no_answer(error, output.stats, usage)
    status = None
    if outcome.code == _LOGIN_EXIT_CODE:
        status = 401
    elif isinstance(error.code, int) and 300 <= error.code < 600:
        status = error.code
    return classify_failure(error.message, status, login_advice, usage=usage, resets_at=reset_time(error.message))


def _no_answer(error: _GeminiError, stats: _GeminiStats, usage: Usage) -> Failure:
    """A filter is the usual cause. The CLI names only some of them, and reports the rest as an empty answer."""
    if any(_CUT_OFF in model.api.errors_by_type for model in stats.models.values()):
        return cut_off(usage)
    if usage.input_tokens is None:  # the stream broke before the API had said anything of this request
        return classify_failure(error.message, None, "", otherwise="server")
    return refused(usage, error.message.partition(". ")[0].rstrip("."))


def _parse_output(output: bytes) -> _GeminiOutput | None:
    """Parses the indented JSON object that ends the output. Log lines may come before it."""
    start = output.rfind(b"\n{\n") + 1
    try:
        return msgspec.json.decode(output[start:], type=_GeminiOutput)
    except ValueError:
        return None


def logged_usage(project_folder: Path) -> Usage:
    """Returns the usage in the log of a call. The CLI prints none when it ends at its limit of turns."""
    messages = []
    for log in project_folder.glob("chats/*.jsonl"):
        with suppress(OSError):
            messages += parse_events(log.read_bytes(), _LoggedMessage)
    if not messages or not messages[-1].tokens.input:
        return Usage()
    tokens = messages[-1].tokens  # the one message is logged again at each change
    return _usage(
        _GeminiTokens(prompt=tokens.input, candidates=tokens.output, cached=tokens.cached, thoughts=tokens.thoughts)
    )


def _usage(tokens: _GeminiTokens) -> Usage:
    return Usage(
        input_tokens=tokens.prompt,
        output_tokens=tokens.candidates + tokens.thoughts,
        cached_input_tokens=tokens.cached,
        reasoning_output_tokens=tokens.thoughts,
    )
