"""The command line, run as a user's shell would."""

import json
import os
import signal
import subprocess

from tests.support.machine import PATIENCE, SERVER
from tests.support.tmux import Terminal


class Shell:
    def __init__(self, project, model):
        self.project = project
        # Of the SDKs, Ollama's is the quickest to import.
        self.env = {"GHOSTLINE_PROVIDER": "ollama", "GHOSTLINE_MODEL": "scripted", "OLLAMA_HOST": model.url}

    def __call__(self, *words, piped=b"", **env):
        with self.start(*words, stdin=subprocess.PIPE, **env) as process:
            out, err = process.communicate(piped, timeout=PATIENCE)
        assert b"Traceback" not in err, err.decode()
        return subprocess.CompletedProcess(words, process.returncode, out.decode(), err.decode())

    def start(self, *words, stdin=subprocess.DEVNULL, **env):
        pipes = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        # A test run in the background ignores Ctrl-C, and a child would inherit that, but not a handler.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        return subprocess.Popen([*SERVER, *words], cwd=self.project, env=os.environ | self.env | env, **pipes)

    def events(self, *words, **options):
        return [json.loads(line) for line in self("run", "--json", *words, **options).stdout.splitlines()]

    def terminal(self, *words, before="", kind=Terminal, **env):
        """In tmux. When it ends, the screen says `exit N`."""
        variables = [f"{name}={value}" for name, value in (self.env | env).items()]
        script = f'trap : INT; {before} "$@"; echo "exit $?"; read _'
        return kind(["env", *variables, "sh", "-c", script, "sh", *SERVER, *words], self.project)
