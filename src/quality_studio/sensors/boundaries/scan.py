"""From one file's text to its facts. Most files end at the search for markers, with no parse."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import Any

import re2  # type: ignore[import-untyped]

from quality_studio.index.languages import family_of, find_language
from quality_studio.index.parsing import parse
from quality_studio.sensors.boundaries.facts import Facts
from quality_studio.source.machine_made import is_minified

NEXT_ROUTE = re.compile(r"(?:^|/)(?:app/((?:.*/)?)route|pages/(api(?:/.*)?(?<!\.d)))\.[jt]sx?$")


def _route_calls(quotes: str) -> Iterator[str]:
    """Yields `.get("/` and the like."""
    for verb in ("get", "post", "put", "patch", "delete"):
        for quote in quotes:
            yield f".{verb}({quote}/"


def _quoted_packages(*names: str) -> Iterator[str]:
    for name in names:
        yield f'{name}"'
        yield f"{name}'"


# By family of languages: each reader in `frameworks/`, and its markers, the literals without which it finds nothing.
# fmt: off
_READERS: dict[str, dict[str, tuple[str, ...]]] = {
    "python": {
        "python_routers": (
            "fastapi", "flask", "@app.", "@api.", "router.", ".route(", "add_url_rule", "add_api_route",
            "include_router", "register_blueprint", ".websocket(", *_route_calls("\"'"),
        ),
        "django": ("urlpatterns", "django.urls", "django.contrib.auth", "rest_framework"),
        "litestar": ("litestar",),
        "python_jobs": (
            "__main__", "import click", "from click", "_click", "typer", ".command(", "celery", ".task(", "app.task",
            "dramatiq", "kafka", "pika", "faststream", "receive_message", "apscheduler", "scheduled_job",
        ),
    },
    "javascript": {
        "express": (
            "app.use(", "router.", "Router.", ".route(", "app.get(", "app.post(", "app.put(", "app.patch(",
            "app.delete(", "app.all(", *_quoted_packages("express"), *_route_calls("\"'`"),
        ),
        "nest": ("@nestjs/",),
        "node_jobs": (
            "commander", "require.main", "import.meta.main", "kafkajs", "amqplib", "sqs-consumer", "client-sqs",
            "'ws'", '"ws"', *_quoted_packages("bull", "bullmq", "cron", "node-schedule", "socket.io"),
        ),
    },
    "csharp": {
        "aspnet": (
            "Controller", "[Http", "[Route", "MapGroup", "MapMethods", "MapHub", "MapHealthChecks", ".Map(",
            "WebApplication", "IEndpointRouteBuilder", "MapGet", "MapPost", "MapPut", "MapPatch", "MapDelete",
        ),
        "dotnet_jobs": (" Main(", "Trigger(", "IConsumer<", "RecurringJob", "BasicConsume", "Confluent.Kafka"),
    },
    "jvm": {
        "spring": (
            "springframework", "Mapping", "@Scheduled", "ServerEndpoint", "Listener(", "void main(", "fun main(",
        ),
    },
    "go": {
        "go_routers": ("net/http", "gin-gonic/gin", "go-chi/chi", ".HandleFunc(", '.GET("', '.POST("', "Routes("),
        "go_jobs": ("func main(", "spf13/cobra", "robfig/cron", "kafka", "amqp", "nats-io", "service/sqs"),
    },
}
# fmt: on
_MANIFEST_MARKERS = {"pyproject.toml": (".scripts]", "gui-scripts]"), "package.json": ('"bin"',)}


def is_next_route(path: str) -> bool:
    """Tells whether Next.js serves the file because of its path. Such a file needs no marker."""
    if "route." not in path and "pages/api" not in path:  # quicker than the pattern
        return False
    return NEXT_ROUTE.search(path) is not None


def may_have_facts(path: str, text: str) -> bool:
    """Tells in one pass over the text whether `file_facts` could find anything. A caller can skip masking if not."""
    if markers := _MANIFEST_MARKERS.get(posixpath.basename(path)):
        return _holds_any(text, markers)
    if is_next_route(path):
        return True
    family = family_of(path)
    return family in _READERS and _any_marker(family).search(text.encode(errors="replace")) is not None


def has_readers(path: str) -> bool:
    return family_of(path) in _READERS


def why_incomplete(path: str, text: str) -> str | None:
    """Returns why entry points of a source file may have been missed, or None if it was read whole."""
    if not may_have_facts(path, text):
        return None
    if is_minified(path, text):
        return "it is minified"
    tree = parse(path, text)
    if tree and tree.root_node.has_error:
        return "a part of it cannot be parsed"
    return None


def file_facts(path: str, text: str) -> Facts | None:
    """Returns what the file says about boundaries, or None if it says nothing."""
    if not may_have_facts(path, text):
        return None
    file_name = posixpath.basename(path)
    if file_name in _MANIFEST_MARKERS:
        from quality_studio.sensors.boundaries.frameworks import manifests

        return manifests.installed_commands(file_name, text)
    if is_minified(path, text):
        return None
    readers = [reader for reader, markers in _READERS[family_of(path)].items() if _holds_any(text, markers)]
    if is_next_route(path):
        readers.append("nextjs")
    facts = read_facts(path, text, readers)
    if facts.entries or _refers_to_values(facts):
        return facts
    return None


def read_facts(path: str, text: str, readers: list[str]) -> Facts:
    """Parses the file and runs the readers. With none, it returns the aliases, which may link two other files."""
    from quality_studio.index.aliases import add_aliases, reexported_modules
    from quality_studio.sensors.boundaries.source import Source

    language = find_language(path)
    tree = parse(path, text)
    if language is None or tree is None:
        return Facts()
    source = Source(tree.root_node, language)
    for reader in readers:
        import_module(f"{__package__}.frameworks.{reader}").read(source)
    if not readers or _refers_to_values(source.facts):
        add_aliases(source, source.facts.aliases)
        source.facts.reexports.extend(reexported_modules(source))
    return source.facts


def _refers_to_values(facts: Facts) -> bool:
    if facts.routers or facts.mounts or facts.guards or facts.views:
        return True
    return any(entry.router is not None for entry in facts.entries)


def _holds_any(text: str, markers: tuple[str, ...]) -> bool:
    return any(marker in text for marker in markers)


@cache
def _any_marker(family: str) -> Any:
    """Returns one RE2 pattern for all the markers of a family."""
    alternatives = []
    for markers in _READERS[family].values():
        for marker in markers:
            alternatives.append(re2.escape(marker.encode()))
    return re2.compile(b"|".join(alternatives))
