"""Pending hunks in Neovim and Emacs, by real keystrokes. Both play the same scenes."""

import json
import re
import subprocess
import threading

import pytest

from tests.editors.test_emacs import GhostlineEmacs, configuration
from tests.support import call, calls, needs, says
from tests.support.neovim import PluginNeovim, setup
from tests.support.sandbox import sandbox

__all__ = ["sandbox"]

CART = "TAX = 0.2\n\n\ndef total(prices):\n    return max(prices)\n\n\ndef label(name):\n    return name\n"
SHOP = "import os\n\nOPEN = False\n"
SUM, SHOUT = ("max(prices)", "sum(prices)"), ("return name", "return name.upper()")
IMPORT, OPEN = ("import os\n", ""), ("False", "True")


def edit(path, *changes):
    return call("edit_file", path=path, edits=[{"old": old, "new": new} for old, new in changes])


def changed(text, *changes):
    for old, new in changes:
        text = text.replace(old, new)
    return text


class Neovim:
    KEYS = {  # noqa: RUF012
        "keep": "\r",
        "reject": "\x7f",
        "why": "g\x7f",
        "next": "]g",
        "previous": "[g",
        "comment": "gC",
        "keep file": "gK",
        "reject file": "gX",
        "keep all": "gA",
        "take back": "gz",
        "list": "gL",
        "reject listed": "gX",
        "released reject": ":Ghostline reject\r",
        "save": ":wall\r",
        "open": ":edit ",
        "review": ":Ghostline review\r",
        "quick edit": ":Ghostline edit ",
    }
    AUTOSAVE = "vim.cmd('autocmd InsertLeave * silent! update')"
    MARKS = "vim.api.nvim_buf_get_extmarks(0, -1, 0, -1, { details = true })"

    def __init__(self, project, settings, init=""):
        self.terminal = PluginNeovim(f"{init}\n{setup(settings)}", project, "cart.py")

    def ask(self, text):
        self.terminal.command(f"Ghostline ask {text}")

    def append(self, line, text):
        self.terminal.type(f"{line}GA{text}")
        self.terminal.until(lambda: text.strip() in self.terminal.screen())
        self.terminal.keys("Escape")

    def place(self):
        return self.terminal.current(), self.terminal.lua("vim.fn.line('.')")

    def can_decide(self):
        return "(after)" in self.place()[0] and not self.terminal.lua("require('ghostline.pending').is_new()")

    def coloured(self):
        marks = [mark for mark in self.terminal.lua(self.MARKS) or () if mark[3].get("hl_eol")]
        return [line + 1 for _, first, _, more in marks for line in range(first, more["end_row"])]

    def errors(self):
        return self.terminal.errors()


class Emacs:
    KEYS = {  # noqa: RUF012
        "keep": "\x1bK",
        "reject": "\x1bR",
        "why": "\x1bW",
        "next": "\x03g]",
        "previous": "\x1bP",
        "comment": "\x03g;",
        "keep file": "\x03gf",
        "reject file": "\x03gF",
        "keep all": "\x03gy",
        "take back": "\x03gz",
        "list": "\x03gh",
        "reject listed": "r",
        "released reject": "\x03gn",
        "save": "\x151\x18s",
        "open": "\x18\x06",
        "review": "\x03gr",
        "quick edit": "\x03ge",
    }
    AUTOSAVE = "(auto-save-visited-mode 1)"

    def __init__(self, project, settings, init=""):
        self.terminal = GhostlineEmacs(configuration(settings) + init, project, "cart.py")
        self.terminal.is_in("cart.py")

    def ask(self, text):
        self.terminal.ask(text)

    def append(self, line, text):
        self.terminal.type(f"\x1b{line}\x1bgg\x05{text.replace(chr(13), chr(17) + chr(10))}")
        self.terminal.until(lambda: text.strip() in self.terminal.screen())

    def _in_window(self, form):
        return self.terminal.lisp(f"(with-current-buffer (window-buffer) {form})")

    def place(self):
        return tuple(self._in_window("(vector (buffer-name) (line-number-at-pos))") or ())

    def can_decide(self):
        return self._in_window("(and ghostline-question (not (ghostline-question-new-p)))")

    def coloured(self):
        return self._in_window(
            """(vconcat (cl-loop for place from 1 below (point-max)
                          when (eq (char-after place) 10)
                          when (eq (get-char-property place 'face) 'ghostline-added)
                          collect (line-number-at-pos place)))"""
        )

    def errors(self):
        log = self.terminal.text("*Messages*")
        return log if "rror" in log else ""


