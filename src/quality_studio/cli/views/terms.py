"""The terms of a run, worded the same before it and after it."""

from quality_studio.cli.views.figures import money, number
from quality_studio.formats.run import Cap, Run, RunRoute
from quality_studio.system.text import count


def route_text(route: RunRoute) -> str:
    return f"{route.model}{f', thinking {route.thinking}' if route.thinking else ''} ({route.reason})"


def cap_text(cap: Cap) -> str:
    limits = [count(cap.max_tokens, "token")] if cap.max_tokens is not None else []
    return " and ".join(limits + ([money(cap.max_cost)] if cap.max_cost is not None else [])) or "none"


def spent_text(run: Run) -> str:
    silent = f" ({run.operations_without_usage:,} reported no usage)" * bool(run.operations_without_usage)
    tokens = f"{number(run.usage.input_tokens)} tokens in, {number(run.usage.output_tokens)} out"
    return f"{count(run.operations, 'call')}{silent}, {tokens}, cost {money(run.cost, run.operations_without_price)}"
