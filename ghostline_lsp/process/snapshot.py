"""What the project's files hold before a command. Only files that changed since the last one are copied anew.

A snapshot is whole in its pack before the command starts: the contents, a record for each folder, and an
index. An index lists the records that are new, and names the index before it.
"""

import asyncio
import json
import os
import stat
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ghostline_lsp.process.pack import Pack, Place
from ghostline_lsp.process.sandbox.placeholders import is_placeholder
from ghostline_lsp.process.survey import Folder, Survey
from ghostline_lsp.process.watch import Watcher
from ghostline_lsp.workspace.stamps import Stamp, is_settled, stamp_of

MAX_FILE_BYTES = 10 * 2**20
MAX_TOTAL_BYTES = 512 * 2**20
MAX_AHEAD_BYTES = 256 * 2**20


class Kept(NamedTuple):
    stamp: Stamp
    settled: bool
    mode: int
    linked: bool
    """It has another name, through which it can be written with no notice in this folder."""
    place: Place | None
    """None if it was too large to copy."""

    def is_current(self, status: os.stat_result) -> bool:
        return self.settled and stamp_of(status) == self.stamp


class Contents(NamedTuple):
    """What the pack records of a folder."""

    files: Mapping[str, Kept]
    uncopied: Mapping[str, int]
    ignored: bool


@dataclass
class KeptFolder:
    pack: Pack
    record: Place
    ignored: bool
    listed: Folder | None = None
    watch: int | None = None
    size: int = 0
    """Of its copies."""
    loaded: Contents | None = None
    """Most folders are never written, so their contents stay in the pack."""

    @property
    def contents(self) -> Contents:
        self.loaded = self.loaded or _parse(self.pack.read(*self.record))
        return self.loaded

    @property
    def files(self) -> Mapping[str, Kept]:
        """The project's own, by name."""
        return self.contents.files

    @property
    def uncopied(self) -> Mapping[str, int]:
        """The inode of each entry with no copy: folders, links, secrets, and ignored or large files."""
        return self.contents.uncopied

    def is_untouched(self, listed: Folder | None, quiet: frozenset[int]) -> bool:
        # A watch stays with a folder that is moved away, so the path must still lead to the same one.
        return self.watch in quiet and listed == self.listed


@dataclass(frozen=True)
class Snapshot:
    folders: Mapping[str, KeptFolder]
    complete: bool
    """False if the project has more files than a survey lists."""
    pack: Pack
    index: Place
    taken: int
    """A file with an earlier time was not written since."""
    watcher: Watcher | None = None

    @classmethod
    def load(cls, pack_name: str, index: Place, taken: int) -> "Snapshot":
        """Blocking. Raises `OSError` or `ValueError` if the pack is gone or damaged."""
        pack = Pack(pack_name)
        latest = each = json.loads(pack.read(*index))
        places = each["folders"]
        while each["previous"]:
            each = json.loads(pack.read(*each["previous"]))
            for name, place in each["folders"].items():
                places.setdefault(name, place)
        folders = {}
        for name, place in places.items():
            if place:
                contents = _parse(pack.read(*place))
                folders[name] = KeptFolder(pack, place, contents.ignored, loaded=contents)
        return cls(folders, latest["complete"], pack, index, taken)


