"""The Emacs client in a terminal, under real keystrokes."""

import json
import subprocess
import sys
import threading

import pytest

from tests.support import REPO, SERVER, asking, calls, fails, large_task, needs, says
from tests.support.examples import example
from tests.support.terminal_editors import Emacs

EGLOT_FORM = example("emacs.md", "elisp", "ghostline-eglot-contact")
GAP = "\n\n# one\n# two\n# three\n# four\n# five\n\n\n"
SHOP = f"def total(prices):\n    return max(prices){GAP}def label(name):\n    return name\n"
TWO_HUNKS = calls(
    "edit_file",
    path="shop.py",
    edits=[
        {"old": "max(prices)", "new": "sum(prices)"},
        {"old": "return name", "new": "return name.upper()"},
    ],
)


def lisp(value):
    if isinstance(value, dict):
        return f"({' '.join(f':{key} {lisp(each)}' for key, each in value.items())})"
    return f"({' '.join(map(lisp, value))})" if isinstance(value, list) else json.dumps(value)


def edit(old, new, path="shop.py", **more):
    return calls("edit_file", path=path, edits=[{"old": old, "new": new}], **more)


def configuration(settings):
    return f"""(add-to-list 'load-path {lisp(str(REPO / "editors" / "emacs"))})
        (require 'ghostline)
        (setq ghostline-command '{lisp(SERVER)} ghostline-settings '{lisp(settings)}
              inhibit-startup-screen t eglot-connect-timeout 120 python-flymake-command nil)
        (global-ghostline-mode 1)
        (defvar runs-ended 0)
        (add-hook 'ghostline-event-functions
                  (lambda (event) (when (equal (plist-get event :type) "done") (cl-incf runs-ended))))
        """


class GhostlineEmacs(Emacs):
    def ghostline(self, key):
        self.press("C-c", "g", key)

    def ask(self, text):
        self.ghostline("a")
        self.answer("Ask Ghostline", text)

    def read_question(self):
        """Wait out a new question's first moment, in which it ignores keys."""
        front = "(car (ghostline-workspace-questions (car ghostline-workspaces)))"
        self.until(lambda: self.lisp(f"(with-current-buffer {front} (not (ghostline-question-new-p)))"))

    def holds(self, text, name="shop.py"):
        self.until(lambda: self.text(name) == text)

    def is_in(self, name):
        self.until(lambda: self.lisp("(buffer-name (window-buffer))") == name)

    def finishes(self, runs=1):
        self.until(lambda: self.lisp("runs-ended") == runs)


@pytest.fixture
def start(project, model):
    (project / "shop.py").write_text(SHOP)
    subprocess.run([needs("git"), "init", "-q", project], check=True)
    started = []

    def start(init="", **settings):
        settings = model.settings() | {"review": "before"} | settings
        emacs = GhostlineEmacs(configuration(settings) + init, project, "shop.py")
        started.append(emacs)
        emacs.is_in("shop.py")
        return emacs

    yield start
    for emacs in started:
        emacs.close()


def start_eglot(emacs):
    emacs.run("eglot")
    emacs.until(
        lambda: emacs.lisp('(with-current-buffer "shop.py" (and (featurep \'eglot) (eglot-managed-p)))')
    )


@pytest.mark.parametrize("connection", ["ghostline-connection", "ghostline-eglot-server"])
def test_ask_keep_typing_review_by_hunk_run_a_test_and_undo(start, model, project, connection):
    over_eglot = connection == "ghostline-eglot-server"
    check = f'{sys.executable} -Sc \'import shop; print("sees", shop.total([1, 2]), shop.label("a"))\''
    model.script(TWO_HUNKS, calls("run_command", command=check), says("The total is **fixed**."))
    emacs = start(EGLOT_FORM if over_eglot else "")
    if over_eglot:
        start_eglot(emacs)

    emacs.ask("fix the total")
    emacs.wait_for("+    return sum(prices)")
    emacs.press("C-e")
    emacs.type("  # a warm bar")  # every letter is a key of the review
    typed = SHOP.replace("(prices):", "(prices):  # a warm bar")
    emacs.holds(typed)

    emacs.ghostline("r")
    emacs.read_question()
    emacs.type("aw")
    emacs.answer("Tell the model why", "names keep their case")
    emacs.holds(typed.replace("max", "sum"))
    emacs.is_in("shop.py")
    emacs.wait_for("Reject and say why")
    emacs.read_question()
    emacs.ghostline("y")
    emacs.finishes()
    assert "names keep their case" in model.requests[1].tool_results[0]
    assert "sees 3 a" in model.requests[2].tool_results[1]
    assert (project / "shop.py").read_text() == SHOP, "the user's typing is never saved unasked"
    for drawn in ("❯ fix the total", "+1 −1", "│ sees 3 a", "The total is fixed.", " out"):
        emacs.wait_for(drawn)

    emacs.ghostline("u")
    emacs.holds(typed)
    emacs.ghostline("U")
    emacs.holds(typed.replace("max", "sum"))
    assert emacs.lisp("(type-of (ghostline-workspace-connection (car ghostline-workspaces)))") == connection


