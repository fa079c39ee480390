"""The findings of a working tree, at today's lines and with their decisions."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from msgspec.structs import replace

from quality_studio.findings.listed import ListedFinding, distinct, list_as_recorded, list_finding, masked
from quality_studio.formats.layout import Unit, selects
from quality_studio.formats.record import T, Unreadable
from quality_studio.formats.review import Review
from quality_studio.formats.words import Kind
from quality_studio.state.locator import FindingLocator
from quality_studio.state.summaries import ReviewSummary, UnitKey
from quality_studio.state.working import WorkingState

_QUICKER_THAN_THE_CACHE = 100  # sidecars


def current_findings(state: WorkingState, kinds: Collection[Kind], paths: Sequence[str] = ()) -> list[ListedFinding]:
    """Returns each finding at or below `paths` once, worst first, whether it counts or not."""
    summaries = {}
    for (unit, kind), summary in summaries_with_findings(state, kinds).items():
        if unit.is_aggregate or selects(paths, unit.path):
            summaries[unit, kind] = summary
    findings = []
    for of_one_review in findings_by_review(state, summaries).values():
        findings += [finding for finding in of_one_review if selects(paths, finding.path)]
    return distinct(findings)


def summaries_with_findings(state: WorkingState, kinds: Collection[Kind]) -> dict[UnitKey, ReviewSummary]:
    """Returns the reviews that hold findings, by today's unit: a renamed file keeps its findings."""
    summaries = {}
    for key, summary in state.reviews.summaries.items():
        if summary.kind in kinds and summary.fingerprints:
            summaries[key] = summary
    for kind in kinds:
        if state.renames.may_hold_findings(kind):
            for unit, summary in state.renames.of_kind(kind).items():
                if summary.fingerprints:
                    summaries[unit, kind] = summary
    return summaries


def findings_by_review(
    state: WorkingState, summaries: Mapping[UnitKey, ReviewSummary]
) -> dict[UnitKey, list[ListedFinding]]:
    """Returns the findings of each of these reviews. One whose unit is gone has none."""
    if not summaries:
        return {}
    state.hierarchy.load_functions({unit.path for unit, _ in summaries if unit.symbol})
    state.tree.prefetch({unit.path for unit, _ in summaries})
    locator = FindingLocator(state)
    findings: dict[UnitKey, list[ListedFinding]] = {}
    unmoved = {}
    moved = []
    for key, summary in summaries.items():
        unit = key[0]
        findings[key] = []
        if not state.has(unit):
            continue
        if unit == summary.unit and locator.is_unmoved(unit, summary):
            unmoved[summary.file] = key
        else:
            moved += [(key, review) for review in state.reviews_in(summary.file)[:1]]
    locator.prefetch([review for _, review in moved])
    for key, review in moved:
        findings[key] = _located_findings(state, locator, key[0], summaries[key], review)
    for file, recorded in _as_recorded(state, unmoved.keys()).items():
        findings[unmoved[file]] = recorded
    return _all_for_readers(state, findings)


def recorded_findings(state: WorkingState, files: Collection[str]) -> dict[str, list[ListedFinding]]:
    """Returns the findings in these sidecars, at the lines of the reviewed text."""
    return _all_for_readers(state, _as_recorded(state, files))


def _as_recorded(state: WorkingState, files: Collection[str]) -> dict[str, list[ListedFinding]]:
    def read(file: str) -> list[ListedFinding]:
        try:
            return list_as_recorded(state.sidecars.read_unmasked(file))
        except Unreadable:  # it has changed since the scan
            return []

    by_file = state.tree.derive("findings", list[ListedFinding], files, read, few=_QUICKER_THAN_THE_CACHE)
    return {file: by_file.get(file, []) for file in files}


def _all_for_readers(state: WorkingState, groups: dict[T, list[ListedFinding]]) -> dict[T, list[ListedFinding]]:
    """Scans the files of all groups before it masks one: a secret that is known from one file is masked in all."""
    paths = set()
    for findings in groups.values():
        paths.update([finding.path for finding in findings])
    state.tree.prefetch(paths)
    return {key: for_readers(state, findings) for key, findings in groups.items()}


def for_readers(state: WorkingState, findings: Iterable[ListedFinding]) -> list[ListedFinding]:
    """Returns open findings with their decisions, and with the secrets that only gitleaks knows masked too."""
    findings = [state.triage.apply(finding) for finding in findings]
    masker = state.tree.masker(finding.path for finding in findings)
    if masker.knows_secrets:
        return [masked(finding, masker.mask) for finding in findings]
    return findings


def _located_findings(
    state: WorkingState, locator: FindingLocator, unit: Unit, summary: ReviewSummary, review: Review
) -> list[ListedFinding]:
    is_stale = not state.covers(unit, summary)
    findings = []
    for placed in locator.locate(unit, summary, review):
        finding = list_finding(placed.finding, placed.mark, unit, summary.kind)
        path = unit.path if finding.path == summary.path else finding.path
        is_gone = placed.placement == "gone"
        findings.append(replace(finding, path=path, from_earlier_version=is_stale, code_gone=is_gone))
    return findings
