"""What a rename would carry out from under a guard, or in under one."""

import os
from collections.abc import Iterator
from pathlib import Path

from ghostline_lsp.permissions.rules import RuleBook

INSTALLED = frozenset({"node_modules", "site-packages", "__pycache__", ".git"})
"""Too large to look through, and their keys and certificates are not the user's."""


def guarded_by_move(book: RuleBook, old: Path, new: Path) -> list[tuple[Path, bool]]:
    """Blocking. The closed and locked paths that it touches, each with whether it is a folder."""
    found = []
    for path, is_folder in _contents(old):
        moved = new / path.relative_to(old)
        if book.closes(path, is_folder=is_folder) or book.locks(path, is_folder=is_folder):
            found.append((path, is_folder))
        if book.locks(moved, is_folder=is_folder):
            found.append((moved, is_folder))
    return found


def _contents(top: Path) -> Iterator[tuple[Path, bool]]:
    yield top, top.is_dir()
    for folder, folders, files in os.walk(top):
        yield from ((Path(folder, name), True) for name in folders)
        yield from ((Path(folder, name), False) for name in files)
        folders[:] = [name for name in folders if name not in INSTALLED]
