"""The Codex CLI."""

import asyncio
import json
import os
import re
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from quality_studio.agents.codex_provider import choose_provider
from quality_studio.agents.contract import Agent, AgentSpec, Failure, Health, Quota, QuotaWindow, Reply, Request
from quality_studio.agents.failures import failure, reset_time, utc_time
from quality_studio.agents.program import Launch, Program, events, last_words
from quality_studio.agents.user_settings import Provider
from quality_studio.catalog.builtin import OPENAI_DEFAULTS
from quality_studio.catalog.rules import ModelRules
from quality_studio.errors import QualityError
from quality_studio.formats.record import Record
from quality_studio.formats.usage import Usage
from quality_studio.system.process import Outcome
from quality_studio.system.text import printable

_PROGRAM = Program("codex", "@openai/codex")
_FLAGS = "exec --json --skip-git-repo-check --ephemeral --ignore-user-config --ignore-rules -s read-only"
_FEATURES_OFF = (
    "shell_tool unified_exec view_image multi_agent apps plugins hooks goals image_generation sleep_tool tool_suggest "
    "shell_snapshot browser_use computer_use unbounded_connection_retries enable_request_compression"
)
_LEAN = {
    "approval_policy": "never",
    "project_doc_max_bytes": 0,
    "web_search": "disabled",
    "include_permissions_instructions": False,
    "include_environment_context": False,
    "skills.include_instructions": False,
    "skills.bundled.enabled": False,
    "agents.enabled": False,
    "tools.experimental_request_user_input.enabled": False,
    "analytics.enabled": False,
    "features.incremental_tools": False,  # with it, the system text is sent twice
    # Unlike --disable, this form accepts a feature that the installed version does not have.
    **{f"features.{feature}": False for feature in _FEATURES_OFF.split()},
}
_NO_TOOLS: dict[str, Any] = {
    "tool_mode": None,
    "apply_patch_tool_type": None,
    "multi_agent_version": None,
    "experimental_supported_tools": [],
    "supports_search_tool": False,
}


class _Tokens(msgspec.Struct):
    input_tokens: int
    output_tokens: int
    cached_input_tokens: int | None = None
    cache_write_input_tokens: int | None = None
    reasoning_output_tokens: int | None = None


class _Item(msgspec.Struct):
    type: str = ""
    text: str = ""
    message: str = ""


class _Event(msgspec.Struct):
    type: str
    message: str = ""
    item: _Item = msgspec.field(default_factory=_Item)
    error: _Item = msgspec.field(default_factory=_Item)
    usage: _Tokens | None = None


class _Catalog(msgspec.Struct):
    models: list[dict[str, Any]]


class _Window(Record, frozen=True):
    used_percent: float
    window_duration_mins: int | None = None
    resets_at: int | None = None


class _Limits(Record, frozen=True):
    primary: _Window | None = None
    secondary: _Window | None = None
    plan_type: str | None = None


class _LimitsResult(Record, frozen=True):
    rate_limits: _Limits | None = None


class _Response(msgspec.Struct):
    id: int
    result: _LimitsResult | None = None
    error: _Item | None = None


def connect(base_url: str | None) -> Agent:
    _PROGRAM.path()
    provider = choose_provider(base_url)
    lock, catalog = asyncio.Lock(), b""

    async def prepare(request: Request, folder: Path) -> Launch:
        nonlocal catalog
        async with lock:
            catalog = catalog or await _catalog_without_tools()
        return _launch(provider, catalog, request, folder)

    ask = _PROGRAM.asker(prepare, partial(_read, provider.login))
    return Agent("codex", provider.destination, ask)


def inspect() -> Health:
    return _PROGRAM.inspect(connect)


async def _catalog_without_tools() -> bytes:
    """Most models get tools from their catalog entry, whatever the flags say."""
    arguments = ["debug", "models", "--bundled"]
    outcome = await _PROGRAM.question(lambda folder: Launch(arguments, {**os.environ, "CODEX_HOME": str(folder)}))
    try:
        models = msgspec.json.decode(outcome.stdout, type=_Catalog).models
    except ValueError as error:
        cause = f"Codex did not list its models, so their tools cannot be removed: {printable(last_words(outcome))}"
        raise QualityError("program-not-started", cause, "Update it with `npm install -g @openai/codex`.") from error
    return msgspec.json.encode(_Catalog([model | _NO_TOOLS for model in models]))


