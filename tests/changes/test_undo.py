from dataclasses import replace
from unittest.mock import patch

from lsprotocol import types

from ghostline_lsp.changes.pending.inline import InlineReview
from ghostline_lsp.changes.review import review_run
from ghostline_lsp.store.database import StoreError
from ghostline_lsp.store.journal import Change
from ghostline_lsp.user import Verdict
from tests.simulation.desk import Desk
from tests.simulation.editors import EGLOT, HELIX, NAIVE, NEOVIM, PLUGIN, STOCK
from tests.simulation.testing import TERMINAL, at_desk


async def files(desk):
    paths = {path for path in desk.root.rglob("*") if path.is_file()} | set(await desk.workspace.overlays())
    return {desk.workspace.label(path): (await desk.workspace.read(path)).text for path in paths}


@at_desk(*STOCK, PLUGIN, NAIVE, replace(NEOVIM, closed_files="hide"), TERMINAL)
async def test_a_whole_run_is_undone_and_redone(desk):
    desk.file("edited", "a\n"), desk.file("moved", "m\n")
    deleted = desk.file("deleted", b"caf\xe9\r\n")
    deleted.chmod(0o750)
    before = await files(desk)
    await desk.edit("edited", "a", "b")
    await desk.edit("edited", "b", "c")
    await desk.call("write_file", path="new/file", content="n\n")
    await desk.call("rename_file", old_path="moved", new_path="sub/there")
    await desk.edit("sub/there", "m", "M")
    await desk.call("delete_file", path="deleted")
    after = await files(desk)
    assert after == {"edited": "c\n", "new/file": "n\n", "sub/there": "M\n"}

    assert (await desk.undo()).problems == []
    assert await files(desk) == before
    assert (deleted.read_bytes(), deleted.stat().st_mode & 0o777) == (b"caf\xe9\r\n", 0o750)
    assert not [path for path in desk.root.iterdir() if path.is_dir()]
    assert (await desk.redo()).problems == []
    assert await files(desk) == after
    assert (await desk.undo()).problems == []
    assert await files(desk) == before


@at_desk(*STOCK, PLUGIN)
async def test_undo_keeps_what_the_user_did_before_between_and_since(desk):
    path = await desk.open("a.txt", "one\ntwo\nthree\n")
    await desk.type(path, "one", "before\none")
    await desk.edit(path, "one", "ONE")
    await desk.type(path, "two", "two between")
    await desk.edit(path, "three", "THREE")
    await desk.type(path, "THREE", "THREE since")
    desk.file("theirs", "new\n")
    assert (await desk.undo()).text == "Undid the run's changes to a.txt."
    assert await files(desk) == {"a.txt": "before\none\ntwo between\nthree since\n", "theirs": "new\n"}


@at_desk(HELIX)
async def test_a_hunk_that_the_user_has_changed_is_left_and_reported(desk):
    path = await desk.open("a.txt", "a\nb\nc\n")
    await desk.edit(path, "a", "A", "c", "C")
    await desk.type(path, "C", "mine")
    assert "Line 3 now reads:\nmine" in (await desk.undo()).text
    assert desk.editor.text(path) == "a\nb\nmine\n"


@at_desk(HELIX, EGLOT)
async def test_a_created_file_that_the_user_has_added_to_keeps_their_lines(desk):
    await desk.call("write_file", path="new", content="a\n")
    await desk.type(desk.root / "new", "a\n", "a\nmine\n")
    await desk.undo()
    assert await files(desk) == {"new": "mine\n"}


@at_desk(TERMINAL)
async def test_undo_overwrites_nothing_that_has_taken_an_old_name(desk):
    desk.file("deleted", "d\n"), desk.file("moved", "m\n")
    await desk.call("delete_file", path="deleted")
    await desk.call("rename_file", old_path="moved", new_path="there")
    desk.file("deleted", "mine\n"), desk.file("moved", "mine\n")
    assert len((await desk.undo()).problems) == 2
    assert await files(desk) == {"deleted": "mine\n", "moved": "mine\n", "there": "m\n"}


