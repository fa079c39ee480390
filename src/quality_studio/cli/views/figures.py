"""Numbers, money, durations and shares, as the terminal shows them."""

_FILLED = "█"
_EMPTY = "░"


def number(value: int | None) -> str:
    if value is None:
        return "unknown"
    return f"{value:,}"


def money(usd: float | None, unpriced: int = 0) -> str:
    """Formats a sum of dollars. It is a lower bound if `unpriced` calls are missing from it."""
    if usd is None:
        return "unknown"
    amount = f"${usd:,.2f}"
    if usd < 0.1 and usd != round(usd, 2):  # cents alone would hide most of it
        amount = f"${usd:.4f}"
    if unpriced:
        return f"at least {amount}"
    return amount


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