@pytest.fixture(params=[Neovim, Emacs])
def start(request, project, model):
    (project / "cart.py").write_text(CART)
    (project / "shop.py").write_text(SHOP)
    subprocess.run([needs("git"), "init", "-q", project], check=True)
    started = []

    def start(*, autosave=False, **settings):
        settings |= model.settings("ollama")
        editor = request.param(project, settings, request.param.AUTOSAVE if autosave else "")
        terminal = editor.terminal
        editor.do = lambda name, text="": terminal.type(editor.KEYS[name] + text)
        editor.holds = lambda name, text: terminal.until(lambda: terminal.text(name) == text)
        editor.is_at = lambda *place: terminal.until(lambda: editor.place() == place)
        editor.colours = lambda *lines: terminal.until(lambda: editor.coloured() == list(lines))
        editor.counts = lambda count: terminal.until(
            lambda: (
                f"{count} to review" in terminal.screen() if count else "to review" not in terminal.screen()
            )
        )
        started.append(editor)
        return editor

    yield start
    try:
        assert not started[-1].errors()
    finally:
        for editor in started:
            editor.terminal.close()


def test_hunks_are_reviewed_in_the_file_while_the_run_goes_on(start, model, project):
    editing, ending = threading.Event(), threading.Event()
    model.script(
        calls(edit("cart.py", SUM, SHOUT), edit("shop.py", IMPORT, OPEN), hold=editing),
        calls("list_directory", path=".", hold=ending),
        says("Done."),
    )
    editor = start()
    editor.ask("Mend it")
    editor.terminal.until(lambda: model.requests)
    editor.append(1, "  # mine")
    editing.set()
    editor.counts(4)
    editor.colours(5, 9)
    editor.terminal.wait_for("return max(prices)")
    assert editor.place() == ("cart.py", 1)
    assert (project / "shop.py").read_text() == SHOP

    editor.append(9, "  # why")
    mine = changed(CART, ("0.2", "0.2  # mine"), ("return name", "return name  # why"))
    editor.do("why", "no shouting\r")
    editor.holds("cart.py", changed(mine, SUM))
    editor.colours(5)
    editor.do("previous")
    editor.is_at("cart.py", 5)
    editor.do("keep")
    editor.colours()
    editor.terminal.until(lambda: "max(prices)" not in editor.terminal.screen())
    editor.do("take back")
    editor.colours(5)
    editor.do("keep file")
    editor.do("next")
    editor.is_at("shop.py", 1)
    editor.terminal.wait_for("import os")  # removed, above the first line
    editor.do("reject")
    editor.holds("shop.py", changed(SHOP, OPEN))
    editor.do("next")
    editor.is_at("shop.py", 3)
    editor.do("comment", "open on Sundays too\r")
    editor.do("keep all")
    editor.counts(0)
    editor.terminal.until(lambda: (project / "shop.py").read_text() == changed(SHOP, OPEN))

    ending.set()
    editor.terminal.until(lambda: len(model.requests) == 3)
    assert "no shouting" in model.requests[2].text and "open on Sundays too" in model.requests[2].text
    assert (project / "cart.py").read_text() == CART, "the user's typing is never saved unasked"


def test_a_quick_edit_shows_in_place_and_hunks_outlast_the_editor(start, model, project):
    model.script(
        calls(edit("cart.py", ("    return max(prices)\n", "    a = 1\n    b = 2\n    return a + b\n"))),
        calls(edit("shop.py", OPEN)),
        says("Done."),
    )
    editor = start()
    editor.do("quick edit", "add\r")
    editor.colours(5, 6, 7)
    editor.append(5, "\r# mine")
    editor.colours(5, 7, 8)
    editor.ask("Open the shop")
    editor.counts(2)
    editor.do("save")
    editor.terminal.until(lambda: "True" in (project / "shop.py").read_text())
    editor.terminal.until(lambda: "# mine" in (project / "cart.py").read_text())
    editor.terminal.close()

    editor = start()
    editor.colours(5, 7, 8)
    editor.counts(2)
    editor.do("list")
    editor.terminal.wait_for("shop.py")
    editor.terminal.press("Down")
    editor.do("reject listed")
    editor.terminal.until(lambda: (project / "shop.py").read_text() == SHOP)
    editor.counts(1)
    editor.do("released reject")
    editor.counts(0)
    lines = editor.terminal.text("cart.py").splitlines(keepends=True)
    assert "".join(line for line in lines if line.strip() != "# mine") == CART
    assert len(lines) == CART.count("\n") + 1


def test_a_new_file_that_is_rejected_leaves_no_buffer_to_be_saved(start, model, project):
    model.script(calls("write_file", path="new.py", content="x = 1\n"), says("Done."))
    editor = start()
    editor.ask("Add it")
    editor.counts(1)
    assert not list(project.glob(".#*")), "commands would see Emacs's lock files"
    editor.do("released reject")
    editor.terminal.wait_for("Rejected 1 hunk")
    editor.append(1, "  # mine")
    editor.do("save")
    editor.terminal.until(lambda: "# mine" in (project / "cart.py").read_text())
    assert not (project / "new.py").exists()


