"""What a snapshot finds, against a comparison of every byte."""

import contextlib
import random
import shutil

from ghostline_lsp.permissions.rules import RuleBook
from ghostline_lsp.process.snapshot import Snapshots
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


async def test_exactly_the_changes_since_it_was_taken_are_found_with_what_was_there_before(project):
    chance, surveyor, book = random.Random(0), Surveyor(), RuleBook(Settings().rules, (project,))
    write(project, {f"{folder}/{name}": "old" for folder in FOLDERS for name in "xy"})
    async with contextlib.aclosing(Snapshots()) as snapshots:
        for _ in range(80):
            meddle(project, chance)
            if chance.random() < 0.7:
                await eventually(lambda: all(is_settled(path.stat()) for path in project.rglob("*")))
            before, snapshot = tree(project), snapshots.take(surveyor.survey(book))
            for _ in range(chance.randrange(3)):
                meddle(project, chance)
            after = tree(project)
            changes = filter(None, map(snapshot.change, snapshot.suspects(surveyor.survey(book))))
            assert {each.path: (each.before, each.after) for each in changes} == {
                project / name: (before.get(name), after.get(name))
                for name in before | after
                if before.get(name) != after.get(name)
            }
