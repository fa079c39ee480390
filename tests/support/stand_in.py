"""A scripted model on a loopback port, for the real agent programs and the `api` agent to talk to."""

import gzip
import json
import math
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.stand_in_formats import RESETS_AT, Call, Fault, api_of, read_call, write_answer, write_error

__all__ = ["RESETS_AT", "Call", "Fault", "StandIn", "instance_of"]


def instance_of(schema, root=None):
    """A minimal valid instance: arrays as short as allowed, numbers as near to 85 as allowed."""
    root = root or schema
    if "$ref" in schema:
        target = root
        for step in schema["$ref"].split("/")[1:]:
            target = target[step]
        return instance_of(target, root)
    if "const" in schema:
        return schema["const"]
    if "enum" in schema:
        return schema["enum"][0]
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return instance_of(choices[0], root)
    kind = schema.get("type", "object")
    match kind[0] if isinstance(kind, list) else kind:
        case "object":
            return {name: instance_of(schema["properties"][name], root) for name in schema.get("required", [])}
        case "array":
            return [instance_of(schema["items"], root) for _ in range(schema.get("minItems", 0))]
        case "integer" | "number":
            return max(schema.get("minimum", -math.inf), min(85, schema.get("maximum", math.inf)))
        case "string":
            return "Fine.".ljust(schema.get("minLength", 0), ".")[: schema.get("maxLength")]
        case "boolean":
            return False
    return None


class StandIn:
    """Every argument is an attribute that can be reassigned while the model runs.

    `answer(call)` returns a dict, a str or a Fault. `count_tokens(text)` bills input and output.
    `output_tokens`, a number or a function of the call, overrides the output's bill.
    """

    def __init__(self, answer=None, delay=0.0, count_tokens=None, output_tokens=None):
        self.answer = answer
        self.delay = delay
        self.count_tokens = count_tokens
        self.output_tokens = output_tokens
        self.calls = []
        self.other_paths = []  # of posts in no format that the model speaks
        self.peak = 0
        self._in_flight = 0
        self._lock = threading.Lock()
        self._closed = threading.Event()

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()

    def _serve(self, call):
        with self._lock:
            self.calls.append(call)
            self._in_flight += 1
            self.peak = max(self.peak, self._in_flight)
        try:
            return self._respond(call)
        finally:
            with self._lock:
                self._in_flight -= 1

    def _respond(self, call):
        answer = self.answer(call) if self.answer else None
        fault = answer if isinstance(answer, Fault) else Fault(answer=answer)
        if self._closed.wait(None if fault.hang else self.delay):
            raise ConnectionAbortedError
        if fault.quota or fault.status != 200:
            status, headers, body = write_error(call.api, fault)
            return status, {"Content-Type": "application/json", **headers}, body
        answer = instance_of(call.schema or {}) if fault.answer is None else fault.answer
        text = answer if isinstance(answer, str) else json.dumps(answer)
        self._bill(call, text)
        content_type, body = write_answer(call, text, fault)
        return 200, {"Content-Type": content_type, **fault.headers}, body

    def _bill(self, call, answer):
        count = self.count_tokens or (lambda text: math.ceil(len(text) / 4))
        output = self.output_tokens(call) if callable(self.output_tokens) else self.output_tokens
        call.input_tokens = count(call.text)
        call.output_tokens = count(answer) if output is None else output


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_HEAD(self):
        self._send(200, {}, "")

    def do_GET(self):
        """Serves the subscription windows that Codex asks for."""
        if not self.path.partition("?")[0].endswith("/usage"):
            return self._send(404, {}, "{}")
        reset = {"reset_after_seconds": 3600, "reset_at": RESETS_AT}
        limits = {
            "allowed": True,
            "limit_reached": False,
            "primary_window": {"used_percent": 42, "limit_window_seconds": 5 * 3600, **reset},
            "secondary_window": {"used_percent": 7, "limit_window_seconds": 7 * 86400, **reset},
        }
        body = json.dumps({"plan_type": "plus", "rate_limit": limits})
        return self._send(200, {"Content-Type": "application/json"}, body)

    def do_POST(self):
        length = int(self.headers.get("Content-Length", 0))
        data = self.rfile.read(length)
        if len(data) < length:
            raise ConnectionAbortedError
        api = api_of(self.path)
        if api is None:
            self.server.model.other_paths.append(self.path)
            return self._send(404, {}, "{}")
        body = json.loads(gzip.decompress(data) if self.headers.get("Content-Encoding") == "gzip" else data)
        headers = {name.lower(): value for name, value in self.headers.items()}
        return self._send(*self.server.model._serve(read_call(api, self.path, headers, body)))

    def _send(self, status, headers, body):
        data = body.encode(errors="backslashreplace")
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(data)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)
