import asyncio
import contextlib
from threading import Event

import pytest

from ghostline_lsp.runtime import Project
from ghostline_lsp.terminal import keyboard
from ghostline_lsp.terminal.chat import transcript
from ghostline_lsp.terminal.chat.app import Chat
from ghostline_lsp.terminal.chat.desk import Desk
from ghostline_lsp.terminal.disk import DiskEditor
from tests.support import asking, call, calls, eventually, fails, says

CODE = "one = 1\n" + "pad\n" * 10 + "two = 2\n"
EDITS = [{"old": "one = 1", "new": "one = 11"}, {"old": "two = 2", "new": "two = 22"}]


class Keys:
    """The chat, through Textual's pilot."""

    def __init__(self, pilot):
        self.pilot, self.app, self.press = pilot, pilot.app, pilot.press

    @property
    def typed(self):
        return self.app.query_one("Composer").text

    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def see(self, text):
        await eventually(lambda: text in self.screen(), self.screen)

    async def lose(self, text):
        await eventually(lambda: text not in self.screen(), self.screen)

    async def send(self, text, key="enter"):
        self.app.query_one("Composer").insert(text)
        await self.press(key)


@pytest.fixture
def open_chat(project, model, monkeypatch):
    monkeypatch.setattr(keyboard, "SETTLE_SECONDS", 0)
    (project / "a.py").write_text(CODE)

    @contextlib.asynccontextmanager
    async def opened(session_id=None, **settings):
        desk = Desk()
        runtime = Project(DiskEditor(), desk, [project], {"the test": model.settings("ollama") | settings})
        async with (
            contextlib.aclosing(runtime),
            Chat(runtime, desk, session_id).run_test(size=(110, 40)) as pilot,
        ):
            yield Keys(pilot)

    return opened


async def test_a_run_shows_its_markdown_calls_sub_agents_todos_and_cost(open_chat, model):
    todos = [{"title": "Look [b]around", "status": "in_progress"}]
    model.script(
        calls(call("set_todos", todos=todos), call("delegate", task="Read it"), thinking="Private musing"),
        calls("read_file", path="a.py"),
        says("A report."),
        says("It is **bold** and list[int] \x1b[2J."),
    )
    async with open_chat() as chat:
        await chat.send("Look")
        await chat.see("Done.")
        await chat.see("project · ollama/scripted · agent · asks before writing · round 4 · 400 in · 40 out")

        screen = chat.screen()
        assert "\n ✓ Delegate: Read it" in screen and "\n   ✓ Read a.py" in screen
        assert "It is bold and list[int] \\x1b[2J." in screen and "● Look [b]around" in screen
        assert "Private musing" not in screen
        await chat.pilot.click("Foldable")
        await chat.see("Private musing")


async def test_a_review_takes_no_key_until_asked_and_then_goes_by_hunk(open_chat, model, project):
    model.script(calls("edit_file", path="a.py", edits=EDITS), says("Understood."))
    async with open_chat() as chat:
        await chat.send("Change both")
        await chat.see("+one = 11")
        await chat.press("y", "a")
        assert (chat.typed, (project / "a.py").read_text()) == ("ya", CODE)

        await chat.press("ctrl+r", "y")
        await chat.see("+two = 22")
        await chat.press("w", *"keep it", "enter")
        await chat.see("Understood.")
        await chat.press("y")

        assert chat.typed == "yay"
    assert (project / "a.py").read_text() == CODE.replace("= 1", "= 11")
    assert "keep it" in model.requests[-1].tool_results[-1]


@pytest.mark.parametrize(("keys", "made"), [(["y"], True), (["enter"], False), (["w", "x", "enter"], False)])
async def test_a_command_is_allowed_or_rejected(open_chat, model, project, keys, made):
    model.script(calls("run_command", command="touch made"), says("Understood."))
    async with open_chat() as chat:
        await chat.send("Touch it")
        await chat.see("waiting for you")
        await chat.press("enter", *keys)
        await chat.see("Understood.")

    assert (project / "made").exists() == made


async def test_a_new_question_ignores_input_for_its_first_moment(open_chat, model, project, monkeypatch):
    model.script(calls("run_command", command="touch made"), says("Understood."))
    async with open_chat() as chat:
        monkeypatch.setattr(keyboard, "SETTLE_SECONDS", 3600)
        await chat.send("Touch it")
        await chat.see("S  Allow `touch")
        await chat.press("ctrl+r", "y", "S", "enter")
        assert not chat.app.query_one("ChoiceCard").outcome.done()

        await chat.press("escape", "ctrl+n")
        await chat.see("Chat “Touch it” asks:")
        monkeypatch.setattr(keyboard, "SETTLE_SECONDS", 0)
        await chat.press("ctrl+r", "S")
        await eventually((project / "made").exists)


async def test_a_click_undoes_a_run_and_the_chat_is_idle_after_it(open_chat, model, project):
    """Textual's `run_async` makes tasks eager where Python can, and its pilot does not."""
    asyncio.get_running_loop().set_task_factory(getattr(asyncio, "eager_task_factory", None))
    model.script(calls("edit_file", path="a.py", edits=EDITS), says("Changed."))
    async with open_chat(approval="auto") as chat:
        await chat.send("Change both")
        await chat.see("Done.  Review  Undo")
        await chat.lose("working")
        await chat.pilot.click(".summary", offset=(len("Done.  Review  U"), 0))
        await chat.see("undone.  Redo")
        assert (project / "a.py").read_text() == CODE


