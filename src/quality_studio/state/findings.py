"""The findings of a working tree, at today's lines and with their decisions."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain, islice

from msgspec.structs import replace

from quality_studio.errors import QualityError
from quality_studio.findings.filtering import FindingFilter
from quality_studio.findings.listed import (
    ListedFinding,
    distinct,
    list_as_recorded,
    list_finding,
    masked,
    without_quote,
)
from quality_studio.formats.layout import selects
from quality_studio.formats.record import T
from quality_studio.formats.words import KINDS, SEVERITIES, Kind, Severity
from quality_studio.state.dependencies import any_has_changed
from quality_studio.state.earlier_secrets import EarlierSecrets
from quality_studio.state.finding_ids import find_by_prefix
from quality_studio.state.locator import FindingLocator
from quality_studio.state.summaries import ReviewSummary, UnitKey
from quality_studio.state.whereabouts import FindingSorter, Whereabouts, is_settled, summaries_with_findings
from quality_studio.state.withheld import is_withheld
from quality_studio.state.working import WorkingState

_CACHE = "findings-4"  # raise the number when a sidecar reads differently, as under new masking rules
_QUICKER_THAN_THE_CACHE = 100  # sidecars


def current_findings(state: WorkingState, kinds: Collection[Kind], paths: Sequence[str] = ()) -> list[ListedFinding]:
    """Returns each finding at or below `paths` once, worst first, whether it counts or not."""
    candidates = summaries_with_findings(state, kinds)
    state.hierarchy.load_functions({unit.path for unit, _ in candidates if unit.symbol})
    summaries = {}
    for (unit, kind), summary in candidates.items():
        may_stand_elsewhere = unit.is_aggregate or bool(summary.dependencies)
        if may_stand_elsewhere or selects(paths, unit.path) or not is_settled(state, unit, summary):
            summaries[unit, kind] = summary
    findings = []
    for of_one_review in findings_by_review(state, summaries).values():
        findings += [finding for finding in of_one_review if selects(paths, finding.path)]
    return distinct(findings)


def filter_of(
    state: WorkingState,
    paths: Sequence[str] = (),
    kinds: Collection[Kind] = KINDS,
    severity: Severity = "info",
    *,
    text: str | None = None,
    like: str | None = None,
) -> FindingFilter:
    """Checks what a person asked for, and looks up the finding with the id `like`."""
    if severity not in SEVERITIES:
        raise QualityError("bad-setting", f"`{severity}` is no severity.", f"Use one of: {', '.join(SEVERITIES)}.")
    if text is not None and not text.strip():
        raise QualityError("bad-setting", "The text to look for is empty.", "Give at least one word.")
    example = None
    if like is not None:
        [example] = find_by_prefix(state, [like])
    return FindingFilter(paths=paths, kinds=kinds, severity=severity, text=text or "", like=example)


def filtered_findings(state: WorkingState, chosen: FindingFilter) -> list[ListedFinding]:
    return [finding for finding in current_findings(state, chosen.kinds, chosen.paths) if chosen.matches(finding)]


def findings_by_review(
    state: WorkingState, summaries: Mapping[UnitKey, ReviewSummary]
) -> dict[UnitKey, list[ListedFinding]]:
    """Returns the findings of each of these reviews. One whose unit is gone has only those whose code is elsewhere."""
    if not summaries:
        return {}
    unmoved = {}
    others = {}
    for key, summary in summaries.items():
        unit = key[0]
        # A function keeps its hash when it moves within its file.
        if not unit.symbol and unit == summary.unit and is_settled(state, unit, summary):
            unmoved[key] = summary
        else:
            others[key] = summary
    state.tree.prefetch({unit.path for unit, _ in summaries})
    findings = _as_recorded(state, unmoved)
    for key, sides in FindingSorter(state, FindingLocator(state)).sort_all(others).items():
        findings[key] = []
        for whereabouts in sides:
            findings[key] += _listed(state, key, others[key], whereabouts)
    return _all_for_readers(state, findings)


def recorded_findings(state: WorkingState, summaries: Mapping[T, ReviewSummary]) -> dict[T, list[ListedFinding]]:
    """Returns the findings of these reviews, at the lines of the reviewed text."""
    state.tree.prefetch({summary.path for summary in summaries.values()})
    return _all_for_readers(state, _as_recorded(state, summaries))


def _as_recorded(state: WorkingState, summaries: Mapping[T, ReviewSummary]) -> dict[T, list[ListedFinding]]:
    earlier_secrets = EarlierSecrets(state.tree, FindingLocator(state).source)

    def read(file: str) -> list[ListedFinding]:
        for review in state.reviews_in(file):
            if any(mark.to_recheck for mark in review.marks.values()):  # its quote is of an earlier text
                review = earlier_secrets.masked(review)
                state.repository.unsettled.add(file)  # that text may be at hand only later
            return list_as_recorded(state.without_lapsed_refutations(review))
        return []  # it has changed since the scan

    files = {key: summary.file for key, summary in summaries.items()}
    # A refutation depends on more than its sidecar, so it cannot be cached.
    cacheable = [files[key] for key, summary in summaries.items() if not summary.has_refutation]
    cached = state.tree.derive(_CACHE, list[ListedFinding], cacheable, read, few=_QUICKER_THAN_THE_CACHE)
    findings = {}
    for key, file in files.items():
        findings[key] = cached[file] if file in cached else read(file)
    return findings


def _all_for_readers(state: WorkingState, groups: dict[T, list[ListedFinding]]) -> dict[T, list[ListedFinding]]:
    """Takes all groups at once: a secret that is known from one file is masked in all, and each file is asked once."""
    ready = iter(for_readers(state, chain.from_iterable(groups.values())))
    return {key: list(islice(ready, len(findings))) for key, findings in groups.items()}


def for_readers(state: WorkingState, findings: Iterable[ListedFinding]) -> list[ListedFinding]:
    """Returns open findings with their decisions, without withheld code, and with what only gitleaks knows masked."""
    findings = [_in_its_cell(state, state.triage.apply(without_withheld(state, finding))) for finding in findings]
    masker = state.tree.masker(finding.path for finding in findings)
    if masker.knows_secrets:
        return [masked(finding, masker.mask) for finding in findings]
    return findings


def without_withheld(state: WorkingState, finding: ListedFinding) -> ListedFinding:
    """A sidecar may still quote a file that was excluded or ignored since."""
    if finding.quote and is_withheld(state.tree, finding.path):
        return without_quote(finding)
    return finding


def _in_its_cell(state: WorkingState, finding: ListedFinding) -> ListedFinding:
    if cell := state.tree.cell_place(finding.path, finding.line):
        return replace(finding, cell=cell)
    return finding


def _listed(state: WorkingState, key: UnitKey, summary: ReviewSummary, whereabouts: Whereabouts) -> list[ListedFinding]:
    unit, kind = key
    findings = []
    for placed in whereabouts.at_home:
        finding = list_finding(placed.finding, placed.mark, unit, kind)
        path = unit.path if finding.path == summary.path else finding.path
        if not finding.to_recheck and any_has_changed(state.tree, placed.mark.rests_on):
            finding = replace(finding, to_recheck=True, other_file_changed=True)
        findings.append(replace(finding, path=path, from_earlier_version=whereabouts.is_stale))
    for placed in whereabouts.strayed:
        findings.append(replace(list_finding(placed.finding, placed.mark, unit, kind), from_earlier_version=True))
    if whereabouts.is_stale and state.has(unit):
        for placed in whereabouts.deleted:
            finding = list_finding(placed.finding, placed.mark, unit, kind)
            path = unit.path if finding.path == summary.path else finding.path
            findings.append(replace(finding, path=path, from_earlier_version=True, code_gone=True))
    return findings
