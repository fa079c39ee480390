"""The score that a review has today: after triage, and under the cap of its sensors."""

import msgspec

from quality_studio.findings.counting import is_excluded, why_not_counted
from quality_studio.findings.triage import Triage
from quality_studio.formats.evidence import CAPS, verdict_of, worst
from quality_studio.formats.grades import effective_score
from quality_studio.state.summaries import ReviewSummary


class Scored(msgspec.Struct, frozen=True, gc=False):
    score: int
    findings: int  # those that count
    cap: str | None = None  # how a sensor verdict limits the score, if it does
    agent_score: int | None = None  # after triage and before that cap

    @property
    def cap_note(self) -> str | None:
        if self.cap is None:
            return None
        return f"{self.cap}; the agent's score is {self.agent_score}"


def score_of(summary: ReviewSummary, triage: Triage) -> Scored:
    weighed = []
    counted = 0
    for finding in summary.findings:
        state = triage.state(finding.fingerprint, finding.severity, finding.claim)
        weighed.append((finding.severity, is_excluded(state, refuted=finding.refuted)))
        if why_not_counted(state, refuted=finding.refuted) is None:
            counted += 1
    sensors = summary.sensors
    if sensors is None:
        return Scored(effective_score(summary.score, weighed), counted)

    # Triage never lifts the stored cap, but a waiver that has lapsed brings its cap back.
    open_severities = []
    for finding in sensors.findings:
        if not triage.dismisses(finding.fingerprint, finding.severity):
            open_severities.append(finding.severity)
    counted += len(open_severities)
    verdict = worst([sensors.verdict, verdict_of(open_severities)])
    agent_score = effective_score(sensors.agent_score, weighed)
    if verdict == "pass":
        return Scored(agent_score, counted)
    cause = sensors.cause
    if verdict != sensors.verdict:
        cause = f"{verdict}, as a waiver has lapsed"
    return Scored(
        score=min(agent_score, CAPS[verdict]),
        findings=counted,
        cap=f"capped at {CAPS[verdict]} by the verdict {cause}",
        agent_score=agent_score,
    )
