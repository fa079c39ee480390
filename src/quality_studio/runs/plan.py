"""The one plan that the estimate and the run share: which units need which calls."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import msgspec

from quality_studio.agents import registry
from quality_studio.calls.forecast import CallSize
from quality_studio.catalog.models import Catalog
from quality_studio.catalog.routing import Route, RouteOverride, route
from quality_studio.errors import QualityError
from quality_studio.formats.finding import Finding
from quality_studio.formats.layout import Unit
from quality_studio.formats.review import Review
from quality_studio.formats.words import AgentName, Level
from quality_studio.review.answers import UnitAnswer
from quality_studio.review.compose import closing_piece
from quality_studio.review.identity import carry_forward
from quality_studio.review.packing import Batch, pack
from quality_studio.review.prompts import Prompt, Style, render
from quality_studio.review.sizes import PromptLimits
from quality_studio.review.verification import findings_to_verify, verification_prompt
from quality_studio.runs.context import ContextBuilder, ReviewTask
from quality_studio.runs.options import Options
from quality_studio.runs.sensor_results import SensorResults
from quality_studio.state.findings import source_reader
from quality_studio.state.renames import Renames, find_renames
from quality_studio.state.working import WorkingState

_TYPICAL_PART = UnitAnswer(85, "x" * 150, {}, [], frozenset())


@dataclass(frozen=True, eq=False, slots=True)
class Job:
    """Units that are done together: read in one call or in parts, or verified. It holds no text."""

    tasks: list[ReviewTask]
    route: Route
    sizes: list[CallSize]
    incremental: int = 0
    characters: int = 0

    @property
    def units(self) -> list[Unit]:
        return [task.unit for task in self.tasks]

    @property
    def verifies(self) -> bool:
        return self.sizes[0].purpose == "verify"


@dataclass
class Plan:
    state: WorkingState
    options: Options
    agent: AgentName
    catalog: Catalog
    sensed: SensorResults
    jobs: list[Job] = field(default_factory=list)  # the riskiest first
    fresh: list[Unit] = field(default_factory=list)
    carried: list[tuple[str, Review]] = field(default_factory=list)  # from which sidecar, and as what
    renewed: list[tuple[str, Review]] = field(default_factory=list)  # the same, under a new sensor verdict
    unsupported: dict[Unit, str] = field(default_factory=dict)
    blocked: dict[Unit, str] = field(default_factory=dict)
    _routes: dict[tuple[Level, bool], Route] = field(default_factory=dict)

    @cached_property
    def renames(self) -> Renames:
        return find_renames(self.state, self.options.kind)

    @cached_property
    def materials(self) -> ContextBuilder:
        return ContextBuilder(self.state, self.options.kind, self.sensed, self.renames)

    @cached_property
    def style(self) -> Style:
        quotes_from_list = registry.spec(self.agent).quotes_from_list
        return Style(self.options.kind, self.state.masker.mask, self.options.settings.language, quotes_from_list)

    def route(self, unit: Unit) -> Route:
        key = (unit.level, bool(self.sensed.boundaries_in(unit)))
        if key not in self._routes:
            settings = self.options.settings
            try:
                overrides = msgspec.convert(settings.routes, dict[str, RouteOverride])
            except msgspec.ValidationError as error:
                raise QualityError("bad-route", f"Your routes: {error}.", "docs/models.md shows the form.") from None
            self._routes[key] = route(
                self.catalog,
                registry.spec(self.agent).models,
                unit.level,
                self.options.kind,
                model=settings.model,
                thinking=settings.thinking,
                overrides=overrides,
                has_boundaries=key[1],
            )
        return self._routes[key]

    def limits(self, chosen: Route) -> PromptLimits:
        return PromptLimits.for_context(self.options.settings.context_tokens or chosen.context_tokens)

    def size(self, call: Prompt, level: Level, units: int, purpose: str = "review") -> CallSize:
        spec = registry.spec(self.agent)
        tokens = call.tokens if spec.counts_schema_tokens else call.prompt_tokens
        return CallSize(level, purpose, tokens + spec.overhead_tokens, units)

    def batches(self, tasks: list[ReviewTask], chosen: Route, *, to_send: bool = False) -> Iterator[Batch]:
        limits = self.limits(chosen)
        return pack(self.materials.subjects(tasks, limits, chosen.tier, to_send=to_send), limits)

    def calls(self, batch: Batch, chosen: Route) -> list[Prompt]:
        """A closing call depends on answers, so a typical one stands in for it."""
        if not batch.in_parts:
            return [render(batch.pieces, self.style)]
        parts = [_TYPICAL_PART] * len(batch.pieces)
        closing = closing_piece(batch.subjects[0], parts, self.options.kind, self.limits(chosen))
        return [render([piece], self.style) for piece in (*batch.pieces, closing)]

    def refutations(self, review: Review) -> list[tuple[list[Finding], Prompt]]:
        """The calls that would verify a fresh statement. They show today's text, so its findings must stand in that."""
        triage, limits = self.state.triage, self.limits(self.route(review.subject))
        read_source = source_reader(self.state)
        moved = carry_forward(self.state.masker.scrubbed(review), read_source)
        review = msgspec.structs.replace(review, findings=[finding for finding, _ in moved])
        return [
            (findings, verification_prompt(findings, read_source, self.materials.neighbours, self.style, limits))
            for findings in findings_to_verify(
                review, lambda found: triage.dismisses(found.fingerprint, found.severity)
            )
        ]

    def verification(self, review: Review) -> Job | None:
        unit = review.subject
        calls = [call for _, call in self.refutations(review)]
        sizes = [self.size(call, unit.level, 1, "verify") for call in calls]
        return (
            Job([ReviewTask(unit)], self.route(unit), sizes, 0, sum(call.characters for call in calls))
            if calls
            else None
        )

    def prompts(self) -> Iterator[tuple[Job, Prompt]]:
        for job in self.jobs:
            if not job.verifies:
                batches = self.batches(job.tasks, job.route)
                yield from ((job, call) for batch in batches for call in self.calls(batch, job.route))
            elif review := self.state.review(job.units[0], self.options.kind):
                yield from ((job, call) for _, call in self.refutations(review))
