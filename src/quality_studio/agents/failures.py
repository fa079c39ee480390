"""Providers' errors as failures that say what to do next."""

import os
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from quality_studio.agents.contract import Failure, FailureKind
from quality_studio.agents.endpoints import shown
from quality_studio.formats.record import timestamp
from quality_studio.formats.usage import Usage
from quality_studio.system.text import one_line, printable

MAX_OUTPUT = 16 * 2**20
TOO_MUCH_OUTPUT = Failure("rejected", "The agent's output passed the limit of 16 MB.")
NO_USAGE = Usage()

_BY_STATUS: dict[int, FailureKind] = {
    401: "login",
    402: "quota",
    403: "login",
    408: "server",
    409: "server",
    413: "rejected",
    429: "rateLimit",
}
# Providers give these the same status as errors of another kind, so the words decide.
_DECISIVE_WORDS: dict[FailureKind, str] = {
    "quota": r"usage.limit|insufficient.quota|daily quota|quota exceeded\. check|credit balance|out of credits",
    "rejected": r"context.(length|window|size)|too long|exceeds the maximum|output.tokens? (maximum|limit)"
    r"|max_output_tokens|content.(filter|policy|management)|usage polic",
    "login": r"api key not valid",
}
_WORDS: dict[FailureKind, str] = {
    "login": r"not logged in|(log|sign) ?in again|authenticat|auth method|unauthorized|api.?key|refresh token",
    "rateLimit": r"rate.?limit|too many requests",
    "unreachable": r"(unable to|cannot|could not|can't) (connect|reach)|connection.?(refused|failed)|econnrefused"
    r"|enotfound|error sending request|fetch failed",
    "server": r"high demand|overloaded|at capacity|disconnected|connection|socket|timed out|server.error",
}
_NEXT_STEPS: dict[FailureKind, str] = {
    "setup": "Check --model, --thinking and --base-url, or run `quality doctor`.",
    "quota": "Wait for the quota to return, or choose another --agent.",
    "unreachable": "Check the network and the endpoint's address.",
}


def failure(
    said: str,
    status: int | None,
    login: str,
    *,
    usage: Usage = NO_USAGE,
    retry_after: float | None = None,
    resets_at: str | None = None,
    otherwise: FailureKind = "setup",
) -> Failure:
    """Sorts what a provider or program said. `login` tells the user how to log in."""
    kind = _kind_by_words(_DECISIVE_WORDS, said) if status is None or status < 500 else None
    if kind is None and status:
        kind = _BY_STATUS.get(status, "server" if status >= 500 else "setup")
    kind = kind or _kind_by_words(_WORDS, said) or otherwise
    cause = printable(one_line(without_credentials(said, os.environ), 500)).rstrip(".")
    message = f"{cause}. {login if kind == 'login' else _NEXT_STEPS.get(kind, '')}".strip()
    return Failure(kind, message, usage, retry_after, resets_at if kind == "quota" else None)


def timed_out(seconds: float) -> Failure:
    return Failure("timeout", f"No answer came within {seconds:g} seconds.")


def cut_off(usage: Usage) -> Failure:
    return Failure("rejected", "The answer was cut off at the model's output limit.", usage)


def refused(usage: Usage) -> Failure:
    return Failure("rejected", "The model refused the request.", usage)


def without_credentials(text: str, env: Mapping[str, str]) -> str:
    for name, value in env.items():
        if len(value) >= 8 and re.search(r"(KEY|TOKEN|SECRET|PASSWORD)$", name):
            text = text.replace(value, "…")
    return re.sub(r"https?://[^\s\"')]+", lambda url: shown(url[0]), text)


def seconds_to_wait(retry_after: str | None) -> float | None:
    """Reads a Retry-After header, which holds seconds or a date."""
    if re.fullmatch(r"\d{1,9}(\.\d+)?", retry_after or ""):
        return float(retry_after or "")
    try:
        return max(0.0, (parsedate_to_datetime(retry_after or "") - datetime.now(UTC)).total_seconds())
    except (ValueError, TypeError):
        return None


def reset_time(said: str) -> str | None:
    """When a quota returns, from the epoch seconds in an error's JSON or from its prose."""
    if seconds := re.search(r'resets_?at\\?": ?(\d{10})\b', said, re.IGNORECASE):
        return utc_time(int(seconds[1]))
    words = re.search(r"(?:try again at|resets(?: at)?) ([^.\n]{1,60})", said, re.IGNORECASE)
    return printable(words[1]) if words else None


def utc_time(epoch_seconds: float) -> str:
    return timestamp(datetime.fromtimestamp(epoch_seconds, UTC))


def _kind_by_words(words: dict[FailureKind, str], said: str) -> FailureKind | None:
    return next((kind for kind, pattern in words.items() if re.search(pattern, said, re.IGNORECASE)), None)
