import json
import subprocess

import pytest

from ghostline_lsp.changes.pending import tracker
from ghostline_lsp.changes.pending.files import from_json
from ghostline_lsp.changes.pending.inline import Choice
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import Done, Notice
from ghostline_lsp.user import Answer, Verdict
from ghostline_lsp.workspace import origins
from tests.support import needs

BASE = "x = 1\n\n\ndef f(a):\n    return a\n\n\ny = 1\n"
BOTH = ("x = 1", "x = 2", "y = 1", "y = 2")
EDITED = BASE.replace("= 1", "= 2")
THREE = "one = 1\ntwo = 2\nthree = 3\n"


@pytest.fixture
async def edited(desk):
    desk.open("a.py", BASE)
    await desk.edit("a.py", *BOTH)
    return desk


def git(root, *arguments):
    who = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    subprocess.run([needs("git"), *who, *arguments], cwd=root, check=True, capture_output=True)


async def test_an_edit_lands_unasked_and_is_saved_once_all_of_it_is_decided(edited):
    assert (edited.text("a.py"), edited.on_disk("a.py")) == (EDITED, BASE)
    assert not edited.bench.user.reviews + edited.bench.user.questions
    assert await edited.hunks() == [(0, 1, "x = 1\n"), (7, 1, "y = 1\n")]

    await edited.keep("a.py", 0)
    assert (await edited.hunks(), edited.on_disk("a.py")) == ([(7, 1, "y = 1\n")], BASE)
    await edited.reject("a.py", 7)
    assert (await edited.hunks(), edited.on_disk("a.py")) == ([], BASE.replace("x = 1", "x = 2"))


async def test_typing_is_never_pending_and_never_saved(edited):
    ids = [hunk.id for hunk in await edited.inline.hunks()]
    assert await edited.type("a.py", "x = 2", "import os\nx = 2  # why") == [
        (1, 1, "x = 1  # why\n"),
        (8, 1, "y = 1\n"),
    ]
    await edited.edit("a.py", "return a", "return -a")
    assert [hunk.id for hunk in await edited.inline.hunks()][2] == ids[1]

    await edited.reject()
    assert edited.text("a.py") == BASE.replace("x = 1", "import os\nx = 1  # why")
    assert edited.on_disk("a.py") == BASE


async def test_the_users_lines_in_a_new_file_stay_and_they_are_told(desk):
    await desk.bench.tool("write_file", path="new.py", content=THREE)
    await desk.type("new.py", "two = 2\n", "mine\ntwo = 22\n")
    assert [hunk.typed for hunk in await desk.inline.hunks()] == [(1, 2)]

    outcome = await desk.reject()
    assert desk.text("new.py") == "mine\ntwo = 22\n"
    assert outcome.problems == ["new.py:2 stays, since you rewrote part of it."]
    assert await desk.hunks() == []


@pytest.mark.parametrize("approval", ["write", "auto"])
async def test_rejecting_a_new_file_removes_it_and_taking_that_back_restores_it(start_desk, approval):
    desk = await start_desk(approval=approval)
    await desk.bench.tool("write_file", path="new.py", content=THREE)
    await desk.reject()
    assert not await desk.bench.project.workspace.exists(desk.root / "new.py")

    await desk.take_back()
    assert (desk.text("new.py"), await desk.hunks()) == (THREE, [(0, 3, "")])


@pytest.mark.parametrize(("by_a_save", "left"), [(True, "x\n"), (False, "x\n    y=2\n")])
async def test_indentation_is_the_users_only_if_they_typed_it(desk, monkeypatch, by_a_save, left):
    monkeypatch.setattr(origins, "SAVE_SECONDS", 1000 if by_a_save else 0)
    desk.open("a.txt", "x\n")
    await desk.edit("a.txt", "x\n", "x\n  y=2\n")
    await desk.type("a.txt", "  y=2", "    y=2")
    desk.editor.save(desk.root / "a.txt")

    await desk.reject()
    assert desk.text("a.txt") == left


async def test_a_save_keeps_nothing_and_auto_saves_what_is_pending(start_desk):
    desk = await start_desk(approval="auto")
    desk.open("a.py", BASE)
    await desk.edit("a.py", *BOTH)
    assert (desk.on_disk("a.py"), len(await desk.hunks())) == (EDITED, 2)
    await desk.reject()
    assert desk.on_disk("a.py") == BASE


