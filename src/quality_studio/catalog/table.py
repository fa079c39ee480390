"""The rows of `quality models`."""

from collections.abc import Sequence
from datetime import UTC, datetime

from quality_studio.catalog.builtin import Model
from quality_studio.catalog.choice import for_tier
from quality_studio.catalog.context import listed_context
from quality_studio.catalog.models import Catalog
from quality_studio.catalog.prices import price_at
from quality_studio.catalog.rates import Rates
from quality_studio.catalog.rules import ModelRules
from quality_studio.catalog.token_economy import BenchmarkResult
from quality_studio.formats.record import Record
from quality_studio.formats.words import AGENT_NAMES, TIERS, AgentName, Tier


class DatedPrice(Record, frozen=True):
    date: str  # the day that it holds for
    source: str
    rates: tuple[Rates, ...]  # by prompt size, smallest first


class Score(Record, frozen=True):
    benchmark: str
    thinking: str | None
    score: float
    published_at: str
    source_url: str | None
    confidence: str | None
    cost_per_task_usd: float | None


class ModelRow(Record, frozen=True):
    """Text in a row may come from a synced file: show it as untrusted."""

    model: str
    agent: AgentName | None
    tier: Tier | None
    thinking_levels: tuple[str, ...] | None
    context_tokens: int | None
    status: str
    lifecycle: str | None
    retired: bool
    default_for: tuple[str, ...]  # "agent tier"
    price: DatedPrice | None
    scores: tuple[Score, ...]
    note: str | None


def list_models(
    catalog: Catalog, agents: Sequence[ModelRules], at: datetime, *, only_for: AgentName | None = None
) -> list[ModelRow]:
    """Returns the models by agent, then from the lightest tier up.

    With `only_for`, it returns those that this agent offers or uses by default.
    """
    scores = _latest_scores(catalog)
    defaults = _defaults(catalog, agents)
    rows = []
    for model in {*catalog.models, *defaults}:
        agent = _agent_of(model, agents)
        default_for = defaults.get(model, [])
        if only_for and only_for != agent and only_for not in dict(default_for):
            continue
        levels = model.thinking_levels
        for rules in agents:
            if rules.agent == only_for and rules.thinking_levels:
                levels = rules.levels_of(model)
        row = ModelRow(
            model=model.id,
            agent=agent,
            tier=model.tier,
            thinking_levels=levels,
            context_tokens=model.context_tokens or listed_context(model.id),
            status=model.status,
            lifecycle=model.lifecycle,
            retired=model.retired,
            default_for=tuple(f"{name} {tier}" for name, tier in default_for),
            price=_dated_price(catalog, model.id, at.astimezone(UTC)),
            scores=tuple(scores.get(model, {}).values()),
            note=model.note,
        )
        rows.append(row)
    return sorted(rows, key=_order)


def _order(row: ModelRow) -> tuple[int, int, str]:
    return (*AGENT_NAMES, None).index(row.agent), (*TIERS, None).index(row.tier), row.model


def _agent_of(model: Model, agents: Sequence[ModelRules]) -> AgentName | None:
    for rules in agents:
        if model.cli_id in rules.cli_ids:
            return rules.agent
    return None


def _dated_price(catalog: Catalog, model: str, at: datetime) -> DatedPrice | None:
    price = price_at(catalog, model, at)
    if price is None:
        return None
    return DatedPrice(at.date().isoformat(), price.source, price.sizes)


def _defaults(catalog: Catalog, agents: Sequence[ModelRules]) -> dict[Model, list[tuple[AgentName, Tier]]]:
    """Returns the agents and tiers that each model is the default for, be it in the catalog or not."""
    defaults: dict[Model, list[tuple[AgentName, Tier]]] = {}
    for rules in agents:
        for tier in TIERS:
            name = for_tier(catalog, rules, tier, "").model
            model = catalog.find(name) or Model(id=name)
            defaults.setdefault(model, []).append((rules.agent, tier))
    return defaults


def _latest_scores(catalog: Catalog) -> dict[Model, dict[tuple[str, str], Score]]:
    """Returns each model's scores by benchmark and thinking level. The catalog only appends, so the latest wins."""
    scores: dict[Model, dict[tuple[str, str], Score]] = {}
    if catalog.snapshot is None:
        return scores
    for result in sorted(catalog.snapshot.benchmarks, key=lambda result: result.published_at):
        if model := catalog.find(result.model_id):
            key = (result.benchmark_type_id, result.reasoning_effort.lower())
            scores.setdefault(model, {})[key] = _score(result)
    return scores


def _score(result: BenchmarkResult) -> Score:
    thinking = result.reasoning_effort.lower()
    metrics = result.secondary_metrics
    return Score(
        benchmark=result.benchmark_type_id,
        thinking=None if thinking == "unspecified" else thinking,
        score=result.score,
        published_at=result.published_at,
        source_url=result.source_url,
        confidence=result.confidence,
        cost_per_task_usd=metrics.cost_per_task_usd if metrics else None,
    )
