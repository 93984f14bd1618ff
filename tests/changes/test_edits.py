import asyncio

import pytest

from ghostline_lsp.user import Verdict
from tests.simulation.desk import accept_all
from tests.simulation.editors import HELIX, NEOVIM, PLUGIN, STOCK
from tests.simulation.testing import TERMINAL, at_desk


def while_reviewing(desk, act):
    desk.user.decide = lambda review: (act(), accept_all(review))[1]


@at_desk(*STOCK, PLUGIN)
async def test_typing_during_the_review_is_kept(desk):
    path = await desk.open("a.txt", "f(one, two)\nend\n")
    while_reviewing(desk, lambda: desk.editor.type(path, "f(one", "top\nf(mine"))
    result = await desk.edit(path, "two", "its", review=True)
    assert (desk.editor.text(path), result.summary) == ("top\nf(mine, its)\nend\n", "+1 −1")


@at_desk(*STOCK, PLUGIN)
async def test_on_a_conflict_nothing_lands_and_the_model_sees_the_users_text(desk):
    path = await desk.open("a.txt", "x = 1\n\ny = 1\n")
    while_reviewing(desk, lambda: desk.editor.type(path, "x = 1", "x = 3"))
    result = await desk.edit(path, "x = 1", "x = 2", "y = 1", "y = 2", review=True)
    assert "Line 1 now reads:\nx = 3" in result.text
    assert desk.editor.text(path) == "x = 3\n\ny = 1\n"


@at_desk(TERMINAL)
async def test_a_change_on_the_disk_during_the_review_is_kept(desk):
    path = desk.file("a.txt", "a\r\nb\r\n")
    while_reviewing(desk, lambda: desk.file("a.txt", "a\r\nb\r\nmine\r\n"))
    await desk.edit(path, "a", "A", review=True)
    assert path.read_bytes() == b"A\r\nb\r\nmine\r\n"


@at_desk(NEOVIM)
async def test_only_accepted_hunks_land_and_the_model_hears_of_the_rest(desk):
    path = desk.file("a.txt", "a\nb\nc\n")
    desk.user.decide = lambda review: Verdict(frozenset({1}), {0: "a is fine"})
    result = await desk.edit(path, "a", "A", "c", "C", review=True)
    assert desk.editor.text(path) == "a\nb\nC\n"
    assert "rejected this hunk, so it was not applied. a is fine\n@@ -1,2 +1,2 @@\n-a\n+A" in result.text


@pytest.mark.parametrize("verdict", [None, Verdict()])
@at_desk(NEOVIM)
async def test_a_rejected_edit_does_not_even_open_the_file(desk, verdict):
    desk.user.decide = lambda review: verdict
    assert "rejected" in (await desk.edit(desk.file("a.txt", "a\n"), "a", "b", review=True)).text
    assert not desk.editor.buffers


@at_desk(NEOVIM)
async def test_one_answer_can_apply_the_rest_of_the_run_but_not_of_the_next(desk):
    desk.user.decide = lambda review: Verdict(frozenset({0}), rest=True)
    await asyncio.gather(
        *(desk.call("write_file", True, path=f"{n}/a.txt", content="a\n") for n in range(12))
    )
    await desk.call("create_directory", True, path="more")
    assert (len(desk.user.reviews + desk.user.questions), len(desk.edits.changed)) == (1, 12)
    desk.new_run()
    await desk.edit("0/a.txt", "a", "b", review=True)
    assert len(desk.user.reviews) == 2


@at_desk(*STOCK, PLUGIN, TERMINAL)
async def test_edits_to_one_file_at_once_all_land(desk):
    path = desk.file("a.txt", "a\nb\nc\n")
    await asyncio.gather(*(desk.edit(path, old, f"{old}\n{old.upper()}") for old in "abc"))
    assert await desk.read("a.txt") == "a\nA\nb\nB\nc\nC\n"


@pytest.mark.parametrize("latency", [0.1, 5])
@at_desk(HELIX)
async def test_an_edit_that_lands_after_a_cancel_can_be_undone(desk, latency):
    path = await desk.open("a.txt", "a\n")
    desk.editor.down.latency = latency
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(desk.edit(path, "a", "b"), 0.05)
    assert asyncio.get_running_loop().time() < 3
    await asyncio.sleep(10)
    assert desk.editor.text(path) == "b\n"
    await desk.undo()
    assert desk.editor.text(path) == "a\n"


@pytest.mark.parametrize(
    ("name", "text", "old", "new", "line"),
    [
        ("a.py", "def f():\n    pass\n", "    pass", "pass", 2),
        ("a.js", "let a = 1;\nf(a);\n", "f(a)", "f(a", 2),
        ("a.json", '{\n"a": 1\n}\n', "1", "1 2", 2),
        ("a.toml", "a = 1\nb = 2\n", "2", "", 2),
        ("a.py", "a = 1\ndef f(:\n", "a = 1", "a = (]", 1),
        ("a.py", "a = 1\ndef f(:\n", "a = 1", "a = 1\nb = 2", None),
        ("a.py", "a = (]\ndef f(:\n", "(]", "1", None),
        ("a.py", "a = 1\n", "1", "'\\d' is 1", None),
        ("a.txt", "a\n", "a", "(", None),
    ],
)
@at_desk(TERMINAL)
async def test_the_model_hears_only_of_syntax_errors_that_it_added(desk, name, text, old, new, line):
    result = await desk.edit(desk.file(name, text), old, new)
    assert (f"syntax error at line {line}:" in result.text) if line else "syntax" not in result.text


@at_desk(PLUGIN)
async def test_only_buffers_with_nothing_but_the_agents_changes_are_saved(desk):
    its, shared, moved = [await desk.open(name, "a\nb\nc\n") for name in ("its", "shared", "moved")]
    for path in (its, shared, moved):
        await desk.edit(path, "a", "A")
    desk.editor.type(shared, "b", "typed")
    moved.write_text("a\nb\nother branch\n")
    assert set(await desk.edits.save()) == {shared, moved}
    assert (its.read_text(), shared.read_text()) == ("A\nb\nc\n", "a\nb\nc\n")
    assert await desk.edits.save_all([shared]) == []
    assert shared.read_text() == "A\ntyped\nc\n"


@at_desk(PLUGIN, NEOVIM)
async def test_nothing_is_saved_when_told_never_or_without_a_plugin(desk):
    desk.new_run(save="never" if desk.editor.habits.plugin else "agent")
    path = desk.file("a.txt", "a\n")
    await desk.edit(path, "a", "b")
    assert (await desk.edits.save(), path.read_text()) == ([path], "a\n")


@at_desk(PLUGIN)
async def test_a_save_hooks_changes_belong_to_the_run(desk):
    path = await desk.open("a.txt", "x=1\ny=1\n")
    desk.editor.on_save = lambda text: text.replace("=", " = ")
    await desk.edit(path, "x=1", "x=2")
    await desk.edits.save()
    assert (
        await desk.edits.diff() == "--- a/a.txt\n+++ b/a.txt\n@@ -1,2 +1,2 @@\n-x=1\n-y=1\n+x = 2\n+y = 1\n"
    )
    await desk.undo()
    assert desk.editor.text(path) == "x=1\ny=1\n"
