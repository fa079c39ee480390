"""The route, cap and spending of a run, worded the same in its estimate and in its result."""

from quality_studio.cli.views.figures import number
from quality_studio.formats.run import Cap, Run, RunRoute
from quality_studio.system.text import count, exact_money, money


def route_text(route: RunRoute) -> str:
    model = route.model
    if route.thinking:
        model += f", thinking {route.thinking}"
    return f"{model} ({route.reason})"


def cap_text(cap: Cap) -> str:
    limits = []
    if cap.max_tokens is not None:
        limits.append(count(cap.max_tokens, "token"))
    if cap.max_cost is not None:
        limits.append(exact_money(cap.max_cost))
    return " and ".join(limits) or "none"


def spent_text(run: Run) -> str:
    calls = count(run.operations, "call")
    if run.operations_without_usage:
        calls += f" ({run.operations_without_usage:,} reported no usage)"
    tokens = f"{number(run.usage.input_tokens)} tokens in, {number(run.usage.output_tokens)} out"
    return f"{calls}, {tokens}, cost {money(run.cost, run.operations_without_price)}"