def test_an_editor_that_saves_by_itself_says_so(start, model, project):
    model.script(calls(edit("cart.py", SUM)), says("Done."))
    editor = start(autosave=True)
    editor.ask("Mend it")
    editor.terminal.wait_for("waiting for you")
    assert editor.terminal.text("cart.py") == CART


def test_the_keys_of_a_hunk_are_named_where_there_is_room(start, model):
    model.script(calls(edit("cart.py", ("max(prices)", f"sum(prices)  # {'long ' * 10}"))), says("Done."))
    editor = start()
    editor.ask("Mend it")
    editor.counts(1)
    editor.do("next")
    editor.terminal.until(lambda: re.search(r"keep +\S+ reject", editor.terminal.screen()))


def test_deciding_one_edit_of_a_reply_leads_to_the_next(start, model):
    model.script(calls(edit("cart.py", SUM), edit("shop.py", OPEN)), says("Done."))
    editor = start(review="before")
    editor.ask("Mend it")
    editor.terminal.wait_for("1 of 2")
    editor.do("review")
    for step in ("1 of 2", "2 of 2"):
        editor.terminal.wait_for(step)
        editor.terminal.until(editor.can_decide)
        editor.terminal.type("a")
    editor.holds("shop.py", changed(SHOP, OPEN))
    editor.terminal.until(lambda: editor.place()[0] == "cart.py")


def test_the_next_edit_of_a_reply_leaves_the_keys_to_a_user_who_went_back_to_work(
    start, model, project, sandbox
):
    wait = call("run_command", command="until test -e go; do sleep 0.05; done")
    model.script(calls(edit("cart.py", SUM), wait, edit("shop.py", OPEN)), says("Done."))
    editor = start(review="before", rules={"allow": ["run_command"]})
    editor.ask("Mend it")
    editor.terminal.wait_for("1 of 2")
    editor.do("review")
    editor.terminal.until(editor.can_decide)
    editor.terminal.type("a")
    editor.holds("cart.py", changed(CART, SUM))
    editor.terminal.until(lambda: editor.place()[0] == "cart.py")
    editor.append(1, "  # mine")
    (project / "go").touch()
    editor.terminal.wait_for("2 of 2")
    assert editor.place() == ("cart.py", 1)


def test_a_moved_folder_goes_back_though_its_old_name_is_still_open(start, model, project, sandbox):
    (project / "lib").mkdir()
    (project / "lib/tax.py").write_text(SHOP)
    model.script(calls("run_command", command="mv lib src"), calls(edit("src/tax.py", OPEN)), says("Done."))
    editor = start(approval="auto")
    editor.do("open", "lib/tax.py\r")
    editor.is_at("tax.py", 1)
    editor.ask("Move it")
    editor.counts(2)
    editor.terminal.wait_for("Done.")
    editor.do("released reject")
    editor.counts(0)
    editor.terminal.until(lambda: not (project / "src").exists())
    editor.terminal.until(lambda: (project / "lib/tax.py").read_text() == SHOP)
    editor.terminal.until(lambda: editor.place()[0] == "tax.py")


def test_neovims_tints_follow_the_background_and_yield_to_the_users_own(project, model):
    init = "vim.o.background = 'dark' vim.api.nvim_set_hl(0, 'GhostlineNewText', { bg = 1 })"
    with Neovim(project, model.settings("ollama"), init).terminal as nvim:
        colour = "vim.api.nvim_get_hl(0, {{ name = 'Ghostline{}' }}).bg".format
        assert nvim.lua(colour("OldLine")) < 0x800000
        nvim.command("set background=light")
        nvim.until(lambda: nvim.lua(colour("OldLine")) > 0x800000)
        assert nvim.lua(colour("NewText")) == 1


def test_neovims_keys_are_borrowed_only_where_they_are_needed(project, model):
    (project / "cart.py").write_text(CART)
    model.script(calls(edit("cart.py", SUM)), says("Done."))
    init = "vim.cmd('nnoremap <CR> 5G') vim.cmd('nnoremap gK 9G')"
    editor = Neovim(project, model.settings("ollama"), init)
    with editor.terminal as nvim:
        editor.ask("Mend it")
        nvim.wait_for("1 to review")
        for keys, line in (("gK", 9), ("0\x7f", 8), ("\r", 5)):
            nvim.type(keys)
            nvim.until(lambda line=line: editor.place() == ("cart.py", line))
        nvim.wait_for("<CR> keep")
        nvim.type("\r")
        nvim.until(lambda: nvim.lua(f"vim.fn.maparg({json.dumps('<CR>')}, 'n')") == "5G")
        assert (project / "cart.py").read_text() == changed(CART, SUM)
