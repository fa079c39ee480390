"""Hands a request to the agent, and ends it when its time is up."""

import asyncio

from msgspec import UNSET
from msgspec.structs import replace

from quality_studio.agents import registry
from quality_studio.agents.contract import Agent, Failure, Reply, Request
from quality_studio.agents.failures import timed_out
from quality_studio.calls.deadlines import Deadlines
from quality_studio.catalog.routing import Route
from quality_studio.errors import QualityError
from quality_studio.review.prompts import Prompt
from quality_studio.source.quotations import without_echoes

_WATCHDOG_MARGIN = 30


class Sender:
    def __init__(self, agent: Agent, timeout: float, parallel_calls: int) -> None:
        self._agent = agent
        self._timeout = timeout
        self._deadlines = Deadlines(timeout, parallel_calls)
        # An agent that states how many calls it takes is sent no more than that, so none of them waits in line.
        self._may_queue = parallel_calls > 1 and agent.max_jobs is None

    async def send(self, route: Route, prompt: Prompt) -> Reply | Failure:
        outcome = await self._send(route, prompt)
        if isinstance(outcome, Failure) and outcome.kind == "rejected":
            # A refusal may quote what it objects to, and its message is stored in the run's snapshot.
            return replace(outcome, message=without_echoes(outcome.message, prompt.text))
        return outcome

    async def _send(self, route: Route, prompt: Prompt) -> Reply | Failure:
        try:
            if self._may_queue:
                return await self._send_in_line(route, prompt)
            return await self._send_with_watchdog(route, prompt)
        except TimeoutError:
            return timed_out(self._timeout)
        except QualityError as error:
            return Failure("setup", str(error))

    async def _send_in_line(self, route: Route, prompt: Prompt) -> Reply | Failure:
        async with self._deadlines.watch():
            outcome = await self._agent.ask(_request(route, prompt, self._deadlines.longest))
        if isinstance(outcome, Reply) or outcome.kind == "rejected":
            self._deadlines.answered()
        return outcome

    async def _send_with_watchdog(self, route: Route, prompt: Prompt) -> Reply | Failure:
        watchdog = None
        if not registry.spec(self._agent.name).runs_locally:
            watchdog = self._timeout + _WATCHDOG_MARGIN
        async with asyncio.timeout(watchdog):
            return await self._agent.ask(_request(route, prompt, self._timeout))


def _request(route: Route, prompt: Prompt, timeout: float) -> Request:
    return Request(
        system=prompt.system,
        prompt=prompt.text,
        schema=prompt.schema,
        model=route.model,
        thinking=route.thinking,
        timeout=timeout,
        service_tier="flex" if route.flex else UNSET,
    )
