"""One change of several files."""

import pytest

from ghostline_lsp.changes.planned import Delete, Edit, Rename
from ghostline_lsp.errors import GhostlineError
from tests.simulation.desk import accept_all
from tests.simulation.editors import PLUGIN
from tests.simulation.testing import TERMINAL, at_desk


def change_of_four(desk, review=False):
    a, b, c, d = (desk.file(name, "old\n") for name in "abcd")
    return [
        Delete(d, review),
        Edit(desk.root / "new", None, "made\n", review),
        Edit(a, "old\n", "new\n", review),
        Rename(a, desk.root / "moved", review),
        Edit(b, "old\n", "new\n", review),
        Edit(c, "old\n", "new\n", review),
    ]


async def texts(desk):
    found = {name: await desk.workspace.find(desk.root / name) for name in (*"abcd", "new", "moved")}
    return {name: each.text.strip() for name, each in found.items() if each}


@at_desk(PLUGIN, TERMINAL)
async def test_it_is_reviewed_together_and_undone_as_one(desk):
    report = await desk.edits.change(change_of_four(desk, review=True), desk.seen)
    assert await texts(desk) == {"b": "new", "c": "new", "new": "made", "moved": "new"}
    assert (report.added, report.removed, await desk.seen.changes()) == (4, 3, "")
    assert [each.title for each in desk.user.questions] == [
        "Make these 2 changes? Delete d; Rename a to moved"
    ]
    assert [each.series.number for each in desk.user.reviews] == [1, 2, 3, 4]
    await desk.undo()
    assert await texts(desk) == dict.fromkeys("abcd", "old")


@at_desk(TERMINAL)
async def test_it_is_checked_whole_before_anything_is_asked(desk):
    changes = change_of_four(desk, review=True)
    desk.file("c", "mine\n")
    with pytest.raises(GhostlineError, match="the user changed the same part of c"):
        await desk.edits.change(changes)
    assert (desk.edits.changed, desk.user.reviews, desk.user.questions) == ([], [], [])


@at_desk(PLUGIN, TERMINAL)
async def test_a_late_failure_takes_the_rest_back(desk):
    changes = change_of_four(desk, review=True)
    desk.user.decide = lambda review: (
        review.path.name == "c" and desk.file("c", "mine\n"),
        accept_all(review),
    )[1]
    with pytest.raises(GhostlineError, match="so no file has changed"):
        await desk.edits.change(changes)
    assert await texts(desk) == dict.fromkeys("abd", "old") | {"c": "mine"}
