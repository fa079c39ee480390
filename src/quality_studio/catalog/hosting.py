"""Whose list price and context window hold for a model at an endpoint.

Only its maker runs a closed model, so any other server that answers to its name is a gateway to the maker. Anyone can
run a model with open weights, at any price and with any context.
"""

import re
from contextlib import suppress
from urllib.parse import urlsplit

from quality_studio.catalog.listed import provider_at
from quality_studio.catalog.names import split_provider
from quality_studio.formats.record import Record

_OPEN_WEIGHTS = re.compile(
    r"gpt-oss|llama|qwen|qwq|gemma|stral|mixtral|pixtral|kimi|glm|minimax|\bphi-?\d|granite|nemotron|olmo|smollm"
    r"|falcon|hermes|starcoder|\bcommand-?[ra]|deepseek(?!-chat|-reasoner)"  # those two are names in DeepSeek's API
    r"|\.gguf$|\b\d+b\b",
    re.IGNORECASE,
)
_LOCAL_SERVER_PORTS = (11434, 1234)  # Ollama and LM Studio, where a model can be given any name


class Hosting(Record, frozen=True, kw_only=True):
    """What an endpoint's address says of who runs its models. The default is for an agent's own endpoint."""

    is_named: bool = False  # the user gave an address
    provider: str | None = None  # as genai-prices calls it
    is_local_server: bool = False


def hosting_of(url: str | None) -> Hosting:
    if not url:
        return Hosting()
    with suppress(ValueError):  # the agent refuses such an address
        if urlsplit(url).port in _LOCAL_SERVER_PORTS:
            return Hosting(is_named=True, is_local_server=True)
    return Hosting(is_named=True, provider=provider_at(url))


def has_open_weights(model: str) -> bool:
    return _OPEN_WEIGHTS.search(model) is not None


def listed_name(model: str, hosting: Hosting) -> str | None:
    """Returns the name under which the catalogs list the model as this endpoint serves it, or None if they do not."""
    if hosting.is_local_server:
        return None
    if not has_open_weights(model):
        return model
    if hosting.provider:
        return f"{hosting.provider}/{model}"
    provider, _ = split_provider(model)
    if provider and not hosting.is_named:  # as opencode names a provider
        return model
    return None
