"""An agent whose calls are made by workers."""

import asyncio
import sys
import time
from collections import Counter
from contextlib import suppress
from typing import NamedTuple
from uuid import uuid4

import msgspec
from kombu.exceptions import KombuError
from msgspec.structs import replace
from redis import RedisError
from redis.asyncio.client import PubSub

from quality_studio.agents.cluster.broker import Broker, live_workers, subscribe
from quality_studio.agents.cluster.messages import ANSWER, ORDER, QUEUE, TASK, Answer, Card
from quality_studio.agents.contract import Agent, Failure, Reply, Request
from quality_studio.errors import QualityError
from quality_studio.formats.ledger import REFUSALS
from quality_studio.formats.words import AgentName
from quality_studio.source.secrets import mask
from quality_studio.system.text import one_line, printable

_BROKER_ERRORS = (RedisError, KombuError, OSError)
_LOOK_SECONDS = 0.5
# A call that no worker has begun by then is handed back as rate-limited. That costs nothing, slows the run to what the
# workers can take, and keeps the wait within the 30 s that a run allows a call beyond its time limit.
_PATIENCE = 20
_BUSY = Failure("rateLimit", "Every worker is busy.")
# For how long a worker is passed over after a failure, while there are others.
_REST = {"login": 600, "setup": 600, "quota": 300, "unreachable": 10, "rateLimit": 5, "server": 2}


def connect(url: str, name: AgentName | None) -> Agent:
    """Looks who is there. With no name, it takes the agent that has the most room. Call it outside an event loop."""
    broker = Broker(url)
    cards = [card for card in broker.workers() if card.jobs]
    room = Counter(card.agent for card in cards for _ in range(card.jobs))
    name = name or max(sorted(room), key=room.__getitem__, default=None)
    if name is None or name not in room:
        raise _no_worker(broker, name, f" Its workers run {', '.join(sorted(room))}." if room else "")
    destinations = sorted({card.destination for card in cards if card.agent == name})
    pool = _Pool(broker, name, destinations)
    where = f"workers that send to {' and '.join(destinations)}; prompts pass through the broker {broker.shown}"
    return Agent(name, where, pool.ask, max_jobs=room[name], close=pool.close)


def _no_worker(broker: Broker, name: AgentName | None, others: str = "") -> QualityError:
    return QualityError(
        "no-worker",
        f"No worker{f' for {name}' if name else ''} is alive on {broker.shown}.{others}",
        f"Start one with `quality worker --broker URL{f' --agent {name}' if name else ''}`.",
    )


class _Rest(NamedTuple):
    until: float
    failure: Failure


class _Pool:
    """Uses the workers that send where the user agreed to, those that join later too."""

    def __init__(self, broker: Broker, agent: AgentName, destinations: list[str]) -> None:
        self._broker, self._agent, self._destinations = broker, agent, destinations
        self._client = broker.client()
        self._celery = broker.celery()
        self._load: Counter[str] = Counter()
        self._rests: dict[str, _Rest] = {}
        self._freed = asyncio.Event()

    async def ask(self, request: Request) -> Reply | Failure:
        """Goes on to another worker only while it is certain that the call has cost nothing."""
        deadline = time.monotonic() + _PATIENCE
        was_refused = False
        while time.monotonic() < deadline:
            worker = await self._choose(was_refused)
            if isinstance(worker, Failure):
                return worker
            if worker is None:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._freed.wait(), _LOOK_SECONDS)
                continue
            self._load[worker] += 1
            try:
                result = await self._call(worker, request, deadline)
            finally:
                self._load[worker] -= 1
                self._freed.set()
                self._freed = asyncio.Event()
            if isinstance(result, Reply):
                self._rests.pop(worker, None)
                return result
            if result:
                self._rest(worker, result)
                if result.kind not in REFUSALS:
                    return result
                if result.usage.total:  # paid, so it needs its ledger line; but one worker must not end the run
                    return replace(result, kind="server")
                was_refused = True
        return _BUSY

    async def close(self) -> None:
        await self._client.aclose()
        self._celery.close()

    async def _choose(self, was_refused: bool) -> str | Failure | None:
        """The least busy worker. None when all are full."""
        try:
            cards = [card for card in await live_workers(self._client) if self._serves(card)]
        except _BROKER_ERRORS as error:
            return Failure("unreachable", str(self._broker.unreachable(error)))
        if not cards:
            return Failure("unreachable", str(_no_worker(self._broker, self._agent)))
        resting = {name for name, rest in self._rests.items() if rest.until > time.monotonic()}
        ready = [card for card in cards if card.name not in resting]
        if not ready:
            ready = [min(cards, key=lambda card: self._rests[card.name].until)]
            if was_refused:
                return self._rests[ready[0].name].failure
        best = min(ready, key=lambda card: self._load[card.name] / card.jobs)
        return best.name if self._load[best.name] < best.jobs else None

    def _serves(self, card: Card) -> bool:
        return card.jobs > 0 and card.agent == self._agent and card.destination in self._destinations

    def _rest(self, worker: str, failure: Failure) -> None:
        if failure.kind in ("login", "setup", "quota") and worker not in self._rests:
            print(printable(one_line(mask(failure.message), 600)), file=sys.stderr, flush=True)
        if failure.kind in _REST:
            self._rests[worker] = _Rest(time.monotonic() + (failure.retry_after or _REST[failure.kind]), failure)

    async def _call(self, worker: str, request: Request, deadline: float) -> Reply | Failure | None:
        """None if the call was taken back before it began. Leaving, however it happens, ends it on the worker."""
        call = uuid4().hex
        is_sent = False
        try:
            async with self._client.pubsub() as listener:
                await subscribe(listener, ANSWER + call)
                await self._client.set(ORDER + call, msgspec.json.encode(request), ex=_PATIENCE + 10)
                is_sent = True
                await asyncio.to_thread(self._celery.send_task, TASK, [call], queue=QUEUE + worker, ignore_result=True)
                return await self._await_answer(listener, worker, call, deadline)
        except _BROKER_ERRORS as error:
            return Failure("server" if is_sent else "unreachable", str(self._broker.unreachable(error)))
        finally:
            with suppress(*_BROKER_ERRORS):
                await asyncio.wait_for(self._client.delete(ORDER + call), _LOOK_SECONDS)

    async def _await_answer(self, listener: PubSub, worker: str, call: str, deadline: float) -> Reply | Failure | None:
        is_gone = False
        while not (message := await listener.get_message(timeout=_LOOK_SECONDS)):
            if is_gone:  # seen one wait ago, so an answer that it sent as it left has had time to arrive
                return Failure("server", f"Worker {worker} went away during the call.")
            card = next((card for card in await live_workers(self._client) if card.name == worker), None)
            is_gone = card is None
            if not (card and card.jobs and time.monotonic() < deadline) and await self._client.delete(ORDER + call):
                return None
        try:
            answer = msgspec.json.decode(message["data"], type=Answer)
        except msgspec.DecodeError:
            answer = Answer()
        failure = answer.failure or Failure("server", "Its answer cannot be read.")
        return answer.reply or replace(failure, message=f"Worker {worker}: {failure.message}")
