"""The job that verifies: a second reviewer tries to refute the severe findings of a review."""

from collections.abc import AsyncIterator, Callable
from functools import partial

from msgspec.structs import replace

from quality_studio.calls.call_errors import Rejected
from quality_studio.calls.caller import Call
from quality_studio.calls.job_calls import JobCalls
from quality_studio.formats import layout
from quality_studio.formats.finding import Finding
from quality_studio.formats.layout import Unit
from quality_studio.review.verification import Verifications, read_verifications, with_verifications
from quality_studio.runs.outcomes import outcome_of
from quality_studio.runs.plan import VerificationJob
from quality_studio.runs.planner import PlannedReview
from quality_studio.runs.runner import JobFailure, JobHandler
from quality_studio.runs.sidecar_writer import SidecarWriter, prepare_write
from quality_studio.runs.snapshot import UnitOutcome
from quality_studio.runs.splitting import in_groups, route_after, route_for_shorter_prompt


class VerificationHandler(JobHandler):
    job: VerificationJob

    def __init__(
        self,
        job: VerificationJob,
        planned: PlannedReview,
        writer: SidecarWriter,
        on_outcome: Callable[[UnitOutcome], None],
    ) -> None:
        self.job = job
        self._planned = planned
        self._writer = writer
        self._on_outcome = on_outcome
        self._last_prompt_tokens = 0

    @property
    def units(self) -> list[Unit]:
        return self.job.units

    def claim(self) -> bool:
        return self._writer.journal.claim(self._writer.run, self.job.units)

    def release(self) -> None:
        self._writer.journal.release(self._writer.run, self.job.units)

    async def run(self, calls: JobCalls) -> AsyncIterator[list[JobHandler]]:
        """Writes the review again after each call, with more of its findings verified."""
        state = self._planned.state
        file = self._sidecar()
        review = state.sidecars.read_unmasked(file)
        prompts = self._planned.prompts.verifications.prompts(review, self.job.route, self.job.only)
        for findings, code, prompt, size in prompts:
            self._last_prompt_tokens = prompt.tokens
            call = Call(prompt=prompt, size=size, units=self.job.units, read=partial(_read_all, findings))
            verifications, lines = await calls.ask_until_readable(call)
            # Both are read anew, since the jobs that one was split into write them side by side.
            review = with_verifications(state.sidecars.read_unmasked(file), verifications, code)
            before = self._recorded_outcome()
            verified = outcome_of(state, review, before.outcome)
            outcome = replace(before, score=verified.score, findings=verified.findings)
            self._writer.write([prepare_write(state, review, outcome, file)], {lines[-1].run_id})
            yield []

    def split(self, error: Rejected) -> list[JobHandler]:
        """Divides the findings that are not verified yet. A single one is asked again only with less code."""
        builder = self._planned.prompts
        review = self._planned.state.sidecars.read_unmasked(self._sidecar())
        route = route_after(self.job.route, error)
        fingerprints = []
        for prompt in builder.verifications.prompts(review, route, self.job.only):
            fingerprints += [finding.fingerprint for finding in prompt.findings]
        if len(fingerprints) == 1:
            route = route_for_shorter_prompt(self.job.route, error, self._last_prompt_tokens)
            if route == self.job.route:
                return []
        handlers: list[JobHandler] = []
        for group in in_groups(fingerprints):
            if job := builder.verifications.job(review, route, group):
                handlers.append(VerificationHandler(job, self._planned, self._writer, self._on_outcome))
        return handlers

    def fail(self, failure: JobFailure) -> None:
        outcome = replace(
            self._recorded_outcome(),
            outcome="failed",
            reason=f"its findings were not verified: {failure.reason}",
            unreadable=failure.is_unreadable,
        )
        self._writer.record([outcome])
        self._on_outcome(outcome)

    def _recorded_outcome(self) -> UnitOutcome:
        return self._writer.journal.outcome(self._writer.run.run_id, self.job.unit)

    def _sidecar(self) -> str:
        """Returns the file in the proper place if there is one, since this run may have written it."""
        state = self._planned.state
        kind = self._planned.options.kind
        file = layout.sidecar_path(self.job.unit, kind)
        found_by_scan = state.reviews.find(self.job.unit, kind)
        if found_by_scan and not (state.repository.root / file).exists():
            return found_by_scan.file
        return file


def _read_all(findings: list[Finding], text: str) -> Verifications | None:
    """An answer can be used only if it speaks of every finding."""
    verifications = read_verifications(text, findings)
    if len(verifications) < len(findings):
        return None
    return verifications
