"""The false positives that a reviewer may learn from."""

from msgspec.structs import replace

from quality_studio.formats.decision import Decision
from quality_studio.formats.words import Kind
from quality_studio.state.working import WorkingState


def false_positives_in_force(state: WorkingState, kind: Kind) -> list[Decision]:
    """Returns those on an agent's findings in files that are in scope, each with its finding's path of today."""
    triage = state.triage
    if not any(decision.state == "false-positive" for decision in triage.decisions.values()):
        return []
    matched = {decision.fingerprint for decision in triage.matches.values()}
    in_force = {}
    for decision in triage.decisions.values():
        is_of_this_kind = decision.kind in (kind, None) and not decision.sensor
        if is_of_this_kind and decision.fingerprint not in matched and not decision.has_expired(triage.day):
            in_force[decision.fingerprint] = decision

    # The review that holds a finding knows its kind, its severity and its file better than the decision does.
    held = {}
    for summary in state.reviews.summaries.values():
        for finding in summary.findings:
            if on_it := triage.decision_on(finding.fingerprint, finding.claim):
                in_force.pop(on_it.fingerprint, None)
                if summary.kind == kind and not on_it.lapse(finding.severity, triage.day):
                    held[on_it.fingerprint] = _at_todays_path(state, on_it, summary.path)
        if summary.sensors:
            for finding in summary.sensors.findings:
                in_force.pop(finding.fingerprint, None)

    decisions = []
    for decision in (in_force | held).values():
        if (
            decision.state == "false-positive"
            and state.hierarchy.is_reviewable(decision.path)
            and state.may_teach(decision)
        ):
            decisions.append(decision)
    return decisions


def _at_todays_path(state: WorkingState, decision: Decision, unit_path: str) -> Decision:
    if state.tree.is_gone(decision.path):
        return replace(decision, path=unit_path)
    return decision
