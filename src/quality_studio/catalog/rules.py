"""What routing needs to know about an agent. Each agent's module fills in one record."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from quality_studio.formats.words import AgentName, Tier


@dataclass(frozen=True, kw_only=True)
class ModelRules:
    agent: AgentName
    defaults: Mapping[Tier, str]  # the model for each tier, where the user names none
    # Naming a level keeps an update of the agent's program from changing what a review costs.
    default_thinking: str | None = None
    can_think: bool = True  # if not, every thinking level is refused
    check_model_name: Callable[[str], None] | None = None  # raises QualityError for a name that the agent cannot take
    cli_ids: tuple[str, ...] = ()  # what the catalogs call this agent; their routes to its models then apply
    runs_locally: bool = False  # its models are hub names or folders on this machine, and cost nothing
