"""A loopback server that records every request, and answers with a provider's published wire format.

It also stands in for a proxy: it then sees a `CONNECT` or an absolute address, and forwards nothing.
"""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.stand_in_formats import Fault, api_of, read_call, write_answer

INPUT_TOKENS = 100
OUTPUT_TOKENS = 20
GOOD_ANSWER = '{"verdict": "Fine."}'


@dataclass
class Received:
    method: str
    path: str
    headers: dict  # names in lower case
    data: bytes

    @property
    def body(self):
        return json.loads(self.data)

    @property
    def is_model_call(self):
        return self.method == "POST" and api_of(self.path) is not None


def as_json(status, body):
    return status, "application/json", json.dumps(body)


def as_events(*events):
    stream = ""
    for event in events:
        if "type" in event:
            stream += f"event: {event['type']}\n"
        stream += f"data: {json.dumps(event)}\n\n"
    return 200, "text/event-stream", stream


def answer(request, text=GOOD_ANSWER):
    """Returns an ordinary answer, in the format that the request's path stands for."""
    call = read_call(api_of(request.path), request.path, request.headers, request.body)
    call.input_tokens = INPUT_TOKENS
    call.output_tokens = OUTPUT_TOKENS
    return 200, *write_answer(call, text, Fault())


class Replay:
    """`respond` answers model calls, and `respond_other` the rest. Each returns a status, content type and body."""

    def __init__(self, respond=answer, respond_other=lambda request: as_json(404, {})):
        self.respond = respond
        self.respond_other = respond_other
        self.requests = []

    @property
    def calls(self):
        return [request for request in self.requests if request.is_model_call]

    def __enter__(self):
        self._server = _QuietServer(("127.0.0.1", 0), _ReplayHandler)
        self._server.replay = self
        self.root = f"http://127.0.0.1:{self._server.server_port}"
        self.url = f"{self.root}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class _QuietServer(ThreadingHTTPServer):
    request_queue_size = 64

    def handle_error(self, request, client_address):
        pass  # programs hang up when they please


class _ReplayHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def serve(self):
        replay = self.server.replay
        headers = {name.lower(): value for name, value in self.headers.items()}
        data = self.rfile.read(int(headers.get("content-length", 0)))
        request = Received(method=self.command, path=self.path, headers=headers, data=data)
        replay.requests.append(request)
        respond = replay.respond if request.is_model_call else replay.respond_other
        status, content_type, body = respond(request)
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body.encode())

    do_GET = do_HEAD = do_POST = do_CONNECT = serve
