"""The agent that runs the Gemini CLI. The user's own settings are kept; ours switch the extras off."""

from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from quality_studio.agents.contract import (
    Agent,
    AgentSpec,
    Failure,
    Health,
    Reply,
    Request,
)
from quality_studio.agents.failures import classify_failure, reset_time
from quality_studio.agents.gemini_provider import choose_provider
from quality_studio.agents.program import (
    Launch,
    Program,
    as_message,
    error_text,
    unless_cut_off,
)
from quality_studio.agents.user_settings import Provider
from quality_studio.catalog.rules import ModelRules
from quality_studio.formats.record import Record
from quality_studio.formats.usage import Usage
from quality_studio.system.process import Outcome

_PROGRAM = Program("gemini", "@google/gemini-cli")
_FLAGS = "-o json --skip-trust -e none --allowed-mcp-server-names none"
_LEAN_SETTINGS = {
    "tools": {"core": ["glob"]},  # an empty list is sent in a form that the API is reported to refuse
    "skills": {"enabled": False},
    "hooksConfig": {"enabled": False},
    "experimental": {"enableAgents": False},
    "privacy": {"usageStatisticsEnabled": False},
    "context": {"includeDirectoryTree": False, "fileName": "NO_SUCH_FILE.md"},
    "general": {"enableAutoUpdate": False, "maxAttempts": 1},
    "model": {"maxSessionTurns": 1},
}
_LOGIN_EXIT_CODE = 41


class _GeminiTokens(Record, frozen=True):
    prompt: int = 0
    candidates: int = 0
    cached: int = 0
    thoughts: int = 0


class _ModelStats(Record, frozen=True):
    tokens: _GeminiTokens


class _GeminiStats(Record, frozen=True):
    models: dict[str, _ModelStats] = msgspec.field(default_factory=dict)


class _GeminiError(Record, frozen=True):
    message: str
    code: int | str | None = None


class _GeminiOutput(Record, frozen=True):
    response: str | None = None
    stats: _GeminiStats = _GeminiStats()
    error: _GeminiError | None = None


def connect(base_url: str | None) -> Agent:
    _PROGRAM.path()  # a missing program is reported before any fault in its settings
    provider = choose_provider(base_url)
    ask = _PROGRAM.make_ask(partial(_prepare, provider), partial(_read_reply, provider.login_advice))
    return Agent("gemini", provider.destination, ask)


def inspect() -> Health:
    return _PROGRAM.inspect(connect)


async def _prepare(provider: Provider, request: Request, folder: Path) -> Launch:
    env = provider.env | {
        "GEMINI_SYSTEM_MD": str(folder / "system.md"),
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
        "GEMINI_CLI_NO_RELAUNCH": "true",
        "NO_BROWSER": "true",
    }
    if not provider.uses_home:
        env["GEMINI_CLI_HOME"] = str(folder / "tmp")
    files = {
        "system.md": request.system.encode(),
        ".gemini/settings.json": _settings_file(provider, request),
        ".gemini/.env": b"",  # ends Gemini's search of the folders above
        ".geminiignore": b"*\n",  # so that `@name` in reviewed text matches no file
    }
    arguments = [*_FLAGS.split(), "-m", request.model]
    return Launch(arguments=arguments, env=env, stdin=as_message(request.prompt), files=files)


def _settings_file(provider: Provider, request: Request) -> bytes:
    generation: dict[str, Any] = {"responseMimeType": "application/json", "responseJsonSchema": request.schema}
    if request.thinking:
        generation["thinkingConfig"] = {"thinkingLevel": request.thinking.upper()}
    # Matched by scope, because Gemini renames some models before it looks for overrides.
    override = {"match": {"overrideScope": "core"}, "modelConfig": {"generateContentConfig": generation}}
    return msgspec.json.encode({**_LEAN_SETTINGS, **provider.settings, "modelConfigs": {"customOverrides": [override]}})


def _read_reply(login_advice: str, outcome: Outcome) -> Reply | Failure:
    output = _parse_output(outcome.stdout) or _parse_output(outcome.stderr) or _GeminiOutput()
    usage = Usage.sum(_usage(stats.tokens) for stats in output.stats.models.values() if stats.tokens.prompt)
    if output.response is not None and not output.error:
        models = list(output.stats.models)
        last_model = models[-1] if models else None
        return unless_cut_off(Reply(output.response, usage, last_model))

    error = output.error or _GeminiError(error_text(outcome))
    status = None
    if outcome.code == _LOGIN_EXIT_CODE:
        status = 401
    elif isinstance(error.code, int) and 300 <= error.code < 600:
        status = error.code
    return classify_failure(error.message, status, login_advice, usage=usage, resets_at=reset_time(error.message))


def _parse_output(output: bytes) -> _GeminiOutput | None:
    """Parses the indented JSON object that ends the output. Log lines may come before it."""
    start = output.rfind(b"\n{\n") + 1
    try:
        return msgspec.json.decode(output[start:], type=_GeminiOutput)
    except ValueError:
        return None


def _usage(tokens: _GeminiTokens) -> Usage:
    return Usage(
        input_tokens=tokens.prompt,
        output_tokens=tokens.candidates + tokens.thoughts,
        cached_input_tokens=tokens.cached,
        reasoning_output_tokens=tokens.thoughts,
    )


SPEC = AgentSpec(
    connect=connect,
    inspect=inspect,
    program=_PROGRAM.name,
    overhead_tokens=355,
    models=ModelRules(
        agent="gemini",
        defaults={
            "light": "gemini-3.5-flash-lite",
            "balanced": "gemini-3.8-flash",
            "frontier": "gemini-3.1-pro-preview",
        },
        cli_ids=("gemini", "gemini-cli"),
    ),
)
