import json
import os
import subprocess
import sys

import pytest

from tests.support import needs


@pytest.fixture
def installed(home, model, project, monkeypatch):
    """The path of a `ghostline-lsp` on the PATH, whose user's settings name the model."""
    (executable := home / 'odd "bin"' / "ghostline-lsp").parent.mkdir()
    executable.write_text(
        f"#!{sys.executable}\nfrom ghostline_lsp.cli import main\nraise SystemExit(main())\n"
    )
    executable.chmod(0o755)
    monkeypatch.setenv("PATH", f"{executable.parent}{os.pathsep}{os.environ['PATH']}")
    (config := home / ".config" / "ghostline" / "config.toml").parent.mkdir(parents=True)
    config.write_text(
        "".join(f"{key} = {json.dumps(value)}\n" for key, value in model.settings("ollama").items())
    )
    subprocess.run([needs("git"), "init", "-q", project], check=True)
    return executable


@pytest.fixture
def printed_setup(installed):
    """What `ghostline-lsp setup EDITOR` prints."""
    return lambda editor: subprocess.check_output([installed, "setup", editor], encoding="utf-8")
