"""The judgement of changes before it starts: its calls, its estimate, and all that the user consents to."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from quality_studio.agents.contract import Agent
from quality_studio.calls.forecast import CallSize, Forecast
from quality_studio.catalog.routing import Route
from quality_studio.changes.judgement_diff import shown_of
from quality_studio.changes.judgement_overview import overview_of
from quality_studio.errors import QualityError
from quality_studio.formats import layout
from quality_studio.formats.change import ChangeReview
from quality_studio.formats.judgement import Judgement, LeftOut
from quality_studio.formats.layout import Unit
from quality_studio.formats.record import timestamp
from quality_studio.review.change_prompts import ChangePrompts, in_parts
from quality_studio.review.prompts import Prompt
from quality_studio.runs.estimate import CallEstimate, estimate_calls
from quality_studio.runs.options import Options
from quality_studio.runs.plan import Plan
from quality_studio.runs.proposal import forecast_for, propose
from quality_studio.source.packaging.edits import PackagingEdit
from quality_studio.source.packaging.gaps import packaging_edits
from quality_studio.source.secrets import mask
from quality_studio.system.repository import Repository
from quality_studio.system.settings import Settings
from quality_studio.system.text import without_folders


@dataclass(frozen=True)
class Task:
    prompts: ChangePrompts
    left_out: list[LeftOut]


@dataclass(frozen=True)
class Spending:
    plan: Plan  # it has no units, and settles the masking, the limits and the size of a call
    agent: Agent
    route: Route
    jobs: int
    forecast: Forecast
    tasks: dict[int, Task]  # by the review's place in the list
    estimate: CallEstimate
    packaging: list[PackagingEdit]


@dataclass(frozen=True)
class JudgementProposal:
    reviews: list[ChangeReview]  # those that get no call have their reason
    spending: Spending | None = None

    def declined(self, reason: str) -> list[ChangeReview]:
        tasks = self.spending.tasks if self.spending else {}
        return [not_run(review, reason) if index in tasks else review for index, review in enumerate(self.reviews)]


def not_run(review: ChangeReview, reason: str, left_out: Sequence[LeftOut] = ()) -> ChangeReview:
    """The reason is committed, so it names none of this machine's folders."""
    judgement = Judgement.not_run(without_folders(mask(reason)))
    return replace(review, judgement=replace(judgement, left_out=list(left_out)))


def size_of(plan: Plan, call: Prompt) -> CallSize:
    return plan.size(call, "project", 1, "change")


def propose_judgement(
    repository: Repository, reviews: Sequence[ChangeReview], settings: Settings, *, write: bool = True
) -> JudgementProposal:
    """Calls no model and changes no file. Without `write`, it proposes no edit to a packaging file."""
    settled, due = list(reviews), []
    for index, review in enumerate(reviews):
        if review.judgement.status == "judged":
            continue
        if any(file.text_changed for file in review.change_set.files):
            due.append(index)
        else:
            settled[index] = not_run(review, "It only moves files, or changes no text outside `.quality`.")
    try:
        spending = _spending(repository, settled, due, settings, write) if due else None
    except QualityError as error:
        return JudgementProposal([not_run(r, str(error)) if n in due else r for n, r in enumerate(settled)])
    return JudgementProposal(settled, spending)


def _spending(
    repository: Repository, reviews: list[ChangeReview], due: list[int], settings: Settings, write: bool
) -> Spending | None:
    """Gives its reason to each review in which nothing can be sent."""
    base = propose(repository, Options(levels=(), settings=settings))
    if isinstance(base.agent, QualityError):
        raise base.agent
    plan, state = base.plan, base.plan.state
    route = plan.route(Unit("file", "."))
    limits, tasks = plan.limits(route), {}
    for index in due:
        shown = shown_of(state, reviews[index].change_set)
        if shown.diffs:
            overview = overview_of(reviews[index], shown.left_out, state.masker.mask, limits.shared // 2)
            prompts = ChangePrompts(overview, in_parts(shown.diffs, limits.part), plan.style, limits)
            tasks[index] = Task(prompts, shown.left_out)
        else:
            reviews[index] = not_run(reviews[index], "None of the changed text can be sent.", shown.left_out)
    if not tasks:
        return None
    repository.refuse_links(f"{layout.LEDGER}/{timestamp()[:7]}.jsonl")  # no call that could not be accounted for
    calls = [call for task in tasks.values() for call in task.prompts.expected_calls()]
    forecast = forecast_for(repository, plan.catalog)
    estimate = estimate_calls(
        [(route, size_of(plan, call)) for call in calls],
        sum(call.characters for call in calls),
        plan,
        forecast,
        base.agent.destination,
        base.jobs,
        [*base.estimate.notes, *filter(None, [state.masker.failure])],
    )
    if settings.max_cost is not None and estimate.cost is None:
        cause = f"No price is known for {estimate.routes[0].model}, so a cost cap cannot hold."
        raise QualityError("no-price", cause, "Use --max-tokens instead.")
    packaging = packaging_edits(repository.root, list(state.tree.listed)) if write else []
    return Spending(plan, base.agent, route, base.jobs, forecast, tasks, estimate, packaging)
