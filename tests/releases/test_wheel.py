"""What a plain `uv build` makes, installed away from the checkout, on this environment's dependencies."""

import json
import os
import re
import shlex
import shutil
import site
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support import REPO, calls, needs, says

pytestmark = [pytest.mark.xdist_group("wheel"), pytest.mark.timeout(600)]

BUILDING = dict(os.environ)
"""From before the tests get an empty home: uv and npm have their settings and caches in the real one."""


def build(folder, path, *more):
    environment = BUILDING | {"PATH": path}
    command = [needs("uv"), "build", "--python", sys.executable, "--out-dir", folder, *more, REPO]
    subprocess.run(command, env=environment, check=True)
    return next(folder.glob("*.whl"))


def install(wheel, prefix):
    """Returns a function that runs its `ghostline-lsp`."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", prefix], check=True)
    adding = [needs("uv"), "pip", "install", "--no-deps", "--python", prefix / "bin/python", wheel]
    subprocess.run(adding, env=BUILDING, check=True)
    next(prefix.glob("lib/*/site-packages")).joinpath("others.pth").write_text(site.getsitepackages()[0])

    def run(*words, cwd=prefix, **variables):
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | variables
        command = [prefix / "bin/ghostline-lsp", *words]
        return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, check=False)

    return run


@pytest.fixture
def no_node(tmp_path):
    (folder := tmp_path / "bare").mkdir()
    (folder / "sh").symlink_to(shutil.which("sh"))
    return str(folder)


def test_a_wheel_has_every_editors_client_and_does_the_main_job(tmp_path, project, shell, model, no_node):
    with_node = f"{Path(needs('npm')).parent}{os.pathsep}{os.environ['PATH']}"
    run = install(build(tmp_path / "dist", with_node), prefix := tmp_path.resolve() / "my tools")

    printed = run("setup", "vscode", PATH=no_node).stdout
    line = shlex.split(re.search(r"// +(code .*)", printed)[1])
    with zipfile.ZipFile(line[line.index("--install-extension") + 1]) as extension:
        manifest = json.loads(extension.read("extension/package.json"))
        assert {f"extension/{manifest['main']}", "extension/dist/chat.js"} < set(extension.namelist())
    [(name, command)] = json.loads("{" + re.sub(r"(?m)^//.*", "", printed) + "}").items()
    assert name in manifest["contributes"]["configuration"]["properties"]
    assert command == [str(prefix / "bin/ghostline-lsp")]

    for editor, client, file in (
        ("neovim", "nvim", "plugin/ghostline.lua"),
        ("emacs", "emacs", "ghostline.el"),
    ):
        folder = prefix / "share/ghostline-lsp" / client
        assert f'"{folder}"' in run("setup", editor).stdout
        assert (folder / file).exists()
        assert list(prefix.glob(f"lib/*/site-packages/ghostline_lsp/clients/{client}/{file}"))

    (project / "a.py").write_text("a = 1\n")
    edit = calls("edit_file", path="a.py", edits=[{"old": "1", "new": "2"}])
    model.script(calls("read_file", path="a.py"), edit, says("Done."))
    assert run("run", "--approval", "auto", "Make it 2", cwd=project, **shell.env).returncode == 0
    assert (project / "a.py").read_text() == "a = 2\n"


def test_a_wheel_that_was_built_without_node_names_it_and_has_the_source(tmp_path, no_node):
    run = install(build(tmp_path / "dist", no_node, "--wheel"), tmp_path / "tools")

    refused = run("setup", "vscode", PATH=no_node)

    assert (refused.returncode, refused.stdout) == (1, "")
    assert "Node.js 20 or newer" in refused.stderr
    assert list(tmp_path.glob("tools/lib/*/site-packages/ghostline_lsp/clients/vscode/src/extension.ts"))
