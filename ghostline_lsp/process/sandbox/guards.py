"""The paths that the sandbox masks or keeps read-only for the rules' and the secrets' sake. All of it blocks.

The survey does not look far into ignored folders, and a command can have any folder ignored. So what has
been guarded once is remembered, in a file that commands cannot reach, while it exists and a guard covers it.
"""

import json
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ghostline_lsp.permissions.rules import RuleBook
from ghostline_lsp.process.survey import Survey

MAX_LOCKED = 500
"""Each is a mount, and bubblewrap takes a limited number of arguments."""


class Guarded(NamedTuple):
    """Real paths."""

    closed: list[Path]
    locked: list[Path]


def guarded_paths(book: RuleBook, survey: Survey, unsaved: Iterable[Path], memory: Path) -> Guarded:
    remembered = _recall(memory)
    closed, locked = set(survey.closed), {*survey.locked, *filter(book.locks, unsaved)}
    for path in (remembered | book.named_places()) - closed - locked:
        is_folder = os.path.isdir(path)  # noqa: PTH112 (Path.is_dir can raise)
        if os.path.lexists(path) and book.closes(path, is_folder=is_folder):
            closed.add(path)
        elif os.path.lexists(path) and book.locks(path, is_folder=is_folder):
            locked.add(path)
    closed, locked = _outermost(closed), _outermost(locked)
    if closed | locked != remembered:
        _remember(memory, closed | locked)
    while len(locked) > MAX_LOCKED:  # Their folders stand in for the deepest.
        deepest = max(len(path.parts) for path in locked)
        locked = _outermost({path.parent if len(path.parts) == deepest else path for path in locked})
    return Guarded(
        sorted({path.resolve() for path in closed if os.access(path, os.F_OK)}),
        # A link is left out: a command could plant one to bring its target into the sandbox.
        sorted(path for path in locked if os.path.realpath(path) == str(path)),
    )


def _outermost(paths: set[Path]) -> set[Path]:
    return {path for path in paths if paths.isdisjoint(path.parents)}


def _recall(memory: Path) -> set[Path]:
    try:
        return set(map(Path, json.loads(memory.read_bytes())))
    except (FileNotFoundError, ValueError):
        return set()


def _remember(memory: Path, paths: set[Path]) -> None:
    with tempfile.NamedTemporaryFile("w", dir=memory.parent, delete=False) as file:
        json.dump(sorted(map(str, paths)), file)
    Path(file.name).replace(memory)
