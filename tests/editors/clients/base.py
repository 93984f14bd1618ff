"""What a driver does for a test: the user's part in one editor session."""

import json
import os
import tempfile
import time
from abc import ABC, abstractmethod
from contextlib import ExitStack, closing
from pathlib import Path

from ghostline_lsp.text.lines import with_lf
from tests.editors.clients.relay import Relay, listen
from tests.support import REPO
from tests.support.machine import PATIENCE


def soon(condition, seconds=PATIENCE):
    """Whether the condition came true. It looks often, since thousands of edits wait on it."""
    deadline, pause = time.monotonic() + seconds, 0.002
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(pause := min(pause * 1.5, 0.1))
    return True


class Client(ABC):
    """A context manager. `relay.execute` sends any of the server's commands."""

    has_plugin = False
    checks_versions = True
    """An edit that crosses unsent typing is refused, so a test may type at any moment."""
    deletes_open_files = True
    suffix = ".txt"

    def __init__(self, project, model, *, server=REPO, plugins=REPO, **settings):
        """`server` and `plugins` are the checkouts that each is taken from."""
        self.project, self.plugins, self.model = project, plugins, model
        self.first_file = project / f"first{self.suffix}"
        self.exact = self.has_plugin and plugins == REPO
        """Otherwise the editor decides on the final newline, and on a new file's line ends."""
        self.has_hunks = server == plugins == REPO
        self._server, self._approval = server, None
        if self.has_hunks and not self.has_plugin:
            settings = {"review": "inline"} | settings
        self._settings = model.settings("ollama") | {"approval": "auto", "diagnosticsWait": 0} | settings

    def __enter__(self):
        config = Path(os.environ["XDG_CONFIG_HOME"], "ghostline", "config.toml")
        config.parent.mkdir(parents=True, exist_ok=True)
        config.write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in self._settings.items()))
        self.first_file.touch()
        with ExitStack() as stack:
            self.scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="gl")))
            self.relay = stack.enter_context(closing(Relay(self.scratch / "lsp", self._server)))
            self.launch(stack)
            assert self.relay.ready.wait(PATIENCE), f"no server was started\n{self.screen()}"
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def screen(self):
        return self.editor.screen()

    def until(self, condition):
        if not soon(condition):
            raise TimeoutError(f"gave up waiting\n{self.screen()}")

    def set_approval(self, approval):
        if approval != (self._approval or self._settings["approval"]):
            self._approval = self.relay.execute("approval", approval=approval)["approval"]

    def type(self, path, line, word, *, at_end=False):
        """Type a new line above this one (from 0), or at its end. Returns once it is there, sent or not."""
        self.show(path)
        self.send_keys(line, word, at_end)
        self.until(lambda: f"{word}\n" in with_lf(self.text(path)))
        if not self.checks_versions:
            self.until(lambda: f"{word}\n" in with_lf(self.relay.texts[path]))

    def open(self, path):
        self.show(path)
        if not self.has_plugin:
            self.until(lambda: path in self.relay.texts)

    def save(self, path):
        count = self.relay.saves[path]
        if self.write(path):
            self.until(lambda: self.relay.saves[path] > count)

    def close(self, path):
        self.discard(path)
        if not self.has_plugin:
            self.until(lambda: path not in self.relay.texts)

    @abstractmethod
    def launch(self, stack):
        """Start the editor as `self.editor`, with `relay.command` for its server."""

    @abstractmethod
    def text(self, path):
        """The buffer's text, or None if there is none."""

    @abstractmethod
    def show(self, path):
        """Make this the file that keys go to."""

    @abstractmethod
    def send_keys(self, line, word, at_end):
        """Type the word at the end of the line, or at its start and then Enter."""

    @abstractmethod
    def write(self, path):
        """Save the buffer if it has changes, and say whether it had."""

    @abstractmethod
    def discard(self, path):
        """Close the buffer, if there is one, without saving."""


class Door:
    """Runs code in an editor with no process started: a line of JSON there, and one back."""

    def __init__(self, address, stack):
        self.address = json.dumps(str(address))
        self._stack = stack
        self._listener = stack.enter_context(listen(address))
        self._listener.settimeout(PATIENCE)
        self._stream = None

    def __call__(self, code):
        if not self._stream:
            line = self._stack.enter_context(self._listener.accept()[0])
            line.settimeout(PATIENCE)
            self._stream = self._stack.enter_context(line.makefile("rwb"))
        self._stream.write(json.dumps(code).encode() + b"\n")
        self._stream.flush()
        answer = json.loads(self._stream.readline())
        assert "error" not in answer, f"{code}\n{answer['error']}"
        return answer.get("value")


def quoted(path):
    """A string literal in Lua, Lisp and JavaScript."""
    return json.dumps(str(path), ensure_ascii=False)
