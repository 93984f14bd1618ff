"""Tells the user's saves from a command's writes, in files that both change while the command runs."""

import asyncio
import time
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ghostline_lsp.process.snapshot import read_file, status_of
from ghostline_lsp.store.journal import Change
from ghostline_lsp.workspace.stamps import Stamp, stamp_of
from ghostline_lsp.workspace.workspace import Workspace

LOOK_SECONDS = 0.05


class _Version(NamedTuple):
    data: bytes | None
    is_save: bool = False


class Saves:
    """A save writes over what the command wrote, so open files are looked at all along."""

    def __init__(self, workspace: Workspace, since: int) -> None:
        """`since` is a time in the files' own clock."""
        self._workspace, self._since = workspace, since
        self._looked = time.monotonic()
        self._stamps: dict[Path, Stamp] = {}
        self._versions: dict[Path, list[_Version]] = {}
        self.paths: set[Path] = set()
        """Those that were saved."""

    async def look(self) -> None:
        editor, now = self._workspace.editor, time.monotonic()
        saved, self._looked = editor.saved_since(self._looked), now
        # A file that was written again since its save no longer has the saved text, but its buffer does.
        buffers = filter(None, map(editor.buffer, saved))
        held = {
            each.path: await self._workspace.encode(each.path, each.held)
            for each in buffers
            if each.overtaken
        }
        if paths := {*editor.open_paths(), *saved}:
            for path, data in (await asyncio.to_thread(self._written, paths)).items():
                versions = self._versions.setdefault(path, [])
                if len(versions) > 1 and not (versions[-1].is_save or versions[-2].is_save):
                    del versions[-2]  # a log that is open must not pile up
                versions.append(_Version(data))
        for path in saved:
            self._mark_save(path, held)
        self.paths |= saved

    def without_saves(self, change: Change) -> list[Change]:
        """The command's share of a change to a file that was saved."""
        shares: list[Change] = []
        current, follows_save = change.before, True
        for data, is_save in (*self._versions.get(change.path, ()), _Version(change.after)):
            if not is_save and data != current:
                before = current if follows_save else shares.pop().before
                shares.append(replace(change, before=before, after=data))
                follows_save = False
            current, follows_save = data, follows_save or is_save
        return [share for share in shares if share.before != share.after]

    def _mark_save(self, path: Path, held: Mapping[Path, bytes]) -> None:
        versions = self._versions.setdefault(path, [])
        if path not in held:
            if _is_empty(path):
                versions.append(_Version(b"", is_save=True))
            elif versions:
                versions[-1] = _Version(versions[-1].data, is_save=True)
        elif len(versions) > 1 and versions[-2].data == held[path]:
            versions[-2] = _Version(held[path], is_save=True)
        else:
            versions.insert(-1, _Version(held[path], is_save=True))

    def _written(self, paths: Iterable[Path]) -> dict[Path, bytes]:
        written = {}
        for path in paths:
            status = status_of(str(path))
            if status and status.st_ctime_ns >= self._since and stamp_of(status) != self._stamps.get(path):
                self._stamps[path] = stamp_of(status)
                # An editor empties a file, or takes it away, just before it writes it.
                if data := read_file(str(path), status):
                    written[path] = data
        return written


def _is_empty(path: Path) -> bool:
    status = status_of(str(path))
    return status is not None and status.st_size == 0
