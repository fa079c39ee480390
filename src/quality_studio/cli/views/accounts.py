"""Usage, quota, models and the doctor's checks."""

import csv
import sys

from msgspec.structs import astuple

from quality_studio.agents.contract import Quota
from quality_studio.calls.usage import UsageReport, UsageRow
from quality_studio.catalog.sync import Synced
from quality_studio.catalog.table import ModelRow
from quality_studio.cli.output import Text, dim, say, table, word
from quality_studio.cli.views.figures import bar, money, number
from quality_studio.formats.words import AgentName
from quality_studio.runs.doctor import Check
from quality_studio.system.text import count, printable


def show_usage(report: UsageReport) -> None:
    def tokens(row: UsageRow) -> int:
        return (row.input_tokens or 0) + (row.output_tokens or 0)

    def cells(row: UsageRow) -> list[Text]:
        counts = map(number, (row.calls, row.input_tokens, row.cached_input_tokens, row.output_tokens))
        return [row.key, *counts, money(row.cost, row.calls_without_price)]

    most = max([1, *map(tokens, report.rows)])
    rows = [[*cells(row), bar(tokens(row) / most, 20)] for row in report.rows]
    if rows:
        titles = [report.by, ">calls", ">input", ">of it cached", ">output", ">cost", "tokens"]
        table(titles, [*rows, [*cells(report.total), ""]])
    else:
        say("The ledger has no calls.")
    remarks = {
        "reported no usage": report.total.calls_without_usage,
        "have no known price": report.total.calls_without_price,
        "were turned down at no cost and are left out": report.refused_calls,
    }
    for remark, calls in remarks.items():
        if calls:
            say(dim(f"Calls that {remark}: {calls:,}."))
    if report.skipped_lines:
        say(f"Skipped {count(report.skipped_lines, 'unreadable line')} of the ledger.")


def print_usage_csv(report: UsageReport) -> None:
    """An unknown figure is an empty cell."""
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow([report.by, *UsageRow.__struct_encode_fields__[1:]])
    for row in report.rows:
        key = printable(row.key)
        is_formula = key.lstrip().startswith(("=", "+", "-", "@")) or key.startswith(("\t", "\n"))
        writer.writerow(["'" * is_formula + key, *astuple(row)[1:]])


def show_quotas(quotas: dict[AgentName, Quota]) -> None:
    rows: list[list[Text]] = []
    for name, quota in quotas.items():
        label = f"{name} ({quota.plan})" if quota.plan else name
        if quota.unavailable:
            rows.append([label, "unavailable", dim(quota.unavailable)])
        for window in quota.windows:
            used = f"{bar(window.used_percent / 100)} {window.used_percent:.0f}% used"
            rows.append([label, window.name, used + f", resets {window.resets_at}" * bool(window.resets_at)])
    table(["", "", ""], rows)


def show_checks(checks: list[Check]) -> None:
    rows: list[list[Text]] = []
    for check in checks:
        rows.append([check.name, word(check.result), check.version or "", check.detail or ""])
        if check.fix:
            rows.append(["", "", "", dim(check.fix)])
    table(["", "", "", ""], rows)


def show_models(models: list[ModelRow]) -> None:
    titles = ["model", "agent", "tier", "status", "thinking", ">$ in", ">$ out", "default for", "scores"]
    table(titles, map(_model, models))
    dates = sorted({row.price.date for row in models if row.price})
    say(dim(f"List prices per million tokens on {', '.join(dates)}; + marks a higher price for long prompts."))


def _model(row: ModelRow) -> list[Text]:
    prices: list[Text] = [dim("unknown")] * 2
    if row.price:
        rates, more = row.price.rates[0], "+" * (len(row.price.rates) > 1)
        prices = [f"{rates.input:g}{more}", f"{rates.output:g}{more}"]
    return [
        row.model,
        row.agent or "",
        row.tier or dim("unknown"),
        "retired" if row.retired else row.status,
        dim("unknown") if row.thinking_levels is None else " ".join(row.thinking_levels) or "none",
        *prices,
        ", ".join(row.default_for),
        ", ".join(f"{score.benchmark} {score.score:g}" for score in row.scores),
    ]


def show_synced(synced: Synced) -> None:
    say(f"Synced {count(synced.models, 'model')}, {synced.prices:,} prices and {count(synced.benchmarks, 'score')}.")
    say(dim(f"Snapshot of {synced.synced_at}, SHA-256 {synced.sha256}, in {synced.path}"))
