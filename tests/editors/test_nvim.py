"""The Neovim plugin, by real keystrokes, against the real server."""

import os
import signal
import subprocess
import sys
import threading

import psutil
import pytest

from tests.support import SERVER, asking, call, calls, fails, large_task, needs, says
from tests.support.neovim import LOAD, PluginNeovim, lua, setup

CART = """\
TAX = 0.2


def total(prices):
    return sum(prices) - 1


def count(prices):
    return len(prices)


def label(name):
    return name
"""
FIX = {"old": "sum(prices) - 1", "new": "sum(prices)"}
SHOUT = {"old": "return name", "new": "return name.upper()"}
FIXED = CART.replace(FIX["old"], FIX["new"])
CHECK = f'{sys.executable} -BSc \'import cart; print("total is", cart.total([2, 3]), cart.label("tea"))\''


def edits(*changes, path="cart.py", **more):
    return calls("edit_file", path=path, edits=list(changes), **more)


@pytest.fixture
def cart(project):
    (path := project / "cart.py").write_text(CART)
    return path


@pytest.fixture
def start(project, model, cart):
    """`start("a.py", init="…", approval="auto")`. Other keywords are settings."""
    started = []

    def start(*files, init="", configure=True, **settings):
        configuration = setup(model.settings("ollama") | {"review": "before"} | settings) if configure else ""
        started.append(PluginNeovim(f"{init}\n{configuration}", project, *(files or ["cart.py"])))
        return started[-1]

    yield start
    for nvim in started:
        with nvim:
            assert not nvim.errors()


def test_ask_keep_typing_review_by_hunk_test_and_undo(start, model, cart):
    hold = threading.Event()
    model.script(
        edits(FIX, SHOUT, text="I will fix the **total**.", hold=hold),
        calls("run_command", command=CHECK),
        says("The total is right now."),
    )
    nvim = start(rules={"ask": ["run_command(*)"]})
    nvim.command("Ghostline ask Fix the total")
    nvim.wait_for("I will fix the total.")
    nvim.type("ggA  # typed")
    nvim.wait_for("# typed")
    hold.set()
    nvim.wait_for("Ghostline: waiting for you")
    nvim.type(" meanwhile")
    typed = CART.replace("0.2", "0.2  # typed meanwhile")
    nvim.wait_for_text("cart.py", typed)

    nvim.keys("Escape")
    nvim.command("Ghostline review")
    nvim.wait_for("0 of 2 decided")
    assert nvim.lua("vim.wo.diff")
    nvim.read_question()
    nvim.type("aq")
    nvim.until(lambda: nvim.current() == "cart.py")
    nvim.command("Ghostline review")
    nvim.wait_for("1 of 2 decided")
    nvim.type("cno shouting\r")
    nvim.wait_for_text("cart.py", typed.replace(FIX["old"], FIX["new"]))

    nvim.wait_for("? Run")
    nvim.command("Ghostline review")
    nvim.wait_for("reject with a reason")
    nvim.read_question()
    nvim.type("a")
    nvim.wait_for_runs(1)
    edited, ran = model.requests[-1].tool_results
    assert "no shouting" in edited
    assert "total is 5 tea" in ran
    nvim.wait_for("│ total is 5 tea")
    assert "+1 −1" in nvim.transcript()
    assert cart.read_text() == CART, "the user's typing is never saved unasked"

    nvim.command("Ghostline undo")
    nvim.wait_for_text("cart.py", typed)
    nvim.command("Ghostline redo")
    nvim.wait_for_text("cart.py", typed.replace(FIX["old"], FIX["new"]))


def test_a_key_that_lands_as_a_question_appears_does_not_answer_it(start, model, cart):
    model.script(calls("delete_file", path="cart.py"), says("Ok."))
    nvim = start(
        init="""vim.keymap.set('n', 'Y', '<Plug>(ghostline-accept)')
        vim.api.nvim_create_autocmd('User', { pattern = 'GhostlineStatus', callback = function()
          return require('ghostline').status():find('waiting') and vim.api.nvim_input('Y')
        end })"""
    )
    nvim.command("Ghostline ask Delete it")
    nvim.wait_for("this question is new")
    nvim.read_question()
    assert cart.exists()
    nvim.type("Y")
    nvim.until(lambda: not cart.exists())


