"""The estimate, and the prompts behind it."""

from collections.abc import Iterator, Sequence

import msgspec

from quality_studio.cli.output import bold, dim, print_json, say, table, verbatim
from quality_studio.cli.views.figures import duration, money
from quality_studio.cli.views.terms import cap_text, route_text, spent_text
from quality_studio.formats.run import Cap, Run
from quality_studio.runs.estimate import CallEstimate, Estimate
from quality_studio.runs.proposal import Proposal
from quality_studio.source.packaging.edits import PackagingEdit
from quality_studio.system.text import count


def print_estimate(proposal: Proposal, *, with_prompts: bool, json: bool) -> None:
    calls = proposal.planned.prompts.all_prompts(proposal.planned.plan) if with_prompts else iter(())
    if json:
        prompts = [
            {"units": units, "system": call.system, "prompt": call.text, "schema": call.schema} for units, call in calls
        ]
        print_json(msgspec.to_builtins(proposal.estimate) | ({"prompts": prompts} if with_prompts else {}))
        return
    for index, (units, call) in enumerate(calls, 1):
        say(bold(f"=== Call {index}: {', '.join(unit.label for unit in units)}"))
        verbatim(f"--- system\n{call.system}\n--- prompt\n{call.text}\n--- schema\n{call.schema_text}\n")
    show_estimate(proposal.estimate)


def show_estimate(
    estimate: Estimate, packaging: Sequence[PackagingEdit] = (), resumes: Run | None = None, *, err: bool = False
) -> None:
    rows = [_units_row(estimate), *_call_rows(estimate, estimate.verifications, "the riskiest units go first", resumes)]
    if resumes and resumes.operations:
        rows.append(("So far", spent_text(resumes) + "; a cap covers that too" * (estimate.cap != Cap())))
    _show(f"Estimate for a {estimate.kind} review", rows, packaging, estimate.notes, err=err)


def show_judgement_estimate(estimate: CallEstimate, changes: int, packaging: Sequence[PackagingEdit]) -> None:
    rows = list(_call_rows(estimate, 0, "a change that does not fit is not judged"))
    _show(f"Estimate for judging {count(changes, 'change')}", rows, packaging, estimate.notes, err=True)


def _show(
    title: str, rows: list[tuple[str, str]], packaging: Sequence[PackagingEdit], notes: list[str], *, err: bool
) -> None:
    edits = [("Will add", f"`{edit.line}` to {edit.path}: {edit.why}") for edit in packaging]
    say(bold(title), err=err)
    table(["", ""], ([dim(name), text] for name, text in (*rows, *edits, *(("Note", note) for note in notes))), err=err)


def _units_row(estimate: Estimate) -> tuple[str, str]:
    units = estimate.units
    parts = {
        "to review" + f" ({units.incremental:,} by the change alone)" * bool(units.incremental): units.to_review,
        "fresh": units.fresh,
        "renamed, carried over for free": units.carried,
        "updated from the sensors, for free": units.renewed,
        "unsupported": units.unsupported,
        "that cannot be stored": units.blocked,
    }
    return "Units", ", ".join(f"{number:,} {what}" for what, number in parts.items() if number) or "none in scope"


def _call_rows(
    estimate: CallEstimate, verifications: int, under_low_cap: str, resumes: Run | None = None
) -> Iterator[tuple[str, str]]:
    if not estimate.operations:
        yield "Calls", "none"
        return
    yield "Agent", estimate.agent + (f", sending to {estimate.destination}" if estimate.destination else "")
    for route in estimate.routes:
        yield "Model", route_text(route)
    time = f", about {duration(estimate.seconds)}" if estimate.seconds is not None else ""
    yield (
        "Calls",
        f"{estimate.operations:,}" + f" (about {verifications:,} to verify)" * bool(verifications) + time,
    )
    basis = (
        f"learned from {count(estimate.samples, 'earlier call')}" if estimate.samples else "a guess: no earlier calls"
    )
    yield "Tokens", f"about {estimate.input_tokens:,} in and {estimate.output_tokens:,} out ({basis})"
    yield (
        "Cost",
        "unknown: the model has no known price"
        if estimate.cost is None
        else f"about {money(estimate.cost)} at list price",
    )
    yield (
        "Cap",
        cap_text(estimate.cap) + f"; below the estimate, so {under_low_cap}" * estimate.exceeds_cap(resumes),
    )
