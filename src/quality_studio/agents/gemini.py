"""The Gemini CLI. It keeps the user's own settings; those of the scratch folder switch the extras off."""

import io
import os
from functools import partial
from pathlib import Path
from typing import Any

import json5
import msgspec
from dotenv import dotenv_values

from quality_studio.agents.contract import Agent, AgentSpec, Failure, Health, Reply, Request
from quality_studio.agents.endpoints import checked, key_advice, key_from, shown, without_version
from quality_studio.agents.failures import failure, reset_time
from quality_studio.agents.program import Launch, Program, as_message, last_words, unless_cut_off
from quality_studio.agents.user_settings import Provider, path_from, read_settings, refusal
from quality_studio.catalog.rules import ModelRules
from quality_studio.formats.record import Record
from quality_studio.formats.usage import Usage
from quality_studio.system.process import Outcome

_PROGRAM = Program("gemini", "@google/gemini-cli")
_FLAGS = "-o json --skip-trust -e none --allowed-mcp-server-names none"
_LEAN = {
    "tools": {"core": ["glob"]},  # an empty list is sent in a form that the API is reported to refuse
    "skills": {"enabled": False},
    "hooksConfig": {"enabled": False},
    "experimental": {"enableAgents": False},
    "privacy": {"usageStatisticsEnabled": False},
    "context": {"includeDirectoryTree": False, "fileName": "NO_SUCH_FILE.md"},
    "general": {"enableAutoUpdate": False, "maxAttempts": 1},
    "model": {"maxSessionTurns": 1},
}
_API_KEY = "gemini-api-key"
_LOGIN_EXIT_CODE = 41


class _Auth(Record, frozen=True):
    selected_type: str | None = None


class _Security(Record, frozen=True):
    auth: _Auth = _Auth()


class _Settings(Record, frozen=True):
    security: _Security = _Security()


class _Tokens(Record, frozen=True):
    prompt: int = 0
    candidates: int = 0
    cached: int = 0
    thoughts: int = 0


class _Model(Record, frozen=True):
    tokens: _Tokens


class _Stats(Record, frozen=True):
    models: dict[str, _Model] = msgspec.field(default_factory=dict)


class _Error(Record, frozen=True):
    message: str
    code: int | str | None = None


class _Output(Record, frozen=True):
    response: str | None = None
    stats: _Stats = _Stats()
    error: _Error | None = None


def connect(base_url: str | None) -> Agent:
    _PROGRAM.path()
    provider = _endpoint(without_version(checked(base_url))) if base_url else _configured()
    ask = _PROGRAM.asker(partial(_prepare, provider), partial(_read, provider.login))
    return Agent("gemini", provider.destination, ask)


def inspect() -> Health:
    return _PROGRAM.inspect(connect)


def _endpoint(url: str) -> Provider:
    env = {name: value for name, value in os.environ.items() if not name.startswith(("GOOGLE_", "GEMINI_"))}
    env |= {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": key_from("GEMINI_API_KEY")}
    return Provider(shown(url), key_advice("GEMINI_API_KEY"), env, _selecting(_API_KEY), uses_home=False)


def _configured() -> Provider:
    home = path_from("GEMINI_CLI_HOME", Path.home())
    auth = read_settings(home / ".gemini" / "settings.json", json5.loads, _Settings).security.auth.selected_type
    file = next(filter(Path.is_file, (home / ".gemini" / ".env", home / ".env")), home / ".gemini" / ".env")
    stored = read_settings(file, lambda text: dotenv_values(stream=io.StringIO(text)), dict[str, str | None])
    env = {name: value for name, value in stored.items() if value} | dict(os.environ)
    auth = auth or _auth_from(env)
    name, variable = {
        "vertex-ai": ("Google Vertex AI", "GOOGLE_VERTEX_BASE_URL"),
        _API_KEY: ("Google's Gemini API", "GOOGLE_GEMINI_BASE_URL"),
        "gateway": ("Google's Gemini API", "GOOGLE_GEMINI_BASE_URL"),
    }.get(auth or _API_KEY, ("Google, with your Gemini login", "CODE_ASSIST_ENDPOINT"))
    if env.get("GOOGLE_GEMINI_BASE_URL") and not env.get(variable):
        cause = f"GOOGLE_GEMINI_BASE_URL is set, but Gemini's login ({auth}) would not use it."
        raise refusal(cause, "Pass the address as --base-url, or unset the variable.")
    destination = shown(env[variable]) if env.get(variable) else name
    return Provider(destination, "Set GEMINI_API_KEY, or run `gemini` once to log in.", env, _selecting(auth))


def _selecting(auth: str | None) -> dict[str, Any]:
    return {"security": {"auth": {"selectedType": auth}}} if auth else {}


def _auth_from(env: dict[str, str]) -> str | None:
    for variable, auth in (("GOOGLE_GENAI_USE_GCA", "oauth-personal"), ("GOOGLE_GENAI_USE_VERTEXAI", "vertex-ai")):
        if env.get(variable) == "true":
            return auth
    return _API_KEY if env.get("GEMINI_API_KEY") else None


async def _prepare(provider: Provider, request: Request, folder: Path) -> Launch:
    generation: dict[str, Any] = {"responseMimeType": "application/json", "responseJsonSchema": request.schema}
    if request.thinking:
        generation["thinkingConfig"] = {"thinkingLevel": request.thinking.upper()}
    # Matched by scope, because Gemini renames some models before it looks for overrides.
    override = {"match": {"overrideScope": "core"}, "modelConfig": {"generateContentConfig": generation}}
    settings = {**_LEAN, **provider.settings, "modelConfigs": {"customOverrides": [override]}}
    env = provider.env | {
        "GEMINI_SYSTEM_MD": str(folder / "system.md"),
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
        "GEMINI_CLI_NO_RELAUNCH": "true",
        "NO_BROWSER": "true",
        **({} if provider.uses_home else {"GEMINI_CLI_HOME": str(folder / "tmp")}),
    }
    files = {
        "system.md": request.system.encode(),
        ".gemini/settings.json": msgspec.json.encode(settings),
        ".gemini/.env": b"",  # ends Gemini's search of the folders above
        ".geminiignore": b"*\n",  # so that `@name` in reviewed text matches no file
    }
    return Launch([*_FLAGS.split(), "-m", request.model], env, as_message(request.prompt), files)


def _read(login: str, outcome: Outcome) -> Reply | Failure:
    output = _document(outcome.stdout) or _document(outcome.stderr) or _Output()
    usage = Usage.sum(_usage(model.tokens) for model in output.stats.models.values() if model.tokens.prompt)
    if output.response is not None and not output.error:
        return unless_cut_off(Reply(output.response, usage, next(reversed(output.stats.models), None)))
    error = output.error or _Error(last_words(outcome))
    status = error.code if isinstance(error.code, int) and 300 <= error.code < 600 else None
    if outcome.code == _LOGIN_EXIT_CODE:
        status = 401
    return failure(error.message, status, login, usage=usage, resets_at=reset_time(error.message))


def _document(output: bytes) -> _Output | None:
    """The indented JSON object that ends the output."""
    try:
        return msgspec.json.decode(output[output.rfind(b"\n{\n") + 1 :], type=_Output)
    except ValueError:
        return None


def _usage(tokens: _Tokens) -> Usage:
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
