"""A unit with its statements, and the text of a file."""

from litestar import get

from quality_studio.findings.listed import ListedFinding
from quality_studio.formats.evidence import Security
from quality_studio.formats.layout import Unit, folder_of
from quality_studio.formats.record import Record
from quality_studio.formats.review import Aspect, Reading, Review, Reviewer
from quality_studio.formats.words import KINDS, Kind
from quality_studio.server.outline import no_such_unit
from quality_studio.server.routes.tree import Node, node_of, resolved
from quality_studio.server.state_cache import StateCache
from quality_studio.server.studio import Studio
from quality_studio.state.listing import listed
from quality_studio.state.reviewed_texts import ReviewedTexts

_CHANGED_MEMBERS = 200


class SensorView(Record, frozen=True):
    id: str
    version: str
    available: bool
    unavailable_reason: str | None
    scanned_at: str
    suppressed: int
    findings: list[ListedFinding]  # at the lines of the reviewed text


class StatementView(Record, frozen=True):
    summary: str
    rationale: str
    agent_score: int | None  # where sensors may cap it
    aspects: list[Aspect]
    reviewed_at: str
    reviewer: Reviewer
    reading: Reading | None
    security: Security | None
    sensors: list[SensorView]
    guidelines: list[str]
    changed_members: list[str]  # of a stale aggregate


class UnitView(Record, frozen=True):
    node: Node
    end_line: int | None
    statements: dict[Kind, StatementView]
    findings: list[ListedFinding]  # of every kind, dismissed ones too; for a file, from every level


class SourceText(Record, frozen=True):
    path: str
    text: str | None  # masked
    reason: str | None = None  # why there is none


def _statement_view(cache: StateCache, unit: Unit, statement: Review) -> StatementView:
    state = cache.state
    sensors = [
        SensorView(
            item.provenance.sensor_id,
            item.provenance.sensor_version,
            item.available,
            item.unavailable_reason,
            item.provenance.scanned_at,
            item.suppressed_findings or 0,
            [listed(finding, statement.kind, unit, state.triage) for finding in item.findings],
        )
        for item in statement.deterministic_evidence or ()
    ]
    stale = unit.is_aggregate and cache.status(unit, statement.kind).state == "stale"
    return StatementView(
        state.masker.mask(statement.summary),
        state.masker.mask(statement.grade.rationale),
        statement.agent_grade.score if statement.agent_grade else None,
        statement.aspects,
        statement.reviewed_at,
        statement.reviewer,
        statement.reading,
        statement.security,
        sensors,
        [standard.id for standard in statement.review_inputs.standards],
        state.changed_members(unit, statement.kind)[:_CHANGED_MEMBERS] if stale else [],
    )


@get("/unit", sync_to_thread=True)
def unit(studio: Studio, id: str) -> UnitView:
    cache = studio.cache
    found = resolved(cache, id)
    statements = {kind: cache.state.review(found, kind) for kind in KINDS if found in cache.state.hierarchy}
    findings = (
        cache.findings_in(found.path) if found.level == "file" else cache.findings_of((found, kind) for kind in KINDS)
    )
    return UnitView(
        node_of(cache, found),
        cache.state.hierarchy.functions(found.path)[found.symbol].end_line if found.symbol else None,
        {kind: _statement_view(cache, found, statement) for kind, statement in statements.items() if statement},
        findings,
    )


@get("/source", sync_to_thread=True)
def source(studio: Studio, path: str) -> SourceText:
    """Today's text of a listed file, with secrets masked."""
    state = studio.cache.state
    if path not in state.tree.listed or not studio.repository.is_real_folder(folder_of(path)):
        raise no_such_unit(path)
    text = state.tree.unmasked_text(path)
    if text is None or "\0" in text:
        return SourceText(path, None, state.tree.listed[path].reason or "it cannot be read")
    return SourceText(path, state.masker.mask_file(path, text))


@get("/source/reviewed", sync_to_thread=True)
def reviewed_source(studio: Studio, path: str, kind: Kind = "code") -> SourceText:
    """The text that a file's statement covered."""
    state = studio.cache.state
    statement = state.review(Unit("file", path), kind) if path in state.hierarchy.files else None
    if statement is None:
        raise no_such_unit(path)
    text = ReviewedTexts(state.repository).find([statement]).get(statement.own_hash)
    if text is None:
        return SourceText(path, None, "the reviewed text is neither in the cache nor in git")
    return SourceText(path, state.masker.mask_file(path, text))


ROUTES = (unit, source, reviewed_source)
