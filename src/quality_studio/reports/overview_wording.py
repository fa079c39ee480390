"""The opening of a report in words, as the Markdown and the HTML share them. It is plain text."""

from collections import Counter
from typing import NamedTuple

from quality_studio.findings.listed import ListedFinding
from quality_studio.formats.words import KINDS, Severity
from quality_studio.reports import wording
from quality_studio.reports.ages import UNKNOWN_AGE, age_of
from quality_studio.reports.overview import Age, MissingBaseline, OwnerTally, SinceBaseline, Spend
from quality_studio.reports.report import Report, Section
from quality_studio.system.text import count, money

_NAMED_MODELS = 8
_DASH = "\N{EN DASH}"


class SeverityRow(NamedTuple):
    """The cells of one row in the table of open findings. What is not known is a dash."""

    severity: Severity
    open: str
    new: str
    fixed: str
    median_age: str
    oldest: str


class Remark(NamedTuple):
    topic: str
    text: str  # may hold words from the repository
    next_step: str = ""  # only our own words, with commands between backticks


def age(value: Age) -> str:
    if value == UNKNOWN_AGE:
        return "unknown"
    if value.at_least:
        return f"at least {count(value.days, 'day')}"
    return count(value.days, "day")


def age_and_owners(report: Report, finding: ListedFinding) -> list[str]:
    """Returns the phrases that stand beside a finding."""
    phrases = []
    finding_age = age_of(finding, report.as_of)
    if finding_age.days:
        phrases.append(f"open for {age(finding_age)}")
    if owners := report.owners_of(finding):
        phrases.append(", ".join(owners))
    return phrases


def coverage_caveat(report: Report) -> str:
    """Returns how much code the open findings speak for."""
    parts = []
    for section in report.sections:
        parts.append(f"{section.fresh:,} of {count(section.units, section.level)} for {section.kind}")
    return f"With a fresh review: {', '.join(parts)}."


def severity_rows(report: Report) -> list[SeverityRow]:
    """Returns a row for each severity that has an open or a fixed finding."""
    new_fingerprints = report.new_fingerprints
    new: Counter[Severity] = Counter()
    for finding in report.findings:
        if finding.fingerprint in new_fingerprints:
            new[finding.severity] += 1
    fixed = Counter(finding.severity for finding in report.fixed)
    ages = {row.severity: row for row in report.ages}
    rows = []
    for severity, number in report.severities.items():
        if not number and not fixed[severity]:
            continue
        row = SeverityRow(severity=severity, open=f"{number:,}", new=_DASH, fixed=_DASH, median_age=_DASH, oldest=_DASH)
        if report.is_compared:
            row = row._replace(new=f"{new[severity]:,}", fixed=f"{fixed[severity]:,}")
        if severity in ages:
            row = row._replace(median_age=age(ages[severity].median), oldest=age(ages[severity].oldest))
        rows.append(row)
    return rows


def baseline_remarks(report: Report) -> list[Remark]:
    remarks = [Remark("Baseline", _since(change)) for change in report.since_baseline]
    unpinned = []
    for missing in report.missing_baselines:
        if missing.problem:
            remarks.append(_unusable(missing))
        else:
            unpinned.append(missing.kind)
    if unpinned:
        text = f"No baseline is pinned for {' or '.join(unpinned)} reviews, so what is new or fixed there is not known."
        remarks.append(
            Remark("Baseline", text, "Pin one with `quality runs pin RUN`. `quality runs list` shows the runs.")
        )
    return remarks


def _unusable(missing: MissingBaseline) -> Remark:
    text = f"The {missing.kind} baseline cannot be read, so what is new or fixed there is not known. {missing.problem}"
    return Remark("Baseline", text, "Restore it from git, or pin another run with `quality runs pin RUN`.")


