"""Real editors in a terminal. Neovim and Emacs have a side door for looking at their state."""

import json
import os
import re
import subprocess
from pathlib import Path

from tests.support.machine import needs
from tests.support.tmux import Terminal


def _output(*command):
    try:
        done = subprocess.run(
            command, capture_output=True, encoding="utf-8", timeout=20, stdin=subprocess.DEVNULL
        )
    except subprocess.TimeoutExpired:
        return None
    return done.stdout if done.returncode == 0 else None


class Neovim(Terminal):
    def __init__(self, init, cwd, *files, **size):
        """`init` is the Lua that stands for the user's configuration."""

        def command(sockets):
            (sockets / "init.lua").write_text(init, "utf-8")
            return [
                needs("nvim"),
                "--clean",
                "-n",
                "-u",
                sockets / "init.lua",
                "--listen",
                sockets / "nvim",
                *files,
            ]

        super().__init__(command, cwd, **size)
        self.until(lambda: self.lua("vim.v.vim_did_enter") == 1)

    def lua(self, expression):
        """Its value, or None while Neovim cannot answer."""
        code = f"vim.json.encode(({expression}))".replace("'", "''")
        remote = [
            "--clean",
            "--headless",
            "--server",
            self.sockets / "nvim",
            "--remote-expr",
            f"luaeval('{code}')",
        ]
        printed = _output(needs("nvim"), *remote)
        return json.loads(printed) if printed else None

    def escape(self):
        """Escape and the next key must not pass for one Alt key."""
        self.press("Escape")
        self.until(lambda: self.lua("vim.fn.mode()") == "n")

    def text(self, name):
        lines = self.lua(f"vim.fn.getbufline(vim.fn.bufnr({json.dumps(name)}), 1, '$')")
        return "".join(f"{line}\n" for line in lines or ())


class Emacs(Terminal):
    def __init__(self, init, cwd, *files, **size):
        """`init` is the Lisp that stands for the user's configuration."""

        def command(sockets):
            start = f'(setq server-name "{sockets}/emacs") (server-start)'
            start += "(setq suggest-key-bindings nil)"  # Emacs can drop a key while it works out that hint
            (sockets / "user.el").write_text(f";; -*- lexical-binding: t -*-\n{start}\n{init}", "utf-8")
            # Any later, and each Emacs would be compiling its own libraries in the background.
            (sockets / "early-init.el").write_text(
                '(setq native-comp-jit-compilation nil user-emacs-directory "~/.emacs.d/")'
            )
            bare = ["--no-site-file", "--no-site-lisp", "--no-splash", f"--init-directory={sockets}"]
            return [needs("emacs"), "-nw", *bare, "-l", sockets / "user.el", *files]

        super().__init__(command, cwd, **size)
        self.until(lambda: self.lisp("t"))

    def lisp(self, form):
        """Its value through JSON, or None while Emacs cannot answer."""
        answer = self.sockets / "answer.json"
        code = f"""(let ((value {form}) (coding-system-for-write 'utf-8-unix)) (require 'json)
                     (write-region (json-encode value) nil "{answer}" nil 'quiet))"""
        if _output(needs("emacsclient"), "-s", self.sockets / "emacs", "-e", code) is None:
            return None
        return json.loads(answer.read_text("utf-8"))

    def answer(self, prompt, text):
        self.wait_for(prompt)
        self.type(text)
        self.press("Enter")

    def run(self, command):
        self.press("M-x")
        self.answer("M-x", command)

    def text(self, name):
        return self.lisp(
            f'(with-current-buffer "{name}" (buffer-substring-no-properties (point-min) (point-max)))'
        )


class Helix(Terminal):
    def __init__(self, languages, cwd, *files, **size):
        """`languages` is the user's languages.toml."""
        (folder := Path(os.environ["XDG_CONFIG_HOME"], "helix")).mkdir(parents=True)
        (folder / "languages.toml").write_text(languages, "utf-8")
        (folder / "config.toml").write_text('theme = "base16_default"')  # whatever colours the terminal has
        super().__init__([needs("hx"), "-v", *files], cwd, **size)
        self.wait_for(" NOR ")
        # Helix gives no sign that a server has started, but for logging what it says.
        log = Path(os.environ["XDG_CACHE_HOME"], "helix", "helix.log")
        self.until(lambda: re.search('ghostline <- .*"workspace/configuration"', log.read_text("utf-8")))

    def escape(self):
        self.wait_for(" INS ")
        self.press("Escape")
        self.wait_for(" NOR ")

    def act(self, title):
        self.type(" a")
        selected = self.until(self._selected)
        for _ in range(40):
            if f"Ghostline: {title}" in selected:
                return self.press("Enter")
            self.press("Down")
            selected = self.until(
                lambda last=selected: self._selected() not in (None, last) and self._selected()
            )
        raise AssertionError(f"no code action {title!r}:\n{self.screen()}")

    def _selected(self):
        """The menu's row that is drawn in reverse."""
        row = re.search(r"\x1b\[(?:0;)?7m(?:\x1b\[[\d;]*m)* (\w+: [^\x1b\n]*)", self.screen(colours=True))
        return row and row[1].strip()