def test_a_runs_undo_belongs_to_it_and_a_question_says_whose_it_is(start, model, cart):
    model.script(edits(FIX), says("One."), edits(SHOUT), says("Two."), calls("delete_file", path="cart.py"))
    nvim = start(approval="auto", rules={"ask": ["delete_file(*)"]})
    for runs, prompt in enumerate(["Fix the total", "Shout"], 1):
        nvim.command(f"Ghostline ask {prompt}")
        nvim.wait_for_runs(runs)
    nvim.until(lambda: nvim.transcript().count("[Undo]") == 2)
    nvim.keys("C-w", "l")
    nvim.type("gg/Undo]\r\r")
    nvim.wait_for_text("cart.py", CART.replace(SHOUT["old"], SHOUT["new"]))
    nvim.wait_for("[Redo]")
    nvim.type("gg/Redo]\r\r")
    nvim.wait_for_text("cart.py", FIXED.replace(SHOUT["old"], SHOUT["new"]))

    nvim.command("Ghostline ask Delete it")
    nvim.wait_for("Waiting for you")
    nvim.command("Ghostline new")
    nvim.until(lambda: "Two." not in nvim.transcript() and "Fix the total" in nvim.transcript())
    nvim.type("gg/Stop\r\r")
    nvim.wait_for_runs(3)
    assert cart.exists()


def test_an_edit_is_its_own_undo_step_and_the_cursor_stays_on_a_merged_line(start, model):
    hold = threading.Event()
    above = {"old": "TAX = 0.2\n", "new": "import math\n\nTAX = 0.2\n"}
    model.script(edits(above, {"old": "return sum(", "new": "return math.fsum("}, hold=hold), says("Ok."))
    nvim = start(approval="auto")
    nvim.command("Ghostline ask Use fsum")
    nvim.until(lambda: model.requests)
    nvim.type("5GA  # né")
    before = CART.replace("- 1", "- 1  # né")
    nvim.wait_for_text("cart.py", before)
    hold.set()
    nvim.wait_for_runs(1)
    merged = "import math\n\n" + before.replace("sum(", "math.fsum(")
    assert nvim.text("cart.py") == merged

    nvim.type("e here")
    nvim.wait_for_text("cart.py", merged.replace("# né", "# née here"))
    nvim.keys("Escape")
    for step in (merged, before, CART):
        nvim.type("u")
        nvim.wait_for_text("cart.py", step)


def test_two_edits_that_start_on_one_line_land_in_order(start, model, project):
    (project / "letters.txt").write_text("a\nb\n")
    module = "import os\n\n\ndef f():\n    pass\n"
    model.script(
        calls("write_file", path="new.py", content=module),
        edits({"old": "b\n", "new": "z\nb\nc\n"}, path="letters.txt"),
        says("Done."),
    )
    nvim = start(approval="auto")
    nvim.command("Ghostline ask Write them")
    nvim.wait_for_runs(1)
    assert (project / "new.py").read_text() == module
    assert (project / "letters.txt").read_text() == "a\nz\nb\nc\n"


def test_no_keystroke_is_lost_while_edits_land(start, model):
    rounds = 8
    model.script(
        *(edits({"old": f"- {n + 1}\n", "new": f"- {n + 2}\n# {n}\n"}) for n in range(rounds)), says("Ok.")
    )
    nvim = start(approval="auto")
    nvim.command("Ghostline ask Count up")
    nvim.type("Go# ")
    typed = ""
    while len(model.requests) <= rounds:
        nvim.type(word := f"{len(typed)},")
        typed += word
        if len(typed) % 7 == 0:  # a typist's glance at the screen
            nvim.until(lambda: typed in nvim.text("cart.py"))  # noqa: B023
    nvim.wait_for_runs(1)
    comments = "".join(f"# {n}\n" for n in reversed(range(rounds)))
    nvim.wait_for_text("cart.py", CART.replace("- 1\n", f"- {rounds + 1}\n{comments}") + f"# {typed}\n")


def test_another_servers_new_diagnostic_reaches_the_model(start, model, project):
    (project / "hidden.py").write_text("size = 1\n")
    ruff = f"""
        vim.lsp.config('ruff', {{ cmd = {lua([needs("ruff"), "server"])}, filetypes = {{ 'python' }} }})
        vim.lsp.enable('ruff')"""
    model.script(
        edits({"old": "len(prices)", "new": "len(costs)"}),
        edits({"old": "1", "new": "width"}, path="hidden.py"),
        says("Oops."),
        says("I leave them to you."),
    )
    nvim = start(init=ruff, approval="auto", diagnosticsWait=50)
    nvim.command("Ghostline ask Break both")
    nvim.wait_for_runs(1)
    shown, hidden, reminder = (request.said_by("user")[-1] for request in model.requests[1:])
    assert "Undefined name `costs`" in shown
    assert "Undefined name `width`" in hidden
    assert "`costs`" in reminder and "`width`" in reminder