async def test_a_run_is_steered_queued_behind_and_stopped(open_chat, model):
    heard = Event()
    model.script(says("First.", hold=heard), says("Steered."), says("Never ends.", hold=Event()))
    async with open_chat() as chat:
        await chat.send("Start")
        await chat.see("First.")
        await chat.send("Later", "ctrl+t")
        await chat.send("Turn left")
        await chat.see("❯ Turn left")
        heard.set()
        await chat.see("Never ends.")
        await chat.press("escape")
        await chat.see("Stopped.")
        await chat.lose("working")

    assert [request.said_by("user")[-1] for request in model.requests] == ["Start", "Turn left", "Later"]


async def test_the_input_completes_and_remembers(open_chat, model):
    model.script(says("Seen."))
    async with open_chat() as chat:
        await chat.press(*"/sess")
        await chat.see("Resume a session")
        await chat.press("tab")
        assert chat.typed == "/sessions "

        await chat.press("ctrl+u", *"See", "ctrl+j", *"@a.")
        await chat.see("a.py")
        await chat.press("tab", "enter")
        await chat.see("Seen.")
        await chat.press(*"draft", "up")
        assert chat.typed == "See\n@a.py "
        await chat.press("down")
        assert chat.typed == "draft"

    assert "one = 1" in model.requests[0].text


async def test_sessions_are_left_picked_renamed_and_exported(open_chat, model):
    model.script(says("Answer one."))
    async with open_chat() as chat:
        await chat.send("Question one")
        await chat.see("Done.")
        await chat.press("ctrl+n")
        await chat.lose("Answer one.")

        await chat.press("ctrl+s")
        await chat.see("Resume a session")
        await chat.press("enter")
        await chat.see("Answer one.")
        await chat.send("/rename")
        await chat.see("new title")
        await chat.press(*"Mine", "enter")
        await chat.see("Renamed")
        await chat.send("/export")
        await chat.see("# Mine")


async def test_a_reply_that_is_retried_is_taken_off_the_screen(open_chat, model):
    cut = '{"message": {"role": "assistant", "content": "Half a thou"}, "done": false}\n'
    model.script(says("", body=cut), says("Whole."))
    async with open_chat() as chat:
        await chat.send("Think")
        await chat.see("Whole.")

        await chat.lose("Half a thou")


async def test_a_failure_is_shown_and_a_prompt_that_was_not_taken_comes_back(open_chat, model, monkeypatch):
    monkeypatch.setattr("ghostline_lsp.runtime.project.MAX_PROMPT_CHARS", 10)
    model.script(fails(401, "bad key"))
    async with open_chat() as chat:
        await chat.send("Hello")
        await chat.see("key")
        await chat.send("Far too long a prompt")
        await chat.see("Put it in a file")

        assert chat.typed == "Far too long a prompt"


async def test_a_long_session_keeps_only_its_end_on_the_screen(open_chat, bench, model, monkeypatch):
    monkeypatch.setattr(transcript, "MAX_BLOCKS", 5)
    for number in range(6):
        model.script(says(f"Answer {number}."))
        await bench.ask("Next")

    async with open_chat(bench.session_id) as chat:
        await chat.see("Answer 5.")
        await chat.lose("Answer 0.")


def test_it_works_in_a_real_terminal(shell, model, project):
    (project / "a.py").write_text(CODE)
    model.script(calls("edit_file", path="a.py", edits=EDITS), says("Both are changed."))

    with shell.terminal("chat") as terminal:
        terminal.wait_for("Ask anything")
        terminal.type("Change both\r")
        terminal.wait_for("+one = 11")
        terminal.type("y")
        # A question that has only just come up takes no answer.
        terminal.until(lambda: terminal.press("Enter") or "Both are changed." in terminal.screen())
        terminal.type("half a thought")
        terminal.wait_for("half a thought")
        terminal.press("C-q")
        terminal.wait_for("exit 0")
        assert "Not sent: half a thought" in terminal.screen()

    assert model.requests[0].said_by("user") == ["Change both"]
    assert (project / "a.py").read_text() == CODE.replace("= 1", "= 11").replace("= 2", "= 22")


def test_it_refuses_to_start_with_no_terminal(shell):
    assert shell("chat").returncode == 2


@pytest.mark.parametrize(
    ("typed", "text"), [("y", CODE.replace("= 1", "= 11").replace("= 2", "= 22")), ("No", CODE)]
)
async def test_a_lone_yes_or_no_answers_a_whole_diff(open_chat, model, project, typed, text):
    model.script(calls("edit_file", path="a.py", edits=EDITS), says("Understood."))
    async with open_chat() as chat:
        await chat.send("Change both")
        await chat.see("+one = 11")
        await chat.send(typed)
        await chat.see("Understood.")

    assert (project / "a.py").read_text() == text
    assert model.requests[-1].said_by("user") == ["Change both"]


async def test_a_typo_stays_in_the_input_a_shell_line_runs_and_exit_leaves(open_chat, model):
    async with open_chat() as chat:
        await chat.send("/udno")
        await chat.see("Did you mean /undo?")
        assert chat.typed == "/udno"
        chat.app.query_one("Composer").clear()
        await chat.send("!echo $((6 * 7))")
        await chat.see("  42")
        await chat.send("/exit")
        await eventually(lambda: chat.app.return_code == 0)

    assert not model.requests


async def test_the_models_question_leaves_the_keys_in_the_input(open_chat, model):
    model.script(calls("ask_user", question=asking.CACHE, choices=["Redis", "None"]), says(asking.ENDING))
    async with open_chat() as chat:
        await chat.send("Set it up")
        await chat.see("Something else…")
        await chat.press(*"Valkey", "enter")
        await chat.see(asking.ENDING)
    assert model.requests[-1].tool_results == ["The user answered: Valkey"]
