""".NET's main methods, queue consumers and scheduled jobs."""

from quality_studio.formats.boundary import BoundaryKind
from quality_studio.index.nodes import child_of, compact, parts_of, text_of
from quality_studio.sensors.boundaries.facts import MAIN
from quality_studio.sensors.boundaries.shapes import marks_in
from quality_studio.sensors.boundaries.source import Source

_TRIGGERS: dict[str, BoundaryKind] = {
    **dict.fromkeys(("QueueTrigger", "ServiceBusTrigger", "EventHubTrigger", "RabbitMQTrigger"), "queue"),
    "TimerTrigger": "schedule",
}


def read(source: Source) -> None:
    for definition in source.definitions:
        title, parts = definition.title, definition.node.children
        if definition.name == "Main" and any(text_of(part) == "static" for part in parts if part.type == "modifier"):
            source.add("command", "dotnet", MAIN, definition.line, title)
        for base in map(compact, map(text_of, parts_of(child_of(definition.node, "base_list")))):
            if base.startswith("IConsumer<") and "Consume" in source.bindings:
                source.add("queue", "masstransit", base.removeprefix("IConsumer<")[:-1], definition.line, title)
        for parameter in parts_of(definition.node.child_by_field_name("parameters")):
            for mark in marks_in(parts_of(parameter)):
                if kind := _TRIGGERS.get(mark.name):
                    name = f"{title} " * (kind == "schedule") + source.string(mark.arg(0))
                    source.add(kind, "azure-functions", name, mark.line, title)
    for call in source.calls:
        if call.name == "AddOrUpdate" and text_of(call.receiver) == "RecurringJob" and len(call.args) > 1:
            job = source.string(call.args[0]) if source.is_text(call.args[0]) else ""
            when = next(iter(call.args[2 if job else 1 :]), None)
            source.add("schedule", "hangfire", f"{job} {source.string(when)}".strip(), call.line, None)
        elif call.name in ("BasicConsume", "BasicConsumeAsync"):
            source.add("queue", "rabbitmq", source.string(call.arg(0, "queue")), call.line, None)
        elif call.name == "Subscribe" and any(other.name == "ConsumerBuilder" for other in source.calls):
            for topic in source.strings(call.arg(0)):
                source.add("queue", "kafka", topic, call.line, None)