def test_a_key_that_lands_as_a_question_appears_does_not_answer_it(start, model, project):
    model.script(calls("delete_file", path="shop.py"), says("Ok."))
    emacs = start(
        """(define-advice ghostline-question-show (:after (&rest _) slip)
             (run-with-timer 0 nil (lambda () (setq unread-command-events (append (kbd "C-c g y") nil)))))"""
    )
    emacs.ask("delete it")
    emacs.wait_for("This question is new")
    emacs.read_question()
    assert (project / "shop.py").exists()
    emacs.ghostline("y")
    emacs.until(lambda: not (project / "shop.py").exists())


def test_a_runs_undo_belongs_to_it_and_a_question_says_whose_it_is(start, model):
    model.script(edit("max", "sum"), says("One."), edit("def label", "def tag"), says("Two."))
    model.script(calls("delete_file", path="shop.py"))
    emacs = start(approval="auto", rules={"ask": ["delete_file(*)"]})
    for runs, prompt in enumerate(["fix the total", "rename"], 1):
        emacs.ask(prompt)
        emacs.finishes(runs)
    emacs.ghostline("c")
    for button, text in (("[Undo", SHOP), ("[Redo", SHOP.replace("max", "sum"))):
        emacs.wait_for(button)
        emacs.press("M-<", "C-s")
        emacs.answer("I-search", button)
        emacs.press("Enter")
        emacs.holds(text.replace("def label", "def tag"))

    emacs.ask("delete it")
    emacs.wait_for("Reject and say why")
    emacs.ghostline("N")
    emacs.until(lambda: "Two." not in emacs.screen() and "fix the total" in emacs.screen())
    emacs.wait_for("[Stop")


def test_an_edit_is_one_undo_step_between_typing_and_point_stays_on_the_merged_line(start, model):
    first, second = threading.Event(), threading.Event()
    model.script(edit("max(prices)", "sum(prices, 0)", hold=first), edit("def label", "def tag", hold=second))
    model.otherwise = says("Both done.")
    emacs = start(approval="auto", save="never")
    emacs.ask("two edits")
    emacs.until(lambda: model.requests)

    emacs.press("C-n", "C-e")
    emacs.type("  # be")
    steps = [SHOP, SHOP.replace("max(prices)", "max(prices)  # be")]
    emacs.holds(steps[-1])
    for release, old, new in ((first, "max(prices)", "sum(prices, 0)"), (second, "def label", "def tag")):
        release.set()
        steps.append(steps[-1].replace(old, new))
        emacs.holds(steps[-1])
    emacs.finishes()
    emacs.type("fore")
    emacs.holds(steps[-1].replace("# be", "# before"))

    for step in reversed(steps):
        emacs.press("C-_")
        emacs.holds(step)


def test_no_key_is_lost_while_edits_land(start, model):
    rounds = 8
    model.script(*(edit(f"return name{'!' * n}\n", f"return name{'!' * (n + 1)}\n") for n in range(rounds)))
    model.otherwise = says("Done.")
    emacs = start(approval="auto")
    emacs.ask("many edits")
    emacs.until(lambda: model.requests)
    emacs.press("C-e")
    typed = "#"
    emacs.type(typed)

    def type_on():
        nonlocal typed
        if len(typed) < 60 * len(model.requests):  # With keys always waiting, Emacs hears no server.
            typed += "abc"
            emacs.type("abc")
        return len(model.requests) > rounds

    emacs.until(type_on)
    emacs.holds(
        SHOP.replace("(prices):", f"(prices):{typed}").replace("return name", "return name" + "!" * rounds)
    )


