"""Endpoint addresses: checked, completed, and shown without credentials."""

import os
import re
from urllib.parse import urlsplit

from quality_studio.errors import QualityError

_NO_KEY = "none"  # servers that need no key ignore it, and a client that has a key does not look for a login
# An `@` after a slash is part of the path, unless what stands before that slash is no port but half a password.
_USER = re.compile(r"^(?:[^/\[]*:(?!\d+/).*|[^/]*)@")


def checked(url: str, *, query_allowed: bool = False) -> str:
    url = url.strip()
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not re.search(r"\s", url)
    except ValueError:
        valid = False
    if not valid:
        raise QualityError("bad-base-url", "The endpoint is not an HTTP address.", "Write it as http://HOST:PORT/v1.")
    if "@" in parts.netloc or (parts.query and not query_allowed):
        raise QualityError(
            "bad-base-url",
            f"The address of {shown(url)} holds a user name or a query, which may be a credential.",
            "Give the plain address, and put the key in the provider's variable.",
        )
    return url.rstrip("/")


def with_version(url: str) -> str:
    """As OpenAI clients want it. An address that names any version, in its path or its query, is complete."""
    parts = urlsplit(url)
    return url if parts.query or re.search(r"/v\d", parts.path) else f"{url}/v1"


def without_version(url: str) -> str:
    """As Anthropic and Gemini clients want it."""
    return re.sub(r"(?<!/)/v1(beta)?$", "", url)


def key_from(variable: str) -> str:
    return os.environ.get(variable, "").strip() or _NO_KEY


def key_advice(variable: str) -> str:
    return f"Set {variable} to a key for this endpoint."


def shown(url: str) -> str:
    """Leaves out the user, the query, and what in the path could be a token or the rest of a password."""
    scheme, separator, rest = re.split(r"[?#]", url)[0].rpartition("://")
    host, slash, path = _USER.sub("", rest).partition("/")
    return scheme + separator + host + slash + re.sub(r"^.+(?=@)|[^/]{20,}", "…", path)
