"""Puts the routes together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from litestar import Litestar, Router
from litestar.di import Provide
from litestar.exceptions import HTTPException
from litestar.logging import LoggingConfig
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import JsonRenderPlugin
from litestar.openapi.spec import Components, SecurityScheme

from quality_studio import __version__
from quality_studio.errors import QualityError
from quality_studio.server import failures, page
from quality_studio.server.routes import accounts, code, events, findings, guidelines, history, runs, tree, treemap
from quality_studio.server.studio import Studio

_PARTS = (tree, treemap, code, findings, runs, accounts, guidelines, history, events)


def create_app(studio: Studio) -> Litestar:
    """It checks no token: `guard.Guard` goes around it."""

    @asynccontextmanager
    async def following(_: Litestar) -> AsyncIterator[None]:
        tasks = [asyncio.create_task(studio.follow_files()), asyncio.create_task(studio.follow_runs())]
        yield
        studio.close()
        await asyncio.gather(*tasks)

    def the_studio() -> Studio:
        return studio

    api = Router("/api", route_handlers=[route for part in _PARTS for route in part.ROUTES])
    return Litestar(
        [api, page.assets, page.page],
        dependencies={"studio": Provide(the_studio, sync_to_thread=False)},
        exception_handlers={
            QualityError: failures.expected,
            HTTPException: failures.refused,
            OSError: failures.of_the_system,
        },
        lifespan=[following],
        logging_config=LoggingConfig(
            root={"level": "WARNING", "handlers": ["queue_listener"]},
            log_exceptions="always",
            disable_stack_trace={QualityError, HTTPException, 400, 404, 405, 413},
        ),
        request_max_body_size=1_000_000,
        openapi_config=OpenAPIConfig(
            "Quality Studio",
            __version__,
            path="/api",
            render_plugins=[JsonRenderPlugin(path="/openapi.json")],
            use_handler_docstrings=True,
            components=Components(security_schemes={"token": SecurityScheme("http", scheme="bearer")}),
            security=[{"token": []}],
        ),
    )
