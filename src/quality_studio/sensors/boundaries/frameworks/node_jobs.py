"""Node's commands, queue consumers, scheduled jobs and WebSocket servers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from quality_studio.index.nodes import compact, field_text
from quality_studio.sensors.boundaries.facts import MAIN
from quality_studio.sensors.boundaries.shapes import Call, handler_name, words
from quality_studio.sensors.boundaries.source import Source

if TYPE_CHECKING:
    from tree_sitter import Node

_MAIN_TESTS = words("(require.main===module) (require.main==module) (module===require.main) (import.meta.main)")
_SOCKET_SERVERS = words("ws.Server ws.WebSocketServer ws.WebSocket.Server socket.io socket.io.Server")
_SCHEDULERS = words("node-cron.schedule node-schedule.scheduleJob cron.CronJob")


def read(source: Source) -> None:
    for statement in source.root.named_children:
        if compact(field_text(statement, "condition")) in _MAIN_TESTS:
            source.add("command", "node", MAIN, statement.start_point[0] + 1, None)
    for call in source.calls:
        origin = source.origin(call.callee)
        if origin in _SOCKET_SERVERS:
            framework = "ws" if origin.startswith("ws") else "socket.io"
            path = source.string(source.fields(call.args[-1] if call.args else None).get("path"))
            source.add("websocket", framework, path or {"ws": "/"}.get(framework, "/socket.io"), call.line, None)
        elif origin in _SCHEDULERS and len(call.args) > 1:
            named = origin.startswith("node-schedule") and len(call.args) == 3 and source.is_text(call.args[1])
            job = handler_name(call.args[1 + named])
            when = f"{job or ''} {source.string(call.args[named])}".strip()
            source.add("schedule", origin.partition(".")[0], when, call.line, job)
        elif source.imports("commander") and call.name == "action":
            _command(source, call)
        elif consumer := _consumer(source, call, origin):
            framework, queues, handler = consumer
            for queue in source.strings(queues):
                source.add("queue", framework, queue, call.line, handler_name(handler))


def _consumer(source: Source, call: Call, origin: str) -> tuple[str, Node | None, Node | None] | None:
    """The framework, the queues and the handler."""
    options, maker = source.fields(call.arg(0)), source.maker(call.receiver)
    if origin == "bullmq.Worker":
        return "bullmq", call.arg(0), call.arg(1)
    if call.name == "process" and call.args and maker and source.origin(maker.callee) == "bull":
        return "bull", maker.arg(0), call.args[-1]
    if call.name == "subscribe" and source.imports("kafkajs"):
        return "kafkajs", options.get("topics", options.get("topic")), None
    if call.name == "consume" and source.imports("amqplib"):
        return "amqplib", call.arg(0), call.arg(1)
    if origin.startswith("sqs-consumer.Consumer"):
        return "sqs", options.get("queueUrl"), options.get("handleMessage")
    return ("sqs", options.get("QueueUrl"), None) if origin.endswith("client-sqs.ReceiveMessageCommand") else None


def _command(source: Source, action: Call) -> None:
    """A command is what has an action. Its name is in the chain of calls before that."""
    names: list[str] = []
    call: Call | None = action
    for _ in range(1000):
        if call is None:
            break
        if call.args and call.name in ("command", "Command", "createCommand", "name"):
            names.insert(0, source.string(call.args[0]).partition(" ")[0])
        call = source.maker(call.receiver)
    source.add("command", "commander", " ".join(names) or MAIN, action.line, handler_name(action.arg(0)))
