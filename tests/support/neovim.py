"""Neovim with the plugin and nothing else."""

import json

from tests.support.machine import REPO, SERVER
from tests.support.terminal_editors import Neovim

PLUGIN = REPO / "editors" / "nvim"
LOAD = f"vim.opt.runtimepath:prepend({json.dumps(str(PLUGIN))})"
ERRORS = ("stack traceback", "Error ", "E5108")


def lua(value):
    return f"vim.json.decode([==[{json.dumps(value)}]==])"


def setup(settings, cmd=SERVER):
    return f"require('ghostline').setup({{ cmd = {lua(cmd)}, settings = {lua(settings)} }})"


class PluginNeovim(Neovim):
    def __init__(self, init, cwd, *files, **size):
        count = "vim.cmd('autocmd User GhostlineDone let g:runs += 1')"
        super().__init__(f"{LOAD}\nvim.g.runs = 0\n{count}\n{init}", cwd, *files, **size)

    def keys(self, *keys):
        """Like `press`, but never lets an Escape and the next key pass for one Alt key."""
        for key in keys:
            self.press(key)
            if key == "Escape":
                self.until(lambda: self.mode() == "n")

    def command(self, line):
        self.type(f":{line}\r")

    def mode(self):
        return self.lua("vim.fn.mode()")

    def current(self):
        return self.lua("vim.fn.expand('%:t')")

    def transcript(self):
        return self.text("ghostline://chat")

    def wait_for_runs(self, count):
        self.until(lambda: self.lua("vim.g.runs") == count)

    def wait_for_text(self, name, text):
        self.until(lambda: self.text(name) == text)

    def read_question(self):
        """Wait out a new question's first moment, in which it ignores keys."""
        self.until(lambda: self.lua("require('ghostline.pending').is_new()") is False)

    def errors(self):
        messages = self.lua("vim.fn.execute('messages')") or ""
        return messages if any(sign in messages for sign in ERRORS) else ""
