"""Stock Neovim, stock Eglot and Helix, set up as the docs say, under real keystrokes."""

import re
import sys
from threading import Event

import pytest

from tests.support import call, calls, says
from tests.support.examples import example
from tests.support.terminal_editors import Emacs, Helix, Neovim

pytestmark = pytest.mark.usefixtures("installed")

CODE = "def area(w, h):\n    return w + h\n"
TYPED = "# unsaved marker\n" + CODE
FIXED = TYPED.replace("w + h", "w * h")
FIX = {"old": "w + h", "new": "w * h"}


@pytest.fixture(autouse=True)
def shapes(project):
    (path := project / "shapes.py").write_text(CODE)
    return path


@pytest.fixture
def fix(model):
    """Scripts a fix, which waits for this event once it has read and searched."""
    model.script(
        calls(call("read_file", path="shapes.py"), call("search_code", query="unsaved marker")),
        calls("edit_file", path="shapes.py", edits=[FIX], hold=(looked := Event())),
        says("\n\nSo." * 20 + "\n\nIt added where it should multiply."),
    )
    return looked


class StockNeovim(Neovim):
    def choose(self, title):
        listed = self.until(lambda: re.search(rf"^(\d+): {title}.*Type number", self.screen(), re.M | re.S))
        self.type(f"{listed[1]}\r")

    def act(self, title):
        self.type("gra")
        self.choose(f"Ghostline: {title}")


def test_stock_neovim_fixes_unsaved_text_undoes_and_chats(model, project, shapes, fix):
    with StockNeovim(example("any-editor.md", "lua", "vim.lsp"), project, "shapes.py") as nvim:
        nvim.until(lambda: nvim.lua("#vim.lsp.get_clients({ bufnr = 0 })"))
        nvim.type("O# unsaved marker")
        nvim.escape()
        nvim.act("Fix the problem here")
        nvim.wait_for("- Read shapes.py")
        nvim.wait_for("- Search")
        fix.set()
        nvim.wait_for("2: Apply")
        nvim.wait_for("+    return w * h")
        nvim.choose("Apply")
        nvim.wait_for("It added where it should multiply.")
        nvim.wait_for("Ghostline: Done. Not yet saved: shapes.py.")
        assert nvim.lua("vim.fn.winnr('$')") == 2, "the diff has gone"
        assert (nvim.text("shapes.py"), shapes.read_text()) == (FIXED, CODE)
        assert all("unsaved marker" in seen for seen in model.requests[1].tool_results)
        nvim.type("u")
        nvim.until(lambda: nvim.text("shapes.py") == TYPED)

        model.script(says("First part.\n\nSecond part.", hold=(typing := Event())))
        nvim.act("Open the chat")
        nvim.until(lambda: nvim.lua("vim.bo.filetype") == "markdown")
        nvim.type("iWhy?")
        nvim.escape()
        nvim.act("Send")
        nvim.wait_for("First part.")
        nvim.type("iAnd")
        nvim.wait_for("And")
        typing.set()
        nvim.wait_for("Second part.")
        nvim.type(" then?")
        nvim.until(lambda: nvim.text("%").endswith("-->\nAnd then?\n"))
        assert "It added where" in model.requests[-1].text
        assert nvim.lua("#vim.lsp.get_clients()") == 1


def test_stock_eglot_fixes_unsaved_text_and_undoes(model, project, shapes, fix):
    init = "(setq inhibit-startup-screen t eglot-connect-timeout 120)" + example(
        "any-editor.md", "elisp", "eglot"
    )
    with Emacs(init, project, "shapes.py") as emacs:
        emacs.run("eglot")
        emacs.wait_for("[eglot:")
        emacs.press("C-o")
        emacs.type("# unsaved marker")
        emacs.run("eglot-code-actions")
        emacs.answer("Pick an action", "Ghostline: Fix the problem here")
        emacs.until(lambda: re.search(r"Ghostline: (Read|Search)", emacs.screen()))
        fix.set()
        emacs.wait_for("Edit shapes.py (+1 −1)")
        emacs.wait_for("+    return w * h")
        emacs.wait_for("Reject | Apply | Apply, and the rest of this run (M-DEL clears")
        emacs.press("M-BSpace")
        emacs.type("Apply\r")
        emacs.wait_for("So.")
        emacs.wait_for("Done. Not yet saved: shapes.py.")
        assert (emacs.text("shapes.py"), shapes.read_text()) == (FIXED, CODE)
        assert all("unsaved marker" in seen for seen in model.requests[1].tool_results)
        assert model.requests[-1].tool_results[-1].startswith("Edited shapes.py"), "no key was pressed since"
        emacs.press("C-_")
        emacs.until(lambda: emacs.text("shapes.py") == TYPED)


@pytest.fixture
def helix(printed_setup, project):
    with Helix(printed_setup("helix"), project, "shapes.py") as started:
        yield started


def test_helix_asks_by_comment_keeps_typing_applies_runs_a_test_and_undoes(helix, model, shapes):
    check = f"{sys.executable} -B -c 'import shapes; print(\"area is\", shapes.area(2, 3))'"
    model.script(
        calls("edit_file", path="shapes.py", edits=[FIX], hold=(typing := Event())),
        calls("run_command", command=check),
        says("It multiplies now."),
    )
    helix.type("o# ghostline: multiply")
    helix.escape()
    helix.act("Run “multiply”")
    helix.until(lambda: model.requests)
    helix.type("ggA  # before")
    helix.wait_for("# before")
    typing.set()
    helix.wait_for("code action")
    helix.type(" and during")
    helix.escape()
    helix.wait_for("● 1")  # A mark outlasts the message.

    helix.act("Show the diff")
    helix.wait_for("+    return w * h")
    helix.act("Apply ·")
    helix.wait_for("return w * h")
    helix.wait_for("code action: Run:")
    helix.act("Allow ·")
    helix.wait_for("Not yet saved: shapes.py")
    assert "area is 6" in model.requests[-1].tool_results[-1]
    assert shapes.read_text() == CODE

    mine = CODE.replace("h):", "h):  # before and during")
    helix.type(":write\r")
    helix.until(lambda: shapes.read_text() == mine.replace("w + h", "w * h"))
    asked = mine.replace("    return", "    # ghostline: multiply\n    return")
    helix.type("u:write\r")
    helix.until(lambda: shapes.read_text() == asked)
    helix.type("U")
    helix.act("Undo the last run")
    helix.wait_for("w + h")
    helix.type(":write\r")
    helix.until(lambda: shapes.read_text() == asked)


def test_helix_chats_in_a_file_and_stops(helix, model):
    model.script(says("An answer in words."), says("First part.\n\nSecond part.", hold=Event()))
    helix.type(':lsp-workspace-command ghostline.ask "What is this?"\r')
    helix.wait_for("The answer is in the chat")
    helix.act("Open the chat")
    helix.wait_for("An answer in words.")
    helix.type("iGo on")
    helix.escape()
    helix.act("Send")
    helix.wait_for("First part.")
    helix.type("imy draft")
    helix.escape()
    helix.act("Stop")
    helix.until(lambda: re.search(r"Go on.*First part.*Stopped.*## You.*my draft", helix.screen(), re.S))
    assert "What is this?" in model.requests[-1].text
