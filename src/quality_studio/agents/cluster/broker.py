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

from quality_studio.agents.cluster.messages import WORKER, Card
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
        """Connects to nothing. A bad address is never repeated, since any part of it may be the password."""
        try:
            parts = urlsplit(url.strip())
            port = parts.port or 6379
        except ValueError:
            raise _BAD_ADDRESS from None
        self._is_tls = parts.scheme in ("rediss", "valkeys")
        self._tls_files: dict[str, Any] = dict(parse_qsl(parts.query, keep_blank_values=True))
        is_plain = re.fullmatch(r"/?\d*", parts.path) and not parts.fragment
        if not (parts.hostname and is_plain and self._tls_files.keys() <= (_TLS_FILES if self._is_tls else set())):
            raise _BAD_ADDRESS
        scheme = "rediss" if self._is_tls else "redis"
        host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
        place = f"{host}:{port}/{parts.path.strip('/') or 0}"
        user, password = (quote(unquote(part or ""), safe="") for part in (parts.username, parts.password))
        self.shown = f"{scheme}://{place}"
        self._url = f"{scheme}://{user}:{password}@{place}" if user or password else self.shown

    def client(self) -> Redis:
        """It never retries: a command that is repeated, or a subscription that is renewed, could hide a loss."""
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

    def workers(self) -> list[Card]:
        """Call it outside an event loop."""

        async def look() -> list[Card]:
            async with self.client() as client:
                return await live_workers(client)

        try:
            return asyncio.run(look())
        except (RedisError, OSError) as error:
            raise self.unreachable(error) from None

    def unreachable(self, error: Exception) -> QualityError:
        return QualityError(
            "broker-unreachable",
            f"Cannot use the broker {self.shown}: {str(error).rstrip('.')}.",
            "Check that it runs, and its address and password.",
        )


async def live_workers(client: Redis) -> list[Card]:
    names = await client.pubsub_channels(WORKER + "*")
    cards = []
    for stored in await client.mget(sorted(names)) if names else ():
        with suppress(msgspec.DecodeError):
            cards.append(msgspec.json.decode(stored or b"", type=Card))
    return cards


async def subscribe(listener: PubSub, channel: str) -> None:
    """Returns when the broker has confirmed it."""
    await listener.subscribe(channel)
    if not await listener.get_message(timeout=_REPLY_SECONDS):
        raise RedisError("It does not answer")


async def has_subscriber(client: Redis, channel: str) -> bool:
    [(_, subscribers)] = await client.pubsub_numsub(channel)
    return bool(subscribers)
