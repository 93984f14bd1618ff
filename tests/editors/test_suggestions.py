"""Ghost text, the next edit and `finish` in Neovim and Emacs, by real keystrokes."""

import subprocess

import pytest

from tests.editors.test_emacs import GhostlineEmacs, configuration
from tests.support import SERVER, fails, machine, needs
from tests.support.neovim import PluginNeovim, lua, setup
from tests.support.suggestions import COMPLETION, FILES, SETTINGS, stage
from tests.support.terminal_editors import Neovim

COMPLETED = FILES["till.py"].replace("tax = 1", f"tax = 10{COMPLETION}")
RENAMED = COMPLETED.replace("total(price", "total(prices")


@pytest.fixture
def settings(project, model):
    stage(project, model)
    subprocess.run([needs("git"), "init", "-q", project], check=True)
    return model.settings() | SETTINGS


def holds(terminal, text):
    terminal.until(lambda: text in (terminal.text("till.py") or ""))


def keep_picture(terminal, path):
    path.write_text(terminal.screen(colours=True), "utf-8")


def accept_in_parts(terminal, tmp_path):
    terminal.wait_for("tax = 10 + round(price * 0.2)")
    terminal.wait_for("return price + tax + tip")
    keep_picture(terminal, tmp_path / "ghost.ansi")
    terminal.type(" +")
    holds(terminal, "tax = 10 +\n\n")
    terminal.press("M-Right")
    holds(terminal, "tax = 10 + round\n\n")
    terminal.press("M-Down", "M-Down")
    holds(terminal, "0.2)\n    tip = 2\n\n")
    terminal.press("Tab")
    holds(terminal, COMPLETED)


def take_the_next_edit(terminal, go, take, tmp_path):
    terminal.wait_for("Next edit, line 67:")
    terminal.press(go)
    terminal.wait_for("print(total(prices=3))")
    keep_picture(terminal, tmp_path / "next.ansi")
    holds(terminal, "print(total(price=3))")
    terminal.press(take)
    holds(terminal, RENAMED)


@pytest.mark.parametrize("release", ["newest", "oldest"])
def test_neovim(release, settings, project, model, tmp_path, monkeypatch):
    if release == "oldest":
        if not (oldest := machine.TOOLS / "oldest-nvim" / "bin" / "nvim").exists():
            needs("oldest-nvim")
        monkeypatch.setattr("tests.support.terminal_editors.needs", lambda _: str(oldest))
    own_tab = "vim.cmd([[autocmd BufRead * inoremap <buffer> <expr> <Tab> pumvisible() ? '<C-y>!' : '?']])"
    with PluginNeovim(
        f"vim.o.termguicolors = true\n{own_tab}\n{setup(settings)}", project, "till.py", rows=20
    ) as nvim:
        nvim.wait_for("· completion")
        nvim.type("2GA0")
        accept_in_parts(nvim, tmp_path)

        nvim.type("\t RATE_5\x0e")
        nvim.until(lambda: nvim.lua("vim.fn.pumvisible()") == 1)
        nvim.press("Tab")
        nvim.until(lambda: nvim.text("till.py").count("!") == 1)
        holds(nvim, "tip? RATE_")
        nvim.keys("Escape")
        nvim.type("F?Dgg0f)is")
        take_the_next_edit(nvim, "M-g", "M-t", tmp_path)

        nvim.keys("Escape")
        nvim.command("Ghostline finish")
        nvim.wait_for("1 to review")
        assert nvim.text("stall.py") == "total(prices=4)\n"
        nvim.wait_for_runs(1)
        model.otherwise = fails(503, "overloaded")
        nvim.type("ox")
        nvim.until(lambda: "overloaded" in nvim.lua("vim.fn.execute('messages')"))
        nvim.type("yz")
        holds(nvim, "xyz")
        nvim.keys("Escape")
        nvim.command("Ghostline pause")
        nvim.wait_for("paused for 15 minutes")
        assert not nvim.errors()


def test_neovim_with_no_plugin(settings, project):
    init = f"""vim.lsp.config("ghostline", {{ cmd = {lua(SERVER)}, init_options = {lua(settings)},
            root_markers = {{ ".git" }} }})
        vim.lsp.enable("ghostline")
        vim.lsp.inline_completion.enable()
        vim.keymap.set("i", "<Tab>", vim.lsp.inline_completion.get)"""
    with Neovim(init, project, "till.py") as nvim:
        nvim.until(lambda: nvim.lua("#vim.lsp.get_clients({ bufnr = 0 })") == 1)
        nvim.type("2GA0")
        nvim.wait_for("return price + tax + tip")
        nvim.press("Tab")
        holds(nvim, COMPLETED)


def test_emacs(settings, project, model, tmp_path):
    with GhostlineEmacs(configuration(settings), project, "till.py", rows=20) as emacs:
        emacs.is_in("till.py")
        emacs.press("C-n", "C-e")
        emacs.type("+")  # Typing starts the server.
        emacs.wait_for("Ghostline:completion")
        emacs.type("\x7f0")
        emacs.wait_for("return price + tax + tip")
        tab = '(with-current-buffer "till.py" (let ((completion-in-region-mode t)) (key-binding "\\t")))'
        assert emacs.lisp(tab) != "ghostline-complete"
        accept_in_parts(emacs, tmp_path)

        emacs.press("M-<", "C-e", "C-b", "C-b", "s")
        take_the_next_edit(emacs, "M-G", "M-T", tmp_path)

        emacs.ghostline("E")
        emacs.finishes()
        emacs.holds("total(prices=4)\n", "stall.py")
        emacs.wait_for("1 to review")
        model.otherwise = fails(503, "overloaded")
        emacs.press("C-e", "x")
        emacs.until(lambda: "overloaded" in emacs.text("*Messages*"))
        emacs.ghostline("t")
        emacs.wait_for("paused for 15 minutes")
        assert "rror" not in emacs.text("*Messages*")
