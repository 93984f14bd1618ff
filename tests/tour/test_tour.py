import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from ghostline_lsp.terminal.editors import EDITORS, Installed
from ghostline_lsp.tour import launch
from tests.support import call, calls, needs, says
from tests.support.terminal_editors import Helix
from tests.support.tmux import Terminal

FIXED = "item.price * item.quantity"


@pytest.fixture
def no_model(shell, tmp_path):
    shell.env = {"TMPDIR": str(tmp_path)}
    return shell


def sample(output):
    return Path(re.search(r"The sample project is in (\S+)", output)[1], "basket.py").read_text()


@pytest.mark.parametrize("sandbox", [True, False])
def test_with_no_model_and_no_terminal_the_tour_is_scripted_and_printed(no_model, tmp_path, sandbox):
    (bare := tmp_path / "bin").mkdir()
    for program in ("sh", "bash"):
        (bare / program).symlink_to(shutil.which(program))
    (bare / "python3").symlink_to(os.path.realpath(sys.executable))

    toured = no_model("try", **{} if sandbox else {"PATH": str(bare)})

    steps = ["SCRIPTED", "FAILED (failures=1)", "✓ Read basket.py", f"+    return sum({FIXED}", "\n  OK\n"]
    places = [
        toured.stdout.index(step) for step in [*steps, "Kept 2 hunks.", "The tests pass on the saved files."]
    ]
    assert (toured.returncode, places) == (0, sorted(places))
    assert toured.stdout.splitlines()[-1].startswith("To connect a real model")
    assert FIXED in sample(toured.stdout) and "# Typed by the user" in sample(toured.stdout)


def test_a_model_that_is_found_is_named_and_may_run_only_the_tests(shell, model, tmp_path):
    model.script(
        calls(
            call("write_file", path="new/n.txt", content="hi\n"), call("run_command", command="touch made")
        ),
        says("I gave up."),
    )

    toured = shell("try", TMPDIR=str(tmp_path))

    assert "The model is ollama/scripted." in toured.stdout and "SCRIPTED" not in toured.stdout
    assert "rejects: Run: touch made" in toured.stdout
    assert [path.read_text() for path in tmp_path.rglob("n.txt")] == ["hi\n"]
    assert not list(tmp_path.rglob("made"))


@pytest.mark.parametrize(
    ("editor", "program", "accept", "leave"),
    [
        ("neovim", "nvim", "gA", ":qa!\r"),
        ("emacs", "emacs", "\x03gy", "\x18\x03"),
    ],
)
def test_the_tour_plays_in_a_real_editor_without_its_configuration(
    no_model, home, editor, program, accept, leave
):
    needs(program)
    for name in (".config/nvim/init.lua", ".emacs"):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text("this must not be loaded (")

    with no_model.terminal("try", "--editor", editor) as terminal:
        terminal.wait_for("That was the script")
        terminal.wait_for("to review")
        terminal.type(accept)
        terminal.wait_for("Kept ")
        terminal.type(leave)
        terminal.wait_for("exit 0")
        assert FIXED in sample(terminal.screen())


class HelixInTheTour(Helix):
    __init__ = Terminal.__init__


def test_the_tour_plays_in_helix(no_model, home):
    needs("hx")
    with no_model.terminal("try", "--editor", "helix", kind=HelixInTheTour) as helix:
        helix.wait_for("# ghostline:")
        log = home / ".local/state/ghostline/ghostline.log"
        helix.until(lambda: log.read_text().count("Logging at") == 2)  # the tour's line, and the server's
        helix.act("Run")
        helix.wait_for("Edit basket.py (+2 −2)")
        helix.act("Apply ·")
        helix.wait_for(FIXED)
        helix.type(":wqa\r")
        helix.wait_for("exit 0")
        assert FIXED in sample(helix.screen())

    assert not list(home.glob(".config/helix/*"))


def test_vs_code_is_opened_with_a_profile_of_the_tours_own(tmp_path, project):
    """Desktop VS Code cannot run here, so a script stands in for `code`, and notes its arguments."""
    (program := tmp_path / "code").write_text(f'#!/bin/sh\necho "$@" >> "{tmp_path}/calls"\n')
    program.chmod(0o755)
    (project / "basket.py").write_text("")
    editor = Installed(EDITORS["vscode"], str(program), (1, 114))

    launch.open_in(editor, project, {"model": "scripted"}, tmp_path / "ghostline.vsix")

    data = project.parent / "vscode"
    installing, opening = (tmp_path / "calls").read_text().splitlines()
    profile = f"--user-data-dir {data} --extensions-dir {data}/extensions"
    assert installing == f"{profile} --install-extension {tmp_path}/ghostline.vsix"
    assert opening.startswith(f"{profile} --wait")
    assert json.loads((data / "User/settings.json").read_text())["ghostline.more"] == {"model": "scripted"}
    assert (project / "basket.py").read_text().startswith("# ghostline: ")
