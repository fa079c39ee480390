"""From one file's text to its facts. Most files end at the check for literals, with no parse."""

import re
from functools import cache
from importlib import import_module
from typing import Any

import re2  # type: ignore[import-untyped]

from quality_studio.index.languages import language_of
from quality_studio.index.parsing import parse
from quality_studio.sensors.boundaries.facts import Facts
from quality_studio.source.machine_made import is_minified

_VERBS = ("get", "post", "put", "patch", "delete")
_MAIN = ("void main(", "fun main(")
# By family of languages: each reader, and the literals without which it finds nothing.
_READERS: dict[str, dict[str, tuple[str, ...]]] = {
    "python": {
        "python_routers": (
            *("fastapi", "flask", "@app.", "@api.", "router.", ".route(", "add_url_rule", "add_api_route"),
            *("include_router", "register_blueprint", ".websocket("),
            *(f".{verb}({quote}/" for verb in _VERBS for quote in "\"'"),
        ),
        "django": ("urlpatterns", "django.urls", "django.contrib.auth", "rest_framework"),
        "litestar": ("litestar",),
        "python_jobs": (
            *("__main__", "import click", "from click", "_click", "typer", ".command(", "celery", ".task(", "app.task"),
            *("dramatiq", "kafka", "pika", "faststream", "receive_message", "apscheduler", "scheduled_job"),
        ),
    },
    "javascript": {
        "express": (
            *("express'", 'express"', "app.use(", "router.", "Router.", ".route("),
            *(f".{verb}({quote}/" for verb in _VERBS for quote in "\"'`"),
            *(f"app.{verb}(" for verb in (*_VERBS, "all")),
        ),
        "nest": ("@nestjs/",),
        "node_jobs": (
            *("commander", "require.main", "import.meta.main", "kafkajs", "amqplib", "sqs-consumer", "client-sqs"),
            *(name + quote for name in ("bull", "bullmq", "cron", "node-schedule", "socket.io") for quote in "\"'"),
            *("'ws'", '"ws"'),
        ),
    },
    "csharp": {
        "aspnet": (
            *("Controller", "[Http", "[Route", "MapGroup", "MapMethods", "MapHub", "MapHealthChecks", ".Map("),
            *("WebApplication", "IEndpointRouteBuilder", *(f"Map{verb.title()}" for verb in _VERBS)),
        ),
        "dotnet_jobs": (" Main(", "Trigger(", "IConsumer<", "RecurringJob", "BasicConsume", "Confluent.Kafka"),
    },
    "jvm": {"spring": ("springframework", "Mapping", "@Scheduled", "ServerEndpoint", "Listener(", *_MAIN)},
    "go": {
        "go_routers": ("net/http", "gin-gonic/gin", "go-chi/chi", ".HandleFunc(", '.GET("', '.POST("', "Routes("),
        "go_jobs": ("func main(", "spf13/cobra", "robfig/cron", "kafka", "amqp", "nats-io", "service/sqs"),
    },
}
_FAMILIES = {"typescript": "javascript", "tsx": "javascript", "java": "jvm", "kotlin": "jvm"}
_MANIFESTS = {"pyproject.toml": (".scripts]", "gui-scripts]"), "package.json": ('"bin"',)}
NEXT_ROUTE = re.compile(r"(?:^|/)(?:app/((?:.*/)?)route|pages/(api(?:/.*)?(?<!\.d)))\.[jt]sx?$")


def family_of(path: str) -> str:
    language = language_of(path) or ""
    return _FAMILIES.get(language, language)


def by_place(path: str) -> bool:
    """Whether the file can have facts without holding any of the markers."""
    return ("route." in path or "pages/api" in path) and NEXT_ROUTE.search(path) is not None


def may_have_facts(path: str, text: str) -> bool:
    """One pass over the text, for callers that would mask it before `file_facts`."""
    if markers := _MANIFESTS.get(path.rpartition("/")[2]):
        return any(marker in text for marker in markers)
    family = family_of(path)
    return by_place(path) or (family in _READERS and bool(_any_marker(family).search(text.encode(errors="replace"))))


@cache
def _any_marker(family: str) -> Any:
    return re2.compile(b"|".join(re2.escape(m.encode()) for markers in _READERS[family].values() for m in markers))


def file_facts(path: str, text: str) -> Facts | None:
    if not may_have_facts(path, text):
        return None
    if (name := path.rpartition("/")[2]) in _MANIFESTS:
        from quality_studio.sensors.boundaries.frameworks import manifests

        return manifests.scripts(name, text)
    readers = _READERS[family_of(path)]
    chosen = [reader for reader, markers in readers.items() if any(marker in text for marker in markers)]
    chosen += ["nextjs"] * by_place(path)
    if is_minified(path, text):
        return None
    facts = read_facts(path, text, chosen)
    return facts if facts.entries or facts.routers or facts.mounts or facts.guards or facts.views else None


def read_facts(path: str, text: str, readers: list[str]) -> Facts:
    """With no readers it holds only the aliases, which is all that a file in between two routers has."""
    from quality_studio.sensors.boundaries.source import Source

    tree = parse(path, text)
    if tree is None:
        return Facts()
    source = Source(tree.root_node, language_of(path) or "")
    for reader in readers:
        import_module(f"{__package__}.frameworks.{reader}").read(source)
    if source.facts.routers or source.facts.mounts or source.facts.views or not readers or _has_routes(source.facts):
        source.link()
    return source.facts


def _has_routes(facts: Facts) -> bool:
    return bool(facts.guards) or any(entry.router is not None for entry in facts.entries)