@at_desk(HELIX)
async def test_an_undo_that_the_editor_refuses_can_be_tried_again(desk):
    path = await desk.open("a.txt", "a\n")
    await desk.edit(path, "a", "b")
    desk.editor.before_edit = lambda: types.ApplyWorkspaceEditResult(False)
    assert (await desk.undo()).text.startswith("No file was changed.")
    await desk.undo()
    assert desk.editor.text(path) == "a\n"


@at_desk(NEOVIM)
async def test_after_a_restart_the_journal_is_checked_against_the_files(desk):
    saved, half, discarded = (desk.file(name, "x\nx\n") for name in ("saved", "half", "discarded"))
    for path in (saved, half, discarded):
        await desk.edit(path, "x\nx\n", "x\nx\nx\n")
    desk.editor.save(half)
    await desk.settle()
    for path in (saved, half, discarded):
        await desk.edit(path, "x\nx\nx\n", "x\nx\nx\nx\n")
    desk.editor.save(saved)
    await desk.call("write_file", path="new", content="never saved\n")

    later = Desk(desk.root, desk.workspace.database, NEOVIM)
    later.journal = desk.journal
    report = await later.undo()
    assert (report.problems, "discarded" in report.restored) == ([], False)
    assert await files(later) == dict.fromkeys(["saved", "half", "discarded"], "x\nx\n")


@at_desk(NEOVIM, TERMINAL)
async def test_a_commands_work_is_undone(desk):
    changes = {
        "formatted": (b"a=1\n\nb\n", b"a = 1\n\nb\n"),
        "converted": (b"a\r\n", b"a\n"),
        "binary": (b"\0old", b"\0new"),
        "made": (None, b"out\n"),
        "removed": (b"\0gone", None),
    }
    for name, (before, after) in changes.items():
        if after:
            desk.file(name, after)
        await desk.edits.record(Change("bytes", desk.root / name, before, after, mode=0o644))
    desk.file("formatted", "a = 1\n\nb\nmine\n")
    assert (await desk.undo()).problems == []
    assert await desk.read("formatted") == "a=1\n\nb\nmine\n"
    left = {path.name: path.read_bytes() for path in desk.root.iterdir() if path.name != "formatted"}
    assert left == {"converted": b"a\r\n", "binary": b"\0old", "removed": b"\0gone"}


@at_desk(*STOCK, PLUGIN)
async def test_a_formatters_work_that_no_editor_has_loaded_is_undone_on_the_disk(desk):
    paths = closed, clean, typed, reloaded = [desk.root / name for name in ("a", "b", "c", "d")]
    for path in paths[1:]:
        await desk.open(path, "x=1\ny\n")
    await desk.type(typed, "y", "mine")
    for path in paths:
        desk.file(path, "x = 1\ny\n")
        await desk.edits.record(Change("bytes", path, b"x=1\ny\n", b"x = 1\ny\n"))
    await desk.type(reloaded, "x=1", "x = 1")
    assert (await desk.undo()).problems == []
    assert [path.read_text() for path in (closed, clean, typed)] == ["x=1\ny\n"] * 3
    assert await desk.workspace.overlays() == {typed: "x=1\nmine\n", reloaded: "x=1\ny\n"}
    assert len(desk.editor.edits) == 1


@at_desk(*STOCK)
async def test_an_edit_back_to_what_a_stale_buffer_holds_counts_as_made(desk):
    path = await desk.open("a", "old\n")
    desk.file("a", "new\n")
    assert (await desk.edit(path, "new", "old")).text == "Edited a (+1 −1)."
    assert await desk.workspace.overlays() == {path: "old\n"}


