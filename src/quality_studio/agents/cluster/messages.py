"""All that a coordinator and a worker say to each other, and under which names in the broker.

A call is a random id. Celery carries that id to one worker's queue, and nothing else. The order waits under a key of
its own, and whoever deletes that key decides: the worker to run it, or the coordinator to take it back. So no call
runs twice, however often its id is delivered.

A subscription is a sign of life, because the broker drops it the moment that its process dies. A worker is alive
while it subscribes to its own name, and a call is wanted while someone subscribes to its answer.
"""

from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, UnsetType

from quality_studio.agents.contract import Failure, Reply
from quality_studio.formats.record import Record
from quality_studio.formats.words import AgentName
from quality_studio.system.settings import FLEX_TIMEOUT

TASK = "quality.call"
# The prefixes of keys and channels. They hold the version of these messages, so that other versions never meet.
WORKER_PREFIX = "quality:1:worker:"
QUEUE_PREFIX = "quality:1:queue:"
ORDER_PREFIX = "quality:1:order:"
ANSWER_PREFIX = "quality:1:answer:"
# A worker whose machine vanishes keeps its subscription, so its card has to be renewed as well.
CARD_SECONDS = 15

CallId = Annotated[str, Meta(pattern=r"^[0-9a-f]{32}\Z")]
_NoFlag = Annotated[str, Meta(pattern=r"^[^-\s][^\x00-\x1f]*\Z", max_length=200)]


class WorkerCard(Record, frozen=True, forbid_unknown_fields=True):
    """What a worker says about itself."""

    name: Annotated[str, Meta(pattern=r"^[\w.-]{1,100}\Z")]
    agent: AgentName
    destination: str
    jobs: Annotated[int, Meta(ge=0, le=1024)]  # 0 while it stops


class CallOrder(Record, frozen=True, forbid_unknown_fields=True):
    """A `Request` as a worker accepts it from the broker, which it does not trust."""

    system: str
    prompt: str
    schema: dict[str, Any]
    model: _NoFlag
    thinking: _NoFlag | None
    timeout: Annotated[float, Meta(gt=0, le=FLEX_TIMEOUT)]
    service_tier: Literal["flex"] | UnsetType = UNSET


class CallResult(Record, frozen=True, forbid_unknown_fields=True):
    reply: Reply | None = None
    failure: Failure | None = None
