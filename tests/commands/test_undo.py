import sqlite3
import zlib
from contextlib import closing

import pytest
from lsprotocol import types

from ghostline_lsp.events import Notice
from ghostline_lsp.locations import data_folder, make_private
from ghostline_lsp.store.database import MIGRATIONS
from ghostline_lsp.user import Verdict
from tests.support import calls, eventually, says
from tests.support.sandbox import tree, write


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


async def test_another_server_undoes_a_run_or_a_session_that_is_named(start_bench, file):
    first, second = await start_bench(), await start_bench()
    await first.tool("edit_file", **change("a", "A"))
    run_id = first.project.workspace.runs[-1]
    await first.tool("edit_file", **change("c", "C"))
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
    assert "The user undid a run of yours: its changes to a.txt" in model.requests[-1].text


async def test_after_a_restart_the_projects_last_run_is_offered(
    start_editor, start_bench, model, file, tmp_path
):
    first = await start_bench()
    await first.tool("edit_file", **change("a", "A"))
    await first.tool("edit_file", **change("c", "C"))
    (elsewhere := tmp_path / "elsewhere").mkdir()
    await (await start_bench(roots=[elsewhere])).tool("write_file", path="other", content="stays\n")

    editor = await start_editor()
    editor.open("a.txt")
    await editor.act("Undo the last run", "a.txt")
    assert editor.text("a.txt") == "A\nb\nc\n"
    await editor.command("undo")
    assert editor.text("a.txt") == "a\nb\nc\n"
    assert (await editor.command("undo"))["text"] == "Nothing to undo."


async def test_a_resumed_session_is_told_of_files_that_changed_meanwhile(start_bench, model, file, project):
    first, gone = await start_bench(), project / "gone.txt"
    gone.write_text("x\n")
    await first.tool("read_file", path="gone.txt")
    await first.tool("edit_file", **change("a", "A"))
    await first.project.close_session(session := first.session_id)
    file.write_text("A\nb\nmine\n")
    gone.unlink()

    for _ in range(2):  # the second has no news
        later = await start_bench()
        later.project.current_session_id = session
        model.script(says("I see."))
        await later.ask("Go on.")
        told = model.requests[-1].text
        assert [told.count(part) for part in ("changed since you saw", "-c\n+mine", "gone.txt is gone")] == [
            1
        ] * 3
        assert "-a\n" not in told.partition("changed since you saw")[2]


async def test_a_run_that_the_first_release_stored_is_undone_and_redone(start_bench, project):
    """That release's rows for an edit, a rename and `rm gone; mkdir d; echo n > d/new`."""
    write(project, {"renamed": "B\n", "d/new": "n\n"})
    after = tree(project)
    rows = [
        ("text", "a", None, b"b\n", b"B\n", None),
        ("rename", "a", "renamed", None, None, None),
        ("folder", "d", None, None, b"", None),
        ("bytes", "d/new", None, None, b"n\n", None),
        ("bytes", "gone", None, b"\0old", None, 0o600),
    ]
    with closing(sqlite3.connect(make_private(data_folder()) / "ghostline.db")) as db, db:
        for script in sorted((MIGRATIONS / "1").iterdir()):
            db.executescript(script.read_text())
        db.execute("PRAGMA user_version = 1")
        db.execute(
            "INSERT INTO sessions (id, workspace, title, created, updated) VALUES ('s', ?, '', 0, 0)",
            [str(project)],
        )
        for kind, name, target, *contents, mode in rows:
            paths = [each and bytes(project / each) for each in (name, target)]
            db.execute(
                "INSERT INTO changes VALUES (NULL, 's', 'r', 0, 'made', ?, ?, ?, ?, ?, ?)",
                [kind, *paths, *(data and zlib.compress(data) for data in contents), mode],
            )
    bench = await start_bench()
    assert (await bench.command("undo"))["problems"] == []
    assert tree(project) == {"a": b"b\n", "gone": b"\0old"}
    await bench.command("redo")
    assert tree(project) == after


async def test_the_model_is_told_of_an_undo_in_words_also_after_a_restart(start_bench, model, project):
    (project / "a.txt").write_text("top\n" + "old\n" * 45)
    bench = await start_bench(wire="ollama", approval="auto")
    edit = {"old": "old", "new": "new", "all": True}
    model.script(
        calls("edit_file", path="a.txt", edits=[edit]), calls("write_file", path="b.txt", content="b")
    )
    model.otherwise = says("Done.")
    await bench.ask("Go.")
    await bench.command("undo")
    await bench.project.close_session(session_id := bench.session_id)
    (project / "a.txt").write_text("mine\ntop\n" + "old\n" * 45)

    later = await start_bench(wire="ollama")
    await later.command("session.resume", sessionId=session_id)
    await later.ask("And now?")
    told = model.requests[-1].said_by("user")[-1]
    assert "undid a run of yours: its changes to a.txt, b.txt are gone" in told
    assert "+mine" in told and "-new" not in told

    (project / "a.txt").write_text("more\ntop\n" + "old\n" * 45)
    await later.ask("And now?")
    assert model.requests[-1].text.count("undid a run") == 1
