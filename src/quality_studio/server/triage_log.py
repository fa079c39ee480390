"""What the latest triage requests replaced, so that each can be undone. It lasts as long as the server."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

from quality_studio.errors import QualityError
from quality_studio.formats.decision import Decision
from quality_studio.formats.record import Record
from quality_studio.state.decisions import take_back, write_decisions
from quality_studio.system.repository import Repository

_MOST_REQUESTS = 200


class Undone(Record, frozen=True):
    restored: list[str]  # the fingerprints whose decision is as it was before
    changed_since: list[str]  # the fingerprints whose decision somebody has changed since, and which were left alone


@dataclass
class _Written:
    decisions: list[Decision]
    earlier: dict[str, bytes | None]  # by file
    undone: Undone | None = None


class TriageLog:
    """A request that is sent again, since its answer was lost, gets the same answer and changes nothing."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._by_id: dict[str, _Written] = {}

    def write(
        self, repository: Repository, request_id: str | None, make: Callable[[], list[Decision]]
    ) -> list[Decision]:
        with self._lock:
            if request_id in self._by_id:
                return self._by_id[request_id].decisions
            decisions = make()
            earlier = write_decisions(repository, decisions)
            if request_id:
                self._by_id[request_id] = _Written(decisions=decisions, earlier=earlier)
            if len(self._by_id) > _MOST_REQUESTS:
                del self._by_id[next(iter(self._by_id))]
            return decisions

    def undo(self, repository: Repository, request_id: str) -> Undone:
        with self._lock:
            written = self._by_id.get(request_id)
            if written is None:
                cause = f"Only the last {_MOST_REQUESTS} decisions since the server started can be undone."
                raise QualityError("bad-triage", cause, "Decide on the finding again, or restore its file with git.")
            if written.undone is None:
                restored = take_back(repository, written.decisions, written.earlier)
                others = {decision.fingerprint for decision in written.decisions}.difference(restored)
                written.undone = Undone(restored=restored, changed_since=sorted(others))
            return written.undone
