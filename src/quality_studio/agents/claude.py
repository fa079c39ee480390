"""Claude Code."""

import json
import re
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from quality_studio.agents.claude_provider import choose_provider
from quality_studio.agents.contract import Agent, AgentSpec, Failure, Health, Quota, QuotaWindow, Reply, Request
from quality_studio.agents.failures import cut_off, failure, refused, reset_time
from quality_studio.agents.program import Launch, Program, as_message, events, last_words, unless_cut_off
from quality_studio.agents.user_settings import Provider
from quality_studio.catalog.rules import ModelRules
from quality_studio.formats.record import Record
from quality_studio.formats.usage import Usage
from quality_studio.system.process import Outcome
from quality_studio.system.text import decode, printable

_PROGRAM = Program("claude", "@anthropic-ai/claude-code")
_FLAGS = (
    "-p --output-format stream-json --verbose --safe-mode --setting-sources= --strict-mcp-config "
    "--disable-slash-commands --no-session-persistence --tools= --settings settings.json"
)
_LEAN = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # else `@path` in reviewed text sends that file
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_DISABLE_ENVIRONMENT_INFO": "1",
    "CLAUDE_CODE_DISABLE_CURRENT_DATE": "1",
    "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK": "1",
    "CLAUDE_CODE_DISABLE_REFUSAL_FALLBACK": "1",
    "CLAUDE_CODE_DISABLE_REFUSAL_RETRY": "1",
    "CLAUDE_CODE_RETRY_WATCHDOG": "0",
    "CLAUDE_CODE_MAX_RETRIES": "0",
    "MAX_STRUCTURED_OUTPUT_RETRIES": "1",  # counts the first attempt too
}
_WINDOW_NAMES = {"five_hour": "5 hours", "seven_day": "7 days"}


class _Tokens(Record, frozen=True):
    input_tokens: int
    output_tokens: int
    cache_read_input_tokens: int = 0
    cache_creation_input_tokens: int = 0
    one_hour: int | None = msgspec.field(default=None, name="cacheCreationEphemeral1hInputTokens")
    thinking_tokens: int | None = None


class _Block(msgspec.Struct):
    text: str = ""
    input: Any = None


class _Message(msgspec.Struct):
    model: str
    content: list[_Block]


class _Event(msgspec.Struct):
    type: str
    message: _Message | None = None
    is_api_error_message: bool = False
    result: str | None = None
    errors: list[str] = []
    stop_reason: str | None = None
    terminal_reason: str | None = None
    api_error: str | None = None
    api_error_status: int | None = None
    structured_output: Any = None
    model_usage: dict[str, _Tokens] = msgspec.field(default={}, name="modelUsage")


class _Window(msgspec.Struct):
    utilization: float
    resets_at: str | None = None


class _Limits(msgspec.Struct):
    subscription_type: str | None = None
    rate_limits: dict[str, Any] | None = None


class _Control(msgspec.Struct):
    request_id: str
    response: _Limits | None = None


class _ControlEvent(msgspec.Struct):
    response: _Control


def connect(base_url: str | None) -> Agent:
    _PROGRAM.path()
    provider = choose_provider(base_url)
    ask = _PROGRAM.asker(partial(_prepare, provider), partial(_read, provider.login))
    return Agent("claude", provider.destination, ask)


def inspect() -> Health:
    return _PROGRAM.inspect(connect)


async def _prepare(provider: Provider, request: Request, folder: Path) -> Launch:
    arguments = [*_FLAGS.split(), "--max-turns", "1", "--system-prompt-file", "system.md", "--model", request.model]
    arguments += ["--json-schema", _as_argument(request.schema)]
    arguments += ["--effort", request.thinking] if request.thinking else []
    files = {"system.md": request.system.encode(), "settings.json": _settings(provider)}
    return Launch(arguments, _environment(provider, folder), as_message(request.prompt), files)


def _environment(provider: Provider, folder: Path) -> dict[str, str]:
    env = provider.env | _LEAN | ({} if provider.uses_home else {"CLAUDE_CONFIG_DIR": str(folder / "home")})
    env.pop("CLAUDECODE", None)  # set when this tool is itself run by Claude Code
    return env


