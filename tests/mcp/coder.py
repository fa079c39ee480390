"""A scripted coding model, for Claude Code and Codex to work with. It can call their tools."""

import json
from dataclasses import dataclass

from tests.support.stand_in import StandIn
from tests.support.stand_in_formats import Fault, as_event_stream, write_answer


@dataclass
class ToolCall:
    name: str
    arguments: dict
    namespace: str | None = None  # Codex groups the tools of an MCP server


class Coder(StandIn):
    """Answers each request with the next of its steps: a tool call, or words that end its turn.

    A request with a schema is a reviewer's, and goes to `answer`.
    """

    def __init__(self, steps, answer=None):
        super().__init__(answer)
        self.steps = list(steps)
        self.turns = []

    def _respond(self, call):
        if call.schema:
            return super()._respond(call)
        self.turns.append(call)
        step = self.steps.pop(0) if self.steps else "Done."
        if isinstance(step, str):
            content_type, body = write_answer(call, step, Fault())
            return 200, {"Content-Type": content_type}, body
        events = {"anthropic": _tool_use, "responses": _function_call}[call.api](call, step, len(self.turns))
        return 200, {"Content-Type": "text/event-stream"}, as_event_stream(events)


def _tool_use(call, step, number):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_tool_{number}", "type": "message", "role": "assistant", "model": call.model, "content": []}
    block = {"type": "tool_use", "id": f"toolu_{number}", "name": step.name, "input": {}}
    delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    return [
        {"type": "message_start", "message": {**message, "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": usage},
        {"type": "message_stop"},
    ]


def _function_call(call, step, number):
    item = {"type": "function_call", "call_id": f"call_{number}", "name": step.name, "namespace": step.namespace}
    item["arguments"] = json.dumps(step.arguments)
    return [
        {"type": "response.created", "response": {"id": f"resp_{number}"}},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{number}"}},
    ]
