"""Finds where the user's Gemini CLI sends code, and how it logs in there."""

import os
from pathlib import Path
from typing import Any

import json5
import msgspec

from quality_studio.agents.endpoints import (
    checked_url,
    key_advice,
    key_from,
    redacted_url,
    without_version,
)
from quality_studio.agents.program_proxy import ProxyRules, with_proxy
from quality_studio.agents.user_settings import (
    Provider,
    environment_without,
    path_from,
    read_dotenv,
    read_settings,
    settings_error,
)
from quality_studio.formats.record import Record

_API_KEY_AUTH = "gemini-api-key"
_KEY_AUTHS = (None, _API_KEY_AUTH, "gateway")
_PROXY_RULES = ProxyRules(order=("https", "http", "all"), schemes=("http", "https", "socks5"))
_LOGIN_ADVICE = (
    "Set GEMINI_API_KEY to a paid key, or use Vertex AI. A Google login needs a Code Assist Standard or Enterprise "
    "licence: the Gemini CLI serves no free, AI Pro or Ultra account."
)


class _GeminiAuth(Record, frozen=True):
    selected_type: str | None = None


class _GeminiSecurity(Record, frozen=True):
    auth: _GeminiAuth = _GeminiAuth()


class _GeminiSettings(Record, frozen=True):
    security: _GeminiSecurity = _GeminiSecurity()


def choose_provider(base_url: str | None) -> Provider:
    """Returns the endpoint of --base-url, or else the provider that the user has set up in the Gemini CLI."""
    if base_url:
        return with_proxy(_endpoint_provider(without_version(checked_url(base_url))), _PROXY_RULES)
    home = user_home()
    settings = read_settings(home / ".gemini" / "settings.json", json5.loads, _GeminiSettings)
    env = _stored_variables(home) | dict(os.environ)
    auth = settings.security.auth.selected_type or _auth_from(env)
    destination, url = _destination(auth, env)
    provider = Provider(
        destination=destination,
        urls=(url,),
        login_advice=_LOGIN_ADVICE,
        env=env,
        settings=_auth_settings(auth),
        shares_login=auth not in _KEY_AUTHS,
    )
    return with_proxy(provider, _PROXY_RULES)


def user_home() -> Path:
    return path_from("GEMINI_CLI_HOME", Path.home())


def uses_code_assist(provider: Provider) -> bool:
    """Returns whether requests go to the service behind a Google login, and not to the Gemini API or Vertex AI."""
    auth = msgspec.convert(provider.settings, _GeminiSettings).security.auth.selected_type
    return auth not in (*_KEY_AUTHS, "vertex-ai")


def _endpoint_provider(url: str) -> Provider:
    env = environment_without(os.environ, "GOOGLE_", "GEMINI_")
    env["GOOGLE_GEMINI_BASE_URL"] = url
    env["GEMINI_API_KEY"] = key_from("GEMINI_API_KEY")
    return Provider(
        destination=redacted_url(url),
        urls=(url,),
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
    return read_dotenv(path)


def _auth_from(env: dict[str, str]) -> str | None:
    """Returns the way of logging in that Gemini derives from the environment, when its settings name none."""
    if env.get("GOOGLE_GENAI_USE_GCA") == "true":
        return "oauth-personal"
    if env.get("GOOGLE_GENAI_USE_VERTEXAI") == "true":
        return "vertex-ai"
    if env.get("GEMINI_API_KEY"):
        return _API_KEY_AUTH
    return None


def _destination(auth: str | None, env: dict[str, str]) -> tuple[str, str]:
    """Returns where the code goes, in words and as an address."""
    if auth == "vertex-ai":
        service = "Google Vertex AI"
        own_url = "https://aiplatform.googleapis.com"
        url = env.get("GOOGLE_VERTEX_BASE_URL")
    elif auth in _KEY_AUTHS:
        service = "Google's Gemini API"
        own_url = "https://generativelanguage.googleapis.com"
        url = env.get("GOOGLE_GEMINI_BASE_URL")
    else:
        service = "Google, with your Gemini login"
        own_url = "https://cloudcode-pa.googleapis.com"
        url = env.get("CODE_ASSIST_ENDPOINT")
    if url:
        return redacted_url(url), url
    if env.get("GOOGLE_GEMINI_BASE_URL"):
        cause = f"GOOGLE_GEMINI_BASE_URL is set, but Gemini's login ({auth}) would not use it."
        raise settings_error(cause, "Pass the address as --base-url, or unset the variable.")
    return service, own_url


def _auth_settings(auth: str | None) -> dict[str, Any]:
    if auth is None:
        return {}
    return {"security": {"auth": {"selectedType": auth}}}
