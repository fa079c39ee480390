"""The one plan that the estimate and the run share: which units need which calls."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import msgspec

from quality_studio.agents import registry
from quality_studio.catalog.models import Catalog
from quality_studio.catalog.routing import Route, RouteOverride, route
from quality_studio.errors import QualityError
from quality_studio.formats.finding import Finding
from quality_studio.formats.layout import Unit
from quality_studio.formats.statement import Statement
from quality_studio.formats.words import AgentName, Level
from quality_studio.review.answers import Verdict
from quality_studio.review.identity import carry_forward
from quality_studio.review.packing import Batch, pack
from quality_studio.review.prompts import Call, Style, render
from quality_studio.review.refutation import doubted, refutation_call
from quality_studio.review.sizes import Limits
from quality_studio.review.verdicts import closing_piece
from quality_studio.runs.evidence import Sensed
from quality_studio.runs.forecast import Size
from quality_studio.runs.materials import Materials, Task
from quality_studio.runs.options import Options
from quality_studio.standing.findings import page_reader
from quality_studio.standing.renames import Renames, find_renames
from quality_studio.standing.survey import Survey

_TYPICAL_PART = Verdict(85, "x" * 150, {}, [], frozenset())


@dataclass(frozen=True, eq=False, slots=True)
class Job:
    """Units that are done together: read in one call or in parts, or verified. It holds no text."""

    tasks: list[Task]
    route: Route
    sizes: list[Size]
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
    survey: Survey
    options: Options
    agent: AgentName
    catalog: Catalog
    sensed: Sensed
    jobs: list[Job] = field(default_factory=list)  # the riskiest first
    fresh: list[Unit] = field(default_factory=list)
    carried: list[tuple[str, Statement]] = field(default_factory=list)  # from which sidecar, and as what
    renewed: list[tuple[str, Statement]] = field(default_factory=list)  # the same, under a new sensor verdict
    unsupported: dict[Unit, str] = field(default_factory=dict)
    blocked: dict[Unit, str] = field(default_factory=dict)
    _routes: dict[tuple[Level, bool], Route] = field(default_factory=dict)

    @cached_property
    def renames(self) -> Renames:
        return find_renames(self.survey, self.options.kind)

    @cached_property
    def materials(self) -> Materials:
        return Materials(self.survey, self.options.kind, self.sensed, self.renames)

    @cached_property
    def style(self) -> Style:
        return Style(self.options.kind, self.survey.masker.mask, self.options.settings.language, self.agent == "local")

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
                self.agent,
                unit.level,
                self.options.kind,
                model=settings.model,
                thinking=settings.thinking,
                overrides=overrides,
                has_boundaries=key[1],
            )
        return self._routes[key]

    def limits(self, chosen: Route) -> Limits:
        return Limits.for_context(self.options.settings.context_tokens or chosen.context_tokens)

    def size(self, call: Call, level: Level, units: int, purpose: str = "review") -> Size:
        tokens = call.prompt_tokens if self.agent == "local" else call.tokens
        return Size(level, purpose, tokens + registry.overhead_tokens(self.agent), units)

    def batches(self, tasks: list[Task], chosen: Route, *, to_send: bool = False) -> Iterator[Batch]:
        limits = self.limits(chosen)
        return pack(self.materials.subjects(tasks, limits, chosen.tier, to_send=to_send), limits)

    def calls(self, batch: Batch, chosen: Route) -> list[Call]:
        """A closing call depends on answers, so a typical one stands in for it."""
        if not batch.in_parts:
            return [render(batch.pieces, self.style)]
        parts = [_TYPICAL_PART] * len(batch.pieces)
        closing = closing_piece(batch.subjects[0], parts, self.options.kind, self.limits(chosen))
        return [render([piece], self.style) for piece in (*batch.pieces, closing)]

    def refutations(self, statement: Statement) -> list[tuple[list[Finding], Call]]:
        """The calls that would verify a fresh statement. They show today's text, so its findings must stand in that."""
        triage, limits = self.survey.triage, self.limits(self.route(statement.subject))
        page_of = page_reader(self.survey)
        moved = carry_forward(self.survey.masker.scrubbed(statement), page_of)
        statement = msgspec.structs.replace(statement, findings=[finding for finding, _ in moved])
        return [
            (findings, refutation_call(findings, page_of, self.materials.neighbours, self.style, limits))
            for findings in doubted(statement, lambda found: triage.dismisses(found.fingerprint, found.severity))
        ]

    def verification(self, statement: Statement) -> Job | None:
        unit = statement.subject
        calls = [call for _, call in self.refutations(statement)]
        sizes = [self.size(call, unit.level, 1, "verify") for call in calls]
        return Job([Task(unit)], self.route(unit), sizes, 0, sum(call.characters for call in calls)) if calls else None

    def prompts(self) -> Iterator[tuple[Job, Call]]:
        for job in self.jobs:
            if not job.verifies:
                batches = self.batches(job.tasks, job.route)
                yield from ((job, call) for batch in batches for call in self.calls(batch, job.route))
            elif statement := self.survey.statement(job.units[0], self.options.kind):
                yield from ((job, call) for _, call in self.refutations(statement))
