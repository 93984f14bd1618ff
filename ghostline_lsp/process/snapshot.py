"""Finds what a command changed, and what those files held before. Only changed files are copied anew."""

import asyncio
import os
import stat
import tempfile
import threading
import weakref
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ghostline_lsp.locations import cache_folder, make_private
from ghostline_lsp.process.sandbox.placeholders import is_placeholder
from ghostline_lsp.process.survey import Folder, Survey
from ghostline_lsp.process.watch import Watcher
from ghostline_lsp.store.journal import Change
from ghostline_lsp.workspace.stamps import Stamp, is_settled, stamp_of

MAX_FILE_BYTES = 10 * 2**20
MAX_TOTAL_BYTES = 512 * 2**20


class _Pack:
    """File contents, end to end in a file with no name, which therefore cannot be left behind."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(dir=make_private(cache_folder()))  # noqa: SIM115
        self._lock = threading.Lock()
        self.size = 0
        weakref.finalize(self, self._file.close)

    def add(self, data: bytes) -> int:
        with self._lock:
            offset = self._file.seek(self.size)
            self.size += self._file.write(data)
            return offset

    def read(self, offset: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(offset)
            return self._file.read(size)


class _Kept(NamedTuple):
    stamp: Stamp
    settled: bool
    mode: int
    linked: bool
    """It has another name, through which it can be written with no notice in this folder."""
    place: tuple[int, int] | None
    """Its offset and size in the pack, unless it was too large."""


class _KeptFolder(NamedTuple):
    listed: Folder
    watch: int | None
    files: Mapping[str, _Kept]
    """By name."""

    def is_untouched(self, listed: Folder | None, quiet: frozenset[int]) -> bool:
        # A watch stays with a folder that is moved away, so the path must still lead to the same one.
        return self.watch in quiet and listed == self.listed


@dataclass(frozen=True)
class Snapshot:
    """Its methods block."""

    survey: Survey
    folders: Mapping[str, _KeptFolder]
    pack: _Pack
    watcher: Watcher

    def suspects(self, now: Survey) -> list[Path]:
        """The files that may have been changed, removed or made since."""
        changed, made, quiet = [], [], self.watcher.quiet()
        for folder, kept in self.folders.items():
            if not kept.is_untouched(now.folders.get(folder), quiet):
                changed += [Path(folder, name) for name in _stale(folder, kept.files)]
        for folder, listed in now.folders.items() if self.survey.complete else ():
            if not (known := self._files(folder)).keys() >= listed.files:
                made += [Path(folder, name) for name in listed.files.difference(known)]
        # A file that was there all along, but ignored, must not pass for new: undo would remove it.
        skipped = self.survey.skipped
        made = [path for path in made if skipped.isdisjoint(map(str, (path, *path.parents)))]
        return sorted([*changed, *made])

    def new_folders(self, path: Path, now: Survey) -> list[Path]:
        """Those above a new file that were made since, the outermost first."""
        names = map(str, reversed(path.parents))
        return [Path(name) for name in names if name in now.folders and name not in self.survey.folders]

    def change(self, path: Path) -> Change | Path | None:
        """None if the file is as it was, and the bare path if it changed but cannot be restored."""
        kept = self._files(str(path.parent)).get(path.name)
        try:
            status = path.lstat()
        except OSError:
            status = None
        if status and is_placeholder(status):
            status = None
        after = _read(path, status) if status else None
        if (status and after is None) or (kept and kept.place is None):
            return None if status and kept and kept.stamp == stamp_of(status) else path
        if kept is None or kept.place is None:
            return None if after is None else Change("bytes", path, None, after)
        before = self.pack.read(*kept.place)
        return None if before == after else Change("bytes", path, before, after, mode=kept.mode)

    def _files(self, folder: str) -> Mapping[str, _Kept]:
        return self.folders[folder].files if folder in self.folders else {}


class Snapshots:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._watcher: Watcher | None = None
        self._latest: Snapshot | None = None

    def take(self, survey: Survey) -> Snapshot:
        """Blocking."""
        with self._lock:
            latest = self._latest
            # Old versions pile up in the pack, so a full one is started afresh.
            old, pack = (
                (latest.folders, latest.pack) if latest and not _is_wasteful(latest) else ({}, _Pack())
            )
            self._watcher = watcher = self._watcher or Watcher()
            folders, quiet = {}, watcher.quiet()
            for folder, listed in survey.folders.items():
                if (kept := old.get(folder)) and kept.is_untouched(listed, quiet):
                    folders[folder] = kept
                elif listed.files:
                    # Watch first, so that no write falls between the listing and the watch.
                    watch = watcher.watch(folder)
                    files = _updated(folder, listed.files, kept.files if kept else {}, pack)
                    linked = any(each.linked for each in files.values())
                    folders[folder] = _KeptFolder(listed, None if linked else watch, files)
            self._latest = Snapshot(survey, folders, pack, watcher)
            return self._latest

    async def aclose(self) -> None:
        if self._watcher:
            await asyncio.to_thread(self._watcher.close)


def _is_wasteful(snapshot: Snapshot) -> bool:
    if snapshot.pack.size < MAX_TOTAL_BYTES - MAX_FILE_BYTES:
        return False
    places = (kept.place for folder in snapshot.folders.values() for kept in folder.files.values())
    return sum(place[1] for place in places if place) < snapshot.pack.size * 0.8


def _updated(folder: str, names: frozenset[str], old: Mapping[str, _Kept], pack: _Pack) -> dict[str, _Kept]:
    files = {name: old[name] for name in names.intersection(old).difference(_stale(folder, old))}
    for name in sorted(names.difference(files)):
        if kept := _keep(Path(folder, name), pack):
            files[name] = kept
    return files


def _stale(folder: str, files: Mapping[str, _Kept]) -> list[str]:
    stale = []
    for name, kept in files.items():
        try:
            if not kept.settled or stamp_of(os.lstat(f"{folder}{os.sep}{name}")) != kept.stamp:
                stale.append(name)
        except OSError:
            stale.append(name)
    return stale


def _keep(path: Path, pack: _Pack) -> _Kept | None:
    try:
        status = path.lstat()
    except OSError:
        return None
    if is_placeholder(status):
        return None
    settled = is_settled(status)
    data = _read(path, status) if pack.size + status.st_size <= MAX_TOTAL_BYTES else None
    place = None if data is None else (pack.add(data), len(data))
    return _Kept(stamp_of(status), settled, stat.S_IMODE(status.st_mode), status.st_nlink > 1, place)


def _read(path: Path, status: os.stat_result) -> bytes | None:
    if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_FILE_BYTES:
        return None
    try:
        return path.read_bytes()
    except OSError:
        return None
