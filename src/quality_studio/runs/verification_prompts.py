"""Renders the prompts that verify a review. The estimate and the run both come here."""

from typing import NamedTuple

from quality_studio.calls.forecast import CallSize
from quality_studio.catalog.routing import Route
from quality_studio.formats.finding import Finding, VerifiedCode
from quality_studio.formats.review import Review
from quality_studio.review.prompts import Prompt, Style
from quality_studio.review.snippets import Snippet
from quality_studio.review.verification import findings_to_verify, record_of_code, verification_prompt
from quality_studio.review.verification_code import CodeChooser
from quality_studio.runs import rechecks
from quality_studio.runs.context import ContextBuilder
from quality_studio.runs.plan import VerificationJob
from quality_studio.runs.prior_findings import may_be_sent
from quality_studio.runs.router import ModelRouter
from quality_studio.state.locator import FindingLocator
from quality_studio.state.working import WorkingState
from quality_studio.units.source_file import SourceFile

_MOST_FOR_A_DEPENDENCY = 3  # snippets


class VerificationPrompt(NamedTuple):
    findings: list[Finding]
    code: list[VerifiedCode]
    prompt: Prompt
    size: CallSize


class VerificationBuilder:
    def __init__(self, state: WorkingState, router: ModelRouter, context: ContextBuilder, style: Style) -> None:
        self._state = state
        self._router = router
        self._context = context
        self._style = style

    def prompts(self, review: Review, route: Route, only: list[str] | None = None) -> list[VerificationPrompt]:
        """Returns the prompts that verify a fresh review, or `only` the findings with these fingerprints.

        They show today's text, so the findings are placed there.
        """
        unit = review.subject
        hierarchy = self._state.hierarchy
        locator = FindingLocator(self._state)

        def read_source(path: str) -> SourceFile | None:
            return locator.source(path) if may_be_sent(hierarchy, path) else None

        review = self._state.tree.masker(review.quoted_paths).mask_review(review)
        limits = self._router.limits(route)
        placed = [one for one in locator.follow(unit, review) if may_be_sent(hierarchy, one.path)]
        if only is not None:
            placed = [one for one in placed if one.finding.fingerprint in only]
        prompts = []
        for findings in findings_to_verify(placed, self._state.triage):
            references = self._context.references
            rested_on: dict[str, list[Snippet]] = {}
            for finding in findings:
                rested_on[finding.fingerprint] = []
                for dependency in review.mark(finding).rests_on:
                    today = rechecks.code_today(dependency, references, read_source)
                    rested_on[finding.fingerprint] += today[:_MOST_FOR_A_DEPENDENCY]
            shown = CodeChooser(references, read_source).choose(findings, rested_on, limits.part)
            code = record_of_code(review, shown, self._state.tree.hash_of)
            prompt = verification_prompt(findings, shown, self._style, limits)
            size = self._router.size(prompt, unit.level, units=1, purpose="verify")
            prompts.append(VerificationPrompt(findings=findings, code=code, prompt=prompt, size=size))
        return prompts

    def job(self, review: Review, route: Route, only: list[str] | None = None) -> VerificationJob | None:
        """Returns None for a review with nothing to verify."""
        prompts = self.prompts(review, route, only)
        if not prompts:
            return None
        return VerificationJob(
            route=route,
            sizes=[one.size for one in prompts],
            characters=sum(one.prompt.characters for one in prompts),
            unit=review.subject,
            only=only,
        )