async def test_a_hunk_sleeps_while_its_text_is_gone(edited):
    assert await edited.type("a.py", "x = 2", "x = 1") == [(7, 1, "y = 1\n")]
    assert "-x = 2" in await edited.heard()
    assert len(await edited.type("a.py", "x = 1", "x = 2")) == 2

    assert await edited.type("a.py", EDITED, "another branch\n") == []
    assert (await edited.reject()).text == "No hunk is pending."
    assert edited.text("a.py") == "another branch\n"


async def test_decisions_are_taken_back_in_turn_even_after_another_edit(edited):
    await edited.keep("a.py", 0)
    await edited.reject("a.py", 7, "Not y.")
    await edited.edit("a.py", "def f(a):", "# New.\ndef f(a):")
    await edited.take_back()
    await edited.take_back()
    assert await edited.hunks() == [(0, 1, "x = 1\n"), (3, 1, ""), (8, 1, "y = 1\n")]
    assert "took back their rejection in a.py" in await edited.heard()
    with pytest.raises(GhostlineError, match="no decision"):
        await edited.take_back()


async def test_a_reject_that_the_editor_undoes_never_reaches_the_model(edited):
    await edited.reject("a.py", 7, "Not y.")
    assert len(await edited.type("a.py", "y = 1", "y = 2")) == 2
    assert "rejected" not in await edited.heard()


async def test_reasons_and_comments_reach_the_model_together_and_once(edited):
    await edited.reject("a.py", 0, "x is a constant.")
    await edited.inline.comment(None, edited.root / "a.py", 4, "Negate this.")
    heard = await edited.heard()
    assert "Their reason: x is a constant.\n--- a/a.py" in heard
    assert "a.py:5\n> return a\nNegate this." in heard
    assert "<review>" not in await edited.heard()


async def test_a_stale_id_or_an_empty_place_decides_nothing(edited):
    first = (await edited.inline.hunks())[0]
    await edited.edit("a.py", "x = 2", "x = 3")
    with pytest.raises(GhostlineError, match="has changed"):
        await edited.inline.keep(edited.bench.project.settings, Choice(ids=[first.id]))
    with pytest.raises(GhostlineError, match="no pending hunk at the cursor"):
        await edited.reject("a.py", 3)
    assert await edited.hunks() == [(0, 1, "x = 1\n"), (7, 1, "y = 1\n")]


async def test_the_next_hunk_is_found_across_files_and_round_the_end(edited):
    edited.open("b.py", "a\nb\n")
    await edited.edit("b.py", "b\n", "")

    async def following(name, line, backward=False):
        hunk = await edited.inline.following(edited.root / name, line, backward=backward)
        return hunk.path.name, hunk.start

    assert [await following(*place) for place in [("a.py", 0), ("a.py", 7), ("b.py", 0)]] == [
        ("a.py", 7),
        ("b.py", 1),
        ("a.py", 0),
    ]
    assert [await following("a.py", line, True) for line in (0, 7)] == [("b.py", 1), ("a.py", 0)]


async def test_pending_text_follows_a_rename_which_still_asks(edited):
    await edited.bench.tool("rename_file", old_path="a.py", new_path="b.py")
    assert [each.title for each in edited.bench.user.questions] == ["Rename a.py to b.py?"]
    assert {hunk.path.name for hunk in await edited.inline.hunks()} == {"b.py"}
    await edited.reject()
    assert edited.text("b.py") == BASE


@pytest.mark.parametrize(
    "settings", [{"review": "before"}, {"approval": "all"}, {"rules": {"ask": ["edit_file(a.py)"]}}]
)
async def test_some_settings_have_the_edit_reviewed_first(start_desk, settings):
    desk = await start_desk(**settings)
    desk.open("a.py", BASE)
    await desk.edit("a.py", *BOTH)
    assert len(desk.bench.user.reviews) == 1


async def test_an_edit_past_the_limit_is_reviewed_first(desk, monkeypatch):
    monkeypatch.setattr(tracker, "MAX_CHARS", 10)
    desk.open("a.py", BASE)
    await desk.edit("a.py", *BOTH)
    [review] = desk.bench.user.reviews
    assert review.title.endswith("(past the limit for pending hunks)") and not await desk.hunks()


