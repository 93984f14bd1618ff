import json
import re
import signal
import stat
from threading import Event

import psutil
import pytest

from tests.support import asking, call, calls, fails, says, until
from tests.support.machine import is_running

CODE = "one = 1\n" + "pad\n" * 10 + "two = 2\n"
EDITS = [{"old": "one = 1", "new": "one = 11"}, {"old": "two = 2", "new": "two = 22"}]
BOTH = CODE.replace("= 1", "= 11").replace("= 2", "= 22")
HOSTILE = "list[int] [red]x[/red] :smile: \x1b]0;title\x07\x1b[2J\x9b1m\u202e\ttab"


@pytest.fixture
def code(project):
    (project / "a.py").write_text(CODE)
    return project / "a.py"


def test_the_answer_is_on_stdout_and_the_work_on_stderr(shell, model, code):
    model.script(
        calls(call("edit_file", path="a.py", edits=EDITS), call("run_command", command="cat a.py")),
        says("Both are changed."),
    )

    ran = shell("run", "Change both", "--approval", "auto", "--sandbox", "off")

    assert (ran.returncode, ran.stdout, code.read_text()) == (0, "Both are changed.\n", BOTH)
    assert "✓ Edit a.py  +2 −2\n  @@ -1,4 +1,4 @@\n  -one = 1\n  +one = 11\n" in ran.stderr
    assert "● Run cat a.py\n  one = 11\n" in ran.stderr
    assert "\x1b" not in ran.stderr


def test_json_is_one_event_a_line_and_what_needs_approval_is_rejected_by_name(shell, model, code):
    model.script(
        calls(call("edit_file", path="a.py", edits=EDITS), call("run_command", command="touch made")),
        says(HOSTILE),
    )

    events = shell.events("Change both")

    assert (events[0]["type"], events[-1]["type"], events[-1]["text"]) == ("session", "done", HOSTILE)
    assert [event["status"] for event in events if event["type"] == "tool_result"] == ["rejected"] * 2
    edit, command = (event["text"] for event in events if event["type"] == "notice")
    assert "no terminal" in edit and "Edit a.py" in edit and "touch made" in command
    assert all("Nobody is there" in told for told in model.requests[-1].tool_results)
    assert (code.read_text(), list(code.parent.iterdir())) == (CODE, [code])


def test_an_allow_rule_lets_a_script_do_just_that(shell, model, code):
    model.script(calls("edit_file", path="a.py", edits=EDITS), says("Ok."))

    shell("run", "Go", "--allow", "edit_file(*.py)")

    assert code.read_text() == BOTH


def test_text_from_a_model_or_a_command_cannot_act_on_the_terminal(shell, model, code):
    code.write_text(HOSTILE)
    model.script(calls("run_command", command="cat a.py"), says(HOSTILE))

    ran = shell("run", "Go", "--approval", "auto", "--sandbox", "off")

    assert ran.stdout == "list[int] [red]x[/red] :smile: \\x1b]0;title\\x07\\x1b[2J\\x9b1m\\u202e\ttab\n"
    assert "list[int] [red]x[/red] :smile:" in ran.stderr
    assert not set(ran.stderr) & set("\x1b\x07\x9b\u202e")


@pytest.mark.parametrize(
    ("words", "piped", "prompt", "attached"),
    [(["Why?"], "caf\xe9 failed\r\n".encode("utf-16"), "Why?", True), ([], b"Say hello", "Say hello", False)],
)
def test_piped_input_goes_with_the_prompt_or_stands_for_it(shell, model, words, piped, prompt, attached):
    model.script(says("Ok."))

    shell("run", *words, piped=piped)

    [said] = model.requests[0].said_by("user")
    assert said.endswith(prompt)
    assert ("<piped_input>\ncafé failed" in said) == attached


def test_a_limit_has_its_own_exit_code_and_the_run_can_go_on(shell, model, code):
    model.script(calls("read_file", path="a.py"), says("Read it."), says("Still here."), says("Fresh."))

    limited = shell("run", "Read", "--max-rounds", "1")
    session = limited.stderr.split()[-2]
    resumed = shell("run", "-s", session, "/continue")
    continued = shell("run", "--continue", "More")

    assert (limited.returncode, resumed.returncode, resumed.stdout) == (3, 0, "Read it.\n")
    assert continued.stdout == "Still here.\n"
    assert "Read it." in model.requests[-1].text


