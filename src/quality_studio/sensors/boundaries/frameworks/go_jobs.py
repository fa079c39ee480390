"""Go's main functions, commands, queue consumers and scheduled jobs."""

from quality_studio.formats.boundary import BoundaryKind
from quality_studio.index.nodes import child_of, text_of
from quality_studio.sensors.boundaries.facts import MAIN
from quality_studio.sensors.boundaries.shapes import fields, handler_name
from quality_studio.sensors.boundaries.source import Source

# By type: the kind of boundary, the framework, and the field that names it.
_STRUCTS: dict[str, tuple[BoundaryKind, str, str]] = {
    "github.com/spf13/cobra.Command": ("command", "cobra", "Use"),
    "github.com/segmentio/kafka-go.ReaderConfig": ("queue", "kafka", "Topic"),
    "github.com/aws/aws-sdk-go-v2/service/sqs.ReceiveMessageInput": ("queue", "sqs", "QueueUrl"),
    "github.com/aws/aws-sdk-go/service/sqs.ReceiveMessageInput": ("queue", "sqs", "QueueUrl"),
}
# By method, whose first argument is the queue: the framework and its packages.
_CONSUMERS = {
    "Consume": ("rabbitmq", "github.com/rabbitmq", "github.com/streadway/amqp"),
    "Subscribe": ("nats", "github.com/nats-io"),
    "QueueSubscribe": ("nats", "github.com/nats-io"),
    "SubscribeTopics": ("kafka", "github.com/confluentinc"),
}


def read(source: Source) -> None:
    is_program = text_of(child_of(child_of(source.root, "package_clause"), "package_identifier")) == "main"
    for definition in source.definitions:
        if is_program and definition.name == "main" and definition.node.type == "function_declaration":
            source.add("command", "go", MAIN, definition.line, "main")
    for struct in source.structs:
        if known := _STRUCTS.get(source.origin(struct)):
            (kind, framework, field), values = known, fields(struct)
            if name := source.string(values.get(field)):
                name = name.partition(" ")[0] if kind == "command" and not name.startswith("${") else name
                handler = handler_name(values.get("RunE", values.get("Run")))
                source.add(kind, framework, name, struct.start_point[0] + 1, handler)
    for call in (call for call in source.calls if len(call.args) > 1):
        if call.name in ("AddFunc", "AddJob") and source.imports("github.com/robfig/cron"):
            job = handler_name(call.args[1])
            source.add("schedule", "cron", f"{job or ''} {source.string(call.args[0])}".strip(), call.line, job)
        elif call.name in _CONSUMERS and source.imports(*_CONSUMERS[call.name][1:]):
            for queue in source.strings(call.args[0]):
                source.add("queue", _CONSUMERS[call.name][0], queue, call.line, None)
