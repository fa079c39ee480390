"""What routing needs to know about an agent. Each agent's module fills in one record."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from quality_studio.catalog.builtin import Model
from quality_studio.formats.words import AgentName, Tier


@dataclass(frozen=True, kw_only=True)
class ModelRules:
    agent: AgentName
    defaults: Mapping[Tier, str]  # the model for each tier, where the user names none
    # Naming a level keeps an update of the agent's program from changing what a review costs.
    default_thinking: str | None = None
    can_think: bool = True  # if not, every thinking level is refused
    thinking_levels: tuple[str, ...] | None = None  # all that the agent can ask for, where it has a list of its own
    check_model_name: Callable[[str], None] | None = None  # raises QualityError for a name that the agent cannot take
    cli_ids: tuple[str, ...] = ()  # what the catalogs call this agent; their routes to its models then apply
    runs_locally: bool = False  # its models are hub names or folders on this machine, and cost nothing

    def levels_of(self, model: Model | None) -> tuple[str, ...] | None:
        """Returns the thinking levels that the model has through this agent, or None if that is unknown."""
        if not self.can_think:
            return ()
        if model is None or model.thinking_levels is None:
            return None  # a server of another provider may have levels of its own
        if self.thinking_levels is None or not model.thinking_levels:
            return model.thinking_levels
        # The catalogs list what the vendors' programs offer, and those leave out the API's lowest levels.
        offered = ("none", "minimal", *model.thinking_levels)
        return tuple(level for level in self.thinking_levels if level in offered)