def test_a_slash_command_exits_as_its_run_did(shell, model):
    model.script(fails(401, "bad key"))

    assert shell("run", "/strategy direct Go").returncode == 1


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        (["Go"], 1, "key"),
        (["Go", "--continue"], 1, "no sessions yet"),
        (["Go", "-s", "nope"], 1, "no session 'nope'"),
        ([], 2, "Say what to do"),
        (["Go", "--approval", "never"], 2, "invalid choice"),
        (["Go", "--max-rounds", "0"], 2, "'maxRounds' in the flags is wrong"),
        (["Go", "--set", "maxRound=3"], 2, "Did you mean 'maxRounds'?"),
        (["Go", "--set", "memory"], 2, "KEY=VALUE"),
    ],
)
def test_failure_and_wrong_usage_are_told_apart(shell, model, words, code, message):
    model.script(fails(401, "bad key"))

    ran = shell("run", *words)

    assert (ran.returncode, ran.stdout) == (code, "")
    assert message in ran.stderr


@pytest.mark.parametrize(
    ("piped", "message"), [(b"x" * 2_100_000, "over 2 MB"), (b"\0\1", "binary")], ids=len
)
def test_piped_input_that_is_no_prompt_is_refused(shell, piped, message):
    ran = shell("run", "Go", piped=piped)

    assert (ran.returncode, message in ran.stderr) == (2, True)


def test_any_setting_can_be_a_flag(shell, model):
    model.script(says("Ok."))

    shell("run", "Go", "--set", "temperature=0.25", "--set", "roles.main.prompt=Speak like a pirate")

    assert model.requests[0].body["options"]["temperature"] == 0.25
    assert "Speak like a pirate" in model.requests[0].text


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_command_and_leaves_a_valid_session(shell, model, project, number):
    model.script(calls("run_command", command="touch started; sleep 600"), says("Back."))
    with shell.start("run", "Go", "--json", "--approval", "auto") as process:
        until((project / "started").exists)
        children = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(number)
        out, err = process.communicate()

    assert (process.returncode, json.loads(out.splitlines()[-1])["status"], err) == (130, "cancelled", b"")
    until(lambda: not any(map(is_running, children)))
    assert shell("run", "-c", "Again").stdout == "Back.\n"


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_reader_that_goes_away_stops_the_run(shell, model, flags):
    model.script(says("Never ends.", hold=Event()))
    with shell.start("run", "Go", *flags) as process:
        process.stdout.close()
        assert b"Traceback" not in process.stderr.read()

    assert process.returncode == 130


def test_a_review_on_a_terminal_goes_by_hunk_and_merges_with_a_change_made_meanwhile(shell, model, code):
    real = code.rename(code.with_name("real.py"))
    real.write_bytes(b"# caf\xe9\r\n" + CODE.replace("\n", "\r\n").encode())
    real.chmod(0o750)
    code.symlink_to("real.py")
    model.script(calls("edit_file", path="a.py", edits=EDITS), says("Understood."))

    with shell.terminal("run", "Go", before="echo piped |") as terminal:
        terminal.wait_for("h Hunk by hunk")
        assert "\x1b[32m+one = 11" in terminal.screen(colours=True)
        real.write_bytes(real.read_bytes() + b"mine\r\n")
        for asked, typed in enumerate(["h", "y", "two stays as it is"], 1):
            terminal.until(lambda: terminal.screen().count("\n?") == asked)  # noqa: B023
            terminal.type(f"{typed}\r")
        terminal.wait_for("exit 0")

    expected = CODE.replace("= 1", "= 11") + "mine\n"
    assert real.read_bytes() == b"# caf\xe9\r\n" + expected.replace("\n", "\r\n").encode()
    assert (code.is_symlink(), stat.S_IMODE(real.stat().st_mode)) == (True, 0o750)
    assert "two stays as it is" in model.requests[-1].tool_results[-1]


