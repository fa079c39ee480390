"""Stores the reviews of a run: in the journal, and then as sidecars."""

from collections.abc import Callable, Collection
from contextlib import suppress

from quality_studio.catalog.routing import Route
from quality_studio.formats import layout
from quality_studio.formats.layout import Unit
from quality_studio.formats.record import Unreadable
from quality_studio.formats.review import Review
from quality_studio.runs.kept_reviews import KeptReview
from quality_studio.runs.outcomes import reviewed_outcome
from quality_studio.runs.planner import PlannedReview
from quality_studio.runs.review_store import NewReview, ReviewStore
from quality_studio.runs.runner import JobHandler
from quality_studio.runs.sidecar_writer import SidecarWriter, prepare_write
from quality_studio.runs.snapshot import UnitOutcome
from quality_studio.runs.verification_job import VerificationHandler
from quality_studio.state.decisions import keep_judged_severities
from quality_studio.state.summaries import ReviewSummary


class RunStore(ReviewStore):
    def __init__(
        self, planned: PlannedReview, writer: SidecarWriter, on_outcome: Callable[[UnitOutcome], None]
    ) -> None:
        self.run_id = writer.run.run_id
        self._planned = planned
        self._state = planned.state
        self._writer = writer
        self._on_outcome = on_outcome

    def claim(self, units: list[Unit]) -> bool:
        if not self._writer.journal.claim(self._writer.run, units):
            return False
        if any(self._was_reviewed_meanwhile(unit) for unit in units):
            self.release(units)
            return False
        return True

    def _was_reviewed_meanwhile(self, unit: Unit) -> bool:
        kind = self._planned.options.kind
        file = layout.sidecar_path(unit, kind)
        planned_with = self._state.reviews.find(unit, kind)
        known_time = None
        if isinstance(planned_with, ReviewSummary) and planned_with.file == file:
            known_time = planned_with.reviewed_at
        with suppress(Unreadable):
            return self._state.sidecars.read_unmasked(file).reviewed_at != known_time
        return False

    def release(self, units: list[Unit]) -> None:
        self._writer.journal.release(self._writer.run, units)

    def record(self, outcomes: list[UnitOutcome]) -> None:
        self._writer.record(outcomes)

    def store(self, reviews: list[NewReview], call_ids: Collection[str]) -> list[UnitOutcome]:
        state = self._state
        writes = []
        for review, subject, last_sidecar in reviews:
            earlier = [prior.finding for prior in (*subject.prior, *subject.related)]
            keep_judged_severities(state.repository, state.triage, earlier, review)
            writes.append(prepare_write(state, review, reviewed_outcome(state, review, subject), last_sidecar))
        outcomes = self._writer.write(writes, call_ids)
        self._writer.journal.kept.add([KeptReview(new.review) for new in reviews if new.review.unit.level == "file"])
        return outcomes

    def jobs_after(self, reviews: list[Review], route: Route) -> list[JobHandler]:
        if not self._planned.options.verify:
            return []
        verifications: list[JobHandler] = []
        for review in reviews:
            if job := self._planned.prompts.verifications.job(review, route):
                verifications.append(VerificationHandler(job, self._planned, self._writer, self._on_outcome))
        return verifications
