"""Finds what a command moved, by inode. Undo has no copy of an ignored file, but it can move one back."""

import os
import stat
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from ghostline_lsp.process.snapshot import Snapshot, inodes_in, status_of
from ghostline_lsp.process.survey import GENERATED_MARKERS, GENERATED_NAMES, Survey
from ghostline_lsp.workspace.paths import within


class Moves:
    """Blocking. Paths are strings. A file of which there is a copy counts only as part of its folder."""

    def __init__(self, before: Snapshot, now: Survey, touched: Sequence[str]) -> None:
        self._before, self._now = before, now
        self._inodes_in = cache(inodes_in)
        self.targets: dict[str, str] = {}
        """Where each is now, by its path in the snapshot."""
        if gone := dict(self._gone(touched)):
            self._match(gone)
        self.renames = _in_order(self.targets)
        """The same as steps, each from where the earlier ones have left it."""
        placed = {new for _, new in self.renames}
        self.targets = {old: new for old, new in self.targets.items() if new in placed}
        self._sources = {new: old for old, new in self.targets.items()}

    def now_at(self, old: str) -> str | None:
        """None if something was moved over it."""
        new = _mapped(old, self.targets)
        return new if _mapped(new, self._sources) == old else None

    def origin(self, new: str) -> str | None:
        """None if what had this path has moved away."""
        old = _mapped(new, self._sources)
        return old if _mapped(old, self.targets) == new else None

    def _gone(self, touched: Sequence[str]) -> Iterator[tuple[int, str]]:
        for folder in touched:
            kept = self._before.folders[folder]
            relisted = kept.listed is None or kept.listed != self._now.folders.get(folder)
            if relisted and not is_generated(folder, self._before):
                for name, inode in kept.uncopied.items():
                    if self._inodes_in(folder).get(name) != inode:
                        yield inode, f"{folder}{os.sep}{name}"

    def _match(self, gone: dict[int, str]) -> None:
        made: dict[str, list[str]] = {}
        for folder, listed in self._now.folders.items():  # the shallowest come first
            kept = self._before.folders.get(folder)
            if kept and kept.listed == listed:
                continue
            for name, inode in self._inodes_in(folder).items():
                new, old = f"{folder}{os.sep}{name}", gone.get(inode)
                if kept and kept.uncopied.get(name) == inode:
                    continue
                if old and _mapped(old, self.targets) == new:
                    del gone[inode]  # it went along with its folder
                elif old and not within(new, old) and self._is_same(old, new):
                    self.targets[gone.pop(inode)] = new
                elif name in listed.files and not (kept and (name in kept.files or name in kept.uncopied)):
                    made.setdefault(name, []).append(new)
        # `cp -r` and then `rm -r` moves an ignored file too, and the copy is then the only one.
        for old in gone.values():
            folder, name = os.path.split(old)
            is_lone_file = not (self._before.folders[folder].ignored or old in self._before.folders)
            if is_lone_file and len(made.get(name, ())) == 1 and not status_of(_mapped(old, self.targets)):
                self.targets[old] = made.pop(name)[0]

    def _is_same(self, old: str, new: str) -> bool:
        """Inodes are reused at once. What was moved is older than the command, or holds something that is."""
        if not (status := status_of(new)):
            return False
        kept = self._before.folders.get(old)
        if kept and not stat.S_ISDIR(status.st_mode):
            return False
        if kept is None:
            return status.st_mtime_ns < self._before.taken
        inside = self._inodes_in(new)
        return (
            status.st_mtime_ns < self._before.taken and inside.keys() <= {*kept.files, *kept.uncopied}
        ) or any(
            self._is_same(f"{old}{os.sep}{name}", f"{new}{os.sep}{name}")
            for name, inode in inside.items()
            if name in kept.files or kept.uncopied.get(name) == inode
        )


def is_generated(path: str, before: Snapshot) -> bool:
    """Whether this was a cache or a folder of installed packages."""
    kept = before.folders.get(path)
    marked = kept and kept.ignored and not GENERATED_MARKERS.isdisjoint(kept.uncopied)
    return bool(marked) or path.rpartition(os.sep)[2] in GENERATED_NAMES


def upwards(path: str) -> Iterator[str]:
    """The path and the folders above it."""
    while path:
        yield path
        path = path.rpartition(os.sep)[0]


def _mapped(path: str, moves: Mapping[str, str]) -> str:
    moved = next(filter(moves.__contains__, upwards(path)), None) if moves else None
    return moves[moved] + path[len(moved) :] if moved else path


def _in_order(targets: Mapping[str, str]) -> list[tuple[str, str]]:
    """A move waits until its place is free and its folder has arrived. A swap never can, and is left out."""
    waiting, sources = {new: old for old, new in targets.items()}, set(targets)
    done: dict[str, str] = {}
    renames: list[tuple[str, str]] = []
    while True:
        count = len(renames)
        for new, old in list(waiting.items()):
            places = list(upwards(new))
            if sources.isdisjoint(places) and waiting.keys().isdisjoint(places[1:]):
                renames.append((_mapped(old, done), new))
                done[waiting.pop(new)] = new
                sources.remove(old)
        if len(renames) == count:
            return renames
