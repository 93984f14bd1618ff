"""Programs that were written against the first release, with today's server."""

import json
import os
import re
import sys
import threading
import tomllib

from tests.support import REPO, SERVER, calls, says
from tests.support.terminal_editors import Neovim
from tests.support.trees import write_tree

CART = "TAX = 0.2\n\n\ndef total(prices):\n    return sum(prices) - 1\n" + "\n" * 8 + "NAME = 'tea'\n"
FIX = {"old": "sum(prices) - 1", "new": "sum(prices)"}
SHOUT = {"old": "'tea'", "new": "'TEA'"}
CHECK = f"{sys.executable} -BSc 'import cart; print(\"total is\", cart.total([2, 3]), cart.NAME)'"


def test_the_released_neovim_plugin_does_the_main_job(released, project, model):
    write_tree(project, {"cart.py": CART})
    hold = threading.Event()
    model.script(
        calls("edit_file", path="cart.py", edits=[FIX, SHOUT], text="I will fix the total.", hold=hold),
        calls("run_command", command=CHECK),
        says("The total is right now."),
    )
    options = {"cmd": SERVER, "settings": model.settings("ollama") | {"rules": {"ask": ["run_command(*)"]}}}
    init = f"""
        vim.opt.runtimepath:prepend({json.dumps(str(released / "editors" / "nvim"))})
        vim.cmd('autocmd User GhostlineDone let g:done = 1')
        require('ghostline').setup(vim.json.decode([==[{json.dumps(options)}]==]))
    """
    typed = CART.replace("0.2", "0.2  # typed")
    fixed = typed.replace(FIX["old"], FIX["new"])

    with Neovim(init, project, "cart.py") as nvim:
        nvim.type(":Ghostline ask Fix the total\r")
        nvim.wait_for("I will fix the total.")
        nvim.type("ggA  # typed")
        nvim.until(lambda: nvim.text("cart.py") == typed)
        hold.set()
        nvim.wait_for("Ghostline: waiting for you")
        nvim.escape()

        nvim.type(":Ghostline review\r")
        nvim.wait_for("0 of 2 decided")
        nvim.type("a")
        nvim.wait_for("1 of 2 decided")
        nvim.type("cno shouting\r")
        nvim.until(lambda: nvim.text("cart.py") == fixed)

        nvim.wait_for("? Run")
        nvim.type(":Ghostline review\r")
        nvim.wait_for("reject with a reason")
        nvim.type("a")
        nvim.until(lambda: nvim.lua("vim.g.done") == 1)
        edited, ran = model.requests[-1].tool_results
        assert "no shouting" in edited and "total is 5 tea" in ran
        nvim.until(lambda: "The total is right now." in nvim.text("ghostline://chat"))
        assert "│ total is 5 tea" in nvim.text("ghostline://chat")
        assert (project / "cart.py").read_text() == CART, "the user's typing is never saved unasked"

        nvim.type(":Ghostline undo\r")
        nvim.until(lambda: nvim.text("cart.py") == typed)
        assert not re.search(r"stack traceback|Error |E5108", nvim.lua("vim.fn.execute('messages')") or "")


async def test_the_released_example_of_a_plugin_works(released, start_editor, model, tmp_path):
    page = (released / "docs" / "extending.md").read_text("utf-8")
    metadata, code = re.findall(r"```\w+\n(# (?:pyproject.toml|src/).*?)```", page, re.DOTALL)
    entry_points = "".join(
        f"[{group}]\n" + "".join(f"{name} = {target}\n" for name, target in points.items())
        for group, points in tomllib.loads(metadata)["project"]["entry-points"].items()
    )
    files = {
        "ghostline_glossary.py": f"{code}\nfrom ghostline_lsp.plugin import GhostlineError\n",
        "ghostline_glossary-1.0.dist-info/METADATA": "Name: ghostline-glossary\nVersion: 1.0\n",
        "ghostline_glossary-1.0.dist-info/entry_points.txt": entry_points,
    }
    installed = write_tree(tmp_path / "installed", files)
    editor = await start_editor(wire="ollama", env={"PYTHONPATH": f"{REPO}{os.pathsep}{installed}"})
    editor.open("a.txt", "saved")
    editor.type("a.txt", "three unsaved words")
    model.script(calls("count_words", path="a.txt"), says("Three."), says("One term."))

    await editor.ask("Count the SKU list.")
    assert model.requests[-1].tool_results == ["a.txt has 3 words."]
    await editor.ask("Explain @glossary")

    assert all("A stock-keeping unit" in model.requests[index].text for index in (0, -1))
