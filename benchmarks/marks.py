"""How fast the marks of 200 pending hunks in a 5,000-line file follow a keystroke, in each plugin.

`key` is from a key's arrival until the screen is drawn, by which time the editor has moved the marks.
`list` is how long the editor is busy with the server's next list of hunks, its redraw included.
VS Code has no such figure, since its extensions run in a process of their own.
"""

import argparse
import os
import statistics
import tempfile
from contextlib import closing
from pathlib import Path

from tests.editors.test_emacs import GhostlineEmacs, configuration
from tests.editors.vscode import vscode
from tests.support import ScriptedModel, calls, says, until
from tests.support.neovim import PluginNeovim, setup

LINES, HUNKS, ROUNDS = 5_000, 200, 30
CHANGED = range(10, LINES, LINES // HUNKS)
NEOVIM_TIMERS = """
    _G.times = { key = {}, list = {} }
    local pressed
    vim.on_key(function() pressed = pressed or vim.uv.hrtime() end)
    vim.api.nvim_set_decoration_provider(vim.api.nvim_create_namespace(''), { on_end = function()
      times.key[#times.key + 1] = pressed and (vim.uv.hrtime() - pressed) / 1e6
      pressed = nil
    end })
    local handle = require('ghostline.handlers')['ghostline/hunks']
    vim.lsp.get_clients()[1].handlers['ghostline/hunks'] = function(...)
      local started = vim.uv.hrtime()
      handle(...)
      vim.cmd.redraw()
      table.insert(times.list, (vim.uv.hrtime() - started) / 1e6)
    end"""
EMACS_TIMERS = """(progn
    (setq key-times nil list-times nil pressed nil)
    (defun since (start) (redisplay t) (* 1000 (float-time (time-since start))))
    (add-hook 'pre-command-hook (lambda () (setq pressed (current-time))) -100)
    (add-hook 'post-command-hook (lambda () (when pressed (push (since pressed) key-times))) 100)
    (define-advice ghostline-handle (:around (handle workspace method params) timed)
      (let ((started (current-time)))
        (prog1 (funcall handle workspace method params)
          (when (eq method 'ghostline/hunks) (push (since started) list-times)))))
    t)"""
VSCODE_TIMERS = """() => {
    window.times = [];
    addEventListener("keydown", ({ timeStamp }) => {
        requestAnimationFrame(() => setTimeout(() => times.push(performance.now() - timeStamp)));
    }, true);
}"""


def type_rounds(editor, times):
    """Each round adds a line inside the first hunk, which moves all the others."""
    for _ in range(ROUNDS):
        for key in ("\r", "x"):
            lists = len(times()["list"])
            editor.type(key)
            editor.until(lambda lists=lists: len(times()["list"]) > lists)
    return times()


def in_neovim(project, model):
    with PluginNeovim(setup(model.settings("ollama")), project, "big.py") as nvim:
        nvim.command("Ghostline ask Go")
        nvim.wait_for_runs(1)
        nvim.wait_for(f"{HUNKS} to review")
        nvim.type(f"{CHANGED[0] + 1}GA")
        nvim.until(lambda: nvim.mode() == "i")
        (project / "timers.lua").write_text(NEOVIM_TIMERS)
        nvim.lua("dofile('timers.lua') or true")
        return type_rounds(nvim, lambda: nvim.lua("times"))


def in_emacs(project, model):
    with GhostlineEmacs(configuration(model.settings("ollama")), project, "big.py") as emacs:
        emacs.ask("Go")
        emacs.finishes()
        emacs.wait_for(f"{HUNKS} to review")
        emacs.press(*["C-n"] * CHANGED[0], "C-e")
        emacs.lisp(EMACS_TIMERS)
        return type_rounds(
            emacs, lambda: emacs.lisp("(list :key (vconcat key-times) :list (vconcat list-times))")
        )


def in_vscode(project, model):
    with vscode(project.parent, project, f"{model.url}/nowhere") as code:
        code.use(model, "scripted")
        code.open(project / "big.py")
        code.ask("Go")
        code.expect_reply("Done.")
        until(lambda: f"{HUNKS} to review" in code.status.inner_text())
        code.go_to_editor()
        code.go_to_hunk("Alt+j", "big.py", CHANGED[0] + 1)
        code.press("End")
        code.page.evaluate(VSCODE_TIMERS)
        for count, key in enumerate(["Enter", "x"] * ROUNDS):
            code.press(key)
            until(lambda count=count: code.page.evaluate("times.length") > count)
        return {"key": code.page.evaluate("times")}


def main():
    editors = {"neovim": in_neovim, "emacs": in_emacs, "vscode": in_vscode}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", nargs="+", choices=editors, default=list(editors))
    for measure in map(editors.get, parser.parse_args().clients):
        with tempfile.TemporaryDirectory() as folder, closing(ScriptedModel()) as model:
            for kind in ("CONFIG", "DATA", "STATE", "CACHE"):
                os.environ[f"XDG_{kind}_HOME"] = f"{folder}/{kind}"
            os.environ["HOME"] = folder
            (project := Path(folder, "project")).mkdir()
            (project / "big.py").write_text("".join(f"value_{n} = old({n})\n" for n in range(LINES)))
            edits = [{"old": f"old({n})", "new": f"new({n})\nmore_{n} = 1"} for n in CHANGED]
            model.script(calls("edit_file", path="big.py", edits=edits), says("Done."))
            for name, times in sorted(measure(project, model).items()):
                median, worst = statistics.median(times), max(times)
                print(f"{measure.__name__[3:]:8}{name:6}median {median:5.1f} ms, worst {worst:5.1f} ms")


if __name__ == "__main__":
    main()
