"""Makes the calls that coordinators send, with this machine's agent and login."""

import asyncio
import logging
import os
import re
import signal
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress

import msgspec
from celery.exceptions import Ignore
from msgspec.structs import asdict, replace
from redis import RedisError

from quality_studio.agents import registry
from quality_studio.agents.cluster.broker import Broker, has_subscriber, subscribe
from quality_studio.agents.cluster.messages import (
    ANSWER,
    CARD_SECONDS,
    ORDER,
    QUEUE,
    TASK,
    WORKER,
    Answer,
    CallId,
    Card,
    Order,
)
from quality_studio.agents.contract import Agent, Failure, Reply, Request
from quality_studio.catalog.builtin import LOCAL_MODEL
from quality_studio.errors import QualityError
from quality_studio.source.secrets import mask

_TICK = 0.25


class Worker:
    def __init__(
        self, broker: Broker, agent: Agent, *, jobs: int, model: str | None, log: Callable[[str], None]
    ) -> None:
        """`model` is the one model that the local agent may load. `say` gets the log, which holds no prompt."""
        host = re.sub(r"[^\w.-]", "-", socket.gethostname())[:64]
        name = f"{host}-{os.getpid()}-{os.urandom(3).hex()}"
        self._card = Card(name, agent.name, agent.destination, min(jobs, agent.max_jobs or jobs))
        self._broker, self._agent, self._say = broker, agent, log
        self._only_model = (model or LOCAL_MODEL) if registry.spec(agent.name).runs_locally else None
        self._client = broker.client()
        self._slots = asyncio.Semaphore(self._card.jobs)
        self._calls: set[asyncio.Task[None]] = set()
        self._heard_at = time.monotonic()

    async def serve(self) -> None:
        """Until SIGINT or SIGTERM. The first lets the calls in flight finish, and the second ends them."""
        loop = asyncio.get_running_loop()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(self._stop))
        consumer = self._start_consumer(loop)
        presence = asyncio.create_task(self._stay_present())
        try:
            while self._card.jobs or self._calls:
                if not consumer.is_alive():
                    raise QualityError("worker-stopped", "The worker can no longer read its queue.", "Start it again.")
                await asyncio.sleep(_TICK)
        finally:
            for task in (presence, *self._calls):
                task.cancel()
            await asyncio.gather(presence, *self._calls, return_exceptions=True)
            await self._agent.close()
            queue = QUEUE + self._card.name
            bindings = (f"_kombu.binding.{queue}", f"_kombu.binding_permanent.{queue}")
            with suppress(RedisError):
                await self._client.delete(WORKER + self._card.name, queue, *bindings)
            await self._client.aclose()

    def _stop(self) -> None:
        if self._card.jobs:
            self._card = replace(self._card, jobs=0)
            self._say("Stopping when the calls in flight have finished. Interrupt again to end them now.")
        else:
            for task in self._calls:
                task.cancel()

    def _start_consumer(self, loop: asyncio.AbstractEventLoop) -> threading.Thread:
        """Celery only hands ids over to the event loop. It holds no work, so it need not be shut down."""
        app = self._broker.celery()
        app.set_default()  # the pool looks tasks up there

        @app.task(name=TASK, shared=False)
        def deliver(*arguments: object, **_: object) -> None:
            with suppress(msgspec.ValidationError):
                [call] = msgspec.convert(arguments, tuple[CallId])
                loop.call_soon_threadsafe(self._accept, call)
            raise Ignore  # so that Celery starts none of the follow-up tasks that a message can ask for

        for built_in in app.tasks.keys() - {TASK}:
            del app.tasks[built_in]
        for library in ("celery", "kombu"):  # they log tracebacks and messages while the broker is away
            logging.getLogger(library).addHandler(logging.NullHandler())
        consumer = app.WorkController(
            hostname=self._card.name,
            pool_cls="solo",
            concurrency=1,
            prefetch_multiplier=0,
            queues=[QUEUE + self._card.name],
            without_mingle=True,
            without_gossip=True,
            without_heartbeat=True,
        )
        thread = threading.Thread(target=consumer.start, daemon=True)
        thread.start()
        return thread

    async def _stay_present(self) -> None:
        name, is_present = WORKER + self._card.name, False
        while True:
            try:
                async with self._client.pubsub() as listener:
                    await subscribe(listener, name)
                    while True:
                        await self._client.set(name, msgspec.json.encode(self._card), ex=CARD_SECONDS)
                        self._heard_at = time.monotonic()
                        if not is_present:
                            is_present = True
                            self._say(
                                f"Worker {self._card.name} is ready on {self._broker.shown}: {self._agent.name}, "
                                f"{self._card.jobs} at once, sending to {self._agent.destination}."
                            )
                        await listener.get_message(timeout=1)
            except RedisError as error:
                if is_present:
                    is_present = False
                    self._say(f"{self._broker.unreachable(error).cause} Trying again.")
                await asyncio.sleep(1)

    def _accept(self, call: str) -> None:
        task = asyncio.create_task(self._take(call))
        self._calls.add(task)
        task.add_done_callback(self._calls.discard)

    async def _take(self, call: str) -> None:
        async with self._slots:
            order = None
            with suppress(RedisError):
                order = await self._client.getdel(ORDER + call) if self._card.jobs else None
            if order is None or not await self._is_wanted(call):
                return
            started = time.monotonic()
            result = await self._while_wanted(call, asyncio.create_task(self._ask(order)))
        if result:
            await self._publish(call, Answer(reply=result) if isinstance(result, Reply) else Answer(failure=result))
        ending = mask(result.message) if isinstance(result, Failure) else "Answered." if result else "Called off."
        self._say(f"Call {call[:8]}, {time.monotonic() - started:.1f} s: {ending}")

    async def _while_wanted(self, call: str, asking: asyncio.Task[Reply | Failure]) -> Reply | Failure | None:
        try:
            while True:
                await asyncio.wait([asking], timeout=_TICK)
                if asking.done():
                    return asking.result()
                if not await self._is_wanted(call):
                    return None
        finally:
            asking.cancel()
            await asyncio.wait([asking])

    async def _is_wanted(self, call: str) -> bool:
        try:
            return await has_subscriber(self._client, ANSWER + call)
        except RedisError:
            return self._counts_as_alive()

    def _counts_as_alive(self) -> bool:
        return time.monotonic() - self._heard_at < CARD_SECONDS

    async def _publish(self, call: str, answer: Answer) -> None:
        while True:
            with suppress(RedisError):
                await self._client.publish(ANSWER + call, msgspec.json.encode(answer))
                return
            if not self._counts_as_alive():
                return
            await asyncio.sleep(_TICK)

    async def _ask(self, message: bytes | str) -> Reply | Failure:
        try:
            order = msgspec.json.decode(message, type=Order)
        except (ValueError, RecursionError) as error:
            return Failure("setup", f"The order was refused: {error}.")
        if self._only_model and order.model != self._only_model:
            return Failure("setup", f"It runs only {self._only_model}. Give the review and the worker one --model.")
        try:
            return await self._agent.ask(Request(**asdict(order)))
        except QualityError as error:
            return Failure("setup", str(error))
        except Exception as error:  # the coordinator is waiting, and must hear of it
            return Failure("server", f"The agent broke down: {type(error).__name__}.")
