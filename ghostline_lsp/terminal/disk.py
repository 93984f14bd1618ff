"""The terminal's `Editor`: there are no buffers, and a change goes straight to the disk."""

import asyncio
from collections.abc import Mapping, Sequence
from pathlib import Path

from ghostline_lsp.text.encoding import decode
from ghostline_lsp.workspace import disk
from ghostline_lsp.workspace.buffer import Buffer
from ghostline_lsp.workspace.disk import read_bytes
from ghostline_lsp.workspace.editor import Applied, CheckState, Diagnosis, Diagnostic, Outcome, Stale


class DiskEditor:
    can_save = False
    navigator = None

    def open_paths(self) -> list[Path]:
        return []

    def buffer(self, path: Path) -> Buffer | None:
        return None

    def diagnostics(self, path: Path | None = None) -> list[Diagnostic]:
        return []

    def diagnoses(self) -> Mapping[Path, Diagnosis]:
        return {}

    def saved_since(self, moment: float) -> set[Path]:
        return set()

    async def flush(self) -> None:
        pass

    async def load(self, path: Path) -> None:
        pass

    async def apply(self, path: Path, before: str | None, after: str) -> Outcome:
        return await asyncio.to_thread(_replace, path, before, after)

    def can_move(self, path: Path) -> bool:
        return True

    async def rename(self, old: Path, new: Path) -> None:
        await asyncio.to_thread(disk.rename, old, new)

    async def delete(self, path: Path) -> None:
        await asyncio.to_thread(disk.delete, path)

    async def save(self, paths: Sequence[Path]) -> None:
        pass

    async def recheck(self, paths: Sequence[Path], seconds: float) -> dict[Path, CheckState]:
        return dict.fromkeys(paths, "unchecked")


def _replace(path: Path, before: str | None, after: str) -> Outcome:
    if disk.present(path) != (before is not None):
        return Stale()
    if before is None:
        disk.create(path, after.encode())
        return Applied()
    text, encoding = decode(read_bytes(path, path.name), path.name)
    if text != before:
        return Stale()
    disk.write(path, encoding.encode(after))
    return Applied()
