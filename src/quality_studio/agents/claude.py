"""The agent that runs Claude Code."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from quality_studio.agents.claude_output import is_cut_off, is_quota_response, read_quota, read_reply
from quality_studio.agents.claude_provider import choose_provider
from quality_studio.agents.contract import (
    Agent,
    AgentSpec,
    Health,
    Quota,
    Request,
)
from quality_studio.agents.program import (
    Launch,
    Program,
    as_message,
)
from quality_studio.agents.shared_login import login_lock
from quality_studio.agents.user_settings import Provider, environment_without
from quality_studio.catalog.rules import ModelRules

_PROGRAM = Program("claude", "@anthropic-ai/claude-code")
_FLAGS = (
    "-p --output-format stream-json --verbose --safe-mode --setting-sources= --strict-mcp-config "
    "--disable-slash-commands --no-session-persistence --tools= --settings settings.json"
)
_LEAN_ENV = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # else `@path` in reviewed text sends that file
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_DISABLE_ENVIRONMENT_INFO": "1",
    "CLAUDE_CODE_DISABLE_CURRENT_DATE": "1",
    "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK": "1",
    "CLAUDE_CODE_DISABLE_REFUSAL_FALLBACK": "1",
    "CLAUDE_CODE_DISABLE_REFUSAL_RETRY": "1",
    "DISABLE_PROMPT_CACHING": "1",  # a cache write costs extra, and no later call has the same prompt
    "CLAUDE_CODE_RETRY_WATCHDOG": "0",
    "CLAUDE_CODE_MAX_RETRIES": "0",
    "MAX_STRUCTURED_OUTPUT_RETRIES": "1",  # counts the first attempt too
}
# Set when this tool is itself run by Claude Code. They would tie the reviewer to that session and its repository.
_SESSION_VARIABLES = (
    "CLAUDECODE",
    "CLAUDE_PROJECT_DIR",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_LAUNCHED_BY_",
    "CLAUDE_CODE_CHILD_",
    "CLAUDE_CODE_MESSAGING_",
)


def connect(base_url: str | None) -> Agent:
    _PROGRAM.path()  # a missing program is reported before any fault in its settings
    provider = choose_provider(base_url)
    read = partial(read_reply, provider.login_advice)
    ask = _PROGRAM.make_ask(partial(_prepare, provider), read, shares_login=provider.shares_login)
    return Agent("claude", provider.destination, ask, shares_login=provider.shares_login)


def inspect() -> Health:
    return _PROGRAM.inspect(connect)


async def _prepare(provider: Provider, request: Request, folder: Path) -> Launch:
    arguments = [*_FLAGS.split(), "--max-turns", "1", "--system-prompt-file", "system.md", "--model", request.model]
    arguments += ["--include-partial-messages", "--json-schema", _schema_argument(request.schema)]
    if request.thinking:
        arguments += ["--effort", request.thinking]
    return Launch(
        arguments=arguments,
        env=_environment(provider, folder),
        stdin=as_message(request.prompt),
        files={"system.md": request.system.encode(), "settings.json": _settings_file(provider)},
        stop_at=is_cut_off,
    )


def _environment(provider: Provider, folder: Path) -> dict[str, str]:
    env = environment_without(provider.env, *_SESSION_VARIABLES) | _LEAN_ENV
    if not provider.uses_home:
        env["CLAUDE_CONFIG_DIR"] = str(folder / "home")
    return env


def _settings_file(provider: Provider) -> bytes:
    settings = dict(provider.settings)
    settings["env"] = settings.get("env", {}) | _LEAN_ENV
    return msgspec.json.encode(settings)


def _schema_argument(schema: dict[str, Any]) -> str:
    """Returns the schema as JSON. What cmd.exe would act on is escaped, since npm installs a batch file on Windows."""
    text = json.dumps(schema, separators=(",", ":"))
    for character in "&|<>^%!":
        text = text.replace(character, f"\\u{ord(character):04x}")
    return text


async def quota() -> Quota:
    provider = choose_provider(None)
    async with login_lock(_PROGRAM.name):
        outcome = await _PROGRAM.query(partial(_prepare_quota_query, provider))
    return read_quota(outcome)


def _prepare_quota_query(provider: Provider, folder: Path) -> Launch:
    message = {"type": "control_request", "request_id": "1", "request": {"subtype": "get_usage"}}
    return Launch(
        arguments=[*_FLAGS.split(), "--input-format", "stream-json"],
        env=_environment(provider, folder),
        stdin=json.dumps(message) + "\n",
        files={"settings.json": _settings_file(provider)},
        stop_at=is_quota_response,
        keep_stdin_open=True,
    )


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
