"""The last steps of every change: merge onto the live text, hand it to the editor, journal what landed."""

import asyncio
import stat
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from ghostline_lsp.changes.without_typing import WithoutTyping
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.lifetime import maybe_in_thread
from ghostline_lsp.store.journal import Change, Journal
from ghostline_lsp.text.encoding import Encoding
from ghostline_lsp.text.lines import same_text
from ghostline_lsp.text.merge import Conflict, Merged, merge
from ghostline_lsp.text.patch import clipped
from ghostline_lsp.workspace import disk
from ghostline_lsp.workspace.disk import read_bytes
from ghostline_lsp.workspace.editor import Applied, Displaced, Outcome, Refused
from ghostline_lsp.workspace.workspace import Workspace

T = TypeVar("T")
Observer = Callable[[Change], Awaitable[object]]
"""Is told of each edit, rename and deletion as soon as it has landed."""

ATTEMPTS = 12
QUICK_ATTEMPTS = 4
PAUSE_SECONDS = 0.25
PAUSE_CHECKS = 20
CANCEL_GRACE_SECONDS = 0.5


class Conflicted(GhostlineError):
    """The user changed the same words."""


@dataclass(frozen=True)
class Landed:
    before: str | None
    after: str
    outcome: Applied


class Writer:
    """Asks nobody: whatever reaches it has been approved."""

    def __init__(
        self, workspace: Workspace, journal: Journal | None, observer: Observer | None = None
    ) -> None:
        """With no journal the changes are part of no run, as when the user rejects a hunk."""
        self._workspace = workspace
        self._editor = workspace.editor
        self._journal = journal
        self._observer = observer
        self.changed_at: dict[Path, float] = {}
        """When each file was last changed, by `time.monotonic()`."""

    @property
    def changed(self) -> list[Path]:
        return list(self.changed_at)

    async def rebase(self, path: Path, base: str | None, text: str) -> tuple[str | None, str]:
        """The live text, and that with the change from `base` to `text`. Raises if it cannot be made."""
        name, live = self._workspace.label(path), await self._workspace.find(path)
        if live is None and base is not None:
            raise Conflicted(f"{name} has been deleted or moved meanwhile. Nothing was changed.")
        if live and base is None:
            raise Conflicted(f"{name} exists already. Nothing was changed. Read it, then edit it.")
        if (buffer := self._editor.buffer(path)) and buffer.lossy:
            raise GhostlineError(
                f"The editor could not decode {name}, and saving it would destroy characters. "
                "Ask the user to reopen it with the right encoding."
            )
        merged = (
            await maybe_in_thread(len(live.text), merge, base or "", live.text, text)
            if live
            else Merged(text)
        )
        if merged.conflicts:
            raise Conflicted(
                f"Not applied: the user changed the same part of {name} meanwhile, and their text stays.\n"
                f"{describe(merged.conflicts)}Read the file again, and work with their version."
            )
        encoding, known = (live.encoding, live.text) if live else (Encoding(), "")
        if char := encoding.unwritable(merged.text, known):
            guess = "" if encoding.certain else "probably "
            raise GhostlineError(
                f"{name} is {guess}encoded as {encoding.codec}, in which {char!r} cannot be written for "
                "certain. Nothing was changed. Use ASCII or an escape sequence."
            )
        return (live.text if live else None), merged.text

    async def write(self, path: Path, base: str | None, text: str) -> Landed:
        """Creates the file if `base` is None."""
        for attempt in range(ATTEMPTS):
            if attempt >= QUICK_ATTEMPTS:
                await self._pause_in_typing(path)
            if base is not None or not same_text(text, ""):
                async with self._workspace.lock(path):
                    await self._editor.load(path)
            if landed := await self._to_the_end(self._attempt(path, base, text)):
                return landed
        raise GhostlineError(f"Not applied: {self._workspace.label(path)} kept changing. Try again.")

    async def delete(self, path: Path) -> None:
        await self._to_the_end(self._delete(path))

    async def rename(self, old: Path, new: Path) -> None:
        await self._to_the_end(self._rename(old, new))

    async def move_back(self, now: Path, was: Path) -> None:
        """A rename that the user asked for, which waits until they have saved what it would carry along."""
        editor = self._editor
        for buffer in filter(None, map(editor.buffer, editor.open_paths())):
            if buffer.path.is_relative_to(now) and (
                buffer.has_typing or (buffer.unsaved and not editor.can_move(now))
            ):
                raise GhostlineError(f"Save {self._workspace.label(buffer.path)}, then try again.")
        await self.rename(now, was)

    async def restore(self, change: Change) -> None:
        """Put bytes on the disk, where no edit could: a deleted file, or a command's work."""
        await self._to_the_end(self._restore(change))

    async def make_folder(self, path: Path) -> None:
        for folder in disk.make_folders(path):
            await self.record(Change("folder", folder, None, b""))

    async def record(self, *changes: Change) -> None:
        """Every change passes here once it has happened. Those with no id are stored, in one transaction."""
        if self._journal is None:
            return
        if self._workspace.runs[-1:] != [self._journal.run_id]:
            self._workspace.runs.append(self._journal.run_id)
        for change in changes:
            if change.kind not in ("folder", "note"):
                self.changed_at[change.target or change.path] = time.monotonic()
        if unstored := [change for change in changes if not change.id]:
            await self._journal.add(*unstored)

    async def _landed(self, change: Change) -> None:
        if self._observer:
            await self._observer(change)
        await self.record(change)

    async def _spend(self, change: Change) -> None:
        if self._journal and change.id:
            await self._journal.spend([change])

    @asynccontextmanager
    async def _stored_first(self, change: Change) -> AsyncIterator[Change]:
        """For a change that destroys bytes on the disk: a kill or a full store must not lose them."""
        [stored] = await self._journal.add(change) if self._journal else [change]
        try:
            yield stored
        except GhostlineError:
            await self._spend(stored)
            raise

    async def _apply(self, path: Path, before: str | None, after: str) -> Outcome:
        change = Change.of_text(path, before, after)
        if before is None or self._editor.buffer(path):  # a buffer keeps the old text for the editor's undo
            outcome = await self._editor.apply(path, before, after)
        else:
            async with self._stored_first(change) as change:
                outcome = await self._editor.apply(path, before, after)
        if isinstance(outcome, Applied) and not outcome.misapplied:
            await self._landed(change)
            return outcome
        if isinstance(outcome, Applied):
            await self._landed(Change.of_text(path, before, outcome.found))
        await self._spend(change)
        return outcome

    async def _pause_in_typing(self, path: Path) -> None:
        """Keys can come faster than an edit travels, and then every attempt is out of date."""
        last = await self._workspace.find(path)
        for _ in range(PAUSE_CHECKS):
            await asyncio.sleep(PAUSE_SECONDS)
            await self._editor.flush()
            if (now := await self._workspace.find(path)) == last:
                return
            last = now

    async def _attempt(self, path: Path, base: str | None, text: str) -> Landed | None:
        async with self._workspace.lock(path):
            before, after = await self.rebase(path, base, text)
            if before == after:
                return Landed(before, after, Applied())
            if before is None:
                await self.make_folder(path.parent)
            match outcome := await self._apply(path, before, after):
                case Applied():
                    await WithoutTyping(self._workspace).edited(path, before, after)
                    return Landed(before, after, outcome)
                case Refused(reason):
                    raise GhostlineError(
                        f"The edit of {self._workspace.label(path)} was not applied: {reason}"
                    )
                case Displaced() if not await self._take_back(path, outcome):
                    raise GhostlineError(
                        f"The editor put the edit of {self._workspace.label(path)} on the wrong lines while "
                        "the user typed, and it could not be taken back cleanly. Tell the user, and read the "
                        "file before going on."
                    )
            return None

    async def _take_back(self, path: Path, displaced: Displaced) -> bool:
        """Bring back overwritten lines even if the user has typed there again. False if that doubled any."""
        clean = True
        for _ in range(ATTEMPTS):
            live = (await self._workspace.read(path)).text
            mended = merge(displaced.after, live, displaced.before, keep_both=True)
            outcome = Applied() if mended.text == live else await self._editor.apply(path, live, mended.text)
            if isinstance(outcome, Applied):
                return clean and not (mended.conflicts or outcome.garbled)
            if isinstance(outcome, Displaced):
                clean &= await self._take_back(path, outcome)
        return False

    async def _delete(self, path: Path) -> None:
        async with self._workspace.lock(path):
            async with self._stored_first(await self._backup(path)) as change:
                await self._editor.delete(path)
            await self._landed(change)

    async def _backup(self, path: Path) -> Change:
        buffer = self._editor.buffer(path)
        mode = _mode(path)
        if mode is not None and stat.S_ISDIR(mode):
            return Change("folder", path, b"", None)
        if buffer and buffer.unsaved:
            data = await self._workspace.encode(path, buffer.text or "")
        else:
            data = await asyncio.to_thread(read_bytes, path, self._workspace.label(path))
        return Change("bytes", path, data, None, mode=mode and stat.S_IMODE(mode))

    async def _rename(self, old: Path, new: Path) -> None:
        async with self._workspace.lock(min(old, new)), self._workspace.lock(max(old, new)):
            if await self._workspace.exists(new):
                raise Conflicted(f"{self._workspace.label(new)} exists already, and is never overwritten.")
            await self.make_folder(new.parent)
            await self._editor.rename(old, new)
            await self._landed(Change("rename", old, target=new))

    async def _restore(self, change: Change) -> None:
        async with self._workspace.lock(change.path):
            async with self._stored_first(change) as change:
                if change.before is None:
                    await asyncio.to_thread(disk.create, change.path, change.after or b"", change.mode)
                else:
                    await asyncio.to_thread(disk.write, change.path, change.after or b"")
            await self.record(change)

    async def _to_the_end(self, work: Coroutine[Any, Any, T]) -> T:
        """What has been sent to an editor may land, so a cancel must not keep it from the journal.

        Nor may it wait for an editor that never answers: after a moment the work goes on unattended.
        """

        async def outcome() -> T | GhostlineError:
            try:
                return await work
            except GhostlineError as error:
                return error

        task = self._workspace.in_flight.spawn(outcome())
        try:
            result = await asyncio.shield(task)
        except asyncio.CancelledError:
            await asyncio.wait([task], timeout=CANCEL_GRACE_SECONDS)
            raise
        if isinstance(result, GhostlineError):
            raise result
        return result


def describe(conflicts: tuple[Conflict, ...]) -> str:
    parts = (
        f"Line {each.line + 1} now reads:\n{each.kept}"
        if each.kept
        else f"Line {each.line + 1} was removed.\n"
        for each in conflicts
    )
    return clipped("".join(parts), 3_000)


def _mode(path: Path) -> int | None:
    return path.stat().st_mode if disk.present(path) else None
