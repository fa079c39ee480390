"""The four wire formats that the stand-in model speaks."""

import json
from dataclasses import dataclass, field

RESETS_AT = 2082758400  # 2036-01-01T00:00:00Z: when a spent quota returns
ANSWER_TOOL = "StructuredOutput"  # how Claude Code asks for a schema


@dataclass
class Call:
    """One model request, and what was billed for it (0 when it failed)."""

    api: str
    path: str
    headers: dict  # names in lower case
    body: dict
    model: str
    system: str
    prompt: str
    schema: dict | None
    tools: list = field(default_factory=list)
    text: str = ""  # all message text, then tool and output schemas as compact JSON
    input_tokens: int = 0
    output_tokens: int = 0

    @property
    def characters(self):
        return len(self.text)

    @property
    def cached_tokens(self):
        return self.input_tokens // 4

    @property
    def reasoning_tokens(self):
        return self.output_tokens // 4


@dataclass
class Fault:
    """An answer that goes wrong. With status 200, `answer` is sent (by default a valid one) with the named defect."""

    status: int = 200
    retry_after: float | None = None
    message: str = "the stand-in refuses"
    code: str | None = None
    headers: dict = field(default_factory=dict)
    quota: bool = False
    hang: bool = False
    no_usage: bool = False
    cut_off: bool = False  # the output limit was reached
    answer: dict | str | None = None


def compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def api_of(path):
    path = path.partition("?")[0]
    endings = {"/responses": "responses", "/completions": "chat", "/messages": "anthropic", "enerateContent": "gemini"}
    return next((api for ending, api in endings.items() if path.endswith(ending)), None)


def read_call(api, path, headers, body):
    tools = body.get("tools") or []
    model = body.get("model")
    if api == "responses":
        items = body["input"]
        tools = tools + [tool for item in items for tool in item.get("tools") or []]
        messages = [("system", body.get("instructions")), *((m.get("role"), m.get("content")) for m in items)]
        schema = ((body.get("text") or {}).get("format") or {}).get("schema")
    elif api == "chat":
        messages = [(m["role"], m.get("content")) for m in body["messages"]]
        schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
    elif api == "anthropic":
        messages = [("system", body.get("system")), *((m["role"], m["content"]) for m in body["messages"])]
        schema = body.get("output_config", {}).get("format", {}).get("schema")
    else:
        model = path.split("/models/")[-1].partition(":")[0]
        messages = [("system", body.get("systemInstruction", {}).get("parts"))]
        messages += [(m["role"], m["parts"]) for m in body["contents"]]
        schema = body.get("generationConfig", {}).get("responseJsonSchema")
        tools = [declaration for tool in tools for declaration in tool.get("functionDeclarations", [tool])]
    texts = [(role in ("system", "developer"), text) for role, content in messages for text in _texts(content)]
    system = "\n".join(text for is_system, text in texts if is_system)
    prompt = "\n".join(text for is_system, text in texts if not is_system)
    everything = "".join([*(text for _, text in texts), *(compact(part) for part in (tools, schema) if part)])
    schema = schema or next((tool["input_schema"] for tool in tools if tool.get("name") == ANSWER_TOOL), None)
    return Call(api, path, headers, body, model, system, prompt, schema or _schema_in(system), tools, everything)


def _texts(content):
    if isinstance(content, str):
        return [content]
    return [text for part in content or [] for text in _texts(part.get("text") or part.get("content"))]


def _schema_in(system):
    """An agent that cannot force a schema shows it on a line of its own."""
    lines = (line for line in system.splitlines() if line.startswith('{"') and '"properties"' in line)
    return next(map(json.loads, lines), None)


def write_answer(call, text, fault):
    """The content type and body of a successful answer."""
    answer = {"responses": _responses, "chat": _chat, "anthropic": _anthropic, "gemini": _gemini}[call.api]
    events = answer(call, text, fault)
    if isinstance(events, dict):
        return "application/json", compact(events)
    return "text/event-stream", as_event_stream(events) + ("data: [DONE]\n\n" if call.api == "chat" else "")


def as_event_stream(events):
    return "".join((f"event: {e['type']}\n" if "type" in e else "") + f"data: {compact(e)}\n\n" for e in events)


def _openai_usage(call, inward, outward):
    return {
        f"{inward}_tokens": call.input_tokens,
        f"{inward}_tokens_details": {"cached_tokens": call.cached_tokens},
        f"{outward}_tokens": call.output_tokens,
        f"{outward}_tokens_details": {"reasoning_tokens": call.reasoning_tokens},
        "total_tokens": call.input_tokens + call.output_tokens,
    }


