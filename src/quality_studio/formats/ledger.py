"""One line of the ledger: one call to an agent."""

from quality_studio.formats.layout import Unit
from quality_studio.formats.record import Record
from quality_studio.formats.usage import Cost, Usage
from quality_studio.formats.words import Kind, Level

SCHEMA = "quality-studio/usage-ledger"
VERSION = 3
TRIAL_PURPOSE = "doctor"  # of the call of `quality doctor --try`
REFUSALS = ("login", "setup", "quota", "rateLimit", "unreachable")


class Tokens(Usage, frozen=True):
    duration_ms: int = 0


class LedgerLine(Record, frozen=True, kw_only=True):
    """One call. Upstream's lines have the fields down to `path`, and `reviewRunId` from their version 2."""

    schema: str | None = None
    schema_version: int = 1
    run_id: str  # the call
    review_run_id: str | None = None
    timestamp: str
    model: str
    cli_type: str
    tokens: Tokens
    kind: Kind
    level: Level
    path: str
    purpose: str = "review"
    outcome: str = "answered"  # or unreadable, promptCut, interrupted, or the kind of failure
    requested_model: str | None = None
    thinking: str | None = None
    service_tier: str | None = None  # as the provider reported it
    cost: Cost | None = None
    estimated_input_tokens: int | None = None  # from the prompt's length alone, before any calibration
    units: list[Unit] = []

    @property
    def was_refused(self) -> bool:
        """Whether the provider turned the call down before any work, so that it is known to have cost nothing."""
        return self.outcome in REFUSALS and not self.tokens.total
