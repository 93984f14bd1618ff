"""Copies of unsaved buffers, with modification times that no build cache mistakes for another text's."""

import os
import stat
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ghostline_lsp.workspace.disk import MAX_FILE_BYTES
from ghostline_lsp.workspace.stamps import SECOND

NOT_BUILT_BY_TIME = frozenset(
    {".py", ".js", ".jsx", ".ts", ".tsx", ".go", ".rb", ".lua", ".sh", ".md", ".json"}
)
"""These are never touched, as an editor may remark on it."""


@dataclass(frozen=True)
class Copy:
    """An unsaved buffer, as it was mounted."""

    file: Path
    text: str
    data: bytes


class Copier:
    """Blocking."""

    def __init__(self) -> None:
        self._stamps: dict[Path, tuple[int, int]] = {}

    def write(self, path: Path, copy: Copy) -> None:
        """The same text keeps its time, so nothing is rebuilt. New text gets a later second."""
        copy.file.write_bytes(copy.data)
        digest, stamp = self._stamps.get(path, (None, 0))
        on_disk = 0
        with suppress(OSError):
            status = path.stat()
            on_disk = status.st_mtime_ns
            copy.file.chmod(stat.S_IMODE(status.st_mode) & ~stat.S_ISVTX)
        if digest != hash(copy.data) or stamp // SECOND == on_disk // SECOND:
            stamp = _later_than(max(stamp, on_disk))
        self._stamps[path] = hash(copy.data), stamp
        os.utime(copy.file, ns=(stamp, stamp))

    def retire(self, unsaved: Collection[Path]) -> None:
        """Touch a file whose buffer was discarded: it is older than what was built from its copy."""
        for path in self._stamps.keys() - unsaved:
            digest, stamp = self._stamps.pop(path)
            with suppress(OSError):
                older = path.suffix not in NOT_BUILT_BY_TIME and path.stat().st_mtime_ns <= stamp
                if older and hash(path.read_bytes()) != digest:
                    os.utime(path, ns=(later := _later_than(stamp), later))


def rewritten(copies: Mapping[Path, Copy]) -> dict[Path, bytes]:
    """Blocking. What the changed copies hold; of a flood, just enough to tell that it is too large."""
    changed = {}
    for path, copy in copies.items():
        copy.file.chmod(0o600)
        with copy.file.open("rb", buffering=0) as file:
            size = min(os.fstat(file.fileno()).st_size, MAX_FILE_BYTES + 1)
            if (data := file.read(size)) != copy.data:
                changed[path] = data
    return changed


def _later_than(stamp: int) -> int:
    return max(time.time_ns(), (stamp // SECOND + 1) * SECOND)