def test_beside_ruff_its_diagnostics_reach_the_model_and_format_on_save_waits_for_the_user(
    start, model, project
):
    (project / "hidden.py").write_text("x = 1\n")
    model.script(
        edit("return name", "return title"),
        edit("x = 1", "x = width", "hidden.py"),
        edit("return title", "return name.title()   "),
        says("Mended."),
        says("I leave `width` to you."),
    )
    emacs = start(
        f"""(with-eval-after-load 'eglot
              (add-to-list 'eglot-server-programs '(python-mode {lisp(needs("ruff"))} "server")))
            (add-hook 'before-save-hook #'delete-trailing-whitespace)""",
        approval="auto",
        diagnosticsWait=30,
    )
    start_eglot(emacs)
    traffic = """(with-current-buffer "shop.py"
                   (with-current-buffer (jsonrpc-events-buffer (eglot-current-server)) (buffer-string)))"""
    emacs.until(lambda: "textDocument/publishDiagnostics" in (emacs.lisp(traffic) or ""))
    emacs.ask("break it, then mend it")
    emacs.finishes()

    _, broken, hidden, reminder = model.requests[-1].said_by("user")
    assert "`width`" in reminder and "`title`" not in reminder
    assert "Undefined name `title`" in broken
    assert "Undefined name `width`" in hidden
    assert "return name.title()   \n" in (project / "shop.py").read_text()
    emacs.type("#")
    emacs.press("C-x", "C-s")
    emacs.until(lambda: "return name.title()\n" in (project / "shop.py").read_text())


def test_the_chat_completes_streams_stops_picks_and_opens_paths(start, model, project):
    never = threading.Event()
    model.script(says("See `shop.py:12` for it.", thinking="Let me look."), says("Half an ans", hold=never))
    emacs = start()
    emacs.ghostline("c")
    emacs.wait_for("scripted · agent · ")
    emacs.type("explain @sho")
    emacs.press("Tab")
    emacs.wait_for("❯ explain @shop.py")
    emacs.press("Enter")
    emacs.wait_for("See shop.py:12 for it.")
    emacs.finishes()
    assert "max(prices)" in model.requests[0].text
    assert "Let me look." not in emacs.screen()

    emacs.type("go on")
    emacs.press("Enter")
    emacs.wait_for("Half an ans")
    emacs.type("a draft")
    emacs.press("C-c", "C-k")
    emacs.wait_for("Stopped.")
    emacs.wait_for("❯ a draft")

    emacs.press("M-<", "C-n", "Tab")
    emacs.wait_for("│ Let me look.")
    emacs.press("C-s")
    emacs.answer("I-search", "See `sho")
    emacs.press("Enter")
    emacs.is_in("shop.py")
    assert emacs.lisp('(with-current-buffer "shop.py" (line-number-at-pos))') == 12
    model.script(says("Line\n" * 60 + "The last line."))
    emacs.ask("and then?")
    emacs.wait_for("The last line.")  # the chat follows again, though its point was left on the link
    emacs.run("ghostline-keep-hunk")
    emacs.until(lambda: "no pending hunk" in emacs.text(f"*ghostline: {project.name}*"))

    emacs.ghostline("o")
    emacs.wait_for("plan")
    emacs.press("C-]")  # C-g is a signal, and would stop whatever Lisp is running instead
    emacs.until(lambda: emacs.lisp("(minibuffer-depth)") == 0 and "waiting for you" not in emacs.screen())
    emacs.ghostline("o")
    emacs.until(lambda: emacs.lisp("(minibuffer-depth)"))
    emacs.type("plan")
    emacs.press("Enter")
    emacs.wait_for("scripted · plan · ")

    emacs.ghostline("N")
    emacs.until(lambda: "The last line." not in emacs.screen())
    emacs.type(", and more")
    emacs.wait_for("❯ a draft, and more")


def test_a_quick_edit_is_put_off_reopened_and_reviewed_again_afterwards(start, model):
    model.script(TWO_HUNKS)
    emacs = start()
    emacs.press("C-x", "h")
    emacs.ghostline("e")
    emacs.answer("Change (region)", "mend both")
    emacs.wait_for("+    return sum(prices)")
    emacs.ghostline("r")
    emacs.type("q")
    emacs.until(lambda: "sum(prices)" not in emacs.screen())
    emacs.wait_for("waiting for you")
    emacs.ghostline("r")
    emacs.read_question()
    emacs.type("A")
    emacs.finishes()
    emacs.holds(SHOP.replace("max", "sum").replace("return name", "return name.upper()"))
    assert len(model.requests) == 1

    emacs.ghostline("r")
    emacs.wait_for("+    return sum(prices)")
    emacs.read_question()
    emacs.type("ra")
    emacs.holds(SHOP.replace("return name", "return name.upper()"))
    assert "python-indent-offset" not in emacs.text("*Messages*")


