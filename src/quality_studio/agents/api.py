"""Any endpoint that speaks OpenAI's chat completions."""

import asyncio
import os
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import msgspec

from quality_studio.agents.contract import Agent, AgentSpec, Failure, Health, Reply, Request
from quality_studio.agents.endpoints import checked, key_advice, key_from, shown, with_version
from quality_studio.agents.failures import (
    MAX_OUTPUT,
    TOO_MUCH_OUTPUT,
    cut_off,
    failure,
    refused,
    reset_time,
    seconds_to_wait,
    timed_out,
)
from quality_studio.catalog.builtin import OPENAI_DEFAULTS
from quality_studio.catalog.rules import ModelRules
from quality_studio.errors import QualityError
from quality_studio.formats.usage import Usage
from quality_studio.system.text import decode

if TYPE_CHECKING:
    from httpx2 import AsyncClient, Response

_OPENAI = "https://api.openai.com/v1"
_LOGIN = key_advice("OPENAI_API_KEY")
_CONNECT_SECONDS = 10
_ACCOUNT_HEADERS = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}


class _Details(msgspec.Struct):
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    reasoning_tokens: int | None = None


class _Tokens(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    prompt_tokens_details: _Details | None = None
    completion_tokens_details: _Details | None = None


class _Part(msgspec.Struct):
    text: str = ""


class _Message(msgspec.Struct):
    content: str | list[_Part] | None = None
    refusal: str | None = None


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Completion(msgspec.Struct):
    choices: list[_Choice] | None = None
    model: str | None = None
    usage: _Tokens | None = None


class _Error(msgspec.Struct):
    message: Any
    code: Any = None
    type: Any = None


class _Refusal(msgspec.Struct):
    error: _Error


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
    endpoint = _Endpoint(with_version(checked(url or _OPENAI, query_allowed=True)), key)
    return Agent("api", shown(endpoint.url), endpoint.ask, close=endpoint.close)


def inspect() -> Health:
    try:
        return Health(True, destination=connect(None).destination)
    except QualityError as error:
        return Health(error.code != "agent-not-found", problem=error.cause, fix=error.next_step)


class _Endpoint:
    """Plain HTTP: importing OpenAI's SDK takes 0.6 s, and one request is all that is needed of it."""

    def __init__(self, url: str, key: str) -> None:
        self.url = url
        self._key = key
        self._client: AsyncClient | None = None

    async def ask(self, request: Request) -> Reply | Failure:
        import httpx2

        try:
            async with asyncio.timeout(request.timeout):
                return await self._post(request)
        except TimeoutError:
            return timed_out(request.timeout)
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            return failure(f"Could not connect to {self.url}: {error}", None, _LOGIN)
        except httpx2.HTTPError as error:
            return failure(f"The connection to {self.url} broke: {error}", None, _LOGIN)

    async def close(self) -> None:
        if self._client:
            await self._client.aclose()
            self._client = None

    async def _post(self, request: Request) -> Reply | Failure:
        self._client = self._client or self._new_client()
        address, mark, query = self.url.partition("?")
        url = f"{address.rstrip('/')}/chat/completions{mark}{query}"
        data = bytearray()
        async with self._client.stream("POST", url, content=msgspec.json.encode(_body(request))) as response:
            async for chunk in response.aiter_bytes():
                data += chunk
                if len(data) > MAX_OUTPUT:
                    return TOO_MUCH_OUTPUT
        return _read(bytes(data)) if response.is_success else _http_failure(response, decode(bytes(data)))

    def _new_client(self) -> "AsyncClient":
        import httpx2

        headers = {"Authorization": f"Bearer {self._key}", "Content-Type": "application/json"}
        headers |= {name: os.environ[source] for name, source in _ACCOUNT_HEADERS.items() if os.environ.get(source)}
        custom = (line.partition(":") for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines())
        return httpx2.AsyncClient(
            headers=headers | {name.strip(): value.strip() for name, colon, value in custom if colon},
            timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
        )


def _body(request: Request) -> dict[str, Any]:
    schema = {"name": "review", "strict": True, "schema": request.schema}
    return {
        "model": request.model,
        "messages": [{"role": "system", "content": request.system}, {"role": "user", "content": request.prompt}],
        "response_format": {"type": "json_schema", "json_schema": schema},
        **({"reasoning_effort": request.thinking} if request.thinking else {}),
    }


def _read(data: bytes) -> Reply | Failure:
    try:
        completion = msgspec.json.decode(data, type=_Completion, strict=False)
    except ValueError:
        completion = _Completion()
    usage = _usage(completion.usage)
    if not completion.choices:
        said = f"The endpoint sent no chat completion: {decode(data[:2000])}"
        return failure(said, None, _LOGIN, usage=usage, otherwise="server")
    choice = completion.choices[0]
    if choice.finish_reason == "length":
        return cut_off(usage)
    if choice.message.refusal or choice.finish_reason == "content_filter":
        return refused(usage)
    content = choice.message.content or ""
    text = content if isinstance(content, str) else "".join(part.text for part in content)
    return Reply(text, usage, completion.model)


def _usage(tokens: _Tokens | None) -> Usage:
    if tokens is None or not tokens.prompt_tokens:
        return Usage()
    inward, outward = tokens.prompt_tokens_details or _Details(), tokens.completion_tokens_details or _Details()
    output = tokens.completion_tokens
    if output is not None and tokens.total_tokens:  # some servers count reasoning only in the total
        output = max(output, tokens.total_tokens - tokens.prompt_tokens)
    return Usage(
        input_tokens=tokens.prompt_tokens,
        output_tokens=output,
        cached_input_tokens=inward.cached_tokens,
        cache_write_tokens=inward.cache_write_tokens,
        reasoning_output_tokens=outward.reasoning_tokens,
    )


def _http_failure(response: "Response", text: str) -> Failure:
    said = text[:2000]
    with suppress(ValueError):
        error = msgspec.json.decode(text, type=_Refusal).error
        said = f"{error.message} ({code})" if (code := error.code or error.type) else str(error.message)
    if response.is_redirect:
        said = f"The endpoint redirects to {response.headers.get('location')}, and no redirect is followed"
    return failure(
        f"HTTP {response.status_code}: {said}",
        response.status_code,
        _LOGIN,
        retry_after=seconds_to_wait(response.headers.get("retry-after")),
        resets_at=reset_time(text),
    )


SPEC = AgentSpec(
    connect=connect,
    inspect=inspect,
    variables=("OPENAI_API_KEY", "OPENAI_BASE_URL"),
    needs_only_endpoint=True,
    models=ModelRules(agent="api", defaults=OPENAI_DEFAULTS),
)
