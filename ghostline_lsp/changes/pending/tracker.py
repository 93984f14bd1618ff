"""Keeps every file's pending hunks current, as the agent edits and the user types."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ghostline_lsp.changes.pending.commits import Commits
from ghostline_lsp.changes.pending.files import (
    Located,
    PendingBytes,
    PendingFile,
    PendingHunk,
    PendingMove,
    PendingText,
    from_json,
    shown,
)
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.lifetime import maybe_in_thread
from ghostline_lsp.store.journal import Change
from ghostline_lsp.store.pending import PendingStore
from ghostline_lsp.text.encoding import NotText, decode
from ghostline_lsp.text.revert import nothing_typed, revert
from ghostline_lsp.workspace import disk
from ghostline_lsp.workspace.paths import moved, within
from ghostline_lsp.workspace.stamps import Stamp, stamp
from ghostline_lsp.workspace.workspace import Workspace

MAX_FILES = 1_000
MAX_CHARS = 2_000_000
"""Past either limit, an edit is reviewed before it is made, and a command's change is left to undo."""
SLEEP_SECONDS = 7 * 24 * 3600
"""How long a file is remembered when its text holds none of its hunks."""


class _Look(NamedTuple):
    stamp: Stamp
    version: int | None
    is_open: bool


class PendingChanges:
    def __init__(self, workspace: Workspace) -> None:
        self.files: dict[Path, PendingFile] = {}
        self.listeners: list[Callable[[Path], None]] = []
        """Called after each look at a file."""
        self.lock = asyncio.Lock()
        self.runs: defaultdict[Path, dict[str, bool]] = defaultdict(dict)
        """The runs that changed each file, and whether none of that has been kept."""
        self._workspace = workspace
        self._store = PendingStore(workspace.database)
        self._commits = Commits()
        self._shown: dict[Path, list[PendingHunk]] = {}
        self._looks: dict[Path, _Look] = {}

    def hunks(self, path: Path | None = None) -> list[PendingHunk]:
        """As of the last look, in the order of their files and lines."""
        return [
            hunk for each in ([path] if path else sorted(self._shown)) for hunk in self._shown.get(each, ())
        ]

    @property
    def count(self) -> int:
        return sum(map(len, self._shown.values()))

    @property
    def lost(self) -> dict[Path, PendingText]:
        """The files whose buffers were closed with unsaved hunks."""
        return {
            path: file
            for path, file in sorted(self.files.items())
            if isinstance(file, PendingText) and any(hunk.state == "lost" for hunk in file.hunks)
        }

    @property
    def moves(self) -> dict[Path, PendingMove]:
        return {path: file for path, file in self.files.items() if isinstance(file, PendingMove)}

    def version(self, path: Path) -> int | None:
        """The version of the buffer to which the hunks' line numbers refer."""
        return self._looks[path].version if path in self._looks else None

    def has_room(self, path: Path, size: int) -> bool:
        return size <= MAX_CHARS and (path in self.files or len(self.files) < MAX_FILES)

    async def load(self) -> None:
        """Take over what earlier servers left pending in this project."""
        found = await self._store.adopt(
            lambda path: self._workspace.contains(path) and path not in self.files
        )
        async with self.lock:
            for path, body in found.items():
                self.files[path] = file = from_json(body)
                await self._look(path, reopened=True)
                if path not in self._shown and file.changed_at < time.time() - SLEEP_SECONDS:
                    await self.replace(path, None)

    async def refresh(self, paths: Iterable[Path]) -> None:
        async with self.lock:
            for path in paths:
                if path in self.files:
                    await self._look(path)

    async def poll(self) -> None:
        """Catch up with commits, and with every file or buffer that has changed since its last look."""
        async with self.lock:
            await self._keep_committed()
        await self.refresh([path for path in self.files if self._looks.get(path) != self._now(path)])

    async def edited(self, session_id: str, change: Change) -> None:
        """The agent's edit, rename or deletion has landed."""
        async with self.lock:
            if change.target:
                await self._move(change.path, change.target)
            elif change.kind == "text":
                before, after = (
                    None if data is None else data.decode(errors="surrogatepass")
                    for data in (change.before, change.after)
                )
                await self._track(session_id, change.path, before, after or "")
            else:
                self.mark_kept(change.path)
                if change.path in self.files:
                    await self.replace(change.path, None)

    async def undone(self, session_id: str, run_id: str, change: Change) -> None:
        """An undo or a redo of the run has landed.

        Like any edit, it leaves the base alone, unless the user has kept a part of the run. In that case
        it is taken for typing, and the hunks that it removed fall asleep.
        """
        if change.kind == "text" and change.before is not None and self.runs[change.path].get(run_id):
            await self.edited(session_id, change)

    def mark_kept(self, path: Path) -> dict[str, bool]:
        """Some of the agent's work there is now part of the base. Returns the file's `runs` as they were."""
        earlier = self.runs[path]
        self.runs[path] = dict.fromkeys(earlier, False)
        return earlier

    async def written(self, session_id: str, change: Change) -> bool:
        """A command has changed a file on the disk. Returns whether there was room to track that."""
        if change.target:
            async with self.lock:
                return await self._track_move(session_id, change.path, change.target)
        if change.kind != "bytes":
            await self.edited(session_id, change)
            return True
        if fits := self.has_room(change.path, change.size):
            async with self.lock:
                await self._track_written(session_id, change)
        return fits

    async def replace(self, path: Path, file: PendingFile | None) -> None:
        """The caller holds the lock."""
        if file is None or (isinstance(file, PendingText) and not file.hunks):
            self.files.pop(path, None)
        else:
            self.files[path] = file
        await self._look(path, store=True)

    async def live(self, path: Path) -> str | None:
        with suppress(GhostlineError):
            document = await self._workspace.find(path)
            return document.text if document else None
        return None

    async def _track(self, session_id: str, path: Path, before: str | None, after: str) -> None:
        earlier, was_typed = self.files.get(path), self._workspace.was_typed(path)

        def track() -> PendingText:
            if isinstance(earlier, PendingText):
                base = None if before is None else earlier.base(before, was_typed)
                return PendingText.between(session_id, base, after, earlier)
            if isinstance(earlier, PendingBytes) and earlier.before is not None and before is None:
                with suppress(NotText):  # deleted, and now made again
                    return PendingText.between(session_id, decode(earlier.before, "")[0], after, None)
            return PendingText.between(session_id, before, after, None)

        await self.replace(path, await maybe_in_thread(len(after), track))

    async def _track_written(self, session_id: str, change: Change) -> None:
        with suppress(NotText):
            before, after = (
                None if data is None else decode(data, "")[0] for data in (change.before, change.after)
            )
            if after is not None and (live := await self.live(change.path)) is not None:
                # The buffer may have typing that the command did not see.
                without = await maybe_in_thread(len(live), revert, before or "", after, live)
                return await self._track(session_id, change.path, before and without.text, live)
        return await self._track_bytes(session_id, change)

    async def _track_bytes(self, session_id: str, change: Change) -> None:
        earlier, before = self.files.get(change.path), change.before
        if isinstance(earlier, PendingBytes) and earlier.after == before:
            before = earlier.before
        elif isinstance(earlier, PendingText) and before is not None:
            with suppress(NotText, UnicodeError):
                text, encoding = decode(before, "")
                base = earlier.base(text, nothing_typed)
                before = None if base is None else encoding.encode(base)
        file = PendingBytes(session_id, before, change.after, change.mode)
        await self.replace(change.path, None if before == change.after else file)

    async def _track_move(self, session_id: str, old: Path, new: Path) -> bool:
        goes_on = any(move.target == old for move in self.moves.values())
        await self._move(old, new)
        if goes_on:
            return True
        if fits := self.has_room(old, 0):
            await self.replace(old, PendingMove(session_id, new))
        return fits

    async def _move(self, old: Path, new: Path) -> None:
        for path in [path for path in self.files if within(path, old)]:
            if path == old and isinstance(self.files[path], PendingMove):
                await self._look(path)  # What had taken its old name is gone again.
                continue
            await self.replace(moved(path, old, new), self.files[path])
            await self.replace(path, None)
        for path, move in self.moves.items():
            if within(move.target, old):
                target = moved(move.target, old, new)
                await self.replace(path, None if target == path else replace(move, target=target))

    def _now(self, path: Path) -> _Look:
        if isinstance(file := self.files.get(path), PendingMove):
            path = file.target
        buffer = self._workspace.editor.buffer(path)
        return _Look(stamp(path), buffer.version if buffer else None, buffer is not None)

    async def _look(self, path: Path, *, store: bool = False, reopened: bool = False) -> None:
        self._looks[path] = self._now(path)
        match file := self.files.get(path):
            case PendingText():
                live = await self.live(path)
                located = await maybe_in_thread(
                    len(live or ""), file.locate, live, self._workspace.was_typed(path)
                )
                store |= self._update_states(path, file, located, reopened)
                hunks = [shown(path, hunk, reversal) for hunk, reversal in located]
            case PendingBytes() if await maybe_in_thread(len(file.after or b""), holds, path, file.after):
                hunks = [PendingHunk(file.id, path, kind="deleted" if file.after is None else "binary")]
            case PendingMove() if disk.present(file.target) and not disk.present(path):
                hunks = [PendingHunk(file.id, path, kind="moved")]
            case _:
                hunks = []
        self._shown[path] = hunks
        if not hunks:
            del self._shown[path]
        if file is None:
            del self._looks[path]
        if store:
            self._store.put(path, file.to_json() if file else None)
        for listen in self.listeners:
            listen(path)

    def _update_states(self, path: Path, file: PendingText, located: Located, reopened: bool) -> bool:
        """Whether anything changed that a later server must know."""
        buffer = self._workspace.editor.buffer(path)
        was = file.unsaved, [hunk.state for hunk in file.hunks]
        sizes = {hunk.id: reversal.size for hunk, reversal in located}
        for hunk in file.hunks:
            if hunk.id in sizes:
                hunk.state, hunk.size = "awake", sizes[hunk.id]
            elif hunk.state == "awake":
                hunk.state = "lost" if file.unsaved and (reopened or buffer is None) else "asleep"
        file.unsaved = bool(located and buffer and buffer.unsaved and not buffer.untitled)
        return was != (file.unsaved, [hunk.state for hunk in file.hunks])

    async def _keep_committed(self) -> None:
        for root in self._workspace.roots:
            files = {path: file for path, file in self.files.items() if within(path, root)}
            if not files or not await self._commits.moved(root):
                continue
            since = min(file.changed_at for file in files.values())
            for path, text in (await self._commits.texts(root, files, since)).items():
                if isinstance(file := files[path], PendingText):
                    committed = await maybe_in_thread(len(text or ""), file.locate, text, nothing_typed)
                    ids = {hunk.id for hunk, _ in committed}
                    file.hunks = [hunk for hunk in file.hunks if hunk.id not in ids]
                    file.created &= text is None
                    if ids:
                        self.mark_kept(path)
                    await self.replace(path, file)
                elif text is None:
                    await self.replace(path, None)


def holds(path: Path, data: bytes | None) -> bool:
    """Blocking. None stands for no file."""
    with suppress(OSError, NotText):
        return (disk.read_bytes(path, path.name) if disk.present(path) else None) == data
    return False
