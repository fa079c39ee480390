"""The agent for any endpoint that speaks OpenAI's chat completions."""

import asyncio
import os
from typing import TYPE_CHECKING

import msgspec

from quality_studio.agents.api_errors import LOGIN_ADVICE, read_failure
from quality_studio.agents.api_output import read_reply
from quality_studio.agents.contract import Agent, AgentSpec, Failure, Health, Reply, Request
from quality_studio.agents.endpoints import checked_url, key_from, redacted_url, with_version
from quality_studio.agents.failures import MAX_OUTPUT, TOO_MUCH_OUTPUT, classify_failure, timed_out
from quality_studio.catalog.builtin import OPENAI_DEFAULTS
from quality_studio.catalog.rules import ModelRules
from quality_studio.errors import QualityError
from quality_studio.system.network import CERTIFICATE_ADVICE, is_certificate_error, is_socks_error, transport_options
from quality_studio.system.proxies import proxy_for, through
from quality_studio.system.text import one_line, printable

if TYPE_CHECKING:
    from httpx2 import AsyncClient

_OPENAI = "https://api.openai.com/v1"
_CONNECT_SECONDS = 10
_ACCOUNT_HEADERS = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}


def connect(base_url: str | None) -> Agent:
    url = base_url or os.environ.get("OPENAI_BASE_URL")
    if not url and not os.environ.get("OPENAI_API_KEY"):
        raise QualityError(
            "agent-not-found",
            "The api agent has no key and no endpoint.",
            "Set OPENAI_API_KEY, or name a server with --base-url or OPENAI_BASE_URL.",
        )
    key = key_from("OPENAI_API_KEY")
    if not (key.isascii() and key.isprintable()):
        raise QualityError("agent-settings", "OPENAI_API_KEY holds characters that no key has.", "Copy it again.")
    endpoint = _ChatEndpoint(with_version(checked_url(url or _OPENAI, query_allowed=True)), key)
    return Agent("api", endpoint.destination, endpoint.ask, close=endpoint.close)


def inspect() -> Health:
    try:
        return Health(found=True, destination=connect(None).destination)
    except QualityError as error:
        return Health(found=error.code != "agent-not-found", problem=error.cause, fix=error.next_step)


class _ChatEndpoint:
    """Posts requests over plain HTTP. Importing OpenAI's SDK takes 0.6 s, and only one request of it is needed."""

    def __init__(self, url: str, key: str) -> None:
        self.url = url
        proxy = proxy_for(url)
        self.destination = through(redacted_url(url), proxy)
        self._transport_options = transport_options(url, proxy)
        self._key = key
        self._client: AsyncClient | None = None

    async def ask(self, request: Request) -> Reply | Failure:
        import httpx2  # slow to import, and not needed for an estimate

        try:
            async with asyncio.timeout(request.timeout):
                return await self._post(request)
        except TimeoutError:
            return timed_out(request.timeout)
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            return self._not_connected(error)
        except httpx2.HTTPError as error:
            return classify_failure(f"The connection to {self.destination} broke: {error}", None, LOGIN_ADVICE)
        except Exception as error:
            if not is_socks_error(error):
                raise
            return self._not_connected(error)

    def _not_connected(self, error: Exception) -> Failure:
        cause = one_line(printable(f"Could not connect to {self.destination}: {error}"), 500).rstrip(".:")
        if is_certificate_error(error):
            return Failure("setup", f"{cause}. The certificate is not trusted. {CERTIFICATE_ADVICE}")
        if self._transport_options["proxy"]:
            return Failure("unreachable", f"{cause}. Check the proxy's address and login, or use NO_PROXY.")
        return Failure("unreachable", f"{cause}. Check the network and the endpoint's address.")

    async def close(self) -> None:
        if self._client:
            await self._client.aclose()
            self._client = None

    async def _post(self, request: Request) -> Reply | Failure:
        if self._client is None:
            self._client = self._new_client()
        address, question_mark, query = self.url.partition("?")
        url = f"{address.rstrip('/')}/chat/completions{question_mark}{query}"
        body = bytearray()
        async with self._client.stream("POST", url, content=_request_body(request)) as response:
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > MAX_OUTPUT:
                    return TOO_MUCH_OUTPUT
        if response.is_success:
            return read_reply(bytes(body))
        return read_failure(response.status_code, response.headers, bytes(body))

    def _new_client(self) -> "AsyncClient":
        import httpx2

        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=None)
        return httpx2.AsyncClient(
            headers=_headers(self._key),
            timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            transport=httpx2.AsyncHTTPTransport(limits=limits, **self._transport_options),
        )


def _headers(key: str) -> dict[str, str]:
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    for header, variable in _ACCOUNT_HEADERS.items():
        if value := os.environ.get(variable):
            headers[header] = value
    for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines():
        header, colon, value = line.partition(":")
        if colon:
            headers[header.strip()] = value.strip()
    return headers


def _request_body(request: Request) -> bytes:
    schema = {"name": "review", "strict": True, "schema": request.schema}
    body = {
        "model": request.model,
        "messages": [{"role": "system", "content": request.system}, {"role": "user", "content": request.prompt}],
        "response_format": {"type": "json_schema", "json_schema": schema},
    }
    if request.thinking:
        body["reasoning_effort"] = request.thinking
    return msgspec.json.encode(body)


SPEC = AgentSpec(
    connect=connect,
    inspect=inspect,
    variables=("OPENAI_API_KEY", "OPENAI_BASE_URL"),
    needs_only_endpoint=True,
    models=ModelRules(agent="api", defaults=OPENAI_DEFAULTS),
)
