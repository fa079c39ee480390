"""The findings that stand today, at today's lines."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache, partial

from msgspec.structs import replace

from quality_studio.formats.layout import Unit, selects
from quality_studio.formats.run import ListedFinding, worst_first
from quality_studio.formats.statement import Statement
from quality_studio.formats.words import SEVERITIES, Kind
from quality_studio.review.identity import carry_forward
from quality_studio.review.page import Page
from quality_studio.review.verdicts import renamed
from quality_studio.standing.heads import Head
from quality_studio.standing.listing import as_recorded, listed, masked, recorded_in
from quality_studio.standing.renames import find_renames
from quality_studio.standing.reviewed_texts import ReviewedTexts
from quality_studio.standing.survey import Survey
from quality_studio.units.hierarchy import own_input


def page_reader(survey: Survey, remembered: int = 64) -> Callable[[str], Page | None]:
    @lru_cache(maxsize=remembered)
    def page_of(path: str) -> Page | None:
        text = survey.sources.text(path)
        return None if text is None else Page(path, survey.masker.mask_file(path, text))

    return page_of


def standing_findings(survey: Survey, kinds: Iterable[Kind], paths: Sequence[str] = ()) -> list[ListedFinding]:
    kinds, chosen = set(kinds), partial(selects, paths)
    heads = [head for _, head in survey.index.heads.values() if head.kind in kinds and head.fingerprints]
    heads = [head for head in heads if chosen(head.path) or head.unit.is_aggregate]
    found = (*findings_by_statement(survey, heads).values(), findings_of_renamed(survey, kinds))
    return distinct(item for items in found for item in items if chosen(item.path))


def findings_by_statement(survey: Survey, heads: list[Head]) -> dict[tuple[Unit, Kind], list[ListedFinding]]:
    if not heads:
        return {}
    hierarchy, masker = survey.hierarchy, survey.masker
    hierarchy.load_functions({head.path for head in heads if head.symbol})
    masker.learn_files({head.path for head in heads})
    page_of = page_reader(survey)
    found: dict[tuple[Unit, Kind], list[ListedFinding]] = {}
    unmoved: dict[str, tuple[Unit, Kind]] = {}
    for head in heads:
        key = head.unit, head.kind
        found[key] = []
        if not survey.has(key[0]):
            continue
        if not head.symbol and survey.holds(key[0], head):
            unmoved[survey.index.heads[key][0]] = key
        elif statement := survey.statement(*key):
            found[key] = list(_today(survey, statement, page_of))
    for file, items in recorded_in(survey, unmoved).items():
        found[unmoved[file]] = items
    masker.learn_files({item.path for items in found.values() for item in items})
    if masker.knows_secrets:
        return {key: [masked(item, masker.mask) for item in items] for key, items in found.items()}
    return found


def findings_of_renamed(survey: Survey, kinds: Collection[Kind]) -> list[ListedFinding]:
    """A renamed file keeps its findings, also before a review has moved its statements."""
    heads, listed_files = survey.index.heads.values(), survey.sources.listed
    gone = (head for _, head in heads if head.path not in listed_files and not head.unit.is_aggregate)
    found: list[ListedFinding] = []
    page_of = page_reader(survey)
    for kind in {head.kind for head in gone if head.kind in kinds and head.fingerprints}:
        renames = find_renames(survey, kind)
        survey.masker.learn_files({unit.path for unit in renames})
        for unit, (file, head) in renames.items():
            for statement in survey.sidecars.versions(file) if head.fingerprints else ():
                inputs = own_input(unit, statement.own_hash)
                found += _today(survey, renamed(statement, unit, survey.hierarchy.id_of(unit), inputs), page_of)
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


def _today(survey: Survey, statement: Statement, page_of: Callable[[str], Page | None]) -> Iterator[ListedFinding]:
    unit, statement = statement.subject, survey.masker.scrubbed(statement)
    stale = not survey.hierarchy.holds(unit, statement.subject_inputs)
    if not stale and not unit.symbol:
        yield from as_recorded(statement, survey.triage)
        return
    function = survey.hierarchy.functions(unit.path)[unit.symbol] if unit.symbol else None
    span = (function.start, function.end) if function else None
    moved = carry_forward(statement, page_of, span, _reviewed_page(survey, unit, statement))
    placed = {finding.fingerprint: (finding, mark) for finding, mark in moved}
    for finding in (*statement.findings, *statement.sensor_findings):
        unplaced = replace(finding, locations=[replace(place, range=None) for place in finding.locations])
        now, mark = placed.get(finding.fingerprint, (unplaced, statement.mark(finding)))
        item = listed(now, statement.kind, unit, survey.triage, mark)
        yield replace(item, from_earlier_version=stale, code_gone=finding.fingerprint in placed and not now.range)


def _reviewed_page(survey: Survey, unit: Unit, statement: Statement) -> Page | None:
    if statement.reading or unit.level != "file":
        return None
    text = ReviewedTexts(survey.repository).find([statement]).get(statement.own_hash)
    return None if text is None else Page(unit.path, text)
