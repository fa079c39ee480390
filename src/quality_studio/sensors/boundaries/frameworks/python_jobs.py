"""Python's commands, queue consumers and scheduled jobs."""

from __future__ import annotations

from typing import TYPE_CHECKING

from quality_studio.index.nodes import compact, field_text, find_all
from quality_studio.sensors.boundaries.facts import MAIN
from quality_studio.sensors.boundaries.names import Definition
from quality_studio.sensors.boundaries.shapes import Call, brief, call_of, fields, handler_name
from quality_studio.sensors.boundaries.source import Source

if TYPE_CHECKING:
    from tree_sitter import Node

_MAIN_TESTS = ('__name__=="__main__"', '"__main__"==__name__')
_COMMAND_LINES = {"click": "click", "rich_click": "click", "asyncclick": "click", "typer": "typer", "flask": "click"}
# By package and method: the names of the arguments that hold the queue and the handler.
_CONSUMERS = {
    ("kafka", "KafkaConsumer"): ("topics", None),
    ("kafka", "subscribe"): ("topics", None),
    ("aiokafka", "AIOKafkaConsumer"): ("topics", None),
    ("aiokafka", "subscribe"): ("topics", None),
    ("confluent_kafka", "subscribe"): ("topics", None),
    ("pika", "basic_consume"): ("queue", "on_message_callback"),
    ("boto3", "receive_message"): ("QueueUrl", None),
}


def read(source: Source) -> None:
    for statement in source.root.named_children:
        if compact(field_text(statement, "condition")).replace("'", '"') in _MAIN_TESTS:
            source.add("command", "python", MAIN, statement.start_point[0] + 1, None)
    for definition, mark in source.marks():
        _decorated(source, definition, mark)
    for call in source.calls:
        _called(source, call)
    if source.imports("celery"):
        for options in map(fields, find_all(source.root, {"dictionary"})):
            if "task" in options and (when := options.get("schedule")):
                task = source.string(options["task"])
                source.add("schedule", "celery", f"{task} {brief(when)}", when.start_point[0] + 1, task)


def _library(source: Source, mark: Call) -> str:
    """The package that the decorator comes from, directly or through the object that it is a method of."""
    maker = source.maker(mark.receiver)
    return source.origin(maker.callee if maker else mark.callee).partition(".")[0]


def _decorated(source: Source, definition: Definition, mark: Call) -> None:
    library, title = _library(source, mark), definition.title
    name = source.origin(mark.callee).rpartition(".")[2] or mark.name
    if name in ("command", "group"):
        fallback = next((tool for package, tool in _COMMAND_LINES.items() if source.imports(package)), "")
        if (framework := _COMMAND_LINES.get(library, fallback)) and (mark.receiver or library in _COMMAND_LINES):
            source.add("command", framework, _command_name(source, definition, mark), mark.line, title)
    elif name in ("task", "shared_task") and (library == "celery" or _is_celery_app(source, mark)):
        source.add("queue", "celery", source.string(mark.arg(None, "name")) or title, mark.line, title)
    elif (library, name) == ("dramatiq", "actor"):
        source.add("queue", "dramatiq", source.string(mark.arg(None, "actor_name")) or title, mark.line, title)
    elif name == "subscriber" and source.imports("faststream"):
        source.add("queue", "faststream", source.string(mark.arg(0, "queue")), mark.line, title)
    elif name == "scheduled_job":
        source.add("schedule", "apscheduler", _schedule(title, mark.args, mark), mark.line, title)


def _is_celery_app(source: Source, mark: Call) -> bool:
    """Imported from elsewhere in the project."""
    origin = source.origin(mark.receiver)
    return "celery" in origin or origin.endswith(".app")


def _command_name(source: Source, definition: Definition, mark: Call) -> str:
    """With the groups above it that this file defines."""
    names: list[str] = []
    found: tuple[Definition, Call] | None = definition, mark
    while found and len(names) < 10:
        definition, mark = found
        names.insert(0, source.string(mark.arg(0, "name")) or definition.name.lower().replace("_", "-"))
        group = source.value(mark.receiver) if mark.receiver else None
        found = next(((d, m) for d, m in source.marks() if d.node == group and m.name == "group"), None)
    return " ".join(names)


def _called(source: Source, call: Call) -> None:
    for (package, method), (queue, callback) in _CONSUMERS.items():
        if call.name == method and source.imports(package):
            handler = handler_name(call.arg(1, callback)) if callback else None
            for node in call.args if method.endswith("Consumer") else [call.arg(0, queue)]:
                for name in source.strings(node):
                    source.add("queue", package, name, call.line, handler)
    if call.name == "add_job" and source.imports("apscheduler"):
        job = handler_name(call.arg(0, "func"))
        source.add("schedule", "apscheduler", _schedule(job or "", call.args[1:], call), call.line, job)
    elif call.name == "add_periodic_task" and len(call.args) > 1:
        task = call_of(call.args[1])
        job = handler_name(task.receiver if task else call.args[1])
        source.add("schedule", "celery", f"{job} {brief(call.args[0])}", call.line, job)


def _schedule(job: str, trigger: list[Node], call: Call) -> str:
    times = ("trigger", "day_of_week", "days", "day", "hours", "hour", "minutes", "minute", "seconds", "second")
    settings = [f"{name}={brief(call.named[name])}" for name in times if name in call.named]
    return " ".join([job, *(brief(node).strip("\"'") for node in trigger[:1]), *settings])
