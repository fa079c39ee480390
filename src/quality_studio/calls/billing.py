"""The ledger line of a call, and what the call counts against the cap."""

from uuid import uuid4

from msgspec.structs import asdict, replace

from quality_studio.agents.contract import Failure, Reply
from quality_studio.calls.forecast import Amount, CallSize, shown_model
from quality_studio.catalog.models import Catalog
from quality_studio.catalog.route_prices import cost_on_route
from quality_studio.catalog.routing import Route
from quality_studio.formats.layout import Unit
from quality_studio.formats.ledger import SCHEMA, VERSION, LedgerLine, Tokens
from quality_studio.formats.record import timestamp
from quality_studio.formats.usage import Usage
from quality_studio.formats.words import Kind


def opening_line(run_id: str, kind: Kind, route: Route, size: CallSize, units: list[Unit]) -> LedgerLine:
    """Returns the line of a call that is about to start. It stands as it is if the process dies."""
    path = units[0].path
    if any(unit.path != path for unit in units):
        path = units[0].folder
    return LedgerLine(
        schema=SCHEMA,
        schema_version=VERSION,
        run_id=f"call-{uuid4().hex[:20]}",
        review_run_id=run_id,
        timestamp=timestamp(),
        model=shown_model(route.model),
        cli_type=route.agent,
        tokens=Tokens(),
        kind=kind,
        level=size.level,
        path=path,
        purpose=size.purpose,
        outcome="interrupted",
        requested_model=shown_model(route.model),
        thinking=route.thinking,
        estimated_input_tokens=size.input_tokens,
        units=units,
    )


def closing_line(
    line: LedgerLine, result: Reply | Failure | None, seconds: float, route: Route, catalog: Catalog
) -> LedgerLine:
    """Returns the line of a call that has ended. One that was cancelled has no result."""
    usage = Usage()
    reported_model = None
    service_tier = None
    if result is not None:
        usage = result.usage
        reported_model = result.model
        service_tier = result.service_tier
    if isinstance(result, Reply):
        line = replace(line, outcome="answered", model=shown_model(result.model or line.model))
    elif isinstance(result, Failure):
        line = replace(line, outcome=result.kind)
    tokens = Tokens(**asdict(usage), duration_ms=round(seconds * 1000))
    cost = cost_on_route(catalog, route, usage, reported_model=reported_model, service_tier=service_tier)
    return replace(line, tokens=tokens, cost=cost, service_tier=service_tier)


def charge_for(line: LedgerLine, reserved: Amount) -> Amount:
    """Returns what a call counts against the cap: what it used, or where that is unknown, what was reserved."""
    if line.was_refused:
        return Amount()
    if not line.tokens.total:
        return reserved
    if line.cost is None:
        return Amount(line.tokens.total, reserved.usd)
    return Amount(line.tokens.total, line.cost.usd)