class Snapshots:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._watcher: Watcher | None = None
        self._latest: Snapshot | None = None
        self._closed = False

    def take(self, survey: Survey, *, ahead: bool = False) -> Snapshot:
        """Blocking. Raises `OSError` if the pack cannot be written.

        One taken `ahead` of any command only spares the next its work, so it may stop early.
        """
        with self._lock:
            if ahead and self._latest:
                return self._latest
            # Old versions pile up in the pack, so a full one is started afresh.
            latest = None if self._latest is None or _is_wasteful(self._latest) else self._latest
            old, pack = (latest.folders, latest.pack) if latest else ({}, Pack())
            self._watcher = watcher = self._watcher or Watcher()
            folders, quiet = {}, watcher.quiet()
            records: dict[str, Place | None] = dict.fromkeys(old.keys() - survey.folders.keys())
            for folder, listed in survey.folders.items():
                if ahead and (self._closed or pack.size > MAX_AHEAD_BYTES):
                    break
                kept, ignored = old.get(folder), folder in survey.skipped
                if kept and kept.is_untouched(listed, quiet) and kept.ignored == ignored:
                    folders[folder] = kept
                    continue
                folders[folder] = fresh = _keep_folder(folder, listed, ignored, kept, pack, watcher)
                if not kept or fresh.record != kept.record:
                    records[folder] = fresh.record
            index = {"previous": latest and latest.index, "complete": survey.complete, "folders": records}
            place = pack.add(json.dumps(index).encode())
            self._latest = Snapshot(folders, survey.complete, pack, place, pack.last_written(), watcher)
            return self._latest

    async def aclose(self) -> None:
        self._closed = True
        await asyncio.to_thread(self._close)

    def _close(self) -> None:
        with self._lock:
            if self._watcher:
                self._watcher.close()
            if self._latest:
                self._latest.pack.close()


def read_file(path: str, status: os.stat_result) -> bytes | None:
    """None for what a snapshot does not copy."""
    if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_FILE_BYTES:
        return None
    try:
        return Path(path).read_bytes()
    except OSError:
        return None


def status_of(path: str) -> os.stat_result | None:
    """None if nothing is there but, at most, a sandbox's placeholder."""
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return None if is_placeholder(status) else status


def inodes_in(folder: str) -> dict[str, int]:
    """By name. It takes no look at a file, so it is quick."""
    with suppress(OSError), os.scandir(folder) as entries:
        return {
            entry.name: entry.inode()
            for entry in entries
            if not entry.is_dir(follow_symlinks=False) or status_of(entry.path)
        }
    return {}


def _parse(record: bytes) -> Contents:
    files, uncopied, ignored = json.loads(record)
    kept = {
        name: Kept(tuple(stamp), settled, mode, linked, place and tuple(place))
        for name, (stamp, settled, mode, linked, place) in files.items()
    }
    return Contents(kept, uncopied, ignored)


def _is_wasteful(snapshot: Snapshot) -> bool:
    if snapshot.pack.size < MAX_TOTAL_BYTES - MAX_FILE_BYTES:
        return False
    return sum(folder.size for folder in snapshot.folders.values()) < snapshot.pack.size * 0.8


def _keep_folder(
    folder: str, listed: Folder, ignored: bool, old: KeptFolder | None, pack: Pack, watcher: Watcher
) -> KeptFolder:
    # Watch first, so that no write falls between the copying and the watch.
    watch, files = watcher.watch(folder), {}
    for name in listed.files:
        if status := status_of(path := f"{folder}{os.sep}{name}"):
            kept = old.files.get(name) if old else None
            files[name] = kept if kept and kept.is_current(status) else _keep(path, status, pack)
    large = {name for name, kept in files.items() if kept.place is None}
    if old and old.listed == listed and large == listed.files.intersection(old.uncopied):
        uncopied = old.uncopied
    else:
        inodes = inodes_in(folder)
        names = large.intersection(inodes) | (inodes.keys() - listed.files)
        # The sandbox makes its placeholders after the survey. An ignored folder may be too large to check.
        uncopied = {name: inodes[name] for name in names if ignored or status_of(f"{folder}{os.sep}{name}")}
    contents = Contents(files, uncopied, ignored)
    record = old.record if old and old.contents == contents else pack.add(json.dumps(contents).encode())
    watch = None if any(each.linked for each in files.values()) else watch
    size = sum(kept.place[1] for kept in files.values() if kept.place)
    return KeptFolder(pack, record, ignored, listed, watch, size, contents if old else None)


def _keep(path: str, status: os.stat_result, pack: Pack) -> Kept:
    settled = is_settled(status)
    data = read_file(path, status) if pack.size + status.st_size <= MAX_TOTAL_BYTES else None
    place = None if data is None else pack.add(data)
    return Kept(stamp_of(status), settled, stat.S_IMODE(status.st_mode), status.st_nlink > 1, place)
