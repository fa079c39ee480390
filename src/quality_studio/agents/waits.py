"""Reads how long a provider asks us to wait, from the text of its error or from its rate-limit headers."""

import re
import time
from collections.abc import Mapping

_UNITS = {
    r"ms|milliseconds?": 0.001,
    r"s|secs?|seconds?": 1,
    r"m|mins?|minutes?": 60,
    r"h|hrs?|hours?": 3600,
    r"d|days?": 86400,
}
_NUMBER = r"\d{1,13}(?:\.\d{1,12})?"
_TERM = rf"({_NUMBER}) ?({'|'.join(_UNITS)})(?![a-z])"
_DURATION = rf"(?:{_TERM},? ?(?:and )?){{1,4}}"
_WAIT = re.compile(
    rf"(?:(?:retry|try again|resets?) (?:in|after)|please wait|retry_?delay\W{{1,8}}) ?(?:about |~)?({_DURATION})",
    re.IGNORECASE,
)
_EARLIEST_EPOCH = 10**9


def wait_in_text(error_text: str) -> float | None:
    """Returns the seconds in words such as "retry in 38.2s", "try again in 1m12s" or Google's `retryDelay`."""
    if wait := _WAIT.search(error_text):
        return _seconds(wait[1])
    return None


def wait_for_allowance(headers: Mapping[str, str]) -> float | None:
    """Returns the seconds until the allowance is back, by the `x-ratelimit-reset*` headers. Names are in lower case."""
    spent = []
    others = {}
    for name, value in headers.items():
        if not name.startswith("x-ratelimit-reset"):
            continue
        seconds = _seconds_until(value.strip())
        if seconds is None:
            continue
        if headers.get(name.replace("reset", "remaining")) == "0":
            spent.append(seconds)
        else:
            others[name] = seconds
    if spent:
        return max(spent)
    # With nothing at zero, the request needed more tokens than are left.
    seconds = others.get("x-ratelimit-reset-tokens", min(others.values(), default=0))
    if seconds < 1:  # the allowance is all but full, so it was not the cause
        return None
    return seconds


def _seconds_until(reset: str) -> float | None:
    """Reads a duration such as `6m0s`, a number of seconds, or a time in epoch seconds or milliseconds."""
    if re.fullmatch(_DURATION, reset):
        return _seconds(reset)
    if not re.fullmatch(_NUMBER, reset):
        return None
    number = float(reset)
    if number < _EARLIEST_EPOCH:
        return number
    if number >= _EARLIEST_EPOCH * 1000:
        number /= 1000
    return max(0.0, number - time.time())


def _seconds(duration: str) -> float:
    total = 0.0
    for number, unit in re.findall(_TERM, duration.lower()):
        for pattern, seconds in _UNITS.items():
            if re.fullmatch(pattern, unit):
                total += float(number) * seconds
    return total
