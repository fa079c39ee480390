"""Runs: how one ended, the list of them, and comparisons."""

import os
import shlex
import subprocess
from collections.abc import Iterator
from pathlib import Path

from quality_studio.calls.call_log import PaidAnswer
from quality_studio.cli.output import Text, bold, dim, say, table, verbatim, word
from quality_studio.cli.views.figures import money, number
from quality_studio.cli.views.findings import show_briefly
from quality_studio.cli.views.terms import cap_text, route_text, spent_text
from quality_studio.findings.listed import worst_first
from quality_studio.formats.layout import Unit
from quality_studio.formats.run import UNREADABLE, Run
from quality_studio.runs.comparison import Comparison
from quality_studio.runs.snapshot import Snapshot
from quality_studio.system.text import count

_WORST = 8
_NAMED = 10


def _scope_text(run: Run) -> str:
    scope = run.scope
    since = f" changed since {scope.since}" if scope.since else ""
    return f"{run.kind}, {', '.join(scope.levels)} level, {', '.join(scope.paths) or 'everything'}{since}"


def _counts(run: Run) -> str:
    counts = run.counts
    parts = {
        "running": counts.running,
        "fresh" + f" ({counts.carried:,} carried over a rename)" * bool(counts.carried): counts.skipped_fresh,
        "failed": counts.failed,
        "not started": counts.not_started,
        "unsupported": counts.unsupported,
    }
    return ", ".join(
        [f"{counts.reviewed:,} reviewed", *(f"{value:,} {what}" for what, value in parts.items() if value)]
    )


def show_ending(run: Snapshot, root: Path | None = None) -> None:
    """With the repository's `root`, the next steps work from the current folder."""
    say()
    say(bold(f"Run {run.run_id} "), word(run.state), f": {_counts(run)}.")
    if run.operations:
        say(spent_text(run) + ".")
    if run.reason:
        say(run.reason)
    for name in ("failed", "unsupported"):
        named = [outcome for outcome in run.units if outcome.outcome == name]
        for outcome in named[:_NAMED]:
            say("  ", word(name), f" {outcome.unit.label}: {outcome.reason}")
        if len(named) > _NAMED:
            say(dim(f"  and {len(named) - _NAMED:,} more"))
    _worst(run)
    for index, step in enumerate(_next_steps(run, _way_to(root))):
        say(bold("Next: ") if not index else "      ", step)


def _worst(run: Snapshot) -> None:
    found = {item.fingerprint: item for outcome in run.units for item in outcome.findings if item.counts}
    new = len({fingerprint for outcome in run.units for fingerprint in outcome.new} & found.keys())
    resolved = len({item.fingerprint for outcome in run.units for item in outcome.resolved})
    graded = run.counts.reviewed + run.counts.skipped_fresh
    if graded:
        rest = f"; nothing is known of the other {len(run.units) - graded:,}" * (graded < len(run.units))
        change = f" ({new:,} new, {resolved:,} resolved)" * bool(new or resolved)
        say()
        say(bold(count(len(found), "finding")), f"{change} in {count(graded, 'unit')}{rest}.")
        show_briefly(sorted(found.values(), key=worst_first)[:_WORST])
    say()


def _way_to(root: Path | None) -> str:
    """The repository as an argument; nothing where commands find it by themselves."""
    here = Path.cwd().resolve()
    if root is None or root == next((up for up in (here, *here.parents) if (up / ".git").exists()), None):
        return ""
    path = os.path.join(".", root.relative_to(here)) if root.is_relative_to(here) else str(root)
    return subprocess.list2cmdline([path]) if os.name == "nt" else shlex.quote(path)


def _next_steps(run: Snapshot, place: str) -> Iterator[str]:
    this_run = run.run_id + f" -C {place}" * bool(place)
    if run.state == "capped":
        flags = " --max-tokens N" * (run.cap.max_tokens is not None) + " --max-cost USD" * (
            run.cap.max_cost is not None
        )
        yield f"`quality runs resume {this_run}{flags}` goes on under a higher cap."
    elif run.state in ("paused", "failed", "interrupted"):
        yield f"`quality runs resume {this_run}` does what is left."
    elif run.state == "cancelled":
        yield "Start the review again to do what is left: it skips what is fresh."
    if any(UNREADABLE in (outcome.reason or "") for outcome in run.units):
        yield f"`quality runs show {this_run} --replies` prints the answers that could not be read."
    if any(item.counts for outcome in run.units for item in outcome.findings):
        yield f"`quality findings{f' {place}' * bool(place)}` shows each finding with its code and its fix."
    if run.counts.reviewed or run.counts.carried:
        yield f"Commit the .quality folders{f' in {place}' * bool(place)}, so that every clone has this review."


def show_run(run: Snapshot) -> None:
    expected = run.estimate
    guess = f"{count(expected.operations, 'call')}, {expected.input_tokens:,} tokens in, {expected.output_tokens:,} out"
    rows: list[list[Text]] = [
        [dim("Run"), run.run_id],
        [dim("State"), word(run.state)],
        [dim("Why"), run.reason or ""],
        [dim("Scope"), _scope_text(run)],
        [dim("Route"), "; ".join(f"{route.agent}, {route_text(route)}" for route in run.routes)],
        [dim("Estimate"), f"{guess}, cost {money(expected.cost)}"],
        [dim("Actual"), spent_text(run)],
        [dim("Cap"), cap_text(run.cap)],
        [dim("Units"), _counts(run)],
    ]
    table(["", ""], [row for row in rows if row[1]])
    units: list[list[Text]] = [
        [
            item.unit.label,
            word(item.outcome),
            "" if item.score is None else str(item.score),
            str(len(item.findings) or ""),
            dim(item.reason or ""),
        ]
        for item in run.units
        if item.outcome != "skippedFresh"
    ]
    if units:
        say()
        table(["unit", "outcome", ">score", ">findings", ""], units)


def show_runs(runs: list[Run]) -> None:
    if not runs:
        say("There has been no run yet. `quality review` starts one.")
        return
    rows: list[list[Text]] = [
        [
            run.run_id,
            word(run.state),
            run.kind,
            _counts(run),
            number(run.usage.total),
            money(run.cost, run.operations_without_price),
        ]
        for run in runs
    ]
    table(["run", "state", "kind", "units", ">tokens", ">cost"], rows)


def show_replies(replies: list[PaidAnswer]) -> None:
    for reply in replies:
        say(bold(f"=== {reply.line.run_id}: {', '.join(unit.label for unit in reply.line.units)}"))
        verbatim(reply.text)
    if not replies:
        say("The journal holds no unreadable reply of this run.")


def show_comparison(result: Comparison) -> None:
    say(bold(f"{result.run_id} against {result.baseline}"), f": {count(result.compared, 'unit')} graded in both.")
    if result.only_in_baseline:
        say(
            f"{result.only_in_baseline:,} more have a grade only in the baseline; nothing is said about their findings."
        )
    if result.only_in_run:
        say(f"{result.only_in_run:,} more have a grade only in this run; their findings count as new.")
    say(bold(count(len(result.grades), "grade move")))
    moves = sorted(result.grades, key=lambda move: move.after - move.before)
    table(
        ["", ">", "", ""],
        [
            ["", f"{m.after - m.before:+}", f"{m.before} to {m.after}", Unit(m.level, m.path, m.symbol).label]
            for m in moves
        ],
    )
    for name, findings in (("new", result.new), ("resolved", result.resolved)):
        say(bold(count(len(findings), f"{name} finding")))
        show_briefly(sorted(findings, key=worst_first))
