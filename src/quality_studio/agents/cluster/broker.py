"""A Redis or Valkey server: its address, its clients, and the workers on it."""

import asyncio
import re
import ssl
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlsplit

import msgspec
from celery import Celery
from celery.loaders.app import AppLoader
from redis import RedisError
from redis.asyncio import Redis
from redis.asyncio.client import PubSub
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from quality_studio.agents.cluster.messages import WORKER_PREFIX, WorkerCard
from quality_studio.errors import QualityError

_TLS_FILES = {"ssl_ca_certs", "ssl_certfile", "ssl_keyfile"}
_CONNECT_SECONDS = 5
_REPLY_SECONDS = 15
_BAD_ADDRESS = QualityError(
    "bad-broker",
    "The broker's address cannot be read.",
    "Write it as redis://:PASSWORD@HOST:PORT/0, or rediss:// for TLS. Percent-encode / ? # and @ in a password.",
)


class Broker:
    def __init__(self, url: str) -> None:
        """Parses the address, without connecting. A bad one is never quoted, since any part may be the password."""
        try:
            parts = urlsplit(url.strip())
            port = parts.port or 6379
        except ValueError:
            raise _BAD_ADDRESS from None
        if not parts.hostname or parts.fragment or not re.fullmatch(r"/?\d*", parts.path):
            raise _BAD_ADDRESS
        self._is_tls = parts.scheme in ("rediss", "valkeys")
        self._tls_files: dict[str, Any] = dict(parse_qsl(parts.query, keep_blank_values=True))
        for option in self._tls_files:
            if not self._is_tls or option not in _TLS_FILES:
                raise _BAD_ADDRESS

        scheme = "rediss" if self._is_tls else "redis"
        host = parts.hostname
        if ":" in host:  # IPv6
            host = f"[{host}]"
        location = f"{host}:{port}/{parts.path.strip('/') or 0}"
        self.shown = f"{scheme}://{location}"  # without the login
        self._url = self.shown
        if parts.username or parts.password:
            self._url = f"{scheme}://{_percent_encode(parts.username)}:{_percent_encode(parts.password)}@{location}"

    def client(self) -> Redis:
        """Returns a client that never retries, since a repeated command or renewed subscription could hide a loss."""
        client: Redis = Redis.from_url(
            self._url,
            retry=Retry(NoBackoff(), 0),
            socket_connect_timeout=_CONNECT_SECONDS,
            socket_timeout=_REPLY_SECONDS,
            max_connections=4096,
            **self._tls_files,
        )
        return client

    def celery(self) -> Celery:
        # A loader that is given by name would be imported with the current folder on the path.
        app = Celery("quality", loader=AppLoader, fixups=[], set_as_current=False)
        tls = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True, **self._tls_files}
        app.conf.update(
            broker_read_url=self._url,  # unlike broker_url, these two do not give way to CELERY_BROKER_URL
            broker_write_url=self._url,
            broker_use_ssl=tls if self._is_tls else None,
            broker_transport_options={
                "ack_emulation": False,
                "socket_connect_timeout": _CONNECT_SECONDS,
                "socket_timeout": _REPLY_SECONDS,
            },
            broker_connection_max_retries=None,
            accept_content=["json"],
            task_ignore_result=True,
            task_publish_retry=False,
            worker_enable_remote_control=False,
        )
        return app

    def workers(self) -> list[WorkerCard]:
        """Returns the workers that are alive. Call it outside an event loop."""

        async def list_workers() -> list[WorkerCard]:
            async with self.client() as client:
                return await live_workers(client)

        try:
            return asyncio.run(list_workers())
        except (RedisError, OSError) as error:
            raise self.unreachable(error) from None

    def unreachable(self, error: Exception) -> QualityError:
        return QualityError(
            "broker-unreachable",
            f"Cannot use the broker {self.shown}: {str(error).rstrip('.')}.",
            "Check that it runs, and its address and password.",
        )


def _percent_encode(text: str | None) -> str:
    """Encodes a user name or password once, whether or not it is encoded already."""
    return quote(unquote(text or ""), safe="")


async def live_workers(client: Redis) -> list[WorkerCard]:
    names = await client.pubsub_channels(WORKER_PREFIX + "*")
    if not names:
        return []
    cards = []
    for stored in await client.mget(sorted(names)):
        with suppress(msgspec.DecodeError):
            cards.append(msgspec.json.decode(stored or b"", type=WorkerCard))
    return cards


async def subscribe(listener: PubSub, channel: str) -> None:
    """Subscribes to the channel, and waits until the broker has confirmed it."""
    await listener.subscribe(channel)
    if not await listener.get_message(timeout=_REPLY_SECONDS):
        raise RedisError("It does not answer")


async def has_subscriber(client: Redis, channel: str) -> bool:
    [(_, subscribers)] = await client.pubsub_numsub(channel)
    return bool(subscribers)
