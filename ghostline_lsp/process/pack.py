"""The file that holds a process's snapshots. It only grows, so a kill leaves each of them whole."""

import os
import threading
import weakref
from collections.abc import Collection
from contextlib import suppress
from io import FileIO
from pathlib import Path

from ghostline_lsp.locations import data_folder, make_private
from ghostline_lsp.store.writer import is_alive, process_name

Place = tuple[int, int]
"""An offset and a size."""


def pack_folder() -> Path:
    return data_folder() / "snapshots"


def end_marker(pack: str, command_id: str) -> Path:
    """Its time is when a command ended without being journaled. Being empty, it fits on a full disk."""
    return pack_folder() / f"{pack}+{command_id}"


class Pack:
    """Blocking. A new one, or by its name another's, to read."""

    def __init__(self, name: str | None = None) -> None:
        self.name = name or process_name()
        path = make_private(pack_folder()) / self.name
        self._file = FileIO(path, "r" if name else "x+")
        self._lock = threading.Lock()
        self.size = 0
        self.needed_by: set[str] = {name} if name else set()
        """The commands that are not journaled yet. With any, the file is left behind."""
        self.close = weakref.finalize(self, _close, self._file, path, self.needed_by)

    def add(self, data: bytes) -> Place:
        with self._lock:
            offset, rest = self._file.seek(self.size), memoryview(data)
            while rest:
                rest = rest[self._file.write(rest) :]
            self.size += len(data)
            return offset, len(data)

    def read(self, offset: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(offset)
            if len(data := self._file.read(size)) != size:
                raise OSError(0, "the snapshot is cut short")
            return data

    def last_written(self) -> int:
        """By the clock that stamps files, which lags behind the system's."""
        return os.fstat(self._file.fileno()).st_mtime_ns


def abandoned() -> list[Path]:
    """Blocking. The packs and end markers of processes that are gone."""
    with suppress(OSError, ValueError):
        others = (path for path in pack_folder().iterdir() if not path.name.startswith(f"{os.getpid()} "))
        return [path for path in others if path.name[0].isdigit() and not is_alive(_pack_of(path))]
    return []


def remove(paths: Collection[Path], but: Collection[str]) -> None:
    """Blocking. `but` names the packs that are still needed."""
    for path in paths:
        if _pack_of(path) not in but:
            with suppress(OSError):
                path.unlink()


def _pack_of(path: Path) -> str:
    return path.name.partition("+")[0]


def _close(file: FileIO, path: Path, needed_by: set[str]) -> None:
    file.close()
    if not needed_by:
        with suppress(OSError):
            path.unlink()
