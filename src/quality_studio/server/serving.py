"""Binds to loopback and serves until interrupted."""

import os
import secrets
import socket
from collections.abc import Callable, Mapping
from typing import Any

import uvicorn

from quality_studio.errors import QualityError
from quality_studio.server.app import create_app
from quality_studio.server.guard import Guard
from quality_studio.server.studio import Studio
from quality_studio.system.repository import Repository

DEFAULT_PORT = 7878


class _Server(uvicorn.Server):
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
    """With no port, the usual one, or any that is free. `on_ready` gets the address, and one that works once."""
    listener, token, ticket = _listen(port), secrets.token_urlsafe(32), secrets.token_urlsafe(32)
    port = listener.getsockname()[1]
    studio = Studio(repository.root, flags)
    config = uvicorn.Config(
        Guard(create_app(studio), token, ticket, port),
        interface="asgi3",
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
        timeout_graceful_shutdown=2,
    )
    address = f"http://127.0.0.1:{port}/?token="
    _Server(config, studio, lambda: on_ready(address + token, address + ticket)).run([listener])


def _listen(port: int | None) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", DEFAULT_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        raise QualityError(
            "port-in-use",
            f"Port {port} cannot be used: {os.strerror(error.errno or 0)}.",
            "Choose another with --port.",
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
