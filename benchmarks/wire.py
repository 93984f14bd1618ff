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
        self.answering_seconds = self._stall = 0.0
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

    def probe(self):
        """Times a code action in the open `shapes.py`, less the time that this client took for itself."""
        cursor = {"line": 1, "character": 4}
        place = {
            "textDocument": {"uri": (self.project / "shapes.py").as_uri()},
            "context": {"diagnostics": []},
        }
        began = time.perf_counter() - self.answering_seconds
        self.request("textDocument/codeAction", place | {"range": {"start": cursor, "end": cursor}})
        self._stall = max(self._stall, time.perf_counter() - self.answering_seconds - began)

    def probe_until(self, condition):
        while not condition():
            self.probe()
            time.sleep(0.005)

    def probe_until_answered(self, number):
        self.probe_until(lambda: self.is_answered(number))
        return number

    def take_stall(self):
        """The slowest probe since the last call."""
        worst, self._stall = self._stall, 0.0
        return worst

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


class EditingClient(Server):
    """Applies whole-line edits to the file itself, as a client with no buffer for it may."""

    def answer(self, message):
        if message["method"] != "workspace/applyEdit":
            return None
        for change in message["params"]["edit"]["documentChanges"]:
            path = self.project / change["textDocument"]["uri"].rpartition("/")[2]
            lines = path.read_text().splitlines(keepends=True)
            for edit in sorted(change["edits"], key=lambda edit: -edit["range"]["start"]["line"]):
                start, end = (edit["range"][side] for side in ("start", "end"))
                assert start["character"] == end["character"] == 0
                lines[start["line"] : end["line"]] = [edit["newText"]]
            path.write_text("".join(lines))
        return {"applied": True}


def peak_mebibytes(pid):
    """The most that a process has had resident. Linux only."""
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
