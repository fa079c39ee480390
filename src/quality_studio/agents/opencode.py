"""The agent that runs opencode. The user's own settings and providers are kept; ours switch the extras off."""

import json
import os
from functools import partial
from pathlib import Path
from typing import Any

import json5
import msgspec

from quality_studio.agents.contract import (
    Agent,
    AgentSpec,
    Health,
    Request,
)
from quality_studio.agents.endpoints import (
    checked_url,
    key_advice,
    key_from,
    redacted_url,
    with_version,
)
from quality_studio.agents.opencode_output import is_logged_failure, read_reply
from quality_studio.agents.program import (
    Launch,
    Program,
    as_message,
    schema_instruction,
)
from quality_studio.agents.user_settings import environment_without, path_from, read_settings, settings_error
from quality_studio.catalog.rules import ModelRules
from quality_studio.errors import QualityError

_PROGRAM = Program("opencode", "opencode-ai")
_NAME = "quality-review"  # of our agent, and of the provider behind --base-url
_FLAGS = f"run --format json --agent {_NAME} --title review --print-logs --log-level ERROR"
_FEATURES_OFF = "PROJECT_CONFIG CLAUDE_CODE EXTERNAL_SKILLS MODELS_FETCH AUTOUPDATE LSP_DOWNLOAD AUTOCOMPACT"
_FINAL_ERROR_SECONDS = 1  # a final error follows its log line at once; the first retry waits two seconds
_KEY_VARIABLE = "QUALITY_OPENCODE_KEY"


class _ProviderOptions(msgspec.Struct):
    url: str | None = msgspec.field(default=None, name="baseURL")


class _ProviderEntry(msgspec.Struct):
    options: _ProviderOptions = msgspec.field(default_factory=_ProviderOptions)


class _OpencodeSettings(msgspec.Struct):
    provider: dict[str, _ProviderEntry] = {}
    mcp: dict[str, Any] = {}


def connect(base_url: str | None) -> Agent:
    _PROGRAM.path()  # a missing program is reported before any fault in its settings
    url = None
    settings: dict[str, Any] = {}
    if base_url:
        url = with_version(checked_url(base_url))
        destination = redacted_url(url)
        login_advice = key_advice("OPENAI_API_KEY")
    else:
        layers = [read_settings(path, json5.loads, _OpencodeSettings) for path in _settings_paths()]
        settings, inline_layer = _inline_settings()
        layers.append(inline_layer)
        settings["mcp"] = _mcp_servers_off(layers)
        destination = _destination(layers)
        login_advice = "Run `opencode auth login`."
    ask = _PROGRAM.make_ask(partial(_prepare, url, settings), partial(read_reply, login_advice))
    return Agent("opencode", destination, ask)


def inspect() -> Health:
    return _PROGRAM.inspect(connect)


def _settings_paths() -> list[Path]:
    """Returns the user's settings files, each once. A later one outranks an earlier one."""
    config_folder = path_from("XDG_CONFIG_HOME", Path.home() / ".config") / "opencode"
    custom_folder = path_from("OPENCODE_CONFIG_DIR", config_folder)
    paths = _settings_paths_in(config_folder)
    paths.append(path_from("OPENCODE_CONFIG", paths[0]))
    paths += _settings_paths_in(Path.home() / ".opencode")
    paths += _settings_paths_in(custom_folder)
    return list(dict.fromkeys(paths))


def _settings_paths_in(folder: Path) -> list[Path]:
    return [folder / "config.json", folder / "opencode.json", folder / "opencode.jsonc"]


def _inline_settings() -> tuple[dict[str, Any], _OpencodeSettings]:
    """Returns the settings in OPENCODE_CONFIG_CONTENT: all of them, and the part that is read here."""
    try:
        settings: Any = json5.loads(os.environ.get("OPENCODE_CONFIG_CONTENT") or "{}")
        return settings, msgspec.convert(settings, _OpencodeSettings)
    except ValueError as error:
        raise settings_error(f"OPENCODE_CONFIG_CONTENT cannot be read ({error}).", "Repair the variable.") from error


def _mcp_servers_off(layers: list[_OpencodeSettings]) -> dict[str, Any]:
    servers = {}
    for layer in layers:
        for name in layer.mcp:
            servers[name] = {"enabled": False}
    return servers


def _destination(layers: list[_OpencodeSettings]) -> str:
    """Describes where code goes. The model's name decides that, so every address that the user has set is listed."""
    urls = {}
    for provider in ("openai", "anthropic"):
        if url := os.environ.get(f"{provider.upper()}_BASE_URL"):
            urls[provider] = url
    for layer in layers:
        for provider, entry in layer.provider.items():
            if entry.options.url:
                urls[provider] = entry.options.url
    destination = "the provider that the model's name begins with"
    if urls:
        addresses = ", ".join(f"{provider} is {redacted_url(url)}" for provider, url in urls.items())
        destination += f" ({addresses})"
    return destination


async def _prepare(url: str | None, user_settings: dict[str, Any], request: Request, folder: Path) -> Launch:
    reviewer = {
        "mode": "primary",
        "prompt": "{file:" + (folder / "system.md").as_posix() + "}",
        "permission": {"*": "deny"},
    }
    settings = user_settings | {"snapshot": False, "share": "disabled", "autoupdate": False, "agent": {_NAME: reviewer}}
    arguments = [*_FLAGS.split(), "--dir", str(folder)]
    if url:
        env = _endpoint_environment(folder)
        settings["provider"] = {_NAME: _endpoint_provider(url, request)}
        arguments += ["-m", f"{_NAME}/{request.model}", "--pure"]
    else:
        env = dict(os.environ)
        arguments += ["-m", request.model]  # without --pure the user's plugins stay, since one may be their gateway
    if request.thinking:
        arguments += ["--variant", request.thinking]
    for feature in _FEATURES_OFF.split():
        env[f"OPENCODE_DISABLE_{feature}"] = "1"
    env["OPENCODE_CONFIG_CONTENT"] = json.dumps(settings)
    return Launch(
        arguments=arguments,
        env=env,
        stdin=as_message(request.prompt),
        files={"system.md": schema_instruction(request).encode()},
        stop_at=is_logged_failure,
        stop_delay=_FINAL_ERROR_SECONDS,
    )


def _endpoint_environment(folder: Path) -> dict[str, str]:
    """Returns an environment with an empty home, which holds no login that could reach the endpoint."""
    env = environment_without(os.environ, "OPENCODE_")
    for variable in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"):
        env[variable] = str(folder / "tmp")
    env[_KEY_VARIABLE] = key_from("OPENAI_API_KEY")
    return env


def _endpoint_provider(url: str, request: Request) -> dict[str, Any]:
    variants = {}
    if request.thinking:
        variants[request.thinking] = {"reasoningEffort": request.thinking}
    return {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": url, "apiKey": "{env:" + _KEY_VARIABLE + "}"},
        "models": {request.model: {"variants": variants}},
    }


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
