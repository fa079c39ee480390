"""The file in which upstream keeps all its triage decisions. It is read, and never written."""

from datetime import UTC, date, datetime, timedelta
from typing import Annotated, Literal, NamedTuple

import msgspec

from quality_studio.formats.decision import VERSION, Decision
from quality_studio.formats.record import Record, Unreadable, conflict_sides, read_versioned, timestamp
from quality_studio.formats.words import TriageState

_UPSTREAM_VERSION = 1


class _StateFile(Record, frozen=True):
    findings: list[msgspec.Raw]  # each is read by itself, so that a bad one spoils no other


class _StateEntry(Record, frozen=True):
    fingerprint: Annotated[str, msgspec.Meta(pattern=r"^sha256:[a-f0-9]{64}\Z")]
    state: Literal[TriageState, "resolved"]
    timestamp: str
    path: str | None = None
    author: str | None = None
    reason: str | None = None
    expires_at: str | None = None


class UpstreamTriage(NamedTuple):
    decisions: list[Decision]
    problems: list[str]  # one for each part that could not be read; each completes "it ..."


def read_upstream_triage(text: str, now: datetime) -> UpstreamTriage:
    """Returns the decisions in the file. Of two entries on a finding, as a merge conflict has, the later one holds."""
    latest: dict[str, Decision] = {}
    problems = []
    for side in conflict_sides(text) or [text]:
        try:
            entries = read_versioned(side, _StateFile, _UPSTREAM_VERSION).findings
        except Unreadable as error:
            problems.append(str(error))
            continue
        for number, entry in enumerate(entries, 1):
            try:
                decision = _as_decision(msgspec.json.decode(entry, type=_StateEntry), now)
            except (msgspec.DecodeError, ValueError, OverflowError) as error:
                problems.append(f"has an entry that is not valid (number {number}: {error})")
                continue
            rival = latest.get(decision.fingerprint)
            if rival is None or rival.decided_at <= decision.decided_at:
                latest[decision.fingerprint] = decision
    # Upstream enters every finding that it sees as open, which is no decision of a person.
    decisions = [decision for decision in latest.values() if decision.state != "open"]
    return UpstreamTriage(decisions, problems)


def _as_decision(entry: _StateEntry, now: datetime) -> Decision:
    state: TriageState = "open"
    if entry.state != "resolved":  # whether a finding has ended is for the sidecars to say
        state = entry.state
    until = None
    if entry.expires_at:
        until = _last_day(_moment(entry.expires_at), now)
    return Decision(
        schema_version=VERSION,
        fingerprint=entry.fingerprint,
        state=state,
        reason=entry.reason or "no reason given",
        author=entry.author or "unknown",
        decided_at=timestamp(_moment(entry.timestamp)),
        severity=None,
        path=entry.path or ".",
        title="",
        until=until,
    )


def _moment(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    if moment.tzinfo is None:
        return moment.replace(tzinfo=UTC)
    return moment.astimezone(UTC)


def _last_day(expiry: datetime, now: datetime) -> date:
    """Our decisions end with a day and upstream's at a moment. Once that has passed, its day is over too."""
    if expiry <= now:
        return expiry.date() - timedelta(days=1)
    return (expiry - timedelta(microseconds=1)).date()