FORMAT_ON_SAVE = """
    vim.api.nvim_create_autocmd('BufWritePre', { command = [[silent! %s/0\\.2$/0.20/]] })
    vim.api.nvim_create_autocmd('BufWritePost', { callback = function()
      if vim.fn.getline('$') ~= '# stamped' then
        vim.fn.append('$', '# stamped')
        vim.cmd('silent write')
      end
    end })"""


def test_saving_skips_the_formatter_and_a_later_hook_counts_as_the_run(start, model, cart):
    model.script(edits(FIX), calls("run_command", command=CHECK), says("Fixed."))
    nvim = start(init=FORMAT_ON_SAVE, approval="auto")
    nvim.command("Ghostline ask Fix the total")
    nvim.wait_for_runs(1)
    assert "total is 5" in model.requests[-1].tool_results[-1]
    assert cart.read_text() == nvim.text("cart.py") == FIXED + "# stamped\n"
    nvim.command("Ghostline undo")
    nvim.until(lambda: FIX["old"] in nvim.text("cart.py"))
    nvim.command("write")
    nvim.until(lambda: "TAX = 0.20" in cart.read_text())


def test_a_quick_edit_takes_one_model_call_and_a_run_can_be_reviewed_afterwards(start, model):
    model.script(edits(FIX, SHOUT))
    nvim = start(init="vim.keymap.set('x', 'Q', '<Plug>(ghostline-edit)')")
    nvim.type("5G^wvG$hQ")
    nvim.wait_for("Change:")
    nvim.type("tidy up\r")
    nvim.wait_for("+    return sum(prices)")
    assert nvim.current() == "cart.py"
    nvim.command("Ghostline accept")
    nvim.wait_for_runs(1)
    assert nvim.text("cart.py") == FIXED.replace(SHOUT["old"], SHOUT["new"])
    [request] = model.requests
    assert "tidy up" in request.text
    assert "sum(prices) - 1\n\n\ndef count" in request.text

    nvim.command("Ghostline review")
    nvim.wait_for("r revert")
    nvim.read_question()
    nvim.type("ru]cra")
    nvim.wait_for_text("cart.py", FIXED)
    assert nvim.lua("vim.fn.tabpagenr('$')") == 1


def test_the_chat_completes_streams_folds_steers_stops_and_opens_paths(start, model, project):
    (project / "notes.txt").write_text("first\nsecond\n")
    hold = threading.Event()
    model.script(
        calls(call("read_file", path="notes.txt"), thinking="Let me ponder this.", hold=hold),
        says("See cart.py:8 for it.", hold=threading.Event()),
    )
    nvim = start()
    nvim.wait_for("scripted · agent · ")
    nvim.command("Ghostline")
    nvim.type("Explain @not")
    nvim.wait_for("notes.txt")
    nvim.keys("Tab", "Enter", "C-j")
    nvim.type("briefly\r")
    nvim.wait_for("▸ Thinking (4 words)")
    assert "Explain @notes.txt\nbriefly" in model.requests[0].text.replace(" \n", "\n")
    nvim.type("and in French\r")
    nvim.until(
        lambda: (
            nvim.text("ghostline://prompt") == "\n"
            and not nvim.lua("next(vim.lsp.get_clients()[1].requests)")
        )
    )
    hold.set()
    nvim.wait_for("See cart.py:8")
    assert "and in French" in model.requests[1].text
    nvim.keys("Escape", "C-c")
    nvim.wait_for("Stopped.")
    nvim.wait_for(" in · ")

    assert "ponder" not in nvim.transcript()
    nvim.keys("C-w", "k")
    nvim.type("/Thinking\r\t")
    nvim.wait_for("Let me ponder this.")
    nvim.type("/✓ Read\r\r")
    nvim.until(lambda: nvim.current() == "notes.txt")
    nvim.keys("C-w", "p")
    nvim.type("/cart.py:8\r\r")
    nvim.until(lambda: (nvim.current(), nvim.lua("vim.fn.line('.')")) == ("cart.py", 8))

    nvim.command("Ghostline mode")
    nvim.wait_for("2: ask")
    nvim.type("2\r")
    nvim.wait_for("/mode ask")
    nvim.command("Ghostline new")
    nvim.wait_for("In this chat: mode agent.")
    nvim.command("quit")
    nvim.until(lambda: not (nvim.sockets / "nvim").exists())


