"""Records a person's decisions on findings."""

import getpass
from collections.abc import Sequence
from datetime import date

from quality_studio.errors import QualityError
from quality_studio.findings.listed import ListedFinding, fingerprint_start, list_as_recorded, list_moved, worst_first
from quality_studio.formats.decision import VERSION, Decision
from quality_studio.formats.record import Unreadable, timestamp
from quality_studio.formats.words import TriageState
from quality_studio.source.quotations import without_source
from quality_studio.state.decisions import today, write_decision
from quality_studio.state.working import WorkingState
from quality_studio.system import git
from quality_studio.system.cache_file import CacheFile
from quality_studio.system.text import printable


def decide(
    state: WorkingState,
    prefixes: Sequence[str],
    triage_state: TriageState,
    reason: str,
    until: date | None = None,
    author: str | None = None,
) -> list[Decision]:
    """Writes one decision for each prefix. Each must be the start of one fingerprint, or nothing is written."""
    if not reason.strip():
        raise QualityError("bad-triage", "The reason is empty.", "Say why, for the next reader and the reviewer.")
    if until and until < today():
        raise QualityError("bad-triage", f"{until} is in the past.", "Give the last day on which the decision holds.")
    findings = find_by_prefix(state, prefixes)
    author = author or git.answer(state.repository.root, "config", "user.name") or getpass.getuser()
    masker = state.tree.masker(finding.path for finding in findings)
    now = timestamp()
    decisions = []
    for finding in findings:
        decision = Decision(
            schema_version=VERSION,
            fingerprint=finding.fingerprint,
            state=triage_state,
            reason=masker.mask(reason.strip()),
            author=author,
            decided_at=now,
            severity=finding.severity,
            path=finding.path,
            title=without_source(masker.mask(finding.title), finding.quote),
            until=until,
            claim=finding.claim,
        )
        try:
            write_decision(state.repository, decision)
        except Unreadable as error:
            cause = f"The decision on this finding {error}."
            raise QualityError("bad-triage", cause, "It was left as it is.") from None
        decisions.append(decision)
    return decisions


def last_sensor_findings(state: WorkingState) -> CacheFile[list[ListedFinding]]:
    """What `quality sensors run` last printed, by sensor, so that it can be triaged before any review holds it."""
    return CacheFile(state.repository, "sensor-findings", list[ListedFinding])


def find_by_prefix(state: WorkingState, prefixes: Sequence[str]) -> list[ListedFinding]:
    """Returns the one finding that each prefix means, as it was recorded."""
    starts = tuple(fingerprint_start(prefix) for prefix in prefixes)
    candidates = _findings_starting_with(state, starts)
    return [_only_match(candidates, start) for start in starts]


def _findings_starting_with(state: WorkingState, starts: tuple[str, ...]) -> list[ListedFinding]:
    files = []
    for summary in state.reviews.summaries.values():
        if any(fingerprint.startswith(starts) for fingerprint in summary.fingerprints):
            files.append(summary.file)
    findings: list[ListedFinding] = []
    for file in [*files, *state.reviews.broken]:
        for stored in state.reviews_in(file):
            review = state.without_lapsed_refutations(stored)  # a decision is for the severity that counts
            findings += list_as_recorded(review) + list_moved(review)
    for of_one_sensor in last_sensor_findings(state).load().values():
        findings += of_one_sensor
    matching = [finding for finding in findings if finding.fingerprint.startswith(starts)]
    return sorted(matching, key=worst_first)


def _only_match(candidates: list[ListedFinding], start: str) -> ListedFinding:
    prefix = start.removeprefix("sha256:")
    matches = [finding for finding in candidates if finding.fingerprint.startswith(start)]
    if not prefix or not matches:
        cause = f"No finding's fingerprint starts with `{prefix}`."
        raise QualityError("no-such-finding", cause, "`quality findings --all` lists them.")
    fingerprints = {finding.fingerprint for finding in matches}
    if len(fingerprints) > 1:
        cause = f"{len(fingerprints)} fingerprints start with `{prefix}`."
        raise QualityError("ambiguous-finding", cause, "Give more of its characters.")
    if len({finding.claim for finding in matches if finding.claim}) > 1:
        cause = f"Two branches gave the id `{prefix}` to two findings in {printable(matches[0].path)}."
        raise QualityError("ambiguous-finding", cause, "Review both again with --force, and one gets a new id.")
    return matches[0]
