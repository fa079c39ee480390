"""What a plan should cost. It comes from the real prompts and calls no model."""

from collections import Counter
from statistics import median

from msgspec.structs import asdict

from quality_studio.calls.forecast import CallSize, Forecast, shown_model
from quality_studio.catalog.routing import Route
from quality_studio.formats.record import Record
from quality_studio.formats.run import Cap, Expected, Run, RunRoute
from quality_studio.formats.words import AgentName, Kind, Level
from quality_studio.runs.plan import Plan

_LARGEST_VERIFICATION = 3000


class PlannedUnits(Record, frozen=True):
    to_review: int
    incremental: int  # of those to review
    fresh: int
    carried: int
    renewed: int  # sensor verdicts, with no call
    unsupported: int
    blocked: int


class CallEstimate(Expected, frozen=True):
    """All that the user consents to, whatever the calls are for."""

    agent: AgentName
    destination: str | None  # None where the agent cannot be used
    routes: list[RunRoute]
    characters: int  # of the prompts that are known now
    cap: Cap
    notes: list[str]

    @property
    def expected(self) -> Expected:
        return Expected(**{name: value for name, value in asdict(self).items() if name in Expected.__struct_fields__})

    def exceeds_cap(self, resumes: Run | None = None) -> bool:
        """A cap also covers what a resumed run has spent."""
        tokens = self.input_tokens + self.output_tokens + ((resumes.usage.total or 0) if resumes else 0)
        cost = (self.cost or 0) + ((resumes.cost or 0) if resumes else 0)
        over_tokens = self.cap.max_tokens is not None and tokens > self.cap.max_tokens
        return over_tokens or (self.cap.max_cost is not None and cost > self.cap.max_cost)


class Estimate(CallEstimate, frozen=True):
    kind: Kind
    units: PlannedUnits
    verifications: int  # of the operations; a guess, since they depend on what is found


def estimate_calls(
    calls: list[tuple[Route, CallSize]],
    characters: int,
    plan: Plan,
    forecast: Forecast,
    destination: str | None,
    jobs: int,
    notes: list[str],
) -> CallEstimate:
    usages = [forecast.usage(route, size) for route, size in calls]
    costs = [forecast.cost(route, usage) for (route, _), usage in zip(calls, usages, strict=True)]
    seconds = [found for route, size in calls if (found := forecast.seconds(route, size)) is not None]
    settings = plan.options.settings
    return CallEstimate(
        operations=len(calls),
        input_tokens=sum(usage.input_tokens or 0 for usage in usages),
        output_tokens=sum(usage.output_tokens or 0 for usage in usages),
        cost=None if None in costs else round(sum(filter(None, costs)), 6),
        seconds=round(max(*seconds, sum(seconds) / len(seconds) * len(calls) / jobs), 1) if seconds else None,
        samples=sum(map(forecast.samples, {forecast.sort_of(route, size) for route, size in calls})),
        agent=plan.agent,
        destination=destination,
        routes=_routes(calls),
        characters=characters,
        cap=Cap(settings.max_tokens, settings.max_cost),
        notes=notes,
    )


def estimate_of(plan: Plan, forecast: Forecast, destination: str | None, jobs: int, notes: list[str]) -> Estimate:
    calls = [(job.route, size) for job in plan.jobs for size in job.sizes] + _likely_verifications(plan, forecast)
    characters = sum(job.characters for job in plan.jobs)
    readings = [job for job in plan.jobs if not job.verifies]
    return Estimate(
        **asdict(estimate_calls(calls, characters, plan, forecast, destination, jobs, notes)),
        kind=plan.options.kind,
        units=PlannedUnits(
            sum(len(job.tasks) for job in readings),
            sum(job.incremental for job in readings),
            len(plan.fresh),
            sum(review.unit.level in plan.options.levels for _, review in plan.carried),
            len(plan.renewed),
            len(plan.unsupported),
            len(plan.blocked),
        ),
        verifications=sum(size.purpose == "verify" for _, size in calls),
    )


def _likely_verifications(plan: Plan, forecast: Forecast) -> list[tuple[Route, CallSize]]:
    groups: dict[tuple[Route, Level], list[int]] = {}
    for job in plan.jobs if plan.options.verify else ():
        if not job.verifies:
            groups.setdefault((job.route, job.sizes[0].level), []).extend([job.sizes[0].input_tokens] * len(job.tasks))
    rate = forecast.verifications_per_unit()
    return [
        (route, CallSize(level, "verify", min(_LARGEST_VERIFICATION, round(median(sizes))), 1))
        for (route, level), sizes in groups.items()
        for _ in range(max(1, round(rate * len(sizes))))
    ]


def _routes(calls: list[tuple[Route, CallSize]]) -> list[RunRoute]:
    levels: dict[Route, dict[Level, None]] = {}
    for route, size in calls:
        levels.setdefault(route, {})[size.level] = None
    return [
        RunRoute(
            route.agent, shown_model(route.model), route.thinking, route.tier, route.reason, list(levels[route]), count
        )
        for route, count in Counter(route for route, _ in calls).items()
    ]
