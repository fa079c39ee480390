"""The rows of `quality models`."""

from datetime import UTC, datetime

from quality_studio.catalog.builtin import DEFAULTS, Model
from quality_studio.catalog.choice import for_tier
from quality_studio.catalog.models import Catalog
from quality_studio.catalog.prices import price_at
from quality_studio.catalog.rates import Rates
from quality_studio.formats.record import Record
from quality_studio.formats.words import TIERS, AgentName, Tier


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
    status: str
    lifecycle: str | None
    retired: bool
    default_for: tuple[str, ...]  # "agent tier"
    price: DatedPrice | None
    scores: tuple[Score, ...]
    note: str | None


def list_models(catalog: Catalog, at: datetime) -> list[ModelRow]:
    """By agent, then from the lightest tier up."""
    scores, defaults = _latest_scores(catalog), _defaults(catalog)
    return [
        ModelRow(
            model.id,
            model.agent,
            model.tier,
            model.thinking_levels,
            model.status,
            model.lifecycle,
            model.retired,
            tuple(defaults.get(model, ())),
            _dated_price(catalog, model.id, at.astimezone(UTC)),
            tuple(scores.get(model, {}).values()),
            model.note,
        )
        for model in sorted(catalog.models, key=_order)
    ]


def _order(model: Model) -> tuple[int, int, str]:
    return [*DEFAULTS, None].index(model.agent), (*TIERS, None).index(model.tier), model.id


def _dated_price(catalog: Catalog, model: str, at: datetime) -> DatedPrice | None:
    price = price_at(catalog, model, at)
    return DatedPrice(at.date().isoformat(), price.source, price.sizes) if price else None


def _defaults(catalog: Catalog) -> dict[Model | None, list[str]]:
    defaults: dict[Model | None, list[str]] = {}
    for agent in DEFAULTS:
        for tier in TIERS:
            defaults.setdefault(catalog.find(for_tier(catalog, agent, tier, "").model), []).append(f"{agent} {tier}")
    return defaults


def _latest_scores(catalog: Catalog) -> dict[Model | None, dict[tuple[str, str], Score]]:
    """The catalog only ever appends, so a later result for one benchmark and thinking level replaces the earlier."""
    scores: dict[Model | None, dict[tuple[str, str], Score]] = {}
    for result in sorted(catalog.snapshot.benchmarks if catalog.snapshot else (), key=lambda r: r.published_at):
        thinking = result.reasoning_effort.lower()
        scores.setdefault(catalog.find(result.model_id), {})[result.benchmark_type_id, thinking] = Score(
            result.benchmark_type_id,
            None if thinking == "unspecified" else thinking,
            result.score,
            result.published_at,
            result.source_url,
            result.confidence,
            result.secondary_metrics.cost_per_task_usd if result.secondary_metrics else None,
        )
    return scores
