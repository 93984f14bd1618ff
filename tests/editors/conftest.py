import json
import os
import shlex
import subprocess

import pytest

from tests.support import SERVER, needs


@pytest.fixture
def installed(home, model, project, monkeypatch):
    """The path of a `ghostline-lsp` on the PATH, whose user's settings name the model."""
    (executable := home / 'odd "bin"' / "ghostline-lsp").parent.mkdir()
    executable.write_text(f'#!/bin/sh\nexec {shlex.join(SERVER)} "$@"\n')
    executable.chmod(0o755)
    monkeypatch.setenv("PATH", f"{executable.parent}{os.pathsep}{os.environ['PATH']}")
    (config := home / ".config" / "ghostline" / "config.toml").parent.mkdir(parents=True)
    config.write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in model.settings("ollama").items()))
    subprocess.run([needs("git"), "init", "-q", project], check=True)
    return executable
