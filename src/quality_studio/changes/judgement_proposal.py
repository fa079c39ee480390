"""The judgement of changes before it starts: its jobs, its estimate, and all that the user consents to."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from quality_studio.agents.contract import Agent
from quality_studio.calls.forecast import CallSize, Forecast
from quality_studio.catalog.models import load_catalog
from quality_studio.catalog.routing import Route
from quality_studio.changes.judgement_diff import SendableDiff, sendable_diff
from quality_studio.changes.judgement_overview import overview_of
from quality_studio.errors import QualityError
from quality_studio.formats.change import ChangeReview
from quality_studio.formats.judgement import Judgement, LeftOut
from quality_studio.review.change_prompts import ChangePrompts, in_parts, messages_within
from quality_studio.review.prompts import Prompt
from quality_studio.runs.agent_choice import choose_agent
from quality_studio.runs.estimate import CallEstimate, estimate_calls, load_forecast
from quality_studio.runs.plan import Job
from quality_studio.runs.proposal import refuse_linked_ledger
from quality_studio.runs.router import ModelRouter
from quality_studio.runs.unmatched import unmatched_patterns
from quality_studio.source.packaging.edits import PackagingEdit
from quality_studio.source.packaging.gaps import packaging_edits
from quality_studio.source.secrets import mask
from quality_studio.source.working_tree import WorkingTree
from quality_studio.system.repository import Repository
from quality_studio.system.settings import Settings
from quality_studio.system.text import without_folders


@dataclass(frozen=True, kw_only=True)
class JudgementJob(Job):
    """The calls that judge one change."""

    index: int  # of the change review in the proposal's list
    diff: SendableDiff
    prompts: ChangePrompts


@dataclass(frozen=True, kw_only=True)
class Spending:
    """The part of a proposal that needs consent."""

    repository: Repository
    jobs: list[JudgementJob]
    agent: Agent
    router: ModelRouter
    parallel_calls: int
    timeout: float
    forecast: Forecast
    estimate: CallEstimate
    packaging: list[PackagingEdit]


@dataclass(frozen=True)
class JudgementProposal:
    reviews: list[ChangeReview]  # those that get no call have their reason
    spending: Spending | None = None

    def declined(self, reason: str) -> list[ChangeReview]:
        """Returns the reviews as they are if none of the jobs is done."""
        reviews = list(self.reviews)
        if self.spending:
            for job in self.spending.jobs:
                reviews[job.index] = not_run(reviews[job.index], reason)
        return reviews


def not_run(review: ChangeReview, reason: str, left_out: Sequence[LeftOut] = ()) -> ChangeReview:
    """Returns the review with no judgement. The reason is committed, so it names none of this machine's folders."""
    judgement = Judgement.not_run(without_folders(mask(reason)))
    return replace(review, judgement=replace(judgement, left_out=list(left_out)))


def size_of(router: ModelRouter, prompt: Prompt) -> CallSize:
    return router.size(prompt, "project", units=1, purpose="change")


def propose_judgement(
    repository: Repository, reviews: Sequence[ChangeReview], settings: Settings, *, write: bool = True
) -> JudgementProposal:
    """Plans the judgement with no call and no write. Without `write`, it proposes no edit to a packaging file."""
    reviews = list(reviews)
    due = []
    for index, review in enumerate(reviews):
        if review.judgement.status == "judged":
            continue
        if any(file.text_changed for file in review.change_set.files):
            due.append(index)
        else:
            reviews[index] = not_run(review, "It only moves files, or changes no text outside `.quality`.")
    if not due:
        return JudgementProposal(reviews)
    try:
        return _propose_calls(repository, reviews, due, settings, write)
    except QualityError as error:
        for index in due:
            reviews[index] = not_run(reviews[index], str(error))
        return JudgementProposal(reviews)


def _propose_calls(
    repository: Repository, reviews: list[ChangeReview], due: list[int], settings: Settings, write: bool
) -> JudgementProposal:
    choice = choose_agent(settings)
    if isinstance(choice.agent, QualityError):
        raise choice.agent
    router = ModelRouter(load_catalog(), choice.agent.name, settings, "code")
    tree = WorkingTree(repository)
    reviews = list(reviews)
    jobs = []
    for index in due:
        diff = sendable_diff(tree, reviews[index].change_set)
        if diff.diffs:
            jobs.append(judgement_job(index, reviews[index], diff, router, router.route("file")))
        else:
            reviews[index] = not_run(reviews[index], "None of the changed text can be sent.", diff.left_out)
    if not jobs:
        return JudgementProposal(reviews)

    refuse_linked_ledger(repository)
    forecast = load_forecast(repository, router.catalog)
    notes = choice.notes + tree.masking_notes + [pattern.note for pattern in unmatched_patterns(tree)]
    spending = Spending(
        repository=repository,
        jobs=jobs,
        agent=choice.agent,
        router=router,
        parallel_calls=choice.parallel_calls,
        timeout=settings.call_timeout,
        forecast=forecast,
        estimate=estimate_calls(jobs, forecast, choice, settings, notes),
        packaging=packaging_edits(repository.root, list(tree.listed)) if write else [],
    )
    return JudgementProposal(reviews, spending)


def judgement_job(
    index: int, review: ChangeReview, diff: SendableDiff, router: ModelRouter, route: Route
) -> JudgementJob:
    limits = router.limits(route)
    prompts = ChangePrompts(
        overview=overview_of(review, diff.left_out, diff.masker.mask, limits.shared // 2),
        messages=messages_within(diff.messages, limits.shared // 4),
        parts=in_parts(diff.diffs, limits.part),
        style=router.style(diff.masker),
        limits=limits,
    )
    expected = prompts.expected_calls()
    return JudgementJob(
        route=route,
        sizes=[size_of(router, prompt) for prompt in expected],
        characters=sum(prompt.characters for prompt in expected),
        index=index,
        diff=diff,
        prompts=prompts,
    )
