"""The script, served on loopback as a model service would."""

import contextlib
import json
import re
import threading
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from ghostline_lsp.tour.script import MODEL, Json, Turn, next_turn


@contextlib.contextmanager
def scripted_model(seconds_per_word: float) -> Iterator[Json]:
    """Yields the settings that lead to it."""

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_: object) -> None:
            """The terminal is the editor's."""

        def do_GET(self) -> None:
            self.send_error(404)

        def do_POST(self) -> None:
            messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            with contextlib.suppress(ConnectionError):
                for choice in _choices(next_turn(messages), len(messages)):
                    time.sleep(seconds_per_word)
                    self.wfile.write(
                        f"data: {json.dumps({'choices': [{'index': 0, **choice}]})}\n\n".encode()
                    )
                self.wfile.write(b"data: [DONE]\n\n")

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            address = f"http://127.0.0.1:{server.server_port}/v1"
            yield {"provider": "openai", "api": "chat", "baseUrl": address, "model": MODEL}
        finally:
            server.shutdown()


def _choices(turn: Turn, number: int) -> Iterator[Json]:
    for word in re.findall(r"\s*\S+", turn.text):
        yield {"delta": {"content": word}}
    for index, (name, arguments) in enumerate(turn.calls):
        function = {"name": name, "arguments": json.dumps(arguments)}
        yield {
            "delta": {"tool_calls": [{"index": index, "id": f"tour{number}_{index}", "function": function}]}
        }
    yield {"delta": {}, "finish_reason": "tool_calls" if turn.calls else "stop"}
