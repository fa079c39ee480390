"""The agent that runs the Gemini CLI. The user's own settings are kept; ours switch the extras off."""

import re
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from quality_studio.agents.contract import Agent, AgentSpec, Health, Request
from quality_studio.agents.gemini_output import logged_usage, read_reply
from quality_studio.agents.gemini_provider import choose_provider, user_home, uses_code_assist
from quality_studio.agents.program import Launch, Program, as_message
from quality_studio.agents.user_settings import Provider
from quality_studio.catalog.rules import ModelRules

_PROGRAM = Program("gemini", "@google/gemini-cli")
_FLAGS = "-o json --skip-trust -e none --allowed-mcp-server-names none"
_LEAN_SETTINGS = {
    # An empty list is sent in a form that the API is reported to refuse. `_settings_file` takes this one tool away.
    "tools": {"core": ["glob"]},
    "skills": {"enabled": False},
    "hooksConfig": {"enabled": False},
    "experimental": {"enableAgents": False},
    "privacy": {"usageStatisticsEnabled": False},
    "context": {"includeDirectoryTree": False, "fileName": "NO_SUCH_FILE.md"},
    "general": {"enableAutoUpdate": False, "maxAttempts": 1},
    "model": {"maxSessionTurns": 1},
}


def connect(base_url: str | None) -> Agent:
    _PROGRAM.path()  # a missing program is reported before any fault in its settings
    provider = choose_provider(base_url)
    read = partial(read_reply, provider.login_advice)
    ask = _PROGRAM.make_ask(partial(_prepare, provider), read, shares_login=provider.shares_login)
    return Agent("gemini", provider.destination, ask, shares_login=provider.shares_login)


def inspect() -> Health:
    return _PROGRAM.inspect(connect)


async def _prepare(provider: Provider, request: Request, folder: Path) -> Launch:
    env = provider.env | {
        "GEMINI_SYSTEM_MD": str(folder / "system.md"),
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
        "GEMINI_CLI_NO_RELAUNCH": "true",
        "NO_BROWSER": "true",
    }
    if provider.uses_home:
        home = user_home()
    else:
        home = folder / "tmp"
        env["GEMINI_CLI_HOME"] = str(home)
    project = re.sub(r"[^a-z0-9]+", "-", folder.name.lower()).strip("-")  # Gemini's name for the scratch folder
    project_logs = home / ".gemini" / "tmp" / project
    files = {
        "system.md": request.system.encode(),
        ".gemini/settings.json": _settings_file(provider, request),
        ".gemini/.env": b"",  # ends Gemini's search of the folders above
        ".geminiignore": b"*\n",  # so that `@name` in reviewed text matches no file
    }
    arguments = [*_FLAGS.split(), "-m", request.model]
    return Launch(
        arguments=arguments,
        env=env,
        stdin=as_message(request.prompt),
        files=files,
        log_folders=(project_logs, home / ".gemini" / "history" / project),
        logged_usage=partial(logged_usage, project_logs),
    )


def _settings_file(provider: Provider, request: Request) -> bytes:
    generation: dict[str, Any] = {"responseMimeType": "application/json", "responseJsonSchema": request.schema}
    if request.thinking:
        generation["thinkingConfig"] = {"thinkingLevel": request.thinking.upper()}
    if uses_code_assist(provider):  # that client takes no extra fields, so the tool stays and its use is forbidden
        generation["toolConfig"] = {"functionCallingConfig": {"mode": "NONE"}}
    else:
        generation["httpOptions"] = {"extraBody": {"tools": []}}
    # Matched by scope, because Gemini renames some models before it looks for overrides.
    override = {"match": {"overrideScope": "core"}, "modelConfig": {"generateContentConfig": generation}}
    return msgspec.json.encode({**_LEAN_SETTINGS, **provider.settings, "modelConfigs": {"customOverrides": [override]}})


SPEC = AgentSpec(
    connect=connect,
    inspect=inspect,
    program=_PROGRAM.name,
    overhead_tokens=85,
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