@pytest.mark.parametrize(("agrees", "reviews"), [(True, 0), (False, 2)])
async def test_with_auto_save_the_user_is_asked_once(desk, agrees, reviews):
    desk.inline.autosave = True
    if not agrees:
        desk.bench.user.answer = lambda question: Answer()
    desk.open("a.py", BASE)
    await desk.edit("a.py", *BOTH[:2])
    await desk.edit("a.py", *BOTH[2:])
    assert (len(desk.bench.user.questions), len(desk.bench.user.reviews)) == (1, reviews)


async def test_what_a_command_changed_is_pending_and_can_be_restored(start_desk, sandbox):
    desk = await start_desk(approval="auto")
    files = {"a.py": b"x = 1\r\ny = 1\r\n", "gone.txt": b"notes\n", "logo.bin": b"\0old"}
    for name, data in files.items():
        (desk.root / name).write_bytes(data)
    line = r"sed -i s/x/z/ a.py; unlink gone.txt; printf '\0new' > logo.bin; echo made > made.txt"
    await desk.bench.tool("run_command", command=line)
    assert [(hunk.path.name, hunk.kind, hunk.removed) for hunk in await desk.inline.hunks()] == [
        ("a.py", "text", "x = 1\n"),
        ("gone.txt", "deleted", ""),
        ("logo.bin", "binary", ""),
        ("made.txt", "text", ""),
    ]

    assert not (await desk.reject()).problems
    assert {path.name: path.read_bytes() for path in desk.root.iterdir()} == files


def tree(root):
    return {str(path.relative_to(root)): path.read_text() for path in root.rglob("*.txt")}


@pytest.mark.parametrize(
    "lines",
    [
        ["mv old new"],
        ["mv old new", "sed -i s/one/1/ new/one.txt; unlink new/in/two.txt"],
        ["sed -i s/one/1/ old/one.txt", "mv old new", "mv new newer"],
        ["mv old new", "mv new/in out"],
        ["mv old/in out", "mv old new"],
    ],
)
async def test_a_folder_that_a_command_moved_is_pending(start_desk, sandbox, lines):
    desk = await start_desk(approval="auto")
    (desk.root / "old/in").mkdir(parents=True)
    (desk.root / "old/one.txt").write_text("one\n")
    (desk.root / "old/in/two.txt").write_text("two\n")
    before = tree(desk.root)
    for line in lines:
        await desk.bench.tool("run_command", command=line)
    assert ("old", "moved") in [(hunk.path.name, hunk.kind) for hunk in await desk.inline.hunks()]
    count = len(await desk.hunks())

    assert not (await desk.reject()).problems
    assert (tree(desk.root), await desk.hunks()) == (before, [])
    assert not (await desk.take_back()).problems
    assert len(await desk.hunks()) == count
    assert not (desk.root / "old").exists()


async def test_committing_a_move_keeps_it(start_desk, sandbox):
    desk = await start_desk(approval="auto")
    (desk.root / "old").mkdir()
    (desk.root / "old/one.txt").write_text("one\n")
    git(desk.root, "init")
    git(desk.root, "add", ".")
    git(desk.root, "commit", "-m", "Start")
    await desk.bench.tool("run_command", command="mv old new")
    assert len(await desk.hunks()) == 1
    [move] = desk.inline.pending.files.values()
    assert from_json(json.loads(json.dumps(move.to_json()))) == move
    git(desk.root, "add", ".")
    git(desk.root, "commit", "-m", "Move")
    assert await desk.hunks() == []


async def test_committing_a_hunk_keeps_it(edited):
    git(edited.root, "init")
    (edited.root / "a.py").write_text(BASE.replace("x = 1", "x = 2"))
    git(edited.root, "add", ".")
    git(edited.root, "commit", "-m", "Change x")
    assert await edited.hunks() == [(7, 1, "y = 1\n")]


async def test_undo_takes_back_pending_hunks_and_redo_wakes_them(edited):
    await edited.bench.command("undo")
    assert (edited.text("a.py"), await edited.hunks()) == (BASE, [])
    await edited.bench.command("redo")
    assert (len(await edited.hunks()), edited.on_disk("a.py")) == (2, BASE)


