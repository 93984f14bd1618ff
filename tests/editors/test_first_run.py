"""From no model to its answer, in each front end that runs in a terminal. VS Code's is in test_vscode.py."""

import pytest

from tests.support import says
from tests.support.terminal_editors import Emacs, Neovim

KEY = "the-typed-key-0123456789"


@pytest.fixture(autouse=True)
def new_user(installed, home, model, project, shell, monkeypatch):
    """Has no settings, and a key for a service. The key may end up in one file, and nowhere else."""
    (home / ".config/ghostline/config.toml").unlink()
    (project / "a.py").write_text("a = 1\n")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", model.url)
    shell.env = {}
    model.script(says("Hello, new user."))
    yield
    assert model.requests[0].headers["authorization"] == f"Bearer {KEY}"
    holders = [path for path in home.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]
    assert [path.name for path in holders] == ["credentials.json"]


def answer(terminal, prompt, text):
    terminal.wait_for(prompt)
    terminal.type(text)
    terminal.press("Enter")


def test_in_a_shell(shell):
    with shell.terminal("setup") as terminal:
        for prompt, text in (("Your own server", "1"), ("stays hidden", KEY), ("Another key", "1")):
            terminal.wait_for(prompt)
            terminal.until(lambda: terminal.screen().rstrip().endswith(("\n?", ":")))
            answer(terminal, prompt, text)
        terminal.wait_for("exit 0")
        assert "scripted says: Hello, new user." in terminal.screen()
        assert KEY not in terminal.screen()


def test_in_the_terminals_chat(shell):
    with shell.terminal("chat") as terminal:
        answer(terminal, "no model", "/setup ")
        answer(terminal, "Your own server", "")
        terminal.wait_for("API key for")
        terminal.type(KEY)
        answer(terminal, "•" * len(KEY), "")
        answer(terminal, "Another key", "")
        terminal.wait_for("anthropic/scripted · agent · asks before writing")


def test_in_neovim(printed_setup, project):
    with Neovim(printed_setup("neovim"), project, "a.py") as nvim:
        answer(nvim, "no model", ":Ghostline setup")
        answer(nvim, "Your own server", "1")
        nvim.wait_for("API key for")
        nvim.type(KEY)
        answer(nvim, "*" * len(KEY), "")
        answer(nvim, "Another key", "1")
        nvim.wait_for("scripted says: Hello, new user.")
        nvim.wait_for("you review edits")
        assert KEY not in nvim.lua("vim.fn.execute('history all') .. vim.fn.execute('messages')")


def test_in_emacs_with_eglot_keeping_a_record(printed_setup, project):
    eglot = "(require 'eglot) (add-to-list 'eglot-server-programs '(python-mode . ghostline-eglot-contact))"
    with Emacs(printed_setup("emacs") + eglot, project, "--no-splash", "a.py") as emacs:
        emacs.run("eglot")
        emacs.wait_for("Connected")
        emacs.run("ghostline-setup")
        answer(emacs, "Your own server", "Anthropic")
        answer(emacs, "API key for", KEY)
        answer(emacs, "Another key", "scripted")
        emacs.wait_for("scripted says: Hello, new user.")
        texts = "(mapconcat (lambda (each) (with-current-buffer each (buffer-string))) (buffer-list))"
        everything = emacs.lisp(f'(concat {texts} (format "%S" (list minibuffer-history kill-ring)))')
        assert "ghostline.ask" in everything
        assert KEY not in everything
