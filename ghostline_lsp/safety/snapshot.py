"""Finds what a command changed, and what those files held before. Only changed files are copied anew."""

import os
import stat
import tempfile
import threading
import weakref
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ghostline_lsp.locations import cache_folder, make_private
from ghostline_lsp.safety.sandbox.placeholders import is_placeholder
from ghostline_lsp.safety.survey import Survey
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
    place: tuple[int, int] | None
    """Its offset and size in the pack, unless it was too large."""


@dataclass(frozen=True)
class Snapshot:
    """Its methods block."""

    survey: Survey
    files: dict[str, _Kept]
    pack: _Pack

    def suspects(self, now: Survey) -> list[Path]:
        """The files that may have been changed, removed or made since."""
        changed = [name for name, kept in self.files.items() if not _is_current(name, kept)]
        made = [Path(name) for name in now.files if name not in self.files] if self.survey.complete else []
        # A file that was there all along, but ignored, must not pass for new: undo would remove it.
        skipped = self.survey.skipped
        made = [path for path in made if skipped.isdisjoint(map(str, (path, *path.parents)))]
        return sorted([*map(Path, changed), *made])

    def new_folders(self, path: Path, now: Survey) -> list[Path]:
        """Those above a new file that were made since, the outermost first."""
        names = map(str, reversed(path.parents))
        return [Path(name) for name in names if name in now.folders and name not in self.survey.folders]

    def change(self, path: Path) -> Change | Path | None:
        """None if the file is as it was, and the bare path if it changed but cannot be restored."""
        kept = self.files.get(str(path))
        try:
            status = path.lstat()
        except OSError:
            status = None
        if status and is_placeholder(status):
            status = None
        after = _read(str(path), status) if status else None
        if (status and after is None) or (kept and kept.place is None):
            return None if status and kept and kept.stamp == stamp_of(status) else path
        if kept is None or kept.place is None:
            return None if after is None else Change("bytes", path, None, after)
        before = self.pack.read(*kept.place)
        return None if before == after else Change("bytes", path, before, after, mode=kept.mode)


class Snapshots:
    """Blocking."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._latest: Snapshot | None = None

    def take(self, survey: Survey) -> Snapshot:
        with self._lock:
            latest = self._latest
            # Old versions pile up in the pack, so a full one is started afresh.
            old, pack = (latest.files, latest.pack) if latest and not _is_wasteful(latest) else ({}, _Pack())
            files = {
                name: kept for name in survey.files if (kept := old.get(name)) and _is_current(name, kept)
            }
            if len(files) < len(survey.files):
                for name in survey.files:
                    if name not in files and (kept := _keep(name, pack)):
                        files[name] = kept
            self._latest = Snapshot(survey, files, pack)
            return self._latest


def _is_wasteful(snapshot: Snapshot) -> bool:
    if snapshot.pack.size < MAX_TOTAL_BYTES - MAX_FILE_BYTES:
        return False
    return sum(kept.place[1] for kept in snapshot.files.values() if kept.place) < snapshot.pack.size * 0.8


def _is_current(name: str, kept: _Kept) -> bool:
    try:
        return kept.settled and stamp_of(os.lstat(name)) == kept.stamp
    except OSError:
        return False


def _keep(name: str, pack: _Pack) -> _Kept | None:
    try:
        status = os.lstat(name)
    except OSError:
        return None
    if is_placeholder(status):
        return None
    settled = is_settled(status)
    data = _read(name, status) if pack.size + status.st_size <= MAX_TOTAL_BYTES else None
    place = None if data is None else (pack.add(data), len(data))
    return _Kept(stamp_of(status), settled, stat.S_IMODE(status.st_mode), place)


def _read(name: str, status: os.stat_result) -> bytes | None:
    if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_FILE_BYTES:
        return None
    try:
        return Path(name).read_bytes()
    except OSError:
        return None
