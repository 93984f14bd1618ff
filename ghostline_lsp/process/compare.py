"""What changed since a snapshot, as changes that undo can reverse one by one, the last first."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path

from ghostline_lsp.process.moves import Moves, is_generated, upwards
from ghostline_lsp.process.snapshot import Kept, Snapshot, read_file, status_of
from ghostline_lsp.process.survey import Survey
from ghostline_lsp.store.journal import Change

MAX_IGNORED_LOOKS = 1_000
"""In a folder with more ignored files than this, a write that adds or removes none is not looked for."""


class Comparison:
    """Blocking. What was written after `ended` is somebody else's."""

    def __init__(self, before: Snapshot, now: Survey, ended: float = float("inf")) -> None:
        self._before, self._now, self._ended = before, now, ended
        quiet = before.watcher.quiet() if before.watcher else frozenset()
        self._touched = [
            folder
            for folder, kept in before.folders.items()
            if not kept.is_untouched(now.folders.get(folder), quiet)
        ]
        self._moves = Moves(before, now, self._touched)
        self.complete = before.complete
        self.too_large: list[Path] = []
        self.written_later: list[Path] = []
        """These two lists are whole once `changes` has been read to its end."""

    def changes(self) -> Iterator[Change]:
        """Deletions under the old names, then moves, then all else under the new names."""
        written = []
        for old, kept in sorted(self._old_files()):
            new = self._moves.now_at(old)
            status = status_of(new) if new else None
            if new and status and stat.S_ISREG(status.st_mode):
                if not (kept.is_current(status) or old in self._moves.targets):
                    written.append((new, status, kept))
            elif kept.place:
                yield Change("bytes", Path(old), self._before.pack.read(*kept.place), None, mode=kept.mode)
            else:
                self.too_large.append(Path(old))
        for old in sorted(self._touched, reverse=True):
            if self._is_removed_folder(old):
                yield Change("folder", Path(old), b"", None)
        yield from self._moves_and_new_folders()
        for new, status, kept in written:
            yield from self._written(new, status, kept)
        for new in sorted(self._new_files()):
            if (status := status_of(new)) and status.st_ctime_ns <= self._ended:
                yield from self._written(new, status, None)

    def lost(self) -> list[Path]:
        """What was removed or written over with no copy: ignored files, secrets and links."""
        lost: set[str] = set()
        for folder in self._touched:
            kept = self._before.folders[folder]
            # What is lost in an ignored folder goes by the name of that folder.
            top = next((each for each in reversed(list(upwards(folder))) if self._was_ignored(each)), None)
            crowded = len(kept.uncopied) > MAX_IGNORED_LOOKS and kept.listed == self._now.folders.get(folder)
            if crowded or is_generated(folder, self._before):
                continue
            for name in kept.uncopied.keys() - kept.files.keys():
                if top not in lost and self._is_lost(path := f"{folder}{os.sep}{name}"):
                    lost.add(top or path)
        return sorted(map(Path, lost))

    def _old_files(self) -> Iterator[tuple[str, Kept]]:
        for folder in self._touched:
            for name, kept in self._before.folders[folder].files.items():
                yield f"{folder}{os.sep}{name}", kept

    def _new_files(self) -> Iterator[str]:
        touched = set(self._touched)
        for folder, listed in self._now.folders.items() if self._before.complete else ():
            if folder in touched or folder not in self._before.folders:
                kept = None if self._moves.targets else self._before.folders.get(folder)
                names = listed.files.difference(kept.files if kept else ())
                yield from filter(self._is_new, (f"{folder}{os.sep}{name}" for name in names))

    def _is_new(self, path: str, *, is_folder: bool = False) -> bool:
        """A file that was there all along, but ignored, must not pass for new: undo would remove it."""
        if (old := self._moves.origin(path)) is None:
            return True
        for each in upwards(old):
            if kept := self._before.folders.get(each):
                return not (kept.ignored or (is_folder and each == old))
            folder, _, name = each.rpartition(os.sep)
            parent = self._before.folders.get(folder)
            if parent and (
                name in parent.uncopied or (name in parent.files and each == old and not is_folder)
            ):
                return False
        return False

    def _moves_and_new_folders(self) -> Iterator[Change]:
        recorded: set[str] = set()

        def made(folder: str) -> Iterator[Change]:
            if folder not in recorded and self._is_new(folder, is_folder=True):
                recorded.add(folder)
                if (status := status_of(folder)) and (
                    status.st_ctime_ns <= self._ended or any(Path(folder).iterdir())
                ):
                    yield Change("folder", Path(folder), None, b"")

        for old, new in self._moves.renames:
            # A move changes the ctime alone.
            if (status := status_of(new)) and not status.st_mtime_ns <= self._ended < status.st_ctime_ns:
                for folder in reversed(list(upwards(new))[1:]):
                    yield from made(folder)
                yield Change("rename", Path(old), target=Path(new))
        for folder in self._now.folders if self._before.complete else ():
            if (
                self._moves.targets or folder not in self._before.folders
            ) and folder not in self._now.skipped:
                yield from made(folder)

    def _written(self, path: str, status: os.stat_result, kept: Kept | None) -> Iterator[Change]:
        before = self._before.pack.read(*kept.place) if kept and kept.place else None
        after = read_file(path, status)
        if after is not None and before == after:
            return
        if status.st_ctime_ns > self._ended:
            self.written_later.append(Path(path))
        elif after is not None and (kept is None or before is not None):
            yield Change("bytes", Path(path), before, after, mode=kept.mode if kept else None)
        elif status.st_ctime_ns >= self._before.taken:
            self.too_large.append(Path(path))

    def _is_removed_folder(self, old: str) -> bool:
        folder, _, name = old.rpartition(os.sep)
        parent = self._before.folders.get(folder)
        if self._was_ignored(old) or not parent or name not in parent.uncopied:
            return False
        status = status_of(new) if (new := self._moves.now_at(old)) else None
        return not (status and stat.S_ISDIR(status.st_mode))

    def _is_lost(self, old: str) -> bool:
        is_own_folder = old in self._before.folders and not self._was_ignored(old)
        if is_own_folder or old in self._moves.targets or is_generated(old, self._before):
            return False
        if not (status := status_of(new) if (new := self._moves.now_at(old)) else None):
            return True
        return not stat.S_ISDIR(status.st_mode) and self._before.taken <= status.st_ctime_ns <= self._ended

    def _was_ignored(self, folder: str) -> bool:
        return folder in self._before.folders and self._before.folders[folder].ignored
