"""What a snapshot finds, against a comparison of every byte."""

import contextlib
import random
import re
import shutil

import pytest

from ghostline_lsp.permissions.rules import RuleBook
from ghostline_lsp.process.compare import Comparison
from ghostline_lsp.process.snapshot import Snapshot, Snapshots
from ghostline_lsp.process.survey import Surveyor
from ghostline_lsp.settings import Settings
from ghostline_lsp.workspace.stamps import is_settled
from tests.support import eventually
from tests.support.sandbox import tree, write

FOLDERS = ["a", "a/b", "a/b/c", "d", "d/e", "f"]


def meddle(project, chance):
    """One change that a program might make. Those that the tree does not allow just now come to nothing."""
    folder, other = (project / name for name in chance.sample(FOLDERS, 2))
    file, text = folder / chance.choice("xyz"), f"{chance.randrange(1000):03}"
    change = chance.choice(
        [
            *[lambda: write(folder, {file.name: text})] * 6,
            file.unlink,
            lambda: file.replace(other / "x"),
            lambda: shutil.rmtree(folder),
            lambda: (folder.rename(away := project.with_name(text)), shutil.copytree(away, folder)),
            lambda: folder.rename(other),
        ]
    )
    with contextlib.suppress(OSError):
        change()


def reversed_on(files, changes, project):
    """The tree with the changes taken back one by one, each of which must fit what is there."""
    files = dict(files)
    for change in reversed(changes):
        name = str(change.path.relative_to(project))
        if change.target:
            new = str(change.target.relative_to(project))
            assert new in files
            assert name not in files
            files = {re.sub(f"^{new}(?=/|$)", name, each): data for each, data in files.items()}
        elif change.kind == "folder" and change.before is None:
            assert files.pop(name) is None
        elif change.kind == "folder":
            files[name] = None
        else:
            assert files.pop(name, None) == change.after != change.before
            files |= {} if change.before is None else {name: change.before}
    return files


@pytest.mark.parametrize("stored", [False, True], ids=["in memory", "read back from its pack"])
async def test_the_changes_that_are_found_lead_back_to_the_tree_as_it_was(project, stored):
    chance, surveyor, book = random.Random(0), Surveyor(), RuleBook(Settings().rules, (project,))
    write(project, {f"{folder}/{name}": "old" for folder in FOLDERS for name in "xy"})
    async with contextlib.aclosing(Snapshots()) as snapshots:
        for _ in range(80):
            meddle(project, chance)
            if chance.random() < 0.7:
                await eventually(lambda: all(is_settled(path.stat()) for path in project.rglob("*")))
            before, snapshot = tree(project), snapshots.take(surveyor.survey(book))
            for _ in range(chance.randrange(4)):
                meddle(project, chance)
            if stored:
                snapshot = Snapshot.load(snapshot.pack.name, snapshot.index, snapshot.taken)
            changes = list(Comparison(snapshot, surveyor.survey(book)).changes())
            assert reversed_on(tree(project), changes, project) == before


async def test_a_snapshot_taken_ahead_may_stop_early_and_the_next_is_whole(project, monkeypatch):
    monkeypatch.setattr("ghostline_lsp.process.snapshot.MAX_AHEAD_BYTES", 100)
    surveyor, book = Surveyor(), RuleBook(Settings().rules, (project,))
    write(project, {f"{folder}/x": "old" * 20 for folder in "abcdef"})
    before = tree(project)
    async with contextlib.aclosing(Snapshots()) as snapshots:
        assert 0 < len(snapshots.take(surveyor.survey(book), ahead=True).folders) < 6
        taken = snapshots.take(surveyor.survey(book))
        write(project, {f"{folder}/x": "new" for folder in "abcdef"})
        for snapshot in (taken, Snapshot.load(taken.pack.name, taken.index, taken.taken)):
            changes = list(Comparison(snapshot, surveyor.survey(book)).changes())
            assert reversed_on(tree(project), changes, project) == before
