"""The agent that runs the Codex CLI."""

import asyncio
import json
import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from quality_studio.agents.codex_log import LOG_FILTER
from quality_studio.agents.codex_output import QUOTA_REQUEST_ID, is_quota_response, is_retry, read_quota, read_reply
from quality_studio.agents.codex_provider import VERSION_VARIABLE, choose_provider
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
    error_text,
)
from quality_studio.agents.shared_login import login_lock
from quality_studio.agents.user_settings import Provider
from quality_studio.catalog.builtin import OPENAI_DEFAULTS
from quality_studio.catalog.rules import ModelRules
from quality_studio.errors import QualityError
from quality_studio.system.text import printable

_PROGRAM = Program("codex", "@openai/codex")
_FLAGS = "exec --json --skip-git-repo-check --ephemeral --ignore-user-config --ignore-rules -s read-only"
_FEATURES_OFF = (
    "shell_tool unified_exec view_image multi_agent apps plugins hooks goals image_generation sleep_tool tool_suggest "
    "shell_snapshot browser_use computer_use unbounded_connection_retries enable_request_compression"
)
_LEAN_SETTINGS = {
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


class _CodexCatalog(msgspec.Struct):
    models: list[dict[str, Any]]


@dataclass(frozen=True, kw_only=True)
class _Installation:
    version: str
    catalog: bytes


def connect(base_url: str | None) -> Agent:
    _PROGRAM.path()  # a missing program is reported before any fault in its settings
    provider = choose_provider(base_url)
    installation = None  # read at the first call, since connecting starts no process
    reading = asyncio.Lock()

    async def prepare(request: Request, folder: Path) -> Launch:
        nonlocal installation
        async with reading:
            if installation is None:
                installation = _Installation(catalog=await _catalog_without_tools(), version=await _PROGRAM.version())
        return _launch(provider, installation, request, folder)

    ask = _PROGRAM.make_ask(prepare, partial(read_reply, provider.login_advice), shares_login=provider.shares_login)
    return Agent("codex", provider.destination, ask, shares_login=provider.shares_login)


def inspect() -> Health:
    return _PROGRAM.inspect(connect)


async def _catalog_without_tools() -> bytes:
    """Returns Codex's own list of models with their tools removed. Most get tools from it, whatever the flags say."""

    def prepare(folder: Path) -> Launch:
        return Launch(arguments=["debug", "models", "--bundled"], env={**os.environ, "CODEX_HOME": str(folder)})

    outcome = await _PROGRAM.query(prepare)
    try:
        catalog = msgspec.json.decode(outcome.stdout, type=_CodexCatalog)
    except ValueError as error:
        cause = f"Codex did not list its models, so their tools cannot be removed: {printable(error_text(outcome))}"
        raise QualityError("program-not-started", cause, "Update it with `npm install -g @openai/codex`.") from error
    for model in catalog.models:
        model.update(_NO_TOOLS)
    return msgspec.json.encode(catalog)


def _launch(provider: Provider, installation: _Installation, request: Request, folder: Path) -> Launch:
    settings = _LEAN_SETTINGS | provider.settings
    settings["model_instructions_file"] = str(folder / "system.md")
    settings["model_catalog_json"] = str(folder / "models.json")
    if request.thinking:
        settings["model_reasoning_effort"] = request.thinking

    arguments = [*_FLAGS.split(), "-m", request.model, "--output-schema", "schema.json"]
    for name, value in settings.items():
        arguments += ["-c", f"{name}={_toml(value)}"]
    arguments.append("-")  # the prompt comes on standard input

    env = provider.env | {VERSION_VARIABLE: installation.version, "RUST_LOG": LOG_FILTER, "NO_COLOR": "1"}
    if not provider.uses_home:
        env["CODEX_HOME"] = str(folder)
    files = {
        "system.md": request.system.encode(),
        "schema.json": msgspec.json.encode(request.schema),
        "models.json": installation.catalog,
    }
    return Launch(arguments=arguments, env=env, stdin=request.prompt, files=files, stop_at=is_retry)


def _toml(value: object) -> str:
    """Returns the value as inline TOML."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(member)}" for key, member in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(_toml(member) for member in value) + "]"
    return json.dumps(value, ensure_ascii=False, default=str)


async def quota() -> Quota:
    messages = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "quality-studio", "version": "1"}}},
        {"method": "initialized"},
        {"id": QUOTA_REQUEST_ID, "method": "account/rateLimits/read"},
    ]
    launch = Launch(
        arguments=["app-server", "-c", "analytics.enabled=false", "-c", "features.plugins=false"],
        env=os.environ,
        stdin="".join(json.dumps(message) + "\n" for message in messages),
        stop_at=is_quota_response,
        keep_stdin_open=True,
    )
    async with login_lock(_PROGRAM.name):
        return read_quota(await _PROGRAM.query(lambda _: launch))


SPEC = AgentSpec(
    connect=connect,
    inspect=inspect,
    quota=quota,
    program=_PROGRAM.name,
    models=ModelRules(agent="codex", defaults=OPENAI_DEFAULTS, default_thinking="medium", cli_ids=("codex",)),
)
