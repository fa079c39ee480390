"""Finds where the user's Gemini CLI sends code, and how it logs in there."""

import io
import os
from pathlib import Path
from typing import Any

import json5
from dotenv import dotenv_values

from quality_studio.agents.endpoints import (
    checked_url,
    key_advice,
    key_from,
    redacted_url,
    without_version,
)
from quality_studio.agents.user_settings import Provider, environment_without, path_from, read_settings, settings_error
from quality_studio.formats.record import Record

_API_KEY_AUTH = "gemini-api-key"


class _GeminiAuth(Record, frozen=True):
    selected_type: str | None = None


class _GeminiSecurity(Record, frozen=True):
    auth: _GeminiAuth = _GeminiAuth()


class _GeminiSettings(Record, frozen=True):
    security: _GeminiSecurity = _GeminiSecurity()


def choose_provider(base_url: str | None) -> Provider:
    """Returns the endpoint of --base-url, or else the provider that the user has set up in the Gemini CLI."""
    if base_url:
        return _endpoint_provider(without_version(checked_url(base_url)))
    home = path_from("GEMINI_CLI_HOME", Path.home())
    settings = read_settings(home / ".gemini" / "settings.json", json5.loads, _GeminiSettings)
    env = _stored_variables(home) | dict(os.environ)
    auth = settings.security.auth.selected_type or _auth_from(env)
    return Provider(
        destination=_destination(auth, env),
        login_advice="Set GEMINI_API_KEY, or run `gemini` once to log in.",
        env=env,
        settings=_auth_settings(auth),
    )


def _endpoint_provider(url: str) -> Provider:
    env = environment_without(os.environ, "GOOGLE_", "GEMINI_")
    env["GOOGLE_GEMINI_BASE_URL"] = url
    env["GEMINI_API_KEY"] = key_from("GEMINI_API_KEY")
    return Provider(
        destination=redacted_url(url),
        login_advice=key_advice("GEMINI_API_KEY"),
        env=env,
        settings=_auth_settings(_API_KEY_AUTH),
        uses_home=False,
    )


def _stored_variables(home: Path) -> dict[str, str]:
    """Returns the variables in the `.env` file that Gemini would load from the home folder."""
    path = home / ".gemini" / ".env"
    if not path.is_file() and (home / ".env").is_file():
        path = home / ".env"
    variables = read_settings(path, lambda text: dotenv_values(stream=io.StringIO(text)), dict[str, str | None])
    return {name: value for name, value in variables.items() if value}


def _auth_from(env: dict[str, str]) -> str | None:
    """Returns the way of logging in that Gemini derives from the environment, when its settings name none."""
    if env.get("GOOGLE_GENAI_USE_GCA") == "true":
        return "oauth-personal"
    if env.get("GOOGLE_GENAI_USE_VERTEXAI") == "true":
        return "vertex-ai"
    if env.get("GEMINI_API_KEY"):
        return _API_KEY_AUTH
    return None


def _destination(auth: str | None, env: dict[str, str]) -> str:
    if auth == "vertex-ai":
        service = "Google Vertex AI"
        url = env.get("GOOGLE_VERTEX_BASE_URL")
    elif auth in (None, _API_KEY_AUTH, "gateway"):
        service = "Google's Gemini API"
        url = env.get("GOOGLE_GEMINI_BASE_URL")
    else:
        service = "Google, with your Gemini login"
        url = env.get("CODE_ASSIST_ENDPOINT")
    if url:
        return redacted_url(url)
    if env.get("GOOGLE_GEMINI_BASE_URL"):
        cause = f"GOOGLE_GEMINI_BASE_URL is set, but Gemini's login ({auth}) would not use it."
        raise settings_error(cause, "Pass the address as --base-url, or unset the variable.")
    return service


def _auth_settings(auth: str | None) -> dict[str, Any]:
    if auth is None:
        return {}
    return {"security": {"auth": {"selectedType": auth}}}
