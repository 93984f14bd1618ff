"""A terminal to type into and read from."""

import contextlib
import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import psutil

from tests.support.machine import is_running, needs, until


class Terminal:
    """A private tmux server that runs one command."""

    def __init__(self, command, cwd, *, columns=140, rows=40):
        self.sockets = Path(tempfile.mkdtemp(prefix="gl"))  # short: a socket's path holds about 100 bytes
        self._tmux = [needs("tmux"), "-u", "-f", os.devnull, "-S", str(self.sockets / "tmux")]
        line = shlex.join(map(str, command(self.sockets) if callable(command) else command))
        options = [
            "start-server",
            ";",
            "set",
            "-g",
            "remain-on-exit",
            "on",
            ";",
            "set",
            "-g",
            "escape-time",
            "0",
            ";",
        ]
        options += ["set", "-g", "status", "off", ";"]
        self._run(
            *options, "new-session", "-d", "-x", str(columns), "-y", str(rows), "-c", str(cwd), f"exec {line}"
        )

    def type(self, text):
        self._run("send-keys", "-l", "--", text)

    def press(self, *keys):
        """Keys by tmux's names, such as `Enter`, `Escape`, `C-x` and `M-x`."""
        for key in keys:
            self._run("send-keys", key)

    def screen(self, *, colours=False):
        return self._run("capture-pane", "-p", *["-e", "-N"] * colours)

    def cursor(self):
        """Its column and row, which is -1 while it is hidden."""
        place = self._run("display-message", "-p", "#{cursor_x} #{?cursor_flag,#{cursor_y},-1}")
        return tuple(map(int, place.split()))

    def wait_for(self, text):
        until(lambda: text in self.screen(), lambda: f"{text!r} is not on the screen:\n{self.screen()}")

    def until(self, condition):
        return until(condition, self.screen)

    def close(self):
        """Hang up, as closing the window does. Nothing that ran in it may go on."""
        if not self.sockets.exists():
            return
        started = psutil.Process(int(self._run("display-message", "-p", "#{pid}"))).children(recursive=True)
        for process in started:
            with contextlib.suppress(psutil.Error):
                if "-no-comp-spawn" in process.cmdline():  # Emacs's native compiler can deadlock on a hang-up
                    process.kill()
        self._run("kill-server")
        try:
            until(lambda: not any(map(is_running, started)), lambda: list(filter(is_running, started)))
        finally:
            for process in filter(is_running, started):
                process.kill()
            shutil.rmtree(self.sockets, ignore_errors=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def _run(self, *arguments):
        environment = os.environ | {"LANG": "C.UTF-8", "LC_ALL": "C.UTF-8", "SHELL": "/bin/sh"}
        command = [*self._tmux, *arguments]
        return subprocess.run(
            command, env=environment, capture_output=True, encoding="utf-8", check=True
        ).stdout
