"""Go's main functions, commands, queue consumers and scheduled jobs."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from quality_studio.formats.boundary import BoundaryKind
from quality_studio.index.expressions import (
    CallSite,
    literal_fields,
)
from quality_studio.index.languages.go import package_name
from quality_studio.index.nodes import (
    line_of,
)
from quality_studio.sensors.boundaries.facts import MAIN
from quality_studio.sensors.boundaries.frameworks.routing import handler_name
from quality_studio.sensors.boundaries.source import Source

if TYPE_CHECKING:
    from tree_sitter import Node


class _BoundaryStruct(NamedTuple):
    kind: BoundaryKind
    framework: str
    name_field: str


class _QueueLibrary(NamedTuple):
    framework: str
    packages: tuple[str, ...]


_STRUCTS = {
    "github.com/spf13/cobra.Command": _BoundaryStruct("command", "cobra", "Use"),
    "github.com/segmentio/kafka-go.ReaderConfig": _BoundaryStruct("queue", "kafka", "Topic"),
    "github.com/aws/aws-sdk-go-v2/service/sqs.ReceiveMessageInput": _BoundaryStruct("queue", "sqs", "QueueUrl"),
    "github.com/aws/aws-sdk-go/service/sqs.ReceiveMessageInput": _BoundaryStruct("queue", "sqs", "QueueUrl"),
}
# By method. Its first argument is the queue.
_CONSUMERS = {
    "Consume": _QueueLibrary("rabbitmq", ("github.com/rabbitmq", "github.com/streadway/amqp")),
    "Subscribe": _QueueLibrary("nats", ("github.com/nats-io",)),
    "QueueSubscribe": _QueueLibrary("nats", ("github.com/nats-io",)),
    "SubscribeTopics": _QueueLibrary("kafka", ("github.com/confluentinc",)),
}


def read(source: Source) -> None:
    if package_name(source.root) == "main":
        for function in source.declarations:
            if function.name == "main" and function.node.type == "function_declaration":
                source.add("command", "go", MAIN, line=function.line, handler="main")
    for literal in source.struct_literals:
        if struct := _STRUCTS.get(source.imported_name(literal)):
            _read_struct(source, literal, struct)
    for call in source.calls:
        if len(call.args) > 1:
            _read_call(source, call)


def _read_struct(source: Source, literal: Node, struct: _BoundaryStruct) -> None:
    fields = literal_fields(literal)
    name = source.string(fields.get(struct.name_field))
    if not name:
        return
    if struct.kind == "command" and not name.startswith("${"):
        name = name.partition(" ")[0]  # the rest is its usage
    handler = handler_name(fields.get("RunE") or fields.get("Run"))
    source.add(struct.kind, struct.framework, name, line=line_of(literal), handler=handler)


def _read_call(source: Source, call: CallSite) -> None:
    library = _CONSUMERS.get(call.name)
    if library and source.imports(*library.packages):
        for queue in source.strings(call.args[0]):
            source.add("queue", library.framework, queue, line=call.line)
    elif call.name in ("AddFunc", "AddJob") and source.imports("github.com/robfig/cron"):
        job = handler_name(call.args[1])
        name = f"{job or ''} {source.string(call.args[0])}".strip()
        source.add("schedule", "cron", name, line=call.line, handler=job)