def test_late_setup_attaches_open_buffers_of_any_type_up_to_the_limit(start, model, project):
    (project / "NOTES").write_bytes(b"one\r\ntwo\r\n")
    (project / "huge.txt").write_text(("x" * 1023 + "\n") * (10 * 1024 + 1))
    model.script(
        calls(
            call("read_file", path="NOTES"),
            call("edit_file", path="NOTES", edits=[{"old": "one", "new": "one\nand a half"}]),
            call("write_file", path="new dir/né+[1]%.txt", content="made\n"),
            call("rename_file", old_path="cart.py", new_path="basket.py"),
        ),
        says("Ok."),
    )
    nvim = start("huge.txt", "cart.py", "NOTES", configure=False)
    nvim.type(":next\r:next\rothree")
    nvim.keys("Escape")
    (project / "late.lua").write_text(setup(model.settings("ollama") | {"approval": "auto"}))
    nvim.command("luafile late.lua")
    nvim.command("Ghostline ask Go")
    nvim.wait_for_runs(1)
    assert "three" in model.requests[-1].tool_results[0]
    assert nvim.text("NOTES") == "one\nand a half\nthree\ntwo\n"
    assert (project / "new dir" / "né+[1]%.txt").read_text() == "made\n"
    assert (project / "basket.py").read_text() == CART
    attached = "vim.tbl_keys(vim.lsp.get_clients()[1].attached_buffers)"
    names = nvim.lua(
        f"vim.tbl_map(function(buf) return vim.fs.basename(vim.fn.bufname(buf)) end, {attached})"
    )
    assert sorted(names) == ["NOTES", "basket.py", "né+[1]%.txt"]
    nvim.command("write")
    nvim.until(lambda: (project / "NOTES").read_bytes() == b"one\r\nand a half\r\nthree\r\ntwo\r\n")


def test_asking_from_a_file_in_the_home_folder_shares_that_file_alone(start, model, home):
    for name in ("notes.txt", "diary.txt"):
        (home / name).write_text(f"one line of {name}\n")
    model.script(
        calls(call("search_code", query="line of"), call("read_file", path="notes.txt")), says("Read.")
    )
    nvim = start(str(home / "notes.txt"))
    nvim.command("Ghostline ask Look")
    nvim.wait_for_runs(1)
    assert "one line of notes.txt" in model.requests[-1].text
    assert "diary" not in model.requests[-1].text


def test_a_missing_server_names_the_remedy_and_is_found_once_installed(start, model, home):
    path = os.pathsep.join(["/usr/bin", "/bin"])
    nvim = start(
        init=f"""vim.env.PATH = '{path}'
                 require('ghostline').setup({{ settings = {lua(model.settings("ollama"))} }})""",
        configure=False,
    )
    nvim.wait_for("No server found. See :checkhealth ghostline")
    nvim.command("Ghostline")
    nvim.type("Hello there\r")
    nvim.wait_for("Cannot find ghostline-lsp")
    assert nvim.text("ghostline://prompt") == "Hello there\n"

    (executable := home / ".local" / "bin" / "ghostline-lsp").parent.mkdir(parents=True)
    executable.write_text(f'#!/bin/sh\nexec {" ".join(SERVER)} "$@"\n')
    executable.chmod(0o755)
    model.script(says("Hello yourself."))
    nvim.keys("Enter")
    nvim.wait_for("Hello yourself.")
    nvim.keys("Escape")
    nvim.command("checkhealth ghostline")
    nvim.wait_for("Model ollama/scripted")
    assert "ERROR" not in nvim.screen()


def test_a_crash_takes_no_key_and_the_chat_goes_on_after_a_restart(start, model):
    model.script(edits(FIX), fails(400, "no such luck"))
    nvim = start()
    nvim.command("Ghostline ask Remember the number 42")
    nvim.wait_for("Ghostline: waiting for you")
    nvim.type("Gobefore")
    [server] = psutil.Process(nvim.lua("vim.fn.getpid()")).children()
    server.send_signal(signal.SIGKILL)
    nvim.wait_for("The server stopped (signal 9).")
    nvim.type(" after")
    nvim.wait_for_text("cart.py", CART + "before after\n")
    assert ":Ghostline review" not in nvim.transcript()

    nvim.keys("Escape")
    nvim.command("Ghostline restart")
    nvim.wait_for("The server is running.")
    nvim.command("Ghostline ask Which number?")
    nvim.wait_for_runs(1)
    assert "Remember the number 42" in model.requests[1].text
    nvim.until(lambda: "no such luck" in nvim.transcript())


