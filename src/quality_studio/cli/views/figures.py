"""Numbers, money, durations and shares, as the terminal shows them."""


def number(value: int | None) -> str:
    return "unknown" if value is None else f"{value:,}"


def money(usd: float | None, unpriced: int = 0) -> str:
    if usd is None:
        return "unknown"
    return "at least " * bool(unpriced) + (f"${usd:,.2f}" if usd >= 0.1 or usd == round(usd, 2) else f"${usd:.4f}")


def duration(seconds: float) -> str:
    return (
        f"{max(1, seconds):.0f} s"
        if seconds < 90
        else f"{seconds / 60:.0f} min"
        if seconds < 5400
        else f"{seconds / 3600:.1f} h"
    )


def bar(share: float, width: int = 10) -> str:
    """Full only when it is complete, and empty only when there is nothing."""
    filled = width if share >= 1 else min(width - 1, max(share > 0, round(share * width)))
    return "█" * filled + "░" * (width - filled)
