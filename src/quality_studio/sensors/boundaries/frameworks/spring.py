"""Spring's controllers, listeners and schedules, and main functions, in Java and Kotlin."""

from quality_studio.formats.boundary import BoundaryKind
from quality_studio.index.nodes import child_of, text_of
from quality_studio.sensors.boundaries.access import shown_by_marks
from quality_studio.sensors.boundaries.facts import ANY, MAIN, Entry, Router
from quality_studio.sensors.boundaries.frameworks.routing import mark_named
from quality_studio.sensors.boundaries.names import Definition, key
from quality_studio.sensors.boundaries.shapes import CLASSES, VERBS, Call, brief
from quality_studio.sensors.boundaries.source import Source

_MAPPINGS = {f"{verb.title()}Mapping": verb.upper() for verb in VERBS}
_LISTENERS: dict[str, tuple[BoundaryKind, tuple[str, ...]]] = {
    "KafkaListener": ("queue", ("topics", "topicPattern")),
    "RabbitListener": ("queue", ("queues",)),
    "JmsListener": ("queue", ("destination",)),
    "SqsListener": ("queue", ("value", "queueNames")),
    "MessageMapping": ("websocket", ("value",)),
    "ServerEndpoint": ("websocket", ("value",)),
}
_TIMES = ("cron", "fixedRate", "fixedDelay", "fixedRateString", "fixedDelayString")


def read(source: Source) -> None:
    for definition in source.definitions:
        is_static = "static" in text_of(child_of(definition.node, "modifiers")).split()
        if definition.name == "main" and (is_static or not definition.owner or mark_named(definition, "JvmStatic")):
            source.add("command", source.language, MAIN, definition.line, definition.title)
    for definition, mark in source.marks():
        title = definition.title
        if mark.name in (*_MAPPINGS, "RequestMapping") and definition.node.type not in CLASSES and definition.owner:
            _route(source, definition, definition.owner, mark)
        elif mark.name in _LISTENERS:
            kind, names = _LISTENERS[mark.name]
            for name in source.strings(mark.arg(0, *names)) or [title]:
                source.facts.entries.append(
                    Entry(kind, "spring", name, mark.line, title, shown_by_marks(definition.marks))
                )
        elif mark.name == "Scheduled":
            times = [f"{name}={brief(mark.named[name])}" for name in _TIMES if name in mark.named]
            source.add("schedule", "spring", " ".join([title, *times]).replace('"', ""), mark.line, title)


def _route(source: Source, action: Definition, controller: Definition, mark: Call) -> None:
    if mark_named(controller, "FeignClient"):
        return  # the same annotations describe a client
    router, shared = key(controller.node), mark_named(controller, "RequestMapping")
    source.facts.routers[router] = Router("spring", access=shown_by_marks(controller.marks))
    methods = (_MAPPINGS[mark.name],) if mark.name in _MAPPINGS else source.methods(mark.arg(None, "method"))
    methods = methods or (source.methods(shared.arg(None, "method")) if shared else ()) or (ANY,)
    for prefix in _paths(source, shared):
        for path in _paths(source, mark):
            name = f"{prefix.rstrip('/')}/{path.lstrip('/')}" if prefix and path else prefix + path
            access = shown_by_marks(action.marks)
            source.facts.entries.append(Entry("http", "spring", name, mark.line, action.title, access, router, methods))


def _paths(source: Source, mark: Call | None) -> list[str]:
    nodes = [*mark.args, mark.arg(None, "value", "path")] if mark else []
    return [path for node in nodes for path in source.strings(node)] or [""]
