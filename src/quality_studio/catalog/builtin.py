"""The models that are known without a sync."""

from quality_studio.formats.record import Record
from quality_studio.formats.words import Tier

LOCAL_MODEL = "Qwen/Qwen3-4B-Instruct-2507"
DEMO_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"  # shows the workflow; too weak to be anyone's default
EMBEDDED_CLI_ID = "quality-studio"  # for the models that this tool runs itself

THINKING_LEVELS = ("minimal", "low", "medium", "high", "xhigh", "max", "ultra", "persistent")  # least first
FLOOR_THINKING = "high"  # for a security boundary, where no synced catalog names a floor

OPENAI_DEFAULTS: dict[Tier, str] = {"light": "gpt-6-luna", "balanced": "gpt-6.2-sol", "frontier": "gpt-6.3-astra"}


class Model(Record, frozen=True, kw_only=True):
    id: str
    cli_id: str | None = None  # the program that offers it, by its name in the Token Economy catalogs
    tier: Tier | None = None
    thinking_levels: tuple[str, ...] | None = None  # None when unknown
    context_tokens: int | None = None
    aliases: tuple[str, ...] = ()
    status: str = "selectable"
    retired: bool = False
    note: str | None = None
    lifecycle: str | None = None


def _hosted(name: str, cli_id: str, tier: Tier, *, thinks_up_to: str, context: int) -> Model:
    levels = THINKING_LEVELS[THINKING_LEVELS.index("low") : THINKING_LEVELS.index(thinks_up_to) + 1]
    return Model(id=name, cli_id=cli_id, tier=tier, thinking_levels=levels, context_tokens=context)


MODELS = (
    _hosted("gpt-6-luna", "codex", "light", thinks_up_to="max", context=272_000),
    _hosted("gpt-6.2-sol", "codex", "balanced", thinks_up_to="ultra", context=500_000),
    _hosted("gpt-6.3-astra", "codex", "frontier", thinks_up_to="persistent", context=272_000),
    _hosted("claude-haiku-5-5", "claude-code", "light", thinks_up_to="max", context=1_000_000),
    _hosted("claude-sonnet-5-6", "claude-code", "balanced", thinks_up_to="max", context=1_000_000),
    _hosted("claude-opus-5-6", "claude-code", "frontier", thinks_up_to="max", context=1_000_000),
    _hosted("gemini-3.5-flash-lite", "gemini-cli", "light", thinks_up_to="high", context=1_000_000),
    _hosted("gemini-3.8-flash", "gemini-cli", "balanced", thinks_up_to="high", context=1_000_000),
    _hosted("gemini-3.1-pro-preview", "gemini-cli", "frontier", thinks_up_to="high", context=1_000_000),
    _hosted("claude-sonnet-5-5", "claude-code", "balanced", thinks_up_to="max", context=1_000_000),
    _hosted("claude-opus-5-5", "claude-code", "frontier", thinks_up_to="max", context=1_000_000),
    Model(id=LOCAL_MODEL, cli_id=EMBEDDED_CLI_ID, tier="light", thinking_levels=(), context_tokens=262_144),
    Model(id=DEMO_MODEL, cli_id=EMBEDDED_CLI_ID, tier="light", thinking_levels=(), context_tokens=8_192, status="demo"),
)
