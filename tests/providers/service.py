"""A loopback server that answers with exactly the bytes it is given, for faults at the wire."""

import asyncio
import json
from collections import deque
from dataclasses import dataclass, field
from urllib.parse import urlsplit

WIRES = {
    "chat": {"provider": "openai"},
    "responses": {"provider": "openai", "api": "responses"},
    "anthropic": {"provider": "anthropic"},
    "ollama": {"provider": "ollama"},
}
ANSWERING = (
    "/chat/completions",
    "/responses",
    "/messages",
    "/api/chat",
    "-response-stream",
    ":streamRawPredict",
)


@dataclass
class Raw:
    body: bytes
    status: int = 200
    headers: dict = field(default_factory=dict)
    then: str = "end"
    """After the body: `end` cleanly, `drop` the connection, `hang`, or `repeat` it for ever."""
    after: asyncio.Event | None = None
    """Nothing is sent until this is set."""


def error(status, message, headers=None, **details):
    body = json.dumps({"error": {"message": message, **details}}).encode()
    return Raw(body, status, {"retry-after": "0"} if headers is None else headers)


def sse(*events, done=False):
    names = [f"event: {event['type']}\n" if "type" in event else "" for event in events]
    lines = [f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(names, events, strict=True)]
    return Raw("".join(lines).encode() + b"data: [DONE]\n\n" * done)


def ndjson(*parts):
    return Raw("".join(json.dumps(part) + "\n" for part in parts).encode())


def chat(*deltas, finish="stop", usage=None):
    chunks = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    return sse(*chunks, {"choices": [{"delta": {}, "finish_reason": finish}], "usage": usage}, done=True)


def beginning(wire, text):
    """A reply that has begun with `text` and has not ended."""
    if wire == "ollama":
        return ndjson({"message": {"role": "assistant", "content": text}})
    if wire == "chat":
        return sse({"choices": [{"delta": {"content": text}}]})
    if wire == "responses":
        return sse({"type": "response.output_text.delta", "delta": text})
    return sse(
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}},
    )


def says(wire, text):
    ending = {
        "ollama": ndjson({"message": {"role": "assistant"}, "done": True, "done_reason": "stop"}),
        "chat": chat(),
        "responses": sse({"type": "response.completed", "response": {"status": "completed"}}),
        "anthropic": sse({"type": "message_delta", "delta": {"stop_reason": "end_turn"}}),
    }
    return Raw(beginning(wire, text).body + ending[wire].body)


class Service:
    def __init__(self):
        self.answers = deque()
        self.lookups = {}
        """Paths mapped to JSON, or to a function of the request's body. Any other path is a 404."""
        self.bodies = []
        self.headers = []
        self.targets = []
        """Each request's path with its query."""
        self.hung_up = asyncio.Event()
        self._writers = set()

    async def start(self, tls=None):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0, ssl=tls)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def aclose(self):
        self._server.close()
        for writer in self._writers:
            writer.close()
        await self._server.wait_closed()

    def script(self, *answers):
        self.answers.extend(answers)

    async def _serve(self, reader, writer):
        self._writers.add(writer)
        try:
            while await self._answer(reader, writer):
                pass
        except (asyncio.IncompleteReadError, ConnectionError):
            pass
        writer.close()

    async def _answer(self, reader, writer):
        first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
        headers = {name.lower(): value for name, _, value in (line.partition(": ") for line in lines)}
        body = json.loads(await reader.readexactly(int(headers.get("content-length", 0))) or "{}")
        self.headers.append(headers)
        self.targets.append(first.split()[1])
        answer = self._choose(urlsplit(first.split()[1]).path, body)
        if answer.after:
            await answer.after.wait()
        kind = "text/event-stream" if b"data:" in answer.body[:200] else "application/json"
        sent = {"content-type": kind, "transfer-encoding": "chunked", **answer.headers}
        head = "".join(f"{name}: {value}\r\n" for name, value in sent.items())
        writer.write(f"HTTP/1.1 {answer.status} -\r\n{head}\r\n".encode())
        if answer.body:
            writer.write(b"%x\r\n%s\r\n" % (len(answer.body), answer.body))
        if answer.then == "end":
            writer.write(b"0\r\n\r\n")
        elif answer.then == "hang":
            await reader.read()
            self.hung_up.set()
        while answer.then == "repeat":
            await asyncio.sleep(0.01)
            writer.write(b"%x\r\n%s\r\n" % (len(answer.body), answer.body))
            await writer.drain()
        return answer.then == "end"

    def _choose(self, path, body):
        if path.endswith(ANSWERING):
            self.bodies.append(body)
            return self.answers.popleft() if self.answers else error(400, "the script has run out")
        if (found := self.lookups.get(path)) is None:
            return error(404, "no such page")
        found = found(body) if callable(found) else found
        return found if isinstance(found, Raw) else Raw(json.dumps(found).encode())