@at_desk(NEOVIM, TERMINAL)
async def test_a_run_is_reviewed_afterwards_hunk_by_hunk(desk):
    desk.file("a", "a\nb\nc\n"), desk.file("deleted", "d\n")
    await desk.edit("a", "a", "A", "c", "C")
    await desk.call("rename_file", old_path="a", new_path="b")
    await desk.call("write_file", path="new", content="n\n")
    await desk.call("delete_file", path="deleted")
    desk.user.decide = lambda review: Verdict(frozenset({1}))
    report = await review_run(desk.workspace, desk.user, desk.journal, InlineReview(desk.workspace, bool))
    assert report.text == "Hunks kept: 1. Reverted: 3."
    assert all(review.applied for review in desk.user.reviews)
    assert await files(desk) == {"b": "a\nb\nC\n", "deleted": "d\n"}
    assert (await desk.undo()).problems == []
    assert await files(desk) == {"a": "a\nb\nc\n", "deleted": "d\n"}


@at_desk(HELIX)
async def test_a_review_leaves_out_the_users_typing_and_dismissing_it_reverts_nothing(desk):
    path = await desk.open("a", "a\nb\n")
    await desk.edit(path, "a", "A")
    await desk.type(path, "b", "mine")
    desk.user.decide = lambda review: None
    await review_run(desk.workspace, desk.user, desk.journal, InlineReview(desk.workspace, bool))
    assert (desk.user.reviews[0].before, desk.editor.text(path)) == ("a\nmine\n", "A\nmine\n")


@at_desk(NEOVIM, TERMINAL)
async def test_a_file_that_the_user_has_renamed_is_named_and_can_be_undone_once_it_is_back(desk):
    path = desk.file("a", "old\n")
    await desk.edit(path, "old", "new")
    if desk.workspace.editor.buffer(path):
        desk.editor.save(path)
        await desk.settle()
    path.rename(away := path.with_name("b"))
    assert "a was left as it is. It has been renamed or deleted since" in (await desk.undo()).text
    away.rename(path)
    await desk.undo()
    assert await files(desk) == {"a": "old\n"}


@at_desk(TERMINAL)
async def test_the_report_names_what_was_removed_and_what_was_not_found(desk):
    for name in ("new", "renamed"):
        await desk.call("write_file", path=name, content="n\n")
    (desk.root / "renamed").rename(desk.root / "mine")
    assert (await desk.undo()).text.splitlines()[1:] == [
        "Removed, and kept for /redo: new.",
        "Not found, so not removed (deleted or renamed since): renamed.",
    ]


@at_desk(NEOVIM, PLUGIN)
async def test_a_deleted_line_that_the_user_restored_and_edited_is_not_doubled(desk):
    path = await desk.open("a.py", "a = 0\nlimit = 10\nb = 0\n")
    await desk.edit(path, "limit = 10\n", "")
    await desk.type(path, "b = 0", "limit = 20\nb = 0")
    await desk.undo()
    assert desk.editor.text(path) == "a = 0\nlimit = 20\nb = 0\n"


@at_desk(NEOVIM)
async def test_a_file_of_one_blank_line_that_has_come_to_look_empty_is_undone(desk):
    path = await desk.open("a.py", "b\n")
    await desk.edit(path, "b", "")
    desk.editor.close(path)
    path.write_text("")
    await desk.settle()
    await desk.undo()
    assert await desk.read("a.py") == "b\n"


@at_desk(TERMINAL)
async def test_with_a_full_store_nothing_is_removed_or_written_over(desk):
    desk.file("old", "o\n")
    await desk.edit("old", "o", "O")
    await desk.call("write_file", path="new", content="n\n")
    made = await files(desk)
    with patch.object(desk.workspace.database, "transact", side_effect=StoreError("The disk is full.")):
        assert (await desk.undo()).problems == ["The rest was left as it is. The disk is full."]
        assert (await desk.call("delete_file", path="old")).status == "error"
        assert (await desk.edit("old", "O", "lost")).status == "error"
    assert await files(desk) == made
    await desk.undo()
    assert await files(desk) == {"old": "o\n"}
