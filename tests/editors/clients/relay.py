"""Stands between a real editor and the real server, so that commands are sent alike from every editor.

All that concerns buffers passes unchanged. Questions are answered here with yes.
"""

import contextlib
import itertools
import json
import os
import socket
import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import Future
from pathlib import Path

from ghostline_lsp.server.uris import to_path
from tests.support import SERVER
from tests.support.machine import PATIENCE


def listen(path):
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(str(path))
    listener.listen()
    return listener


def _messages(stream):
    with contextlib.suppress(OSError, ValueError):  # the other end has been closed
        while True:
            headers = dict(
                line.lower().split(b":", 1) for line in iter(lambda: stream.readline().strip(), b"")
            )
            if not headers:
                return
            yield json.loads(stream.read(int(headers[b"content-length"])))


def _frame(message):
    body = json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


class Relay:
    def __init__(self, address, checkout):
        """The server is the one in `checkout`."""
        self.command = [sys.executable, "-IS", str(Path(__file__).with_name("pipe.py")), str(address)]
        self.texts = {}
        """Each open file, as the editor last reported it."""
        self.saves = Counter()
        self.quiet = True
        """Messages and the chat are kept from the editor, where drawing them would be most of the work."""
        self.questions = []
        self.option = None
        """The id of the option that answers a plugin's questions, if not the plain yes."""
        self.before_edit = None
        """Called once, while the next edit is held back on its way to the editor."""
        self.ready = threading.Event()
        self._listener = listen(address)
        self._ids = (f"relay-{number}" for number in itertools.count())
        self._answers = {}
        self._writing = threading.Lock()
        self._server = subprocess.Popen(
            SERVER,
            cwd=checkout,
            env=os.environ | {"PYTHONPATH": str(checkout)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        threading.Thread(target=self._upwards, daemon=True).start()

    def start(self, command, **argument):
        """Send `ghostline.COMMAND`. Returns a future of its result."""
        answer = self._answers[id_ := next(self._ids)] = Future()
        params = {"command": f"ghostline.{command}", "arguments": [argument]}
        self._to_server({"id": id_, "method": "workspace/executeCommand", "params": params})
        return answer

    def execute(self, command, **argument):
        return self.start(command, **argument).result(2 * PATIENCE)

    def close(self):
        with self._listener, self._server, contextlib.suppress(BrokenPipeError):
            self._server.stdin.close()
            self._server.wait(PATIENCE)

    def _to_server(self, message):
        with self._writing, contextlib.suppress(OSError, ValueError):
            self._server.stdin.write(_frame(message))
            self._server.stdin.flush()

    def _upwards(self):
        with self._listener.accept()[0] as editor, editor.makefile("rb") as stream:
            threading.Thread(target=self._downwards, args=(editor,), daemon=True).start()
            for message in _messages(stream):
                self._to_server(message)
                self._note(message.get("method"), message.get("params"))

    def _note(self, method, params):
        match method:
            case "initialized":
                self.ready.set()
            case "textDocument/didOpen":
                self.texts[to_path(params["textDocument"]["uri"])] = params["textDocument"]["text"]
            case "textDocument/didChange":
                self.texts[to_path(params["textDocument"]["uri"])] = params["contentChanges"][-1]["text"]
            case "textDocument/didSave":
                self.saves[to_path(params["textDocument"]["uri"])] += 1
            case "textDocument/didClose":
                self.texts.pop(to_path(params["textDocument"]["uri"]), None)

    def _downwards(self, editor):
        for message in _messages(self._server.stdout):
            if not self._intercept(message):
                with contextlib.suppress(OSError):
                    editor.sendall(_frame(message))

    def _intercept(self, message):
        match message:
            case {"method": "ghostline/question", "params": question}:
                self.questions.append(question["title"])
                answer = {"option": self.option} if self.option else {"choice": question["choices"][1]}
                self.start("answer", id=question["id"], **answer)
            case {"method": "window/showMessageRequest", "params": question}:
                self._to_server({"id": message["id"], "result": question["actions"][1]})
            case {"method": "window/showDocument"}:
                self._to_server({"id": message["id"], "result": {"success": True}})
            case {"method": "window/showMessage" | "ghostline/event" | "ghostline/transcript"} if self.quiet:
                pass
            case {"method": "workspace/applyEdit"} if self.before_edit:
                action, self.before_edit = self.before_edit, None
                action()
                return False
            case {"id": str(id_), "error": error} if id_ in self._answers:
                self._answers.pop(id_).set_exception(AssertionError(error["message"]))
            case {"id": str(id_)} if id_ in self._answers:
                self._answers.pop(id_).set_result(message.get("result"))
            case _:
                return False
        return True
