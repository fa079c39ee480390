"""Decisions on findings."""

from datetime import date
from typing import Annotated, Literal

from litestar import get, post
from msgspec import Meta

from quality_studio.formats import layout
from quality_studio.formats.decision import Decision
from quality_studio.formats.record import Record
from quality_studio.formats.words import TriageState
from quality_studio.server.finding_detail import ShownDecision, shown_decision
from quality_studio.server.routes.findings import Chosen
from quality_studio.server.studio import Studio
from quality_studio.server.triage_log import Undone
from quality_studio.state.triage import decisions_on

RequestId = Annotated[str, Meta(min_length=1, max_length=100)]


class TriageRequest(Chosen, frozen=True, forbid_unknown_fields=True):
    state: TriageState
    reason: Annotated[str, Meta(min_length=1, max_length=2000)]
    until: date | None = None
    keep_until: bool = True
    id: RequestId | None = None


class UndoRequest(Record, frozen=True, forbid_unknown_fields=True):
    id: RequestId


@get("/triage", sync_to_thread=True)
def decision(studio: Studio, fingerprint: str, claim: str | None = None) -> ShownDecision | None:
    """The latest decision on a finding, whether or not it has lapsed."""
    return shown_decision(studio.cache.state, fingerprint, claim)


@post("/triage", status_code=200, sync_to_thread=True)
def triage(studio: Studio, data: TriageRequest) -> list[Decision]:
    """Records one decision on each finding. If one of them is not known, none is recorded.

    Without `until`, a decision with the same state keeps its last day, unless `keepUntil` is false. With an `id` of
    your choice, the request can be undone, and is carried out once however often it is sent.
    """
    until: date | Literal["never"] | None = data.until
    if until is None and not data.keep_until:
        until = "never"

    def make() -> list[Decision]:
        return decisions_on(studio.cache.state, data.fingerprints, data.state, data.reason, until)

    decisions = studio.triage_log.write(studio.repository, data.id, make)
    studio.refresh([layout.triage_path(one.fingerprint) for one in decisions])
    return decisions


@post("/triage/undo", status_code=200, sync_to_thread=True)
def undo(studio: Studio, data: UndoRequest) -> Undone:
    """Puts back, byte for byte, what the request with this `id` replaced. A decision made since is left alone."""
    undone = studio.triage_log.undo(studio.repository, data.id)
    studio.refresh([layout.triage_path(one) for one in (*undone.restored, *undone.changed_since)])
    return undone


ROUTES = (decision, triage, undo)
