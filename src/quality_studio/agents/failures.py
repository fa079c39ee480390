"""Providers' errors as failures that say what to do next."""

import os
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from quality_studio.agents.contract import Failure, FailureKind
from quality_studio.agents.endpoints import redacted_url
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


def classify_failure(
    error_text: str,
    status: int | None,
    login_advice: str,
    *,
    usage: Usage = NO_USAGE,
    retry_after: float | None = None,
    resets_at: str | None = None,
    otherwise: FailureKind = "setup",
) -> Failure:
    """Turns the error of a provider or program into a failure that names the cause and the next step.

    `status` is the HTTP status, if one is known. `otherwise` is the kind for an error that is not recognised.
    """
    kind = _kind_of(error_text, status) or otherwise
    cause = printable(one_line(without_credentials(error_text, os.environ), 500)).rstrip(".")
    next_step = login_advice if kind == "login" else _NEXT_STEPS.get(kind, "")
    if kind != "quota":
        resets_at = None
    return Failure(kind, f"{cause}. {next_step}".strip(), usage=usage, retry_after=retry_after, resets_at=resets_at)


def _kind_of(error_text: str, status: int | None) -> FailureKind | None:
    if status and status >= 500:
        return "server"
    if kind := _kind_by_words(_DECISIVE_WORDS, error_text):
        return kind
    if status:
        return _BY_STATUS.get(status, "setup")
    return _kind_by_words(_WORDS, error_text)


def _kind_by_words(patterns: dict[FailureKind, str], error_text: str) -> FailureKind | None:
    for kind, pattern in patterns.items():
        if re.search(pattern, error_text, re.IGNORECASE):
            return kind
    return None


def timed_out(seconds: float) -> Failure:
    return Failure("timeout", f"No answer came within {seconds:g} seconds.")


def cut_off(usage: Usage) -> Failure:
    return Failure("rejected", "The answer was cut off at the model's output limit.", usage, rejection="answerCut")


def refused(usage: Usage) -> Failure:
    return Failure("rejected", "The model refused the request.", usage, rejection="refused")


def without_credentials(text: str, env: Mapping[str, str]) -> str:
    """Removes the environment's keys from the text, and whatever in a URL could be one."""
    for name, value in env.items():
        if len(value) >= 8 and re.search(r"(KEY|TOKEN|SECRET|PASSWORD)$", name):
            text = text.replace(value, "…")
    return re.sub(r"https?://[^\s\"')]+", lambda url: redacted_url(url[0]), text)


def seconds_to_wait(retry_after: str | None) -> float | None:
    """Reads a Retry-After header, which holds seconds or a date."""
    if not retry_after:
        return None
    if re.fullmatch(r"\d{1,9}(\.\d+)?", retry_after):
        return float(retry_after)
    try:
        wait = parsedate_to_datetime(retry_after) - datetime.now(UTC)
    except (ValueError, TypeError):
        return None
    return max(0.0, wait.total_seconds())


def reset_time(error_text: str) -> str | None:
    """Finds when a quota returns, from the epoch seconds in an error's JSON or from its prose."""
    if seconds := re.search(r'resets_?at\\?": ?(\d{10})\b', error_text, re.IGNORECASE):
        return utc_time(int(seconds[1]))
    if words := re.search(r"(?:try again at|resets(?: at)?) ([^.\n]{1,60})", error_text, re.IGNORECASE):
        return printable(words[1])
    return None


def utc_time(epoch_seconds: float) -> str:
    return timestamp(datetime.fromtimestamp(epoch_seconds, UTC))
