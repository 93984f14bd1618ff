"""A model service on loopback that says what a test tells it to, in any of the four wire formats."""

import contextlib
import json
import re
import select
import socket
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.wires import FILL_IN, WIRES, turns

ENVIRONMENT = re.compile(r"<environment>.*?</environment>\n\n", re.DOTALL)


@dataclass
class Reply:
    text: str = ""
    calls: tuple = ()
    thinking: str = ""
    cut: bool = False
    """Ends at the output limit."""
    usage: tuple | None = None
    hold: threading.Event | None = None
    """The stream stops short of its end until this is set."""
    status: int = 200
    headers: dict = field(default_factory=dict)
    body: str | bytes | list | None = None
    """Sent as it is. `hold` keeps back the last part of a list."""


def says(text, **more):
    return Reply(text, **more)


def call(tool, /, **arguments):
    return (tool, arguments)


def calls(*first, text="", hold=None, thinking="", **arguments):
    """`calls("read_file", path="a")`, or for several, `calls(call(…), call(…))`."""
    made = (call(first[0], **arguments),) if isinstance(first[0], str) else first
    return Reply(text, made, thinking, hold=hold)


def fails(status, message="it failed", headers=None, **error):
    return Reply(
        status=status, headers=headers or {}, body=json.dumps({"error": {"message": message, **error}})
    )


@dataclass
class Request:
    path: str
    headers: dict
    body: dict
    size: int
    arrived: float = 0
    answered: float = 0
    """By `time.perf_counter`, for benchmarks."""

    def said_by(self, role):
        """Without the `<environment>` block that opens every session. `text` has it."""
        return [ENVIRONMENT.sub("", text) for speaker, text in turns(self.body) if speaker == role]

    @property
    def tool_results(self):
        return self.said_by("tool")

    @property
    def text(self):
        """All that the model can read."""
        return "\n".join(text for role, text in turns(self.body) if role != "call")

    @property
    def tool_names(self):
        return [tool.get("function", tool)["name"] for tool in self.body.get("tools", ())]

    def is_paired(self):
        waiting = 0
        for role, _ in turns(self.body):
            if waiting and role not in ("call", "tool", "assistant"):
                return False
            waiting += (role == "call") - (role == "tool")
        return waiting == 0


class ScriptedModel:
    def __init__(self):
        self.requests = []
        self.hang_ups = 0
        """How many held streams the client closed."""
        self.otherwise = fails(400, "the script has no more replies")
        """The reply, or a function from a request to one, once the script has run out."""
        self.ollama_models = ["scripted"]
        self.capabilities = ["completion", "tools"]
        self._replies = deque()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def script(self, *replies):
        """Each is a `Reply`, or a function from the request to one."""
        self._replies.extend(replies)

    def settings(self, wire="chat"):
        return {
            "chat": {"provider": "openai", "baseUrl": f"{self.url}/v1"},
            "responses": {"provider": "openai", "baseUrl": f"{self.url}/v1", "api": "responses"},
            "anthropic": {"provider": "anthropic", "baseUrl": self.url},
            "ollama": {"provider": "ollama", "baseUrl": self.url},
        }[wire] | {"model": "scripted"}

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def reply_to(self, request):
        self.requests.append(request)
        if not request.is_paired():
            return fails(400, "every tool call needs exactly one result")
        reply = self._replies.popleft() if self._replies else self.otherwise
        return reply(request) if callable(reply) else reply


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        names = self.server.model.ollama_models
        known = {
            "/api/tags": {"models": [{"model": name, "name": name} for name in names]},
            "/api/ps": {"models": []},
            "/v1/models": {"object": "list", "data": [{"id": "scripted", "object": "model"}]},
        }
        self._send_json(known.get(self.path.partition("?")[0]))

    def do_POST(self):
        model, path = self.server.model, self.path.partition("?")[0]
        raw, arrived = self.rfile.read(int(self.headers["Content-Length"])), time.perf_counter()
        if len(raw) < int(self.headers["Content-Length"]):
            raise ConnectionError("the client was killed while it sent")
        wire = next((wire for ending, wire in WIRES.items() if path.endswith(ending)), None)
        if wire is None:
            shown = {"capabilities": model.capabilities, "model_info": {"llama.context_length": 32768}}
            return self._send_json(shown if path == "/api/show" else None)
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = model.reply_to(request := Request(path, headers, json.loads(raw), len(raw), arrived))
        kind = "application/x-ndjson" if path == "/api/chat" else "text/event-stream"
        parts = (
            wire(reply)
            if reply.body is None
            else reply.body
            if isinstance(reply.body, list)
            else [reply.body]
        )
        request.answered = time.perf_counter()
        streams = reply.status == 200 and wire not in FILL_IN.values()
        return self._send(reply, kind if streams else "application/json", parts)

    def _send_json(self, value):
        body = json.dumps(value or {"error": {"message": "not found"}})
        self._send(Reply(status=200 if value else 404), "application/json", [body])

    def _send(self, reply, kind, parts):
        *body, last = [part.encode() if isinstance(part, str) else part for part in parts]
        self.send_response(reply.status)
        for name, value in {
            "Content-Type": kind,
            "Content-Length": len(b"".join([*body, last])),
            **reply.headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        if reply.hold:
            self.wfile.write(b"".join(body))
            body = []
            while not reply.hold.wait(0.01):
                if select.select([self.connection], [], [], 0)[0] and self._has_hung_up():
                    self.server.model.hang_ups += 1
                    self.close_connection = True
                    return
        self.wfile.write(b"".join([*body, last]))

    def _has_hung_up(self):
        try:
            return not self.connection.recv(1, socket.MSG_PEEK)
        except ConnectionError:
            return True