@pytest.mark.parametrize("through", ["setup", "vim.lsp.config"])
def test_it_works_without_a_screen(model, project, cart, through):
    model.script(edits(FIX), says("Fixed."))
    settings = model.settings("ollama") | {"approval": "auto"}
    config = lua({"cmd": SERVER, "init_options": settings})
    native = f"vim.lsp.config('ghostline', {config}) vim.lsp.enable('ghostline')"
    (init := project.parent / "init.lua").write_text(
        f"{LOAD}\n{setup(settings) if through == 'setup' else native}"
    )
    commands = ["-c", "autocmd User GhostlineDone wqall", "-c", "Ghostline ask Fix the total"]
    done = subprocess.run(
        [needs("nvim"), "--clean", "--headless", "-u", init, "cart.py", *commands],
        cwd=project,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=90,
    )
    assert (done.returncode, done.stderr.strip()) == (0, "Ghostline: Done.")
    assert cart.read_text() == FIXED


def test_a_plan_is_approved_and_shows_its_steps_and_sub_agent_also_when_resumed(start, model):
    large_task.script(model)
    nvim = start()
    nvim.command(f"Ghostline ask {large_task.PROMPT}")
    nvim.wait_for(large_task.QUESTION)
    nvim.command("Ghostline review")
    nvim.wait_for("E  Edit")
    nvim.read_question()
    nvim.type("3")  # allows for the session, and so means nothing here
    nvim.type("E")
    nvim.wait_for("Enter send")
    nvim.read_question()
    nvim.keys("Enter")
    nvim.wait_for_runs(1)
    nvim.wait_for(large_task.ENDING)
    assert f"✓ {large_task.STEP}" in nvim.transcript()
    nvim.until(lambda: large_task.is_indented(nvim.screen()))

    nvim.command("Ghostline new")
    nvim.wait_for("Ask, and keep typing")
    nvim.command("Ghostline sessions")
    nvim.wait_for("Resume a session")
    nvim.type("1\r")
    nvim.wait_for(large_task.ENDING)
    nvim.until(lambda: large_task.is_indented(nvim.screen()))


def test_the_models_questions_take_a_choice_or_words(start, model):
    asking.script(model)
    nvim = start()
    nvim.command("Ghostline ask Set it up")
    for question, choice in ((asking.DATABASE, "2"), (asking.CACHE, "3")):
        nvim.wait_for(f"? {question}")
        nvim.command("Ghostline review")
        nvim.wait_for("3: Something else")
        nvim.type(f"{choice}\r")
    nvim.until(lambda: nvim.lua("vim.fn.getcmdtype()") == "@")
    nvim.type("Valkey\r")
    nvim.wait_for(f"? {asking.NAME}")
    nvim.command("Ghostline ask marsh")
    nvim.wait_for(asking.ENDING)
    assert asking.was_answered(model)


def test_the_input_runs_shell_lines_gets_prompts_back_and_a_terminal_can_be_asked_about(
    start, model, project
):
    model.script(fails(400, "try later"), says("It is the answer."))
    nvim = start()
    nvim.command("terminal echo got $((6 * 7)); cat")
    nvim.wait_for("got 42")
    nvim.type("ggV:Ghostline ask What is this?\r")
    nvim.wait_for("Retry")
    nvim.command("Ghostline retry")
    nvim.wait_for("It is the answer.")
    [sent] = model.requests[-1].said_by("user")
    assert '<selection from="terminal">\ngot 42\n' in sent
    nvim.type(":Ghostline sessions\r")
    nvim.wait_for("Type number")
    nvim.type("q")

    nvim.command("Ghostline")
    nvim.type("!touch made; echo ran $((5 * 5))\r")
    nvim.wait_for("ran 25")
    nvim.wait_for_runs(3)
    nvim.type("/retry\r")
    nvim.until(lambda: nvim.text("ghostline://prompt").startswith("!touch made"))
    assert (project / "made").exists() and len(model.requests) == 2
    nvim.keys("Escape")
    nvim.type("cc/export\r")
    nvim.until(lambda: nvim.screen().startswith("# What is this?"))
    nvim.type("/exit\r")
    nvim.until(lambda: "Ask" not in nvim.screen() and nvim.mode() == "n")