def _since(change: SinceBaseline) -> str:
    text = f"Since the {change.kind} baseline of {change.ended_at[:10]}: {len(change.fixed):,} fixed"
    text += f", {len(change.new):,} new"
    if change.new_outside_baseline:
        text += f" ({change.new_outside_baseline:,} of them in code that the baseline did not cover)"
    if change.reopened:
        text += f", {change.reopened:,} reopened"
    if change.dismissed:
        text += f", {change.dismissed:,} dismissed or refuted"
    text += "."
    if change.unaccounted:
        text += f" Missing today, but not known to be fixed: {change.unaccounted:,}."
    if change.older_outside_baseline:
        text += f" Found earlier, in code that the baseline did not cover: {change.older_outside_baseline:,}."
    return text


def fixed_heading(report: Report) -> str:
    if report.run:
        return "Resolved in this run"
    return "Fixed since the baseline"


def owner_note(report: Report) -> str | None:
    """Returns where the owners come from, or why there are none."""
    if report.run or not report.findings:
        return None
    if report.ownership is None:
        return "No owners are shown, as the repository has no CODEOWNERS file."
    if report.ownership.problem:
        return f"No owners are shown: {report.ownership.problem}"
    return f"From {report.ownership.file}. A finding with several owners counts for each."


def lesser_findings(tally: OwnerTally) -> int:
    """Returns how many of an owner's findings are below high."""
    return sum(tally.severities.values()) - tally.severities["critical"] - tally.severities["high"]


def models(report: Report) -> str:
    if report.run and report.run.routes:
        return f"{', '.join(dict.fromkeys(route.model for route in report.run.routes))}."
    if not report.models:
        return "None: no review was written."
    names = [f"{use.model} ({count(use.reviews, 'review')})" for use in report.models[:_NAMED_MODELS]]
    if len(report.models) > _NAMED_MODELS:
        names.append(f"and {len(report.models) - _NAMED_MODELS:,} more")
    return f"{', '.join(names)}."


def spend(report: Report) -> str:
    total = report.spend
    if total is None or (not total.calls and total.cost is None):
        return "Unknown: the ledger has no calls."
    text = _cost_of_calls(total)
    if report.run:
        return f"{text}."
    if total.first_month == total.last_month:
        return f"{text}, in {total.first_month}, for the whole repository."
    return f"{text}, from {total.first_month} to {total.last_month}, for the whole repository."


def _cost_of_calls(total: Spend) -> str:
    calls = count(total.calls, "call")
    if total.cost is None:
        return f"Unknown, as no price is known for {calls}"
    text = f"{money(total.cost, total.calls_without_price).capitalize()} at list prices for {calls}"
    if total.calls_without_price:
        text += f" ({total.calls_without_price:,} with no known price)"
    return text


def not_checked(report: Report) -> list[Remark]:
    """Returns all that the findings do not speak for."""
    remarks = []
    for section in report.sections:
        if section.fresh < section.units:
            remarks.append(_not_fresh(report, section))
    if left_out := wording.left_out_of_run(report):
        remarks.append(Remark("Reviews", left_out, "`quality report` without `--run` has them all."))
    if not report.run and not report.selection.kind:
        for kind in KINDS:
            if kind not in report.kinds:
                remarks.append(
                    Remark("Reviews", f"This report holds no {kind} review.", f"Run `quality review --kind {kind}`.")
                )
    for sensor in report.unavailable_sensors:
        remarks.append(Remark("Sensor", f"{wording.unavailable(sensor).rstrip('.')}.", sensor.next_step))
    for sentence in wording.out_of_scope(report):
        remarks.append(Remark("Scope", sentence))
    for note in report.notes:
        remarks.append(Remark("Note", note))
    return remarks


def _not_fresh(report: Report, section: Section) -> Remark:
    states = []
    for state, number in section.states.items():
        if number and state != "fresh":
            states.append(f"{number:,} {wording.STATE_NAMES.get(state, state)}")
    units = f"{section.units - section.fresh:,} of {count(section.units, section.level)}"
    text = f"No fresh {section.kind} review for {units}: {', '.join(states)}."
    if report.run or section.fresh + section.states["unsupported"] == section.units:
        return Remark("Reviews", text)
    command = f"quality review --kind {section.kind}"
    if section.level != "file":
        command += f" --level {section.level}"
    return Remark("Reviews", text, f"Run `{command}`.")