@pytest.mark.parametrize("over_eglot", [False, True])
def test_a_comment_prompt_runs_from_the_code_actions(start, model, over_eglot):
    model.script(edit("max", "sum"), says("Done."))
    emacs = start(EGLOT_FORM, approval="auto")
    if over_eglot:
        start_eglot(emacs)
    emacs.press("C-o")
    emacs.type("# ghostline: add them up")
    if over_eglot:
        emacs.run("eglot-code-actions")
    else:
        emacs.ghostline(".")
    emacs.wait_for("Ghostline: Run")
    emacs.type("Ghostline: Ru")
    emacs.press("Tab", "Enter")
    emacs.holds(SHOP.replace("max", "sum"))


def test_a_missing_or_crashed_server_says_what_to_do_and_the_session_goes_on(start, model):
    model.script(says("First answer."), TWO_HUNKS, says("Second answer."))
    emacs = start()
    emacs.lisp('(push "no-such-ghostline" ghostline-command)')
    emacs.ghostline("a")
    emacs.wait_for("Ghostline cannot find no-such-ghostline")
    emacs.lisp("(pop ghostline-command)")

    emacs.ask("first question")
    emacs.finishes()
    emacs.ask("change it")
    emacs.wait_for("+    return sum(prices)")
    emacs.lisp(
        """(kill-process (ghostline-connection--process
                          (ghostline-workspace-connection (car ghostline-workspaces))))"""
    )
    emacs.wait_for("The server stopped")
    emacs.until(lambda: "sum(prices)" not in emacs.screen())

    emacs.run("ghostline-restart")
    emacs.ask("second question")
    emacs.wait_for("Second answer.")
    assert "First answer." in model.requests[-1].text


def test_a_plan_is_approved_and_shows_its_steps_and_sub_agent_also_when_resumed(start, model):
    large_task.script(model)
    emacs = start()
    emacs.ask(large_task.PROMPT)
    emacs.wait_for("Reject and say why")
    emacs.read_question()
    emacs.ghostline("r")
    emacs.type("E")
    emacs.wait_for("C-c C-c send")
    emacs.press("C-c", "C-c")
    emacs.finishes()
    emacs.wait_for(large_task.ENDING)
    emacs.until(lambda: large_task.is_indented(emacs.screen()))

    emacs.ghostline("N")
    emacs.until(lambda: large_task.ENDING not in emacs.screen())
    emacs.ghostline("s")
    emacs.until(lambda: emacs.lisp("(minibuffer-depth)"))
    emacs.press("Tab", "Enter")
    emacs.wait_for(large_task.ENDING)
    emacs.until(lambda: large_task.is_indented(emacs.screen()))


def test_the_models_questions_take_a_choice_or_words(start, model):
    asking.script(model)
    emacs = start()
    emacs.ask("Set it up")
    emacs.wait_for("2 Postgres")
    emacs.read_question()
    emacs.ghostline("r")
    emacs.type("2")
    emacs.wait_for("1 Redis")
    emacs.read_question()
    emacs.ghostline("r")
    emacs.type("E")
    emacs.answer(f"{asking.CACHE}:", "Valkey")
    emacs.wait_for(f"Ghostline {asking.NAME}")
    emacs.ghostline("r")
    emacs.type("marsh")
    emacs.press("C-c", "C-c")
    emacs.wait_for(asking.ENDING)
    assert asking.was_answered(model)


def test_the_input_runs_shell_lines_gets_prompts_back_and_a_compilation_can_be_asked_about(
    start, model, project
):
    model.script(fails(400, "try later"), says("It is the answer."))
    emacs = start()
    emacs.run("compile")
    emacs.wait_for("Compile command")
    emacs.press("C-a", "C-k")
    emacs.type("printf 'got %s \\377' $((6 * 7))\r")
    emacs.wait_for("got 42")
    emacs.press("C-x", "o", "C-x", "h")
    emacs.ask("What is this?")
    emacs.wait_for("Retry")
    emacs.ghostline("R")
    emacs.wait_for("It is the answer.")
    [sent] = model.requests[-1].said_by("user")
    assert '<selection from="*compilation*">' in sent and "got 42" in sent

    emacs.ghostline("c")
    emacs.type("!touch made; echo ran $((5 * 5))\r")
    emacs.wait_for("ran 25")
    emacs.finishes(3)
    emacs.type("/retry\r")
    emacs.until(lambda: emacs.screen().count("❯ !touch made") == 2)
    assert (project / "made").exists() and len(model.requests) == 2
    emacs.press("C-a", "C-k")
    emacs.type("/exit\r")
    emacs.until(lambda: "ran 25" not in emacs.screen())
