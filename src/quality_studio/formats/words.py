"""The words that code, command line and stored documents share."""

from typing import Literal, get_args

Level = Literal["project", "module", "namespace", "file", "function"]
Kind = Literal["code", "security", "performance"]
State = Literal["fresh", "stale", "policyDrift", "missing", "invalid", "unsupported"]
Severity = Literal["critical", "high", "medium", "low", "info"]
Tier = Literal["light", "balanced", "frontier"]
TriageState = Literal["open", "accepted", "waived", "false-positive"]
# Each is a module in agents/. With no --agent, they are looked for in this order.
AgentName = Literal["codex", "claude", "gemini", "opencode", "api", "local"]

LEVELS: tuple[Level, ...] = get_args(Level)
KINDS: tuple[Kind, ...] = get_args(Kind)
AGENT_NAMES: tuple[AgentName, ...] = get_args(AgentName)
STATES: tuple[State, ...] = get_args(State)
SEVERITIES: tuple[Severity, ...] = get_args(Severity)  # worst first
TIERS: tuple[Tier, ...] = get_args(Tier)  # weakest first
AGGREGATE_LEVELS: tuple[Level, ...] = ("project", "module", "namespace")


def at_least(severity: Severity, threshold: Severity) -> bool:
    return SEVERITIES.index(severity) <= SEVERITIES.index(threshold)
