"""What a command changed: on disk, which is journaled, and in mounted buffers, which goes back to them."""

import asyncio
import uuid
from contextlib import ExitStack, suppress
from dataclasses import replace

from ghostline_lsp.errors import GhostlineError, RunStopped
from ghostline_lsp.permissions.rules import rule_book
from ghostline_lsp.process.compare import Comparison
from ghostline_lsp.process.enclose import Enclosed
from ghostline_lsp.process.ledger import if_killed
from ghostline_lsp.process.pack import end_marker, pack_folder
from ghostline_lsp.process.snapshot import Snapshot
from ghostline_lsp.store.database import StoreError
from ghostline_lsp.store.recovery import commands
from ghostline_lsp.store.recovery.commands import Unfinished
from ghostline_lsp.store.writer import process_name
from ghostline_lsp.text import encoding
from ghostline_lsp.text.diff import with_ends_of
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.tools.shell.checkouts import reflog_lengths
from ghostline_lsp.tools.shell.journaling import journal_changes
from ghostline_lsp.tools.shell.saves import LOOK_SECONDS, Saves
from ghostline_lsp.workspace import disk
from ghostline_lsp.workspace.stamps import SECOND

ENDING_SECONDS = 5
"""How long past its time-out a command may still write."""


class Watch:
    """Journals what changes on disk between `begin` and `end`. If it cannot, `recovery.py` does so later."""

    def __init__(self, scope: Scope, seconds: float) -> None:
        """`seconds` is the command's time-out."""
        self._scope, self._seconds = scope, seconds
        self._workspace, self._database = scope.workspace, scope.workspace.database
        self._book = rule_book(scope.settings.rules, tuple(scope.workspace.roots))
        self._ending = asyncio.Event()
        self._watching: asyncio.Task[list[str]] | None = None

    async def begin(self, enclosed: Enclosed | None = None) -> None:
        """If this raises, the command must not start."""
        host, journal = self._scope.shell.host, self._scope.edits.journal

        def take() -> tuple[Snapshot, dict[str, int]]:
            lengths = reflog_lengths(self._workspace.roots)
            return host.snapshots.take(
                enclosed.survey if enclosed else host.surveyor.survey(self._book)
            ), lengths

        try:
            before, reflogs = await asyncio.to_thread(take)
        except OSError as error:
            raise GhostlineError(
                f"Not run, as it could not be undone: the snapshot cannot be written to {pack_folder()} "
                f"({error.strerror}). Ask the user to make room there."
            ) from error
        saves = Saves(self._workspace, before.taken)
        command = Unfinished(
            id=uuid.uuid4().hex,
            session_id=journal.session_id,
            run_id=journal.run_id,
            workspace=str(self._workspace.root),
            owner=process_name(),
            pack=before.pack.name,
            index=before.index,
            started=before.taken,
            deadline=before.taken + int((self._seconds + ENDING_SECONDS) * SECOND),
            sandboxed=enclosed is not None,
            reflogs=reflogs,
        )
        command = await commands.add(self._database, command)
        before.pack.needed_by.add(command.id)
        ledger = ExitStack()
        ledger.enter_context(if_killed("touch", str(end_marker(command.pack, command.id))))
        self._watching = asyncio.create_task(self._watch(before, command, saves, ledger))

    async def end(self) -> list[str]:
        """Notes for the model."""
        self._ending.set()
        return await self._watching if self._watching else []

    async def _watch(
        self, before: Snapshot, command: Unfinished, saves: Saves, ledger: ExitStack
    ) -> list[str]:
        with ledger:
            try:
                await self._follow_saves(command, saves)
                notes = await self._journal(before, command, saves)
                await commands.remove(self._database, command)
            except BaseException:
                with suppress(OSError):
                    end_marker(command.pack, command.id).touch()
                raise
        before.pack.needed_by.remove(command.id)
        return notes

    async def _follow_saves(self, command: Unfinished, saves: Saves) -> None:
        while not self._ending.is_set():
            with suppress(TimeoutError):
                async with asyncio.timeout(LOOK_SECONDS):
                    await self._ending.wait()
            await saves.look()
            if len(saves.paths) > len(command.saved):
                command = replace(command, saved=tuple(map(str, saves.paths)))
                with suppress(StoreError):
                    await commands.update(self._database, command, command.owner)

    async def _journal(self, before: Snapshot, command: Unfinished, saves: Saves) -> list[str]:
        surveyor = self._scope.shell.host.surveyor
        comparison = await asyncio.to_thread(lambda: Comparison(before, surveyor.survey(self._book)))
        return await journal_changes(self._workspace, self._scope.edits.record, command, comparison, saves)


async def write_back(scope: Scope, enclosed: Enclosed) -> list[str]:
    notes = []
    for path, data in enclosed.rewritten.items():
        name, copy = scope.workspace.label(path), enclosed.copies[path]
        try:
            if len(data) > disk.MAX_FILE_BYTES:
                raise GhostlineError("it is too large for a buffer.")
            text = with_ends_of(copy.text, encoding.decode(data, name, copy.text)[0])
            outcome = (await scope.edits.write(path, copy.text, text, review=False)).text
        except RunStopped:
            raise
        except GhostlineError as error:
            outcome = f"That was not applied: {error}"
        notes.append(f"It wrote to the unsaved {name}. {outcome}")
    return notes
