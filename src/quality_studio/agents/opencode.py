"""opencode. It keeps the user's own settings, and with them their providers; ours switch the extras off."""

import json
import os
import re
from functools import partial
from pathlib import Path
from typing import Any

import json5
import msgspec

from quality_studio.agents.contract import Agent, AgentSpec, Failure, Health, Reply, Request
from quality_studio.agents.endpoints import checked, key_advice, key_from, shown, with_version
from quality_studio.agents.failures import cut_off, failure, reset_time, seconds_to_wait
from quality_studio.agents.program import Launch, Program, as_message, events, last_words, schema_instruction
from quality_studio.agents.user_settings import path_from, read_settings, refusal
from quality_studio.catalog.rules import ModelRules
from quality_studio.errors import QualityError
from quality_studio.formats.record import Record
from quality_studio.formats.usage import Usage
from quality_studio.system.process import Outcome
from quality_studio.system.text import decode

_PROGRAM = Program("opencode", "opencode-ai")
_NAME = "quality-review"  # of our agent, and of the provider behind --base-url
_FLAGS = f"run --format json --agent {_NAME} --title review --print-logs --log-level ERROR"
_OFF = "PROJECT_CONFIG CLAUDE_CODE EXTERNAL_SKILLS MODELS_FETCH AUTOUPDATE LSP_DOWNLOAD AUTOCOMPACT"
_VERDICT_SECONDS = 1  # a final error follows its log line at once; the first retry waits two seconds
_KEY_VARIABLE = "QUALITY_OPENCODE_KEY"


class _Options(msgspec.Struct):
    url: str | None = msgspec.field(default=None, name="baseURL")


class _Provider(msgspec.Struct):
    options: _Options = msgspec.field(default_factory=_Options)


class _Settings(msgspec.Struct):
    provider: dict[str, _Provider] = {}
    mcp: dict[str, Any] = {}


class _Cache(Record, frozen=True):
    read: int = 0
    write: int = 0


class _Tokens(Record, frozen=True):
    input: int = 0
    output: int = 0
    reasoning: int = 0
    cache: _Cache = _Cache()


class _Part(Record, frozen=True):
    text: str = ""
    reason: str = ""
    tokens: _Tokens = _Tokens()


class _Problem(Record, frozen=True):
    message: str = ""
    status_code: int | None = None
    response_headers: dict[str, str] = msgspec.field(default_factory=dict)
    response_body: str = ""


class _Error(Record, frozen=True):
    name: str = ""
    data: _Problem = _Problem()


class _Event(Record, frozen=True):
    type: str
    part: _Part = _Part()
    error: _Error | None = None


def connect(base_url: str | None) -> Agent:
    _PROGRAM.path()
    url = with_version(checked(base_url)) if base_url else None
    destination, settings = (shown(url), {}) if url else _configured()
    login = key_advice("OPENAI_API_KEY") if url else "Run `opencode auth login`."
    ask = _PROGRAM.asker(partial(_prepare, url, settings), partial(_read, login))
    return Agent("opencode", destination, ask)


def inspect() -> Health:
    return _PROGRAM.inspect(connect)


def _configured() -> tuple[str, dict[str, Any]]:
    """The destination, and the user's inline settings with their MCP servers switched off."""
    folders = [path_from("XDG_CONFIG_HOME", Path.home() / ".config") / "opencode", Path.home() / ".opencode"]
    folders.append(path_from("OPENCODE_CONFIG_DIR", folders[0]))
    files = [folder / name for folder in folders for name in ("config.json", "opencode.json", "opencode.jsonc")]
    files.insert(3, path_from("OPENCODE_CONFIG", files[0]))
    layers = [read_settings(file, json5.loads, _Settings) for file in dict.fromkeys(files)]
    try:
        inline: Any = json5.loads(os.environ.get("OPENCODE_CONFIG_CONTENT") or "{}")
        layers.append(msgspec.convert(inline, _Settings))
    except ValueError as error:
        raise refusal(f"OPENCODE_CONFIG_CONTENT cannot be read ({error}).", "Repair the variable.") from error
    urls = {name: url for name in ("openai", "anthropic") if (url := os.environ.get(f"{name.upper()}_BASE_URL"))}
    urls |= {name: url for layer in layers for name, entry in layer.provider.items() if (url := entry.options.url)}
    own = ", ".join(f"{name} is {shown(url)}" for name, url in urls.items())
    servers = {name: {"enabled": False} for layer in layers for name in layer.mcp}
    return "the provider that the model's name begins with" + (f" ({own})" if own else ""), inline | {"mcp": servers}


