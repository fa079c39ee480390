"""Carries the user's own provider into a Claude Code that ignores the rest of their settings."""

import json
import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from quality_studio.agents.endpoints import checked_url, key_advice, key_from, redacted_url, without_version
from quality_studio.agents.program_proxy import PROXY_VARIABLES, UNKNOWN_HOST, ProxyRules, with_proxy
from quality_studio.agents.user_settings import Provider, environment_without, path_from, read_settings, settings_error

if sys.platform == "darwin":
    _MANAGED_FOLDER = Path("/Library/Application Support/ClaudeCode")
elif sys.platform == "win32":
    _MANAGED_FOLDER = Path("C:/Program Files/ClaudeCode")
else:
    _MANAGED_FOLDER = Path("/etc/claude-code")

# The prefixes of the user's settings that are about provider and login.
_CARRIED = ("apiKeyHelper", "customHeadersHelper", "proxyAuthHelper", "aws", "gcp", "forceLogin", "modelOverrides")
_ROUTING_VARIABLES = ("ANTHROPIC_", "CLAUDE_CODE_USE_", "CLAUDE_CODE_OAUTH_", "CLAUDE_CODE_HOST_", "CLAUDE_CODE_API_")
_CREDENTIAL_VARIABLES = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")
# For each switch CLAUDE_CODE_USE_*: the cloud's name, and the variable that overrides its address.
_CLOUDS = {
    "BEDROCK": ("Amazon Bedrock", "ANTHROPIC_BEDROCK_BASE_URL"),
    "FOUNDRY": ("Microsoft Foundry", "ANTHROPIC_FOUNDRY_BASE_URL"),
    "ANTHROPIC_AWS": ("Claude on AWS", "ANTHROPIC_AWS_BASE_URL"),
    "ANTHROPIC_GOOGLE_CLOUD": ("Claude on Google Cloud", "ANTHROPIC_GOOGLE_CLOUD_BASE_URL"),
    "MANTLE": ("Amazon Bedrock", "ANTHROPIC_BEDROCK_MANTLE_BASE_URL"),
    "VERTEX": ("Google Vertex AI", "ANTHROPIC_VERTEX_BASE_URL"),
}


def choose_provider(base_url: str | None) -> Provider:
    """Returns the endpoint of --base-url, or else the provider that the user has set up in Claude Code."""
    managed = _managed_variables()
    rules = ProxyRules(order=("https", "http"), fixed=managed, fixed_in="Claude Code's managed settings")
    provider = with_proxy(_provider_without_proxy(base_url, managed), rules)
    # Settings outrank the environment in Claude Code, so the proxy variables must stand in both.
    variables = dict(provider.settings.get("env", {}))
    for name in (*variables, *provider.env):
        if name.lower() in PROXY_VARIABLES:
            variables[name] = provider.env.get(name, "")
    return replace(provider, settings=provider.settings | {"env": variables})


def _provider_without_proxy(base_url: str | None, managed: dict[str, str]) -> Provider:
    settings = _read(path_from("CLAUDE_CONFIG_DIR", Path.home() / ".claude") / "settings.json")
    state = _read(path_from("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json")
    env = {**os.environ, **_variables(state), **_variables(settings)}
    if base_url:
        if any(name.endswith("_BASE_URL") or name.startswith("CLAUDE_CODE_USE_") for name in managed):
            raise settings_error(
                "This machine's managed Claude Code settings fix the provider.", "Leave out --base-url."
            )
        return _endpoint_provider(without_version(checked_url(base_url)), env)
    carried = {name: value for name, value in settings.items() if name.startswith(_CARRIED)}
    # Settings outrank the environment in Claude Code, so the user's must be passed as settings to keep their rank.
    carried["env"] = _variables(settings)
    destination, url = _destination(env | managed)
    return Provider(
        destination=destination,
        urls=(url,),
        login_advice="Run `claude auth login`, or check your API key.",
        env=env,
        settings=carried,
        shares_login=not any(env.get(variable) for variable in _CREDENTIAL_VARIABLES),
    )


def _endpoint_provider(url: str, user_env: dict[str, str]) -> Provider:
    env = environment_without(user_env, *_ROUTING_VARIABLES)
    env["ANTHROPIC_BASE_URL"] = url
    env["ANTHROPIC_API_KEY"] = key_from("ANTHROPIC_API_KEY")
    return Provider(
        destination=redacted_url(url),
        urls=(url,),
        login_advice=key_advice("ANTHROPIC_API_KEY"),
        env=env,
        settings={},
        uses_home=False,
    )


def _destination(env: dict[str, str]) -> tuple[str, str]:
    """Returns where the code goes, in words and as an address."""
    for switch, (cloud, url_variable) in _CLOUDS.items():
        if env.get(f"CLAUDE_CODE_USE_{switch}", "").strip().lower() in ("1", "true", "yes", "on"):
            if url := env.get(url_variable):
                return f"{redacted_url(url)} ({cloud})", url
            return cloud, UNKNOWN_HOST
    if url := env.get("ANTHROPIC_BASE_URL"):
        return redacted_url(url), url
    return "Anthropic, or the gateway that you logged Claude Code in to", "https://api.anthropic.com"


def _managed_variables() -> dict[str, str]:
    """Returns the variables that an administrator has set. Claude Code applies them itself, above everything else."""
    variables = _variables(_read(_MANAGED_FOLDER / "managed-settings.json"))
    for path in sorted(_MANAGED_FOLDER.glob("managed-settings.d/*.json")):
        variables |= _variables(_read(path))
    return variables


def _read(path: Path) -> dict[str, Any]:
    settings = read_settings(path, json.loads, dict[str, Any])
    if not isinstance(settings.get("env", {}), dict):
        raise settings_error(f"`env` in {path} is not an object.", "Repair the file.")
    return settings


def _variables(settings: dict[str, Any]) -> dict[str, str]:
    """Returns the `env` of a settings file, with every value as text."""
    variables = {}
    for name, value in settings.get("env", {}).items():
        variables[name] = value if isinstance(value, str) else json.dumps(value)
    return variables
