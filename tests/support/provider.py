"""A provider on loopback that speaks OpenAI's and Anthropic's APIs, from a script."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DONE = b"data: [DONE]\n\n"
STALL = object()  # From here on the answer only keeps the line open.
BREAK = object()  # The connection is lost in the middle of the answer.


@dataclass
class Request:
    path: str
    headers: dict
    body: dict


class Events(list):
    """A streamed answer: a dict is one event, and bytes go as they are."""


def delta(content=None, finish=None, **more):
    return {"choices": [{"delta": {"content": content, **more}, "finish_reason": finish}]}


def streamed(text, finish="stop", **last):
    return 200, Events([*map(delta, text), delta(finish=finish), {"choices": [], **last}, DONE])


def from_claude(text, reason="end_turn", **usage):
    def piece(**fields):
        return {"type": "content_block_delta", "delta": fields}

    events = [
        {"type": "message_start", "message": {"content": [], "usage": usage}},
        {"type": "ping"},
        piece(type="thinking_delta", thinking="想一想。"),
        {"type": "content_block_start", "content_block": {"type": "text", "text": ""}},
        *(piece(type="text_delta", text=letter) for letter in text),
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 3}},
        {"type": "message_stop"},
    ]
    return 200, Events(events)


def error(status, message="no", **fields):
    return status, {"error": {"message": message, **fields}}


def _event(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    data = json.dumps(event, ensure_ascii=False).encode(errors="backslashreplace")
    return f"{name}data: ".encode() + data + b"\r\n\r\n"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(self.path, {k.lower(): v for k, v in self.headers.items()}, body)
        self.server.requests.append(request)
        answer = self.server.answers.pop(0) if self.server.answers else self.server.usual
        status, answer = answer(request) if callable(answer) else answer
        if status is None:
            return
        parts = answer if isinstance(answer, Events) else None
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream" if parts else "application/json")
        if status == 307:
            self.send_header("Location", answer)
        if parts and BREAK in parts:
            self.send_header("Content-Length", "1000000")
        self.end_headers()
        with suppress(ConnectionError):
            for part in parts or [answer if type(answer) is bytes else json.dumps(answer).encode()]:
                while part is STALL and not self.server.closing.wait(0.02):
                    self.wfile.write(b": keep-alive\n\n")
                if part not in (STALL, BREAK):
                    self.wfile.write(_event(part) if isinstance(part, dict) else part)

    def log_message(self, *_):
        pass


@contextmanager
def provider():
    """Put `(status, body)`, or a function of the request, into its `answers` or `usual`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.requests, server.answers, server.usual = [], [], streamed("门开了。")
        server.url, server.closing = f"http://127.0.0.1:{server.server_port}", threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
