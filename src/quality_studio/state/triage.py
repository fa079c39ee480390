"""Records triage decisions on findings."""

import getpass
from collections.abc import Sequence
from datetime import date

from quality_studio.errors import QualityError
from quality_studio.findings.listed import ListedFinding, worst_first
from quality_studio.formats.decision import VERSION, Decision
from quality_studio.formats.record import Unreadable, timestamp
from quality_studio.formats.words import TriageState
from quality_studio.state.decisions import today, write_decision
from quality_studio.state.listing import as_recorded, last_sensor_findings
from quality_studio.state.working import WorkingState
from quality_studio.system import git


def decide(
    state: WorkingState,
    prefixes: Sequence[str],
    triage_state: TriageState,
    reason: str,
    until: date | None = None,
    author: str | None = None,
) -> list[Decision]:
    """Each prefix must be the start of one finding's fingerprint, or nothing is recorded."""
    if not reason.strip():
        raise QualityError("bad-triage", "The reason is empty.", "Say why, for the next reader and the reviewer.")
    if until and until < today():
        raise QualityError("bad-triage", f"{until} is in the past.", "Give the last day on which the decision holds.")
    findings = find_by_prefix(state, prefixes)
    author = author or git.answer(state.repository.root, "config", "user.name") or getpass.getuser()
    state.masker.learn_files({item.path for item in findings})
    mask = state.masker.mask
    reason, now = mask(reason.strip()), timestamp()
    decisions = [
        Decision(
            VERSION,
            item.fingerprint,
            triage_state,
            reason,
            author,
            now,
            item.severity,
            item.path,
            mask(item.title),
            until,
        )
        for item in findings
    ]
    for decision in decisions:
        try:
            write_decision(state.repository, decision)
        except Unreadable as error:
            raise QualityError(
                "bad-triage", f"The decision on this finding {error}.", "It was left as it is."
            ) from None
    return decisions


def find_by_prefix(state: WorkingState, prefixes: Sequence[str]) -> list[ListedFinding]:
    starts = [
        "sha256:" + prefix.strip().lower().removeprefix("sha256:").removeprefix("finding-") for prefix in prefixes
    ]
    candidates = _starting_with(state, tuple(starts))
    return [_the_one(candidates, start) for start in starts]


def _starting_with(state: WorkingState, starts: tuple[str, ...]) -> list[ListedFinding]:
    summaries = state.index.summaries.values()
    files = [file for file, summary in summaries if any(found.startswith(starts) for found in summary.fingerprints)]
    reviews = (found for file in (*files, *state.index.broken) for found in state.sidecars.versions(file))
    recorded = (item for review in reviews for item in as_recorded(review, state.triage))
    sensed = (item for found in last_sensor_findings(state).load().values() for item in found)
    return sorted((item for item in (*recorded, *sensed) if item.fingerprint.startswith(starts)), key=worst_first)


def _the_one(candidates: list[ListedFinding], start: str) -> ListedFinding:
    prefix = start.removeprefix("sha256:")
    matches = [item for item in candidates if prefix and item.fingerprint.startswith(start)]
    count = len({item.fingerprint for item in matches})
    if not count:
        cause = f"No finding's fingerprint starts with `{prefix}`."
        raise QualityError("no-such-finding", cause, "`quality findings --all` lists them.")
    if count > 1:
        raise QualityError(
            "ambiguous-finding", f"{count} fingerprints start with `{prefix}`.", "Give more of its characters."
        )
    return matches[0]
