"""What `ghostline-lsp setup` prints, pasted into each editor. Helix's is in test_no_plugin.py,
and VS Code's in tests/releases/test_wheel.py.
"""

import os
import re
import subprocess

import pytest

from tests.support import REPO, says
from tests.support.terminal_editors import Emacs, Neovim


@pytest.fixture(autouse=True)
def greeting(model, project):
    (project / "a.py").write_text("a = 1\n")
    model.script(says("Hello yourself."))


def test_neovim_answers_even_under_a_plugin_manager(printed_setup, project):
    with Neovim(f"vim.go.loadplugins = false\n{printed_setup('neovim')}", project, "a.py") as nvim:
        nvim.type("\\a")
        nvim.until(lambda: nvim.lua("vim.fn.mode()") in ("i", "c"))
        nvim.type("Hello\r")
        nvim.wait_for("Hello yourself.")


def test_emacs_answers(printed_setup, project):
    with Emacs(printed_setup("emacs"), project, "--no-splash", "a.py") as emacs:
        emacs.press("C-c", "g", "a")
        emacs.answer("Ask Ghostline", "Hello")
        emacs.wait_for("Hello yourself.")


def test_the_manuals_recipes_for_use_package_and_auth_source(installed, project, home, model, monkeypatch):
    (home / ".config/ghostline/config.toml").unlink()
    blocks = re.findall(r"```elisp\n(.*?)```", (REPO / "docs/emacs.md").read_text("utf-8"), re.DOTALL)
    init = "".join(block for block in blocks if "use-package" in block or "auth-source" in block)
    (home / ".authinfo").write_text("machine api.anthropic.com password key-from-authinfo\n")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", model.url)

    with Emacs(init.replace("FOLDER", str(REPO / "editors/emacs")), project, "--no-splash", "a.py") as emacs:
        emacs.press("C-c", "g", "a")
        emacs.answer("Ask Ghostline", "Hello")
        emacs.wait_for("Hello yourself.")

    assert model.requests[0].headers["authorization"] == "Bearer key-from-authinfo"


def test_the_servers_path_does_not_lead_through_the_folder_that_it_was_run_in(
    installed, printed_setup, project
):
    command = [os.path.relpath(installed, project), "setup", "helix"]
    assert subprocess.check_output(command, cwd=project, encoding="utf-8") == printed_setup("helix")
