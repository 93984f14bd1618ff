"""The manual's examples, word for word, with a `ghostline-lsp` on the PATH."""

import json
import subprocess

import pytest

from ghostline_lsp.agent.plan import Plan
from tests.editors.test_emacs import GhostlineEmacs
from tests.support import REPO, calls, says
from tests.support.examples import example
from tests.support.machine import PATIENCE
from tests.support.neovim import PluginNeovim
from tests.support.sandbox import repository, write
from tests.support.tmux import Terminal

RENAME = calls("edit_file", path="cart.py", edits=[{"old": "Cart", "new": "Basket"}])


@pytest.fixture(autouse=True)
def cart(installed, project):
    repository(project, {"cart.py": "class Cart: ...\n"})
    return project / "cart.py"


def bash(script, project):
    command = ["bash", "-exo", "pipefail", "-c", script]
    done = subprocess.run(
        command, cwd=project, input="", capture_output=True, text=True, timeout=PATIENCE * 3
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_one_task_and_looking_back(model, project, cart):
    cart.write_text("class Cart: pass\n")
    model.script(says("Fixed."), says("It reads well."), says("Added."), RENAME, says("Renamed."))

    bash(example("terminal.md", "sh", "run --continue"), project)
    assert (project / "review.md").read_text() == "It reads well.\n"
    assert "+class Cart: pass" in model.requests[2].text, "--continue goes on after the review"

    printed = bash(example("terminal.md", "sh", "sessions show"), project)
    assert "Rename Cart to Basket" in printed
    assert "Renamed." in (project / "session.json").read_text()
    assert cart.read_text() == "class Basket: pass\n"


def test_setting_up_and_the_chat(model, project):
    write(project, {".ghostline/config.toml": 'approval = "auto"\n'})
    model.script(says("Fixed."))
    _, *setting_up = example("terminal.md", "sh", "doctor").splitlines()  # `try` has tests of its own
    lines = [*setting_up, "ghostline-lsp run Fix", example("terminal.md", "sh", "chat")]
    with Terminal(["bash", "-ec", "\n".join(lines)], project) as terminal:
        terminal.wait_for('approval = "auto"')
        terminal.wait_for("\n?")
        terminal.type("y\r")
        terminal.until(lambda: "trusted until" not in (screen := terminal.screen()) and "Fixed." in screen)


def test_the_set_up_of_neovim(model, project, cart):
    model.script(RENAME, says("Renamed."))
    with PluginNeovim(example("neovim.md", "lua", "setup"), project, "cart.py") as nvim:
        nvim.type("\\e")
        nvim.until(lambda: nvim.mode() in ("i", "c"))
        nvim.type("Rename it\r")
        nvim.wait_for("<CR> keep")
        nvim.type("\r")
        nvim.until(lambda: cart.read_text() == "class Basket: ...\n")


@pytest.mark.parametrize("form", ["(add-to-list 'load-path", "(use-package ghostline\n  :load-path"])
def test_the_set_up_of_emacs_with_its_settings(model, project, form):
    model.ollama_models = ["qwen3"]
    model.script(calls("run_command", command="pytest --version"), says("It is there."))
    init = example("emacs.md", "elisp", form).replace("FOLDER", str(REPO / "editors/emacs"))
    init += example("emacs.md", "elisp", ":provider")
    with GhostlineEmacs(init, project, "--no-splash", "cart.py") as emacs:
        emacs.ask("Is pytest there?")
        emacs.wait_for("It is there.")
    assert model.requests[0].body["model"] == "qwen3"


async def test_a_prompt_file(bench, model, project, cart):
    write(project, {".ghostline/prompts/check.md": example("context.md", "markdown", "$ARGUMENTS")})
    cart.write_text("class Cart: pass\n")
    model.script(says("Fine."))
    await bench.ask("/check error handling")
    assert "Look hardest at error handling." in model.requests[0].text
    assert "+class Cart: pass" in model.requests[0].text


async def test_a_command_over_the_protocol(start_editor, model):
    model.script(says("Fixed."))
    editor = await start_editor()
    assert (await editor.execute(**json.loads(example("protocol.md", "json", "ghostline.ask"))))[
        "text"
    ] == "Fixed."


def test_a_plan():
    plan = Plan.parse(example("tasks.md", "plan", "Goal"))
    assert plan.ready() == plan.steps[:2]
