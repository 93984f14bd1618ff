import pytest
from lsprotocol import types

from ghostline_lsp.events import Notice
from ghostline_lsp.user import Verdict
from tests.support import calls, eventually, says


def change(old, new):
    return {"path": "a.txt", "edits": [{"old": old, "new": new}]}


@pytest.fixture
def file(project):
    (project / "a.txt").write_text("a\nb\nc\n")
    return project / "a.txt"


async def test_undo_steps_back_run_by_run_and_redo_forward(bench, file):
    await bench.tool("edit_file", **change("a", "A"))
    await bench.tool("edit_file", **change("c", "C"))
    await bench.tool("read_file", path="a.txt")
    texts = []
    for prompt in ("/undo", "/undo", "/undo", "/redo", "/redo", "/redo"):
        await bench.ask(prompt)
        texts.append(file.read_text().replace("\n", ""))
    assert texts == ["Abc", "abc", "abc", "Abc", "AbC", "AbC"]
    assert bench.events(Notice)[-1].text == "Nothing to redo."


async def test_a_run_that_cannot_be_undone_shows_the_way_past_it(bench, file):
    await bench.tool("edit_file", **change("a", "A"))
    await bench.tool("edit_file", **change("c", "C"))
    file.write_text("A\nb\nmine\n")
    await bench.ask((await bench.command("undo"))["text"].partition("go on: ")[2])
    assert file.read_text() == "a\nb\nmine\n"


async def test_another_server_undoes_a_run_only_when_it_is_named(start_bench, file):
    first, second = await start_bench(), await start_bench()
    await first.tool("edit_file", **change("a", "A"))
    run_id = first.project.workspace.runs[-1]
    await first.tool("edit_file", **change("c", "C"))
    assert (await second.command("undo"))["text"] == "Nothing to undo."
    assert (await second.command("undo", runId=run_id))["restored"] == ["a.txt"]
    assert file.read_text() == "a\nb\nC\n"
    await second.command("undo", sessionId=first.session_id)
    assert file.read_text() == "a\nb\nc\n"


async def test_review_returns_at_once_and_reverts_what_is_not_kept(bench, file):
    await bench.tool("edit_file", **change("a\nb\nc", "A\nb\nC"))
    bench.user.verdict = lambda review: Verdict(frozenset({0}))
    assert await bench.command("review") == {"started": True}
    await eventually(lambda: "Reverted: 1." in str(bench.events(Notice)))
    assert file.read_text() == "A\nb\nc\n"


async def test_over_lsp_typing_survives_an_edit_and_its_undo_and_the_model_hears_of_both(start_editor, model):
    editor = await start_editor()
    editor.open("a.txt", "a\r\nb\r\n")
    apply = editor.apply

    def skip_as_neovim_does(edit):
        editor.apply = apply
        editor.type("a.txt", "in flight\r\n" + editor.text("a.txt"))
        return types.ApplyWorkspaceEditResult(True)

    def type_and_apply(prompt):
        editor.type("a.txt", editor.text("a.txt") + "in review\r\n")
        return "Apply"

    editor.apply, editor.choose = skip_as_neovim_does, type_and_apply
    model.script(calls("edit_file", **change("b", "B")), says("Done."), says("I see."))
    session = (await editor.ask("Go."))["sessionId"]
    assert editor.text("a.txt") == "in flight\r\na\r\nB\r\nin review\r\n"
    assert "+in review" in model.requests[-1].text

    await editor.command("undo")
    assert editor.text("a.txt") == "in flight\r\na\r\nb\r\nin review\r\n"
    await eventually(lambda: any("Not saved: a.txt." in message for message in editor.messages))
    await editor.ask("And now?", sessionId=session)
    assert "-B\n+b" in model.requests[-1].text
