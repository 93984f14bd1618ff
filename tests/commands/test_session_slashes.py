import pytest

from ghostline_lsp.commands.sessions.slashes import KEEP_FILES, UNDO_FILES
from ghostline_lsp.events import Notice, Prompt, SessionOpened
from ghostline_lsp.user import Answer
from tests.support import calls, says


@pytest.fixture(autouse=True)
def agreeable(model):
    model.otherwise = says("Fine.")


async def choose(bench, typed, *words):
    """Type a slash command, and answer each question with the first choice that has the next of `words`."""
    left = list(words)

    def answer(question):
        word = left.pop(0)
        return Answer(word and next(choice for choice in question.choices if word in choice))

    usual, bench.user.answer = bench.user.answer, answer
    done = await bench.ask(typed)
    bench.user.answer = usual
    assert (done.error, left) == (None, [])


async def prompts_sent(bench):
    await bench.ask("Next.")
    return bench.model.requests[-1].said_by("user")[:-1]


def on_screen(bench):
    events = bench.events(SessionOpened | Prompt)
    start = max(at for at, event in enumerate(events) if isinstance(event, SessionOpened))
    return [event.text for event in events[start + 1 :]]


async def test_a_session_is_left_found_by_its_words_and_resumed(bench):
    await bench.ask("About walruses")
    await bench.ask("/rename Sea life")
    await bench.ask("/new")
    assert await prompts_sent(bench) == []
    await choose(bench, "/sessions walruses", "Sea life: About walruses")
    assert len(bench.user.questions[-1].choices) == 1
    assert on_screen(bench) == await prompts_sent(bench) == ["About walruses"]


async def test_a_fork_becomes_the_current_session(bench):
    await bench.ask("One.")
    await bench.ask("Two.")
    await choose(bench, "/fork", "You: One.")
    assert on_screen(bench) == await prompts_sent(bench) == ["One."]
    assert len(await bench.command("session.list")) == 2


@pytest.mark.parametrize(("choice", "stays"), [(UNDO_FILES.label, False), (KEEP_FILES.label, True)])
async def test_going_back_starts_a_branch_and_the_old_one_stays(bench, model, project, choice, stays):
    await bench.ask("One.")
    model.script(calls("write_file", path="a", content="text\n"))
    await bench.ask("Two.")
    await choose(bench, "/back", "Two.", choice)
    assert (project / "a").exists() == stays
    assert bench.events(Notice)[-1].text.endswith("Back to before: Two.")
    assert bench.screen.input == "Two."
    assert on_screen(bench) == await prompts_sent(bench) == ["One."]
    await choose(bench, "/branches", "Two.")
    assert on_screen(bench) == await prompts_sent(bench) == ["One.", "Two."]


async def test_going_back_to_the_first_prompt_empties_the_conversation(bench):
    await bench.ask("One.")
    await choose(bench, "/back", "One.")
    assert await prompts_sent(bench) == []


async def test_going_back_asks_about_the_files_only_if_the_runs_left_behind_changed_some(bench, model):
    await bench.ask("One.")
    model.script(calls("write_file", path="a", content="text\n"))
    await bench.ask("Two.")
    await bench.ask("Three.")
    await choose(bench, "/back", "Three.")
    await choose(bench, "/back", "One.", UNDO_FILES.label)


@pytest.mark.parametrize("typed", ["/back", "/fork", "/delete", "/sessions", "/rename", "/import"])
async def test_dismissing_the_question_changes_nothing(bench, typed):
    await bench.ask("One.")
    await choose(bench, typed, None)
    assert await prompts_sent(bench) == ["One."]
    assert [each["title"] for each in await bench.command("session.list")] == ["One."]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_an_export_outlasts_the_deleted_session(bench, project, encoding):
    await bench.ask("Café?")
    await bench.ask("/export")
    await bench.ask("/export json")
    assert [name for name, _ in bench.user.shown] == ["session.md", "session.json"]
    (project / "my chat.json").write_text(bench.user.shown[-1][1], encoding)
    await choose(bench, "/delete", "Allow")
    assert await bench.command("session.list") == []
    await bench.ask("/import my chat.json")
    assert on_screen(bench) == await prompts_sent(bench) == ["Café?"]


@pytest.mark.parametrize(
    ("typed", "remedy"),
    [
        ("/back", "no messages yet"),
        ("/branches", "/back starts one"),
        ("/export out.md", "Use /export or /export json"),
        ("/import gone.json", "Cannot read gone.json"),
    ],
)
async def test_what_cannot_be_done_is_explained(bench, typed, remedy):
    await bench.command("session.new")
    assert remedy in (await bench.ask(typed)).error


async def test_with_no_session_the_commands_say_so(bench):
    for typed in ("/back", "/branches", "/fork", "/delete", "/rename x", "/export", "/continue"):
        assert "no session yet" in (await bench.ask(typed)).error


async def test_the_sessions_of_a_renamed_folder_are_offered(start_bench, project):
    await (await start_bench()).ask("About walruses")
    bench = await start_bench(roots=[project.rename(project.with_name("renamed"))])

    await choose(bench, "/sessions", "(in project, which is gone)")

    assert await prompts_sent(bench) == ["About walruses"]
    assert len(await bench.command("session.list")) == 1
