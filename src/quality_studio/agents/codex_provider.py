"""Carries the user's own provider into a Codex that ignores the rest of their settings."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import msgspec

from quality_studio.agents.endpoints import checked, key_advice, key_from, shown, with_version
from quality_studio.agents.user_settings import Provider, path_from, read_settings, refusal

_SYSTEM_FOLDER = Path("/etc/codex")
_OWN_ID = "quality"  # a built-in provider's retries cannot be changed, so OpenAI is declared again under this name
_NO_RETRIES = {"request_max_retries": 0, "stream_max_retries": 0}
_KEY_VARIABLE = "QUALITY_CODEX_KEY"
_LOGIN_SETTINGS = (
    "chatgpt_base_url",
    "cli_auth_credentials_store",
    "forced_login_method",
    "forced_chatgpt_workspace_id",
)
_OPENAI = {
    "name": "OpenAI",
    "requires_openai_auth": True,
    "env_http_headers": {"OpenAI-Organization": "OPENAI_ORGANIZATION", "OpenAI-Project": "OPENAI_PROJECT"},
}


class _Routing(msgspec.Struct):
    model_provider: str = "openai"
    model_providers: dict[str, dict[str, Any]] = {}
    openai_base_url: str | None = None
    chatgpt_base_url: str | None = None
    profile: str | None = None
    profiles: dict[str, dict[str, Any]] = {}


def choose_provider(base_url: str | None) -> Provider:
    """Its settings go on the command line, so every credential is in `env`, which adds to the user's."""
    managed = _read(_SYSTEM_FOLDER / "managed_config.toml")
    if base_url:
        if "model_provider" in managed:
            raise refusal("This machine's managed Codex settings fix the provider.", "Leave out --base-url.")
        return _endpoint(with_version(checked(base_url)))
    try:
        return _configured(_merged(_user_settings(), managed))
    except (ValueError, TypeError, AttributeError) as error:
        raise refusal(f"Codex's config.toml is not valid ({error}).", "Repair the file.") from error


def _endpoint(url: str) -> Provider:
    table = {"name": "endpoint", "base_url": url, "env_key": _KEY_VARIABLE}
    env = {_KEY_VARIABLE: key_from("OPENAI_API_KEY")}
    return Provider(shown(url), key_advice("OPENAI_API_KEY"), env, _declared(table), uses_home=False)


def _configured(settings: dict[str, Any]) -> Provider:
    routing = msgspec.convert(settings, _Routing)
    login = {name: settings[name] for name in _LOGIN_SETTINGS if name in settings}
    if routing.chatgpt_base_url:
        checked(routing.chatgpt_base_url)
    if routing.model_provider != "openai":
        return _custom(routing.model_provider, routing.model_providers.get(routing.model_provider, {}), login)
    if "openai" in routing.model_providers:
        raise refusal("Codex's config.toml redefines the provider `openai`.", "Use openai_base_url, or another name.")
    if url := routing.openai_base_url:
        destination, table = shown(url), {**_OPENAI, "base_url": checked(url)}
    elif url := os.environ.get("OPENAI_BASE_URL"):
        return _endpoint(with_version(checked(url)))
    elif url := routing.chatgpt_base_url:
        destination, table = shown(url), {**_OPENAI, "base_url": f"{checked(url)}/codex"}
    else:
        destination, table = "OpenAI, with your Codex login", _OPENAI
    return Provider(destination, "Run `codex login`, or set CODEX_API_KEY.", {}, login | _declared(table))


def _custom(name: str, table: dict[str, Any], login: dict[str, Any]) -> Provider:
    advice = f"Check the credential of the provider `{name}` in Codex's config.toml, or run `codex login`."
    table, env = _credentials_to_variables(name, table)
    if "base_url" in table:
        return Provider(f"{shown(checked(table['base_url']))} (provider {name})", advice, env, login | _declared(table))
    # Codex knows some providers by name, and refuses a name that it does not know.
    settings = {"model_provider": name, **({"model_providers": {name: table}} if table else {})}
    address = os.environ.get("CODEX_OSS_BASE_URL") if name in ("ollama", "lmstudio") else None
    destination = f"{shown(address)} (provider {name})" if address else f"Codex's provider {name}"
    return Provider(destination, advice, env, login | settings)


def _credentials_to_variables(name: str, table: dict[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    table, env = dict(table), {}
    if (token := table.pop("experimental_bearer_token", None)) and "env_key" not in table:
        table["env_key"], env[_KEY_VARIABLE] = _KEY_VARIABLE, str(token)
    for number, (header, value) in enumerate(table.pop("http_headers", {}).items()):
        variable = f"QUALITY_CODEX_HEADER_{number}_KEY"
        if not os.environ.get(table.get("env_http_headers", {}).get(header, "")):
            table["env_http_headers"] = {**table.get("env_http_headers", {}), header: variable}
            env[variable] = str(value)
    has_query = set(table.get("query_params", {})) - {"api-version"} or urlsplit(table.get("base_url", "")).query
    if has_query or _holds_secret(table):
        raise refusal(
            f"The Codex provider `{name}` has a query or a secret that could only be passed on a command line.",
            "Move it to env_key or env_http_headers, or use --agent api.",
        )
    return table, env


def _holds_secret(table: dict[str, Any]) -> bool:
    return any(
        _holds_secret(value) if isinstance(value, dict) else re.search(r"(secret|password|token|api_key)$", name)
        for name, value in table.items()
        if name != "env_http_headers"
    )


def _declared(table: dict[str, Any]) -> dict[str, Any]:
    return {"model_provider": _OWN_ID, "model_providers": {_OWN_ID: {"name": _OWN_ID, **table, **_NO_RETRIES}}}


def _user_settings() -> dict[str, Any]:
    home = path_from("CODEX_HOME", Path.home() / ".codex")
    if os.environ.get("CODEX_HOME") and not home.is_dir():
        raise refusal(f"CODEX_HOME names {home}, which is not a folder.", "Correct the variable.")
    settings = _merged(_read(_SYSTEM_FOLDER / "config.toml"), _read(home / "config.toml"))
    routing = msgspec.convert(settings, _Routing)
    if routing.profile is None:
        return settings
    file = home / f"{routing.profile}.config.toml"
    if routing.profile not in routing.profiles and not file.exists():
        raise refusal(f"Codex's config.toml selects the unknown profile `{routing.profile}`.", "Repair the file.")
    return _merged(_merged(settings, routing.profiles.get(routing.profile, {})), _read(file))


def _read(path: Path) -> dict[str, Any]:
    return read_settings(path, tomllib.loads, dict[str, Any])


def _merged(lower: dict[str, Any], upper: dict[str, Any]) -> dict[str, Any]:
    both = (name for name in lower if isinstance(lower[name], dict) and isinstance(upper.get(name), dict))
    return lower | upper | {name: _merged(lower[name], upper[name]) for name in both}
