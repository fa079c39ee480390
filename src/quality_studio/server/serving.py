"""Binds to loopback and serves until interrupted."""

import os
import secrets
import socket
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import uvicorn

from quality_studio.errors import QualityError
from quality_studio.server.app import create_app
from quality_studio.server.guard import AccessGuard
from quality_studio.server.studio import Studio
from quality_studio.system.repository import Repository

DEFAULT_PORT = 7878
_ANY_FREE_PORT = 0


class _StudioServer(uvicorn.Server):
    """Announces that it is ready, and ends the event streams before it shuts down."""

    def __init__(self, config: uvicorn.Config, studio: Studio, on_ready: Callable[[], None]) -> None:
        super().__init__(config)
        self._studio = studio
        self._on_ready = on_ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._on_ready()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._studio.close()
        await super().shutdown(sockets)


def serve(
    repository: Repository, port: int | None, flags: Mapping[str, Any], on_ready: Callable[[str, str], None]
) -> None:
    """Serves the Studio until interrupted. Without a `port` it takes the default one, or else any that is free.

    `on_ready` gets two addresses: one with the token, and one that works only once.
    """
    listener = _listen(port)
    token = secrets.token_urlsafe(32)
    ticket = secrets.token_urlsafe(32)
    port = listener.getsockname()[1]
    studio = Studio(repository.root, flags)
    config = uvicorn.Config(
        AccessGuard(create_app(studio), token=token, ticket=ticket, port=port),
        interface="asgi3",
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
        timeout_graceful_shutdown=2,
    )
    address = f"http://127.0.0.1:{port}/?token="
    server = _StudioServer(config, studio, lambda: on_ready(address + token, address + ticket))
    server.run([listener])


def _listen(port: int | None) -> socket.socket:
    if port is None:
        with suppress(OSError):
            return _bind(DEFAULT_PORT)
        port = _ANY_FREE_PORT
    try:
        return _bind(port)
    except OSError as error:
        cause = f"Port {port} cannot be used: {os.strerror(error.errno or 0)}."
        raise QualityError("port-in-use", cause, "Choose another with --port.") from None


def _bind(port: int) -> socket.socket:
    listener = socket.create_server(("127.0.0.1", port))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
