"""The findings that stand today, at today's lines."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache, partial

from msgspec.structs import replace

from quality_studio.findings.listed import ListedFinding, worst_first
from quality_studio.formats.layout import Unit, selects
from quality_studio.formats.review import Review
from quality_studio.formats.words import SEVERITIES, Kind
from quality_studio.review.compose import renamed
from quality_studio.review.identity import carry_forward
from quality_studio.state.listing import as_recorded, listed, masked, recorded_in
from quality_studio.state.renames import find_renames
from quality_studio.state.reviewed_texts import ReviewedTexts
from quality_studio.state.summaries import ReviewSummary
from quality_studio.state.working import WorkingState
from quality_studio.units.hierarchy import own_input
from quality_studio.units.source_file import SourceFile


def source_reader(state: WorkingState, remembered: int = 64) -> Callable[[str], SourceFile | None]:
    @lru_cache(maxsize=remembered)
    def read_source(path: str) -> SourceFile | None:
        text = state.tree.unmasked_text(path)
        return None if text is None else SourceFile(path, state.masker.mask_file(path, text))

    return read_source


def current_findings(state: WorkingState, kinds: Iterable[Kind], paths: Sequence[str] = ()) -> list[ListedFinding]:
    kinds, chosen = set(kinds), partial(selects, paths)
    summaries = [
        summary for _, summary in state.index.summaries.values() if summary.kind in kinds and summary.fingerprints
    ]
    summaries = [summary for summary in summaries if chosen(summary.path) or summary.unit.is_aggregate]
    found = (*findings_by_statement(state, summaries).values(), findings_of_renamed(state, kinds))
    return distinct(item for items in found for item in items if chosen(item.path))


def findings_by_statement(
    state: WorkingState, summaries: list[ReviewSummary]
) -> dict[tuple[Unit, Kind], list[ListedFinding]]:
    if not summaries:
        return {}
    hierarchy, masker = state.hierarchy, state.masker
    hierarchy.load_functions({summary.path for summary in summaries if summary.symbol})
    masker.learn_files({summary.path for summary in summaries})
    read_source = source_reader(state)
    found: dict[tuple[Unit, Kind], list[ListedFinding]] = {}
    unmoved: dict[str, tuple[Unit, Kind]] = {}
    for summary in summaries:
        key = summary.unit, summary.kind
        found[key] = []
        if not state.has(key[0]):
            continue
        if not summary.symbol and state.holds(key[0], summary):
            unmoved[state.index.summaries[key][0]] = key
        elif review := state.review(*key):
            found[key] = list(_today(state, review, read_source))
    for file, items in recorded_in(state, unmoved).items():
        found[unmoved[file]] = items
    masker.learn_files({item.path for items in found.values() for item in items})
    if masker.knows_secrets:
        return {key: [masked(item, masker.mask) for item in items] for key, items in found.items()}
    return found


def findings_of_renamed(state: WorkingState, kinds: Collection[Kind]) -> list[ListedFinding]:
    """A renamed file keeps its findings, also before a review has moved its statements."""
    summaries, listed_files = state.index.summaries.values(), state.tree.listed
    gone = (summary for _, summary in summaries if summary.path not in listed_files and not summary.unit.is_aggregate)
    found: list[ListedFinding] = []
    read_source = source_reader(state)
    for kind in {summary.kind for summary in gone if summary.kind in kinds and summary.fingerprints}:
        renames = find_renames(state, kind)
        state.masker.learn_files({unit.path for unit in renames})
        for unit, (file, summary) in renames.items():
            for review in state.sidecars.versions(file) if summary.fingerprints else ():
                inputs = own_input(unit, review.own_hash)
                found += _today(state, renamed(review, unit, state.hierarchy.id_of(unit), inputs), read_source)
    return found


def distinct(findings: Iterable[ListedFinding]) -> list[ListedFinding]:
    """Each finding once, worst first. A function and its file may both have reported it."""
    found = sorted(
        findings,
        key=lambda item: (
            not item.counts,
            item.from_earlier_version,
            item.line is None,
            SEVERITIES.index(item.severity),
        ),
    )
    once = {(item.fingerprint, item.aspect): item for item in reversed(found)}
    return sorted(once.values(), key=worst_first)


def _today(
    state: WorkingState, review: Review, read_source: Callable[[str], SourceFile | None]
) -> Iterator[ListedFinding]:
    unit, review = review.subject, state.masker.scrubbed(review)
    stale = not state.hierarchy.holds(unit, review.subject_inputs)
    if not stale and not unit.symbol:
        yield from as_recorded(review, state.triage)
        return
    function = state.hierarchy.functions(unit.path)[unit.symbol] if unit.symbol else None
    span = (function.start, function.end) if function else None
    moved = carry_forward(review, read_source, span, _reviewed_page(state, unit, review))
    placed = {finding.fingerprint: (finding, mark) for finding, mark in moved}
    for finding in (*review.findings, *review.sensor_findings):
        unplaced = replace(finding, locations=[replace(place, range=None) for place in finding.locations])
        now, mark = placed.get(finding.fingerprint, (unplaced, review.mark(finding)))
        item = listed(now, review.kind, unit, state.triage, mark)
        yield replace(item, from_earlier_version=stale, code_gone=finding.fingerprint in placed and not now.range)


def _reviewed_page(state: WorkingState, unit: Unit, review: Review) -> SourceFile | None:
    if review.reading or unit.level != "file":
        return None
    text = ReviewedTexts(state.repository).find([review]).get(review.own_hash)
    return None if text is None else SourceFile(unit.path, text)