async def test_a_buffer_that_was_closed_unsaved_can_be_recovered(edited):
    edited.editor.close(edited.root / "a.py")
    assert await edited.hunks() == []
    assert edited.on_disk("a.py") == BASE
    await edited.bench.ask("/recover")
    assert (edited.text("a.py"), len(await edited.hunks())) == (EDITED, 2)


async def test_a_run_that_leaves_hunks_does_not_warn_that_they_are_unsaved(edited):
    [done] = edited.bench.events(Done)
    assert (done.unsaved, done.line) == (("a.py",), "Done. To keep or reject: hunks in 1 file.")


async def test_reviewing_a_run_decides_its_pending_hunks_and_passes_on_the_reason(edited):
    edited.bench.user.verdict = lambda review: Verdict(frozenset({0}), {1: "y is a constant."})
    await edited.bench.ask("/review")
    assert (await edited.hunks(), edited.on_disk("a.py")) == ([], BASE.replace("x = 1", "x = 2"))
    assert "Their reason: y is a constant.\na.py\n@@" in await edited.heard()


async def write(desk, name, *texts):
    for text in texts:
        if (desk.root / name).exists():
            await desk.bench.tool("read_file", path=name)
        await desk.bench.tool("write_file", path=name, content=text)


@pytest.mark.parametrize(
    "texts",
    [
        ("a\n", "a"),
        ("a\nb", "b", "b\nb\n"),
        ("a\nb\n", "c\nb", "c\nb\nd"),
        ("a\nb\nc\nd\ne\n", "x\nb\nc\nd\ne"),
        ("a\n", "b", ""),
    ],
)
async def test_a_reject_restores_the_final_newline_after_any_edits(desk, texts):
    desk.open("a.txt", texts[0])
    await write(desk, "a.txt", *texts[1:])

    await desk.reject()
    assert (desk.text("a.txt"), await desk.hunks()) == (texts[0], [])


@pytest.mark.parametrize("texts", [("",), ("", "a\n"), ("a\n", ""), ("a\n", "", "b\n")])
async def test_a_new_file_is_pending_even_while_it_is_empty(start_desk, texts):
    desk = await start_desk(approval="auto")
    await write(desk, "new.txt", *texts)
    assert len(await desk.hunks()) == 1

    await desk.reject()
    assert not (desk.root / "new.txt").exists()


async def test_an_undo_among_repeated_lines_leaves_the_earlier_runs_hunks_exact(desk):
    base = "x\n\nd\nb\nd\nx\ntop\nend\n\n\n"
    desk.open("a.txt", base)
    await write(desk, "a.txt", "top\nend\n\ne\nb\n", "e\na\ne\ntop\nend\ne\nb\n}\nb\n")
    await desk.bench.command("undo")

    await desk.reject()
    assert desk.text("a.txt") == base


async def test_the_undo_of_what_was_kept_is_not_pending(desk):
    desk.open("a.txt", "a\nb\nc\nd\ne\n")
    await write(desk, "a.txt", "A\nb\nc\nd\nE\n")
    await desk.keep("a.txt", 0)

    await desk.bench.command("undo")
    assert (desk.text("a.txt"), await desk.hunks()) == ("a\nb\nc\nd\ne\n", [])


async def test_auto_saves_after_each_decision(start_desk):
    desk = await start_desk(approval="auto")
    desk.open("a.txt", "a\nb\nc\n")
    await write(desk, "a.txt", "A\nb\nC\n")

    await desk.reject("a.txt", 0)
    assert desk.on_disk("a.txt") == "a\nb\nC\n"
    await desk.take_back()
    assert desk.on_disk("a.txt") == "A\nb\nC\n"


async def test_what_a_command_changed_past_the_limit_is_named(start_desk, sandbox, monkeypatch):
    monkeypatch.setattr(tracker, "MAX_FILES", 2)
    desk = await start_desk(approval="auto")
    await desk.bench.tool("run_command", command="for name in a b c; do echo 1 > $name.txt; done")
    [left] = {"a.txt", "b.txt", "c.txt"} - {hunk.path.name for hunk in await desk.inline.hunks()}
    notices = [each.text for each in desk.bench.events(Notice)]
    assert notices == [f"Too many or too large to keep or reject: {left}. /undo takes back the whole run."]
