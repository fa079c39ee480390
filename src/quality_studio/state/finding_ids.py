"""Finds the findings that a person means by their ids."""

from collections.abc import Sequence

from quality_studio.errors import QualityError
from quality_studio.findings.listed import (
    ListedFinding,
    fingerprint_start,
    list_as_recorded,
    list_moved,
    masked,
    worst_first,
)
from quality_studio.findings.long_ids import FindingReference, is_long_id, read_long_id, reference_to
from quality_studio.formats.decision import Decision
from quality_studio.state.working import WorkingState
from quality_studio.system.cache_file import CacheFile
from quality_studio.system.text import printable


def last_sensor_findings(state: WorkingState) -> CacheFile[list[ListedFinding]]:
    """What `quality sensors run` last printed, by sensor, so that it can be triaged before any review holds it."""
    return CacheFile(state.repository, "sensor-findings", list[ListedFinding])


def last_check_findings(state: WorkingState) -> CacheFile[list[ListedFinding]]:
    """What `quality check` last found that was new, by kind, so that its short ids can be triaged on this machine."""
    return CacheFile(state.repository, "check-findings", list[ListedFinding])


def find_by_prefix(state: WorkingState, prefixes: Sequence[str]) -> list[ListedFinding]:
    """Returns the one finding that each prefix means, as it was recorded."""
    starts = tuple(_start_of(prefix) for prefix in prefixes)
    candidates = _findings_starting_with(state, starts)
    return [_only_match(candidates[start], start) for start in starts]


def references_by_id(state: WorkingState, ids: Sequence[str]) -> list[FindingReference]:
    """A long id needs no review here, and neither does the short id of a finding that has a decision."""
    starts = tuple(fingerprint_start(typed) for typed in ids if not is_long_id(typed))
    candidates = _findings_starting_with(state, starts)
    references = []
    for typed in ids:
        start = fingerprint_start(typed)
        if is_long_id(typed):
            references.append(read_long_id(typed))
        elif candidates[start]:
            references.append(_masked_reference(state, _only_match(candidates[start], start)))
        else:
            references.append(_only_decided(state, start))
    return references


def _start_of(typed: str) -> str:
    if is_long_id(typed):
        return read_long_id(typed).fingerprint
    return fingerprint_start(typed)


def _masked_reference(state: WorkingState, finding: ListedFinding) -> FindingReference:
    return reference_to(masked(finding, state.tree.masker([finding.path]).mask))


def _findings_starting_with(state: WorkingState, starts: tuple[str, ...]) -> dict[str, list[ListedFinding]]:
    """Returns the findings of each start, worst first."""
    if not starts:
        return {}
    matching: dict[str, list[ListedFinding]] = {start: [] for start in starts}
    lengths = {len(start) for start in starts}

    def starts_of(fingerprint: str) -> set[str]:
        return {fingerprint[:length] for length in lengths if fingerprint[:length] in matching}

    files = []
    for summary in state.reviews.summaries.values():
        if any(map(starts_of, summary.fingerprints)):
            files.append(summary.file)
    findings: list[ListedFinding] = []
    for file in [*files, *state.reviews.broken]:
        for stored in state.reviews_in(file):
            review = state.without_lapsed_refutations(stored)  # a decision is for the severity that counts
            findings += list_as_recorded(review) + list_moved(review)
    for of_one_sensor in last_sensor_findings(state).load().values():
        findings += of_one_sensor
    held = {finding.fingerprint for finding in findings}
    for of_one_kind in last_check_findings(state).load().values():
        findings += [finding for finding in of_one_kind if finding.fingerprint not in held]
    for finding in sorted(findings, key=worst_first):
        for start in starts_of(finding.fingerprint):
            matching[start].append(finding)
    state.tree.prefetch({matches[0].path for matches in matching.values() if matches})
    return matching


def _only_match(matches: list[ListedFinding], start: str) -> ListedFinding:
    _require_one({finding.fingerprint for finding in matches}, start)
    if len({finding.claim for finding in matches if finding.claim}) > 1:
        prefix = start.removeprefix("sha256:")
        cause = f"Two branches gave the id `{prefix}` to two findings in {printable(matches[0].path)}."
        raise QualityError("ambiguous-finding", cause, "Review both again with --force, and one gets a new id.")
    return matches[0]


def _only_decided(state: WorkingState, start: str) -> FindingReference:
    matches: list[Decision] = []
    for decision in state.triage.decisions.values():
        if decision.fingerprint.startswith(start) and decision.severity:
            matches.append(decision)
    _require_one({decision.fingerprint for decision in matches}, start)
    return FindingReference(**{name: getattr(matches[0], name) for name in FindingReference.__struct_fields__})


def _require_one(fingerprints: set[str], start: str) -> None:
    prefix = start.removeprefix("sha256:")
    if not prefix or not fingerprints:
        cause = f"No finding's fingerprint starts with `{prefix}`."
        next_step = "`quality findings --all` lists them. For one that CI reported, copy its whole command."
        raise QualityError("no-such-finding", cause, next_step)
    if len(fingerprints) > 1:
        cause = f"{len(fingerprints)} fingerprints start with `{prefix}`."
        raise QualityError("ambiguous-finding", cause, "Give more of its characters.")