def _settings(provider: Provider) -> bytes:
    return msgspec.json.encode(provider.settings | {"env": provider.settings.get("env", {}) | _LEAN})


def _as_argument(schema: dict[str, Any]) -> str:
    """Escapes what cmd.exe would act on, since npm installs a batch file on Windows."""
    return re.sub(r"[&|<>^%!]", lambda sign: f"\\u{ord(sign[0]):04x}", json.dumps(schema, separators=(",", ":")))


def _read(login: str, outcome: Outcome) -> Reply | Failure:
    seen = list(events(outcome.stdout, _Event))
    result = next((event for event in seen if event.type == "result"), None)
    if result is None:
        return failure(last_words(outcome), None, login)
    usage = Usage.sum(_usage(tokens) for tokens in result.model_usage.values() if tokens.output_tokens)
    messages = [event.message for event in seen if event.message and not event.is_api_error_message]
    if result.stop_reason == "max_tokens" or result.api_error == "max_output_tokens":
        return cut_off(usage)
    if result.stop_reason == "refusal":
        return refused(usage)
    if messages and result.terminal_reason != "api_error":
        return unless_cut_off(Reply(_answer(result, messages), usage, messages[-1].model))
    said = result.result or " ".join(result.errors) or last_words(outcome)
    if result.api_error == "usage_limit_reached":
        said = f"Usage limit reached: {said}"
    resets_at = reset_time(decode(outcome.stdout))
    return failure(said, result.api_error_status, login, usage=usage, resets_at=resets_at, otherwise="server")


def _answer(result: _Event, messages: list[_Message]) -> str:
    """An answer that Claude Code found invalid, or that came as prose, was paid for too: the caller judges it."""
    blocks = [block for message in messages for block in message.content]
    for answer in (result.structured_output, *(block.input for block in reversed(blocks))):
        match answer:
            case {"__unparsedToolInput": {"raw": str(raw)}}:
                return raw
            case dict():
                return msgspec.json.encode(answer).decode()
    return next((block.text for block in reversed(blocks) if block.text), "")


def _usage(tokens: _Tokens) -> Usage:
    return Usage(
        input_tokens=tokens.input_tokens + tokens.cache_read_input_tokens + tokens.cache_creation_input_tokens,
        output_tokens=tokens.output_tokens,
        cached_input_tokens=tokens.cache_read_input_tokens,
        cache_write_tokens=tokens.cache_creation_input_tokens,
        cache_write_one_hour_tokens=tokens.one_hour,
        reasoning_output_tokens=tokens.thinking_tokens,
    )


async def quota() -> Quota:
    provider = choose_provider(None)
    question = {"type": "control_request", "request_id": "1", "request": {"subtype": "get_usage"}}
    outcome = await _PROGRAM.question(
        lambda folder: Launch(
            [*_FLAGS.split(), "--input-format", "stream-json"],
            _environment(provider, folder),
            json.dumps(question) + "\n",
            {"settings.json": _settings(provider)},
            stop_at=lambda line: any(events(line, _ControlEvent)),
            keep_stdin_open=True,
        )
    )
    return read_quota(outcome)


def read_quota(outcome: Outcome) -> Quota:
    event = next(events(outcome.stdout, _ControlEvent), None)
    if event is None:
        return Quota(unavailable=printable(last_words(outcome)))
    limits = event.response.response or _Limits()
    windows = tuple(
        QuotaWindow(_WINDOW_NAMES.get(name, name.replace("_", " ")), window.utilization, window.resets_at)
        for name, value in (limits.rate_limits or {}).items()
        for window in events(msgspec.json.encode(value), _Window)
    )
    reason = None if windows else "Claude Code reports no windows. It has them only for a subscription login."
    return Quota(windows, limits.subscription_type, reason)


SPEC = AgentSpec(
    connect=connect,
    inspect=inspect,
    quota=quota,
    program=_PROGRAM.name,
    overhead_tokens=95,
    models=ModelRules(
        agent="claude",
        defaults={"light": "claude-haiku-5-5", "balanced": "claude-sonnet-5-6", "frontier": "claude-opus-5-6"},
        default_thinking="medium",
        cli_ids=("claude-code",),
    ),
)
