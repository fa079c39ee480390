"""What every agent takes and returns, and the record that describes an agent."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Literal

from msgspec import UNSET, UnsetType

from quality_studio.catalog.rules import ModelRules
from quality_studio.formats.record import Record
from quality_studio.formats.usage import Usage
from quality_studio.formats.words import AgentName


class Request(Record, frozen=True):
    system: str
    prompt: str
    schema: dict[str, Any]
    model: str
    thinking: str | None = None
    timeout: float = 900
    service_tier: Literal["flex"] | UnsetType = UNSET  # the slower, cheaper one


class Reply(Record, frozen=True):
    """What the model said. The caller checks it against the schema."""

    text: str
    usage: Usage
    model: str | None = None  # as the provider reported it
    service_tier: str | None = None  # likewise; it decides the price


FailureKind = Literal[
    "login",  # no or bad credentials; every further call would fail too
    "setup",  # unknown model, bad flag or the like; every further call would fail too
    "quota",  # a subscription or a budget is spent
    "rateLimit",  # worth retrying, more slowly
    "unreachable",  # nothing was sent; worth retrying
    "server",  # worth retrying
    "timeout",
    "rejected",  # this request alone cannot succeed; see `Rejection`
]
Rejection = Literal[
    "refused",  # by the model, or by a filter of the provider
    "answerCut",  # the answer reached the output limit
    "promptTooLong",  # the prompt does not fit the model's context
]


class Failure(Record, frozen=True):
    """A call without an answer. The message names the cause and, where there is one, the next step."""

    kind: FailureKind
    message: str
    usage: Usage = Usage()
    retry_after: float | None = None  # seconds
    resets_at: str | None = None  # when a spent quota returns, in the provider's words or as a UTC time
    status: int | None = None  # of the HTTP response, if the provider sent one
    rejection: Rejection | None = None  # why it was rejected
    context_tokens: int | None = None  # the model's real context, if the endpoint named it
    model: str | None = None  # as in `Reply`, for the price of a call that was billed
    service_tier: str | None = None  # likewise


Ask = Callable[[Request], Awaitable[Reply | Failure]]
"""Makes at most one call that is billed. Cancelling it ends the call and every process that it started."""


async def _close_nothing() -> None:
    return None


@dataclass(frozen=True)
class Agent:
    """An agent that is ready to be asked. Making one starts nothing, sends nothing and downloads nothing."""

    name: AgentName
    destination: str  # where the code goes, for the user to consent to; holds no credential
    ask: Ask
    max_jobs: int | None = None
    shares_login: bool = False  # its calls read one stored login, which the first of them may have to renew
    close: Callable[[], Awaitable[None]] = _close_nothing


class Health(Record, frozen=True):
    """What `quality doctor` shows. No model is called for it, so it does not prove that a login works."""

    found: bool
    path: str | None = None
    version: str | None = None
    destination: str | None = None
    problem: str | None = None
    fix: str | None = None


class QuotaWindow(Record, frozen=True):
    name: str  # its length, such as "5 hours"
    used_percent: float
    resets_at: str | None = None  # a UTC time


class Quota(Record, frozen=True):
    """Either the windows of a subscription, or the reason why they are `unavailable`."""

    windows: tuple[QuotaWindow, ...] = ()
    plan: str | None = None
    unavailable: str | None = None


def _as_given(base_url: str | None) -> str | None:
    return base_url


@dataclass(frozen=True, kw_only=True)
class AgentSpec:
    """All that sets one agent apart. The module `agents/NAME.py` defines it as `SPEC`; see `registry.spec`."""

    connect: Callable[[str | None], Agent]  # takes --base-url; raises QualityError if the agent cannot be used
    inspect: Callable[[], Health]
    models: ModelRules
    quota: Callable[[], Awaitable[Quota]] | None = None

    # How it is detected when the user names no agent. With none of these, it is used only by name.
    program: str | None = None  # this is on PATH
    variables: tuple[str, ...] = ()  # one of these is set; the message for a missing agent names the first
    needs_only_endpoint: bool = False  # --base-url is given

    overhead_tokens: int = 0  # the input that it adds to each request, beyond system text, prompt and schema
    # Takes --base-url, and returns the address that the user chose, or None for the agent's own.
    endpoint: Callable[[str | None], str | None] = _as_given
    # Takes --base-url and a model, and returns how many times a request holds the schema. Without it, that is once.
    schema_copies: Callable[[str | None, str], int] | None = None
    has_flex: bool = False  # it can ask for the slower, cheaper service tier
    counts_schema_tokens: bool = True  # false where the schema only steers decoding, and the model never reads it
    quotes_from_list: bool = False  # the schema lists the code's lines, and the model picks each quote from them

    @property
    def runs_locally(self) -> bool:
        """Whether its calls cost nothing. They get no watchdog either, since loading a model may take long."""
        return self.models.runs_locally