def test_keys_typed_before_a_question_do_not_answer_it_and_ctrl_c_ends_it(shell, model, project):
    typed = Event()
    model.script(calls("run_command", command="touch made", text="Wait.", hold=typed))

    with shell.terminal("run", "Go", NO_COLOR="1") as terminal:
        terminal.wait_for("Wait.")
        terminal.type("y\r")
        terminal.wait_for("Wait.y")
        typed.set()
        terminal.wait_for("\n?")
        assert "\x1b" not in terminal.screen(colours=True)
        terminal.press("C-c")
        terminal.wait_for("exit 130")

    assert not (project / "made").exists()


def test_a_plan_is_edited_in_the_users_editor(shell, model):
    plan = "```plan\nGoal: Tidy\nComplexity: simple\nSuccess:\n- tidy\nSteps:\n1. Sweep\n```"
    model.script(says(plan), says("Mopped."))

    with shell.terminal("run", "Tidy", "--mode", "plan", VISUAL="sed -i s/Sweep/Mop/") as terminal:
        terminal.wait_for("\n?")
        terminal.type("E\r")
        terminal.wait_for("exit 0")

    assert "Do step 1 now, and no other: Mop" in model.requests[-1].text


async def test_a_session_moves_between_an_editor_and_the_terminal(shell, start_editor, model):
    model.script(says("From the editor."), says("From the terminal."), says("Both."))
    editor = await start_editor(wire="ollama")

    session = (await editor.ask("First"))["sessionId"]
    shell("run", "--continue", "Second")
    await editor.ask("Third", sessionId=session)

    assert model.requests[-1].said_by("assistant") == ["From the editor.", "From the terminal."]


def test_a_prompt_needs_no_quotes_and_is_never_a_shell_line(shell, model, project):
    model.script(says("Fine."))

    assert shell("run", "!touch", "--max-rounds", "2", "the", "test").returncode == 0
    assert model.requests[0].said_by("user") == ["!touch the test"] and not any(project.iterdir())


@pytest.mark.parametrize(("flags", "code"), [([], 0), (["--fail-on-reject"], 1)])
def test_a_run_in_which_nothing_was_allowed_says_so(shell, model, flags, code):
    model.script(calls("write_file", path="a", content="text\n"), says("I could not."))

    ran = shell("run", *flags, "Write it")

    assert ran.returncode == code
    assert "Nothing was allowed" in ran.stderr.splitlines()[-1] and "Done." not in ran.stderr


def test_a_renamed_folder_finds_its_session_and_a_flag_beats_its_pick(shell, model, project):
    model.otherwise = says("Fine.")
    shell("run", "About walruses")
    shell("run", "-c", "/model other")
    shell.project = project.rename(project.with_name("renamed"))

    listed = shell("sessions")
    assert "About walruses" in listed.stdout and f"In {project}, which is gone" in listed.stderr
    shell("run", "-s", listed.stdout.split()[0], "More")
    shell("run", "-c", "--model", "scripted", "Again")

    assert [request.body["model"] for request in model.requests] == ["scripted", "other", "scripted"]
    assert model.requests[-1].said_by("user") == ["About walruses", "More", "Again"]


def test_the_models_questions_take_a_choice_or_words(shell, model):
    asking.script(model)
    with shell.terminal("run", "Set it up") as terminal:
        for question, answer in ((asking.DATABASE, "2"), (asking.CACHE, "Valkey")):
            terminal.until(
                lambda asked=question: re.search(rf"{asked}.*\n.*else…\n\?\s*$", terminal.screen())
            )
            terminal.type(f"{answer}\r")
        terminal.until(lambda: re.search(rf"^{asking.NAME}.*\n>\s*$", terminal.screen(), re.MULTILINE))
        terminal.type("marsh\r")
        terminal.wait_for("exit 0")
    assert asking.was_answered(model)


def test_with_no_terminal_the_model_is_told_to_decide(shell, model):
    asking.script(model)
    assert asking.ENDING in shell("run", "Set it up").stdout
    assert all("Decide yourself" in result for result in model.requests[-1].tool_results)


def test_an_answer_that_is_no_choice_is_told_so(shell):
    with shell.terminal("run", "/approval") as terminal:
        terminal.wait_for("\n?")
        terminal.type("7\r")
        terminal.wait_for("Type one of 1, 2, 3. Enter alone cancels.")
