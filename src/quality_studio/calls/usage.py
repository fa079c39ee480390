"""Tokens and cost, summed from the ledger."""

from collections.abc import Callable
from datetime import date
from typing import Literal

from quality_studio.calls.ledger import read_ledger
from quality_studio.formats.ledger import LedgerLine
from quality_studio.formats.record import Record
from quality_studio.formats.usage import Usage
from quality_studio.system.repository import Repository

Grouping = Literal["month", "day", "model", "kind", "run"]
_KEYS: dict[Grouping, Callable[[LedgerLine], str]] = {
    "month": lambda line: line.timestamp[:7],
    "day": lambda line: line.timestamp[:10],
    "model": lambda line: line.model,
    "kind": lambda line: line.kind,
    "run": lambda line: line.review_run_id or line.run_id,
}


class UsageRow(Record, frozen=True):
    """Sums of what is known; None where nothing is."""

    key: str
    calls: int
    input_tokens: int | None
    cached_input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    calls_without_usage: int
    calls_without_price: int


class UsageReport(Record, frozen=True):
    by: Grouping
    rows: list[UsageRow]
    total: UsageRow
    refused_calls: int  # turned down by the provider, at no cost; they are in no row
    skipped_lines: int


def usage_report(repository: Repository, by: Grouping = "month", since: date | None = None) -> UsageReport:
    ledger = read_ledger(repository)
    lines = [line for line in ledger.lines if line.timestamp >= str(since or "")]
    billable = [line for line in lines if not line.was_refused]
    groups: dict[str, list[LedgerLine]] = {}
    for line in billable:
        groups.setdefault(_KEYS[by](line), []).append(line)
    rows = [_row(key, groups[key]) for key in sorted(groups)]
    return UsageReport(by, rows, _row("total", billable), len(lines) - len(billable), ledger.skipped)


def _row(key: str, lines: list[LedgerLine]) -> UsageRow:
    usage = Usage.sum(line.tokens for line in lines) if lines else Usage(0, 0, 0)
    costs = [line.cost.usd for line in lines if line.cost]
    return UsageRow(
        key,
        len(lines),
        usage.input_tokens,
        usage.cached_input_tokens,
        usage.output_tokens,
        round(sum(costs), 6) if costs or not lines else None,
        sum(line.tokens.total is None for line in lines),
        len(lines) - len(costs),
    )
