from tests.simulation.editors import HELIX, NEOVIM
from tests.simulation.testing import TERMINAL, at_desk


@at_desk(NEOVIM)
async def test_the_model_hears_once_of_what_the_user_changed_and_never_of_its_own_edits(desk):
    path = await desk.open("a.txt", "a\nb\nc\n")
    await desk.read("a.txt")
    await desk.type(path, "c\n", "")
    await desk.edit(path, "a", "A")
    assert (await desk.seen.changes()).endswith("@@ -2,2 +2,1 @@\n b\n-c\n")
    assert await desk.seen.changes() == ""


@at_desk(HELIX)
async def test_the_model_hears_that_its_edit_was_undone(desk):
    path = desk.file("a.txt", "a\n")
    await desk.edit(path, "a", "b")
    await desk.type(path, "b", "a")
    assert "took back your last 1 edit of a.txt" in (told := await desk.seen.changes())
    assert "-b\n+a\n" in told


@at_desk(TERMINAL)
async def test_a_large_change_is_cut_and_a_deleted_file_is_named(desk):
    large, gone = desk.file("large", "a\n"), desk.file("gone", "a\n")
    await desk.read("large"), await desk.read("gone")
    large.write_text("b\n" * 10_000)
    gone.unlink()
    notice = await desk.seen.changes()
    assert len(notice) < 3_000
    assert "gone is gone" in notice