def _launch(provider: Provider, catalog: bytes, request: Request, folder: Path) -> Launch:
    settings = {
        **_LEAN,
        **provider.settings,
        "model_instructions_file": str(folder / "system.md"),
        "model_catalog_json": str(folder / "models.json"),
        **({"model_reasoning_effort": request.thinking} if request.thinking else {}),
    }
    overrides = [word for name, value in settings.items() for word in ("-c", f"{name}={_toml(value)}")]
    return Launch(
        [*_FLAGS.split(), "-m", request.model, "--output-schema", "schema.json", *overrides, "-"],
        {**os.environ, **provider.env, **({} if provider.uses_home else {"CODEX_HOME": str(folder)})},
        request.prompt,
        {
            "system.md": request.system.encode(),
            "schema.json": msgspec.json.encode(request.schema),
            "models.json": catalog,
        },
        stop_at=_is_retry,
    )


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(name)}={_toml(item)}" for name, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=str)


def _is_retry(line: bytes) -> bool:
    """Built-in providers retry whatever the settings say."""
    return any(event.type == "error" and event.message.startswith("Reconnecting") for event in events(line, _Event))


def _read(login: str, outcome: Outcome) -> Reply | Failure:
    text, said = "", ""
    for event in events(outcome.stdout, _Event):
        if event.type == "item.completed" and event.item.type == "agent_message":
            text = event.item.text
        elif event.type == "turn.completed":
            return Reply(text, _usage(event.usage))
        said = event.error.message or event.message or said
    said = said or last_words(outcome)
    status = re.search(r"status:? (\d{3})\b", said)
    return failure(said, int(status[1]) if status else None, login, resets_at=reset_time(said))


def _usage(tokens: _Tokens | None) -> Usage:
    if tokens is None or not tokens.input_tokens:  # Codex prints zeros when the provider reported nothing
        return Usage()
    return Usage(
        input_tokens=tokens.input_tokens,
        output_tokens=tokens.output_tokens,
        cached_input_tokens=tokens.cached_input_tokens,
        cache_write_tokens=tokens.cache_write_input_tokens,
        reasoning_output_tokens=tokens.reasoning_output_tokens,
    )


async def quota() -> Quota:
    messages = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "quality-studio", "version": "1"}}},
        {"method": "initialized"},
        {"id": 2, "method": "account/rateLimits/read"},
    ]
    launch = Launch(
        ["app-server", "-c", "analytics.enabled=false", "-c", "features.plugins=false"],
        os.environ,
        "".join(json.dumps(message) + "\n" for message in messages),
        stop_at=lambda line: _limits_response(line) is not None,
        keep_stdin_open=True,
    )
    outcome = await _PROGRAM.question(lambda _: launch)
    response = _limits_response(outcome.stdout)
    if response is None or response.error:
        said = response.error.message if response and response.error else last_words(outcome)
        return Quota(unavailable=printable(said))
    limits = (response.result and response.result.rate_limits) or _Limits()
    windows = tuple(_window(window) for window in (limits.primary, limits.secondary) if window)
    return Quota(windows, limits.plan_type, None if windows else "Codex reports no windows for this account.")


def _limits_response(output: bytes) -> _Response | None:
    return next((response for response in events(output, _Response) if response.id == 2), None)


def _window(window: _Window) -> QuotaWindow:
    hours = (window.window_duration_mins or 0) / 60
    name = f"{hours / 24:g} days" if hours > 24 else f"{hours:g} hours" if hours else "window"
    return QuotaWindow(name, window.used_percent, utc_time(window.resets_at) if window.resets_at else None)


SPEC = AgentSpec(
    connect=connect,
    inspect=inspect,
    quota=quota,
    program=_PROGRAM.name,
    models=ModelRules(agent="codex", defaults=OPENAI_DEFAULTS, default_thinking="medium", cli_ids=("codex",)),
)
