"""A language server over its pipes, with nothing between the benchmark and the bytes."""

import itertools
import json
import subprocess
import time
from pathlib import Path

from tests.support import SERVER


class Server:
    """It announces a plugin's events, and answers whatever the server asks with null."""

    def __init__(self, project, settings=None, command=SERVER):
        self.project = project
        self.process = subprocess.Popen(command, cwd=project, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.events = []
        self.answering_seconds = 0.0
        self._ids, self._results = itertools.count(1), {}
        capabilities = {"experimental": {"ghostline": {"events": True, "questions": True}}}
        opening = {"processId": None, "rootUri": project.as_uri(), "capabilities": capabilities}
        self.request("initialize", opening | {"initializationOptions": settings})
        self.notify("initialized", {})

    def notify(self, method, params):
        self._write({"method": method, "params": params})

    def send(self, method, params):
        self._write({"id": (number := next(self._ids)), "method": method, "params": params})
        return number

    def is_answered(self, number):
        return number in self._results

    def result(self, number):
        while number not in self._results:
            self._read()
        return self._results.pop(number)["result"]

    def request(self, method, params):
        return self.result(self.send(method, params))

    def start(self, prompt, **more):
        argument = {"prompt": prompt, "wait": True, **more}
        return self.send("workspace/executeCommand", {"command": "ghostline.ask", "arguments": [argument]})

    def finish(self, number):
        outcome = self.result(number)
        assert outcome["status"] == "done", outcome
        return outcome

    def ask(self, prompt, **more):
        return self.finish(self.start(prompt, **more))

    def open(self, name, text):
        document = {"uri": (self.project / name).as_uri(), "languageId": "python", "version": 1, "text": text}
        self.notify("textDocument/didOpen", {"textDocument": document})
        return document["uri"]

    def answer(self, message):
        return None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.communicate()

    def _write(self, message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def _read(self):
        head = dict(line.split(b": ") for line in iter(lambda: self.process.stdout.readline().strip(), b""))
        message = json.loads(self.process.stdout.read(int(head[b"Content-Length"])))
        if "method" not in message:
            self._results[message["id"]] = message
        elif "id" in message:
            began = time.perf_counter()
            self._write({"id": message["id"], "result": self.answer(message)})
            self.answering_seconds += time.perf_counter() - began
        elif message["method"] == "ghostline/event":
            self.events.append(message["params"])


def peak_mebibytes(pid):
    """The most that a process has had resident. Linux only."""
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