async def _prepare(url: str | None, inline: dict[str, Any], request: Request, folder: Path) -> Launch:
    reviewer = {
        "mode": "primary",
        "prompt": "{file:" + (folder / "system.md").as_posix() + "}",
        "permission": {"*": "deny"},
    }
    settings = inline | {"snapshot": False, "share": "disabled", "autoupdate": False, "agent": {_NAME: reviewer}}
    env, model = dict(os.environ), request.model
    if url:
        # An empty home holds no login that could reach the endpoint.
        env = {name: value for name, value in env.items() if not name.startswith("OPENCODE_")}
        env |= {f"XDG_{part}_HOME": str(folder / "tmp") for part in ("CONFIG", "DATA", "STATE")}
        env[_KEY_VARIABLE] = key_from("OPENAI_API_KEY")
        settings["provider"], model = {_NAME: _endpoint(url, request)}, f"{_NAME}/{model}"
    env |= {f"OPENCODE_DISABLE_{part}": "1" for part in _OFF.split()}
    env["OPENCODE_CONFIG_CONTENT"] = json.dumps(settings)
    arguments = [*_FLAGS.split(), "--dir", str(folder), "-m", model]
    arguments += ["--pure"] if url else []  # otherwise the user's plugins stay, since one may be their gateway
    arguments += ["--variant", request.thinking] if request.thinking else []
    files = {"system.md": schema_instruction(request).encode()}
    return Launch(arguments, env, as_message(request.prompt), files, stop_at=_is_failure, stop_delay=_VERDICT_SECONDS)


def _endpoint(url: str, request: Request) -> dict[str, Any]:
    variants = {request.thinking: {"reasoningEffort": request.thinking}} if request.thinking else {}
    return {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": url, "apiKey": "{env:" + _KEY_VARIABLE + "}"},
        "models": {request.model: {"variants": variants}},
    }


def _is_failure(line: bytes) -> bool:
    """No setting stops opencode's retries, and only its log tells of the first failure."""
    return b"stream error" in line and not line.startswith(b"{")


def _read(login: str, outcome: Outcome) -> Reply | Failure:
    seen = list(events(outcome.stdout, _Event))
    steps = [event.part for event in seen if event.type == "step_finish"]
    usage = Usage.sum(_usage(step.tokens) for step in steps if step.tokens != _Tokens())
    error = next((event.error for event in seen if event.error), None)
    if steps and steps[-1].reason == "length":
        return cut_off(usage)
    if steps and not error:
        return Reply(next((event.part.text for event in reversed(seen) if event.type == "text"), ""), usage)
    if error and error.name != "UnknownError":
        problem = error.data
        return failure(
            problem.message or error.name,
            problem.status_code,
            login,
            usage=usage,
            retry_after=seconds_to_wait(problem.response_headers.get("retry-after")),
            resets_at=reset_time(problem.response_body),
        )
    logged = re.search(r'error="(?:AI_APICallError: )?((?:[^"\\]|\\.)*)"', decode(outcome.stderr))
    said = logged[1] if logged else error.data.message if error else last_words(outcome)
    return failure(said, None, login, usage=usage, otherwise="server" if outcome.ending == "stopped" else "setup")


def _usage(tokens: _Tokens) -> Usage:
    return Usage(
        input_tokens=tokens.input + tokens.cache.read + tokens.cache.write,
        output_tokens=tokens.output + tokens.reasoning,
        cached_input_tokens=tokens.cache.read,
        cache_write_tokens=tokens.cache.write,
        reasoning_output_tokens=tokens.reasoning,
    )


def _check_model_name(model: str) -> None:
    if "/" not in model:
        raise QualityError(
            "bad-model", f"opencode needs a provider before {model}.", "Use provider/model, as `opencode models` lists."
        )


SPEC = AgentSpec(
    connect=connect,
    inspect=inspect,
    program=_PROGRAM.name,
    overhead_tokens=100,
    models=ModelRules(
        agent="opencode",
        defaults={  # the newest that its bundled list of models holds
            "light": "anthropic/claude-haiku-5-5",
            "balanced": "anthropic/claude-sonnet-5-5",
            "frontier": "anthropic/claude-opus-5-5",
        },
        check_model_name=_check_model_name,
        cli_ids=("opencode",),
    ),
)
