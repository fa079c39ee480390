"""The models that are known without a sync."""

from quality_studio.formats.record import Record
from quality_studio.formats.words import AgentName, Tier

LOCAL_MODEL = "Qwen/Qwen3-4B-Instruct-2507"
DEMO_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"  # shows the workflow; too weak to be anyone's default

THINKING_LEVELS = ("minimal", "low", "medium", "high", "xhigh", "max", "ultra", "persistent")  # least first


class Model(Record, frozen=True):
    id: str
    agent: AgentName | None
    tier: Tier | None
    thinking_levels: tuple[str, ...] | None  # None when unknown
    context_tokens: int | None = None
    aliases: tuple[str, ...] = ()
    status: str = "selectable"
    retired: bool = False
    note: str | None = None
    lifecycle: str | None = None


MODELS = (
    Model("gpt-6-luna", "codex", "light", THINKING_LEVELS[1:6], 272_000),
    Model("gpt-6.2-sol", "codex", "balanced", THINKING_LEVELS[1:7], 500_000),
    Model("gpt-6.3-astra", "codex", "frontier", THINKING_LEVELS[1:], 272_000),
    Model("claude-haiku-5-5", "claude", "light", THINKING_LEVELS[1:6], 1_000_000),
    Model("claude-sonnet-5-6", "claude", "balanced", THINKING_LEVELS[1:6], 1_000_000),
    Model("claude-opus-5-6", "claude", "frontier", THINKING_LEVELS[1:6], 1_000_000),
    Model("gemini-3.5-flash-lite", "gemini", "light", THINKING_LEVELS[1:4], 1_000_000),
    Model("gemini-3.8-flash", "gemini", "balanced", THINKING_LEVELS[1:4], 1_000_000),
    Model("gemini-3.1-pro-preview", "gemini", "frontier", THINKING_LEVELS[1:4], 1_000_000),
    Model("claude-sonnet-5-5", "claude", "balanced", THINKING_LEVELS[1:6], 1_000_000),
    Model("claude-opus-5-5", "claude", "frontier", THINKING_LEVELS[1:6], 1_000_000),
    Model(LOCAL_MODEL, "local", "light", (), 262_144),
    Model(DEMO_MODEL, "local", "light", (), 8_192, status="demo"),
)

_OPENAI: dict[Tier, str] = {"light": "gpt-6-luna", "balanced": "gpt-6.2-sol", "frontier": "gpt-6.3-astra"}

DEFAULTS: dict[AgentName, dict[Tier, str]] = {
    "codex": _OPENAI,
    "claude": {"light": "claude-haiku-5-5", "balanced": "claude-sonnet-5-6", "frontier": "claude-opus-5-6"},
    "gemini": {"light": "gemini-3.5-flash-lite", "balanced": "gemini-3.8-flash", "frontier": "gemini-3.1-pro-preview"},
    "opencode": {  # the newest that its bundled list of models holds
        "light": "anthropic/claude-haiku-5-5",
        "balanced": "anthropic/claude-sonnet-5-5",
        "frontier": "anthropic/claude-opus-5-5",
    },
    "api": _OPENAI,
    "local": {"light": LOCAL_MODEL, "balanced": LOCAL_MODEL, "frontier": LOCAL_MODEL},
}

# Named for these two, so that a CLI update cannot change what a review costs. The others keep their own default.
DEFAULT_THINKING: dict[AgentName, str] = {"codex": "medium", "claude": "medium"}
FLOOR_THINKING = "high"  # for a security boundary, where no synced catalog names a floor
