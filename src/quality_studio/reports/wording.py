"""The phrases that several formats share. They return plain text, which each format makes safe in its own way."""

from collections import Counter
from collections.abc import Iterator

from quality_studio.findings.listed import ListedFinding
from quality_studio.formats.words import Kind
from quality_studio.reports.report import Report, Section, Tally, UnavailableSensor
from quality_studio.system.text import count, percent

STATE_NAMES = {"policyDrift": "policy drift", "notStarted": "not started"}


def coverage(section: Section) -> str:
    if not section.fresh:
        return f"no fresh statement, out of {count(section.units, section.level)}"
    text = f"mean of {count(section.fresh, f'fresh {section.level}')} out of {section.units:,}"
    if section.share_seen is not None:
        text += f", of whose source the reviewer saw {percent(section.share_seen)}"
    return text + f", {section.capped:,} of them under a sensor's cap" * bool(section.capped)


def mean(section: Section) -> str:
    if section.mean_of_fresh is None:
        return coverage(section)
    lifted = section.mean_before_triage != section.mean_of_fresh
    return (
        f"{section.mean_of_fresh:g}, {coverage(section)}" + f" ({section.mean_before_triage:g} before triage)" * lifted
    )


def states(tally: Tally) -> str:
    return ", ".join(f"{number:,} {STATE_NAMES.get(name, name)}" for name, number in tally.states.items() if number)


def subject(report: Report) -> Iterator[str]:
    """What the report is of."""
    run = report.run
    yield f"Run {run.run_id} ({run.state})" if run else "Working tree"
    if report.commit:
        yield f"commit {report.commit[:12]}"
    if paths := report.selection.paths or (run.scope.paths if run else []):
        yield ", ".join(paths[:5]) + f" and {len(paths) - 5:,} more" * (len(paths) > 5)
    if run and run.scope.since:
        yield f"changed since {run.scope.since}"
    if run and run.routes:
        yield ", ".join(dict.fromkeys(route.model for route in run.routes))
    if report.reviewed_at:
        yield f"{'ended' if run else 'last reviewed'} {report.reviewed_at[:10]}"


def findings_summary(report: Report) -> str:
    severities = ", ".join(f"{number:,} {name}" for name, number in report.severities.items() if number)
    text = f"{count(len(report.findings), 'finding')}: {severities}." if severities else "No findings are recorded."
    if stale := sum(finding.from_earlier_version for finding in report.findings):
        text += f" Stale, from an earlier version of the code: {stale:,}."
    if report.run:
        text += f" New in this run: {len(report.new):,}. Resolved: {len(report.resolved):,}."
    if report.not_counted:
        text += f" Not counted: {', '.join(f'{number:,} {why}' for why, number in report.not_counted.items())}."
    return text


def stale_note(finding: ListedFinding) -> str:
    return " (stale: from an earlier version of the code)" * finding.from_earlier_version


def unavailable(item: UnavailableSensor) -> str:
    return f"The sensor {item.sensor} was unavailable for {count(item.units, f'{item.kind} statement')}: {item.reason}"


def caveats(report: Report, kind: Kind) -> Iterator[str]:
    """Why the findings of a kind are not the whole truth, for the formats that are only a list of findings."""
    for section in report.sections_of(kind):
        if section.fresh < section.units or not section.units:
            yield f"{kind}: {mean(section)} ({states(section) or 'nothing is in scope'})."
    yield from (unavailable(item) for item in report.unavailable_sensors if item.kind == kind)
    causes = Counter((unit.cap or "").partition(";")[0] for unit in report.capped if unit.kind == kind)
    yield from (f"{count(number, f'{kind} grade')} {cause}." for cause, number in causes.most_common())
