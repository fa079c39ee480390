"""Carries the user's own provider into a Claude Code that ignores the rest of their settings."""

import json
import os
import sys
from pathlib import Path
from typing import Any

from quality_studio.agents.endpoints import checked, key_advice, key_from, shown, without_version
from quality_studio.agents.user_settings import Provider, path_from, read_settings, refusal

_MANAGED_FOLDER = Path(
    {"darwin": "/Library/Application Support/ClaudeCode", "win32": "C:/Program Files/ClaudeCode"}.get(
        sys.platform, "/etc/claude-code"
    )
)
_CARRIED = ("apiKeyHelper", "customHeadersHelper", "proxyAuthHelper", "aws", "gcp", "forceLogin", "modelOverrides")
_ROUTING_VARIABLES = ("ANTHROPIC_", "CLAUDE_CODE_USE_", "CLAUDE_CODE_OAUTH_", "CLAUDE_CODE_HOST_", "CLAUDE_CODE_API_")
_CLOUDS = {
    "BEDROCK": ("Amazon Bedrock", "ANTHROPIC_BEDROCK_BASE_URL"),
    "FOUNDRY": ("Microsoft Foundry", "ANTHROPIC_FOUNDRY_BASE_URL"),
    "ANTHROPIC_AWS": ("Claude on AWS", "ANTHROPIC_AWS_BASE_URL"),
    "ANTHROPIC_GOOGLE_CLOUD": ("Claude on Google Cloud", "ANTHROPIC_GOOGLE_CLOUD_BASE_URL"),
    "MANTLE": ("Amazon Bedrock", "ANTHROPIC_BEDROCK_MANTLE_BASE_URL"),
    "VERTEX": ("Google Vertex AI", "ANTHROPIC_VERTEX_BASE_URL"),
}


def choose_provider(base_url: str | None) -> Provider:
    settings = _read(path_from("CLAUDE_CONFIG_DIR", Path.home() / ".claude") / "settings.json")
    state = _read(path_from("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json")
    env = {**os.environ, **_variables(state), **_variables(settings)}
    managed = _managed_variables()
    if base_url:
        if any(name.endswith("_BASE_URL") or name.startswith("CLAUDE_CODE_USE_") for name in managed):
            raise refusal("This machine's managed Claude Code settings fix the provider.", "Leave out --base-url.")
        return _endpoint(without_version(checked(base_url)), env)
    carried = {name: value for name, value in settings.items() if name.startswith(_CARRIED)}
    # Settings outrank the environment in Claude Code, so the user's must be passed as settings to keep their rank.
    carried["env"] = _variables(settings)
    return Provider(_destination(env | managed), "Run `claude auth login`, or check your API key.", env, carried)


def _endpoint(url: str, env: dict[str, str]) -> Provider:
    kept = {name: value for name, value in env.items() if not name.startswith(_ROUTING_VARIABLES)}
    kept |= {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": key_from("ANTHROPIC_API_KEY")}
    return Provider(shown(url), key_advice("ANTHROPIC_API_KEY"), kept, {}, uses_home=False)


def _destination(env: dict[str, str]) -> str:
    for switch, (name, variable) in _CLOUDS.items():
        if env.get(f"CLAUDE_CODE_USE_{switch}", "").strip().lower() in ("1", "true", "yes", "on"):
            return f"{shown(env[variable])} ({name})" if env.get(variable) else name
    url = env.get("ANTHROPIC_BASE_URL")
    return shown(url) if url else "Anthropic, or the gateway that you logged Claude Code in to"


def _managed_variables() -> dict[str, str]:
    """Claude Code applies these itself, above everything else."""
    files = [_MANAGED_FOLDER / "managed-settings.json", *sorted(_MANAGED_FOLDER.glob("managed-settings.d/*.json"))]
    return {name: value for file in files for name, value in _variables(_read(file)).items()}


def _read(path: Path) -> dict[str, Any]:
    settings = read_settings(path, json.loads, dict[str, Any])
    if not isinstance(settings.get("env", {}), dict):
        raise refusal(f"`env` in {path} is not an object.", "Repair the file.")
    return settings


def _variables(settings: dict[str, Any]) -> dict[str, str]:
    values = settings.get("env", {})
    return {name: value if isinstance(value, str) else json.dumps(value) for name, value in values.items()}
