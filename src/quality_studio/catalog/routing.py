"""Which model reviews a level and kind."""

from collections.abc import Mapping

from quality_studio.catalog.builtin import Model
from quality_studio.catalog.choice import ModelChoice, for_security_floor, for_tier
from quality_studio.catalog.context import context_of
from quality_studio.catalog.hosting import Hosting, hosting_of
from quality_studio.catalog.models import Catalog
from quality_studio.catalog.rates import Rates
from quality_studio.catalog.rules import ModelRules
from quality_studio.errors import QualityError
from quality_studio.formats.kinds import KIND_SPECS
from quality_studio.formats.record import Record
from quality_studio.formats.words import KINDS, LEVELS, TIERS, AgentName, Kind, Level, Tier


class Route(Record, frozen=True, kw_only=True):
    agent: AgentName
    model: str
    thinking: str | None
    tier: Tier | None
    context_tokens: int
    reason: str
    is_free: bool  # its calls cost nothing, which is not the same as having no known price
    hosting: Hosting = Hosting()
    own_rates: Rates | None = None  # the price in the user's settings
    flex: bool = False  # its calls ask for the slower, cheaper service tier


class RouteOverride(Record, frozen=True, forbid_unknown_fields=True):
    """The user's choice for "kind.level", "kind" or "level"."""

    model: str | None = None
    thinking: str | None = None
    tier: Tier | None = None


def route(
    catalog: Catalog,
    rules: ModelRules,
    level: Level,
    kind: Kind,
    *,
    model: str | None = None,
    thinking: str | None = None,
    overrides: Mapping[str, RouteOverride] = {},
    has_boundaries: bool = False,
    endpoint: str | None = None,
) -> Route:
    """Chooses by the user's flags, then their settings, then the catalog. Refuses a route that cannot work."""
    settings = _settings_for(overrides, level, kind)
    needs_floor = has_boundaries and KIND_SPECS[kind].uses_boundaries
    choice = _users_choice(catalog, rules, model, settings)
    if choice is None and needs_floor:
        choice = for_security_floor(catalog, rules)
    elif choice is None:
        choice = for_tier(catalog, rules, _tier_for(level, kind), f"{kind} review at {level} level")
    elif needs_floor:
        choice = choice._replace(reason=f"{choice.reason}, in place of the security floor for code with boundaries")

    thinking = thinking or _thinking_setting(settings) or choice.thinking
    if thinking:
        thinking = thinking.lower()

    known = catalog.find(choice.model)
    _check_model(catalog, rules, choice.model, known)
    if rules.check_model_name and not endpoint:  # another endpoint has its own names
        rules.check_model_name(choice.model)
    _check_thinking(rules, choice.model, thinking, known)
    name = _spelled_for_agent(choice.model, known)
    hosting = hosting_of(endpoint)
    return Route(
        agent=rules.agent,
        model=name,
        thinking=thinking,
        tier=catalog.tier_of(choice.model),
        context_tokens=context_of(catalog, rules, name, hosting),
        reason=choice.reason,
        is_free=rules.runs_locally,
        hosting=hosting,
    )


def _tier_for(level: Level, kind: Kind) -> Tier:
    if KIND_SPECS[kind].needs_frontier_model or level in ("project", "module"):
        return "frontier"
    if level == "function":
        return "light"
    return "balanced"


def _settings_for(overrides: Mapping[str, RouteOverride], level: Level, kind: Kind) -> dict[str, RouteOverride]:
    """Returns the overrides that apply, the most specific first."""
    for key in sorted(overrides):
        if not _is_override_key(key):
            raise QualityError(
                "bad-route",
                f"Your settings have a route for {key!r}, which is no kind or level.",
                f"Use a kind ({', '.join(KINDS)}), a level ({', '.join(LEVELS)}) or both, as in security.file.",
            )
    return {key: overrides[key] for key in (f"{kind}.{level}", kind, level) if key in overrides}


def _is_override_key(key: str) -> bool:
    if key in KINDS or key in LEVELS:
        return True
    kind, _, level = key.partition(".")
    return kind in KINDS and level in LEVELS


def _users_choice(
    catalog: Catalog, rules: ModelRules, model_flag: str | None, settings: Mapping[str, RouteOverride]
) -> ModelChoice | None:
    if model_flag:
        return ModelChoice(model_flag, None, "your choice")
    for key, override in settings.items():
        if override.model:
            return ModelChoice(override.model, None, f"your setting for {key}")
        if override.tier:
            return for_tier(catalog, rules, override.tier, f"{key}, by your setting")
    return None


def _thinking_setting(settings: Mapping[str, RouteOverride]) -> str | None:
    for override in settings.values():
        if override.thinking:
            return override.thinking
    return None


def _spelled_for_agent(model: str, known: Model | None) -> str:
    """Replaces a catalog's nickname, which the agents do not know. A dated name stays, since it pins a release."""
    if known and model.lower() in known.aliases and not model.startswith(known.id):
        return known.id
    return model


def _check_model(catalog: Catalog, rules: ModelRules, model: str, known: Model | None) -> None:
    if known and known.retired:
        others = ", ".join(_replacements(catalog, rules, known))
        raise QualityError(
            "model-retired",
            f"{model} is retired.",
            f"Use --model with one of: {others}.",
            field="model",
            form_step=f"Choose one of: {others}.",
        )


def _replacements(catalog: Catalog, rules: ModelRules, retired: Model) -> list[str]:
    """Returns the agent's default models, the one of the retired model's tier first."""
    names: list[str] = []
    for tier in TIERS:
        name = for_tier(catalog, rules, tier, "").model
        if tier == retired.tier:
            names.insert(0, name)
        else:
            names.append(name)
    return list(dict.fromkeys(names))


def _check_thinking(rules: ModelRules, model: str, thinking: str | None, known: Model | None) -> None:
    levels = rules.levels_of(known)  # where they are unknown, the provider has to decide
    if not thinking or levels is None or thinking in levels:
        return
    next_step = "Leave the thinking level out."
    form_step = None
    if levels:
        next_step = f"Use --thinking with one of: {', '.join(levels)}."
        form_step = f"Choose one of: {', '.join(levels)}."
    cause = f"{model} has no thinking level {thinking!r}."
    raise QualityError("thinking-unsupported", cause, next_step, field="thinking", form_step=form_step)
