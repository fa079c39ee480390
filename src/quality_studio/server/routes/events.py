"""Server-sent events."""

import asyncio
from collections.abc import AsyncIterator

from litestar import get
from litestar.response import ServerSentEvent, ServerSentEventMessage

from quality_studio.server.studio import Studio

_KEEP_ALIVE_SECONDS = 15


@get("/events")
async def events(studio: Studio) -> ServerSentEvent:
    """`changed` when the working tree changed; `runs`, with the latest runs, and `check` when one of them moved."""

    async def messages() -> AsyncIterator[ServerSentEventMessage]:
        with studio.subscribe() as queue:
            yield ServerSentEventMessage(data=None, comment="connected", retry=1000)
            while not studio.closing.is_set():
                try:
                    event = await asyncio.wait_for(queue.get(), _KEEP_ALIVE_SECONDS)
                except TimeoutError:
                    yield ServerSentEventMessage(data=None, comment="alive")
                    continue
                if event:
                    yield ServerSentEventMessage(event=event.name, data=event.data)

    return ServerSentEvent(messages())


ROUTES = (events,)
