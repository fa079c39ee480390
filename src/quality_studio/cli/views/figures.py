"""Numbers, durations and shares, as the terminal shows them."""

_FILLED = "█"
_EMPTY = "░"


def number(value: int | None) -> str:
    if value is None:
        return "unknown"
    return f"{value:,}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, seconds):.0f} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h"


def bar(share: float, width: int = 10) -> str:
    """Draws a share as a bar. It is full only when the share is complete, and empty only when it is nothing."""
    if share >= 1:
        filled = width
    elif share > 0:
        filled = min(width - 1, max(1, round(share * width)))
    else:
        filled = 0
    return _FILLED * filled + _EMPTY * (width - filled)