def _responses(call, text, fault):
    response = {"id": "resp_1", "object": "response", "created_at": 1, "model": call.model}
    content = [{"type": "output_text", "text": text, "annotations": []}]
    item = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": content}
    status = "incomplete" if fault.cut_off else "completed"
    final = {**response, "status": status, "output": [item]}
    if fault.cut_off:
        final["incomplete_details"] = {"reason": "max_output_tokens"}
    if not fault.no_usage:
        final["usage"] = _openai_usage(call, "input", "output")
    place = {"item_id": "msg_1", "output_index": 0, "content_index": 0}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.added", "output_index": 0, "item": {**item, "content": []}},
        {"type": "response.output_text.delta", **place, "delta": text},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": f"response.{status}", "response": final},
    ]


def _chat(call, text, fault):
    head = {"id": "chat_1", "created": 1, "model": call.model}
    message = {"role": "assistant", "content": text}
    end = {"index": 0, "finish_reason": "length" if fault.cut_off else "stop"}
    usage = {} if fault.no_usage else {"usage": _openai_usage(call, "prompt", "completion")}
    if not call.body.get("stream"):
        return {**head, "object": "chat.completion", "choices": [{**end, "message": message}], **usage}
    head["object"] = "chat.completion.chunk"
    return [{**head, "choices": [{"index": 0, "delta": message}]}, {**head, "choices": [{**end, "delta": {}}], **usage}]


def _anthropic(call, text, fault):
    written = call.input_tokens // 10
    inward = {
        "input_tokens": call.input_tokens - call.cached_tokens - written,
        "cache_read_input_tokens": call.cached_tokens,
        "cache_creation_input_tokens": written,
        "output_tokens": 1,
    }
    outward = {"output_tokens": call.output_tokens, "output_tokens_details": {"thinking_tokens": call.reasoning_tokens}}
    if fault.no_usage:
        inward = outward = {"input_tokens": 0, "output_tokens": 0}
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": call.model, "stop_reason": None}
    if any(tool.get("name") == ANSWER_TOOL for tool in call.tools) and text.startswith("{"):
        block = {"type": "tool_use", "id": "toolu_1", "name": ANSWER_TOOL, "input": {}}
        delta, stop = {"type": "input_json_delta", "partial_json": text}, "tool_use"
    else:
        block, delta, stop = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}, "end_turn"
    stop = "max_tokens" if fault.cut_off else stop
    if not call.body.get("stream"):
        whole = {**block, "input": json.loads(text)} if "input" in block else {**block, "text": text}
        return {**message, "content": [whole], "stop_reason": stop, "usage": inward | outward}
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": inward}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": outward},
        {"type": "message_stop"},
    ]


def _gemini(call, text, fault):
    content = {"role": "model", "parts": [{"text": text}]}
    candidate = {"content": content, "finishReason": "MAX_TOKENS" if fault.cut_off else "STOP", "index": 0}
    response = {"candidates": [candidate], "modelVersion": call.model}
    if not fault.no_usage:
        response["usageMetadata"] = {
            "promptTokenCount": call.input_tokens,
            "cachedContentTokenCount": call.cached_tokens,
            "candidatesTokenCount": call.output_tokens - call.reasoning_tokens,
            "thoughtsTokenCount": call.reasoning_tokens,
            "totalTokenCount": call.input_tokens + call.output_tokens,
        }
    return [response] if "streamGenerateContent" in call.path else response


def write_error(api, fault):
    """The status, headers and body of a refusal."""
    status = 429 if fault.quota else fault.status
    headers = dict(fault.headers)
    if fault.retry_after is not None:
        headers["Retry-After"] = f"{fault.retry_after:g}"
    error = {"message": fault.message}
    if api == "anthropic":
        kinds = {400: "invalid_request", 401: "authentication", 404: "not_found", 429: "rate_limit"}
        error["type"] = f"{kinds.get(status, 'api')}_error"
        if fault.quota:
            limits = {"status": "rejected", "reset": RESETS_AT, "representative-claim": "five_hour"}
            headers |= {f"anthropic-ratelimit-unified-{name}": value for name, value in limits.items()}
    elif api == "gemini":
        kinds = {400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"}
        error |= {"code": status, "status": kinds.get(status, "INTERNAL")}
        if fault.quota:
            violations = [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}]
            error["details"] = [{"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": violations}]
    elif fault.quota:
        error |= {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": RESETS_AT}
    else:
        kinds = {
            400: "invalid_request_error",
            401: "invalid_api_key",
            404: "model_not_found",
            429: "rate_limit_exceeded",
        }
        error["type"] = error["code"] = fault.code or kinds.get(status, "server_error")
    return status, headers, compact({"type": "error", "error": error} if api == "anthropic" else {"error": error})
