"""The `Editor` over LSP: its buffers, and the loading, saving, renaming and deleting of their files."""

import asyncio
from collections.abc import Mapping, Sequence
from pathlib import Path

from lsprotocol import types

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.server.client import Client
from ghostline_lsp.server.connection import Connection
from ghostline_lsp.server.sync.checkers import Checkers
from ghostline_lsp.server.sync.delivery import Delivery
from ghostline_lsp.server.sync.mirror import Mirror
from ghostline_lsp.server.sync.protocol import SaveParams, SyncParams, VersionedUri
from ghostline_lsp.server.sync.relay import Relay
from ghostline_lsp.server.sync.requests import REPORT_SECONDS, SILENCE_SECONDS, DocumentChange, Requests
from ghostline_lsp.text.lines import same_text
from ghostline_lsp.workspace import disk
from ghostline_lsp.workspace.buffer import Buffer
from ghostline_lsp.workspace.editor import Applied, CheckState, Diagnosis, Diagnostic, Outcome
from ghostline_lsp.workspace.paths import moved, within
from ghostline_lsp.workspace.recent import RecentEdits


class LspEditor:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._mirror = Mirror(connection)
        self._checkers = Checkers(connection, self._mirror)
        self._relay = Relay(connection, self._mirror)
        self.observers = self._mirror.observers
        self.recent = RecentEdits(self._mirror.get)
        self.observers.append(self.recent.observe)
        self._requests = Requests(connection, self._mirror)
        self._delivery = Delivery(connection, self._mirror, self._requests, self.recent)

    @property
    def _client(self) -> Client:
        return self._connection.client

    @property
    def can_save(self) -> bool:
        return self._client.handles("save")

    @property
    def navigator(self) -> Relay | None:
        return self._relay if self._client.handles("relay") else None

    def text(self, path: Path) -> str | None:
        """As the editor holds it, so that the editor's positions fit."""
        buffer = self._mirror.get(path)
        return buffer.held if buffer else None

    def uri(self, path: Path) -> str:
        """In the client's spelling."""
        return self._mirror.uri(path)

    def open_paths(self) -> list[Path]:
        return self._mirror.paths()

    def buffer(self, path: Path) -> Buffer | None:
        return self._mirror.get(path)

    def diagnostics(self, path: Path | None = None) -> list[Diagnostic]:
        latest = self._checkers.latest
        diagnoses = [latest.get(path)] if path else list(latest.values())
        return [each for diagnosis in diagnoses if diagnosis for each in diagnosis.found]

    def diagnoses(self) -> Mapping[Path, Diagnosis]:
        return self._checkers.latest

    def saved_since(self, moment: float) -> set[Path]:
        return {path for path, saved in self._mirror.saves.items() if saved >= moment}

    async def flush(self) -> None:
        await self._requests.flush()

    async def load(self, path: Path) -> None:
        if not self._mirror.is_open(path):
            self._mirror.requested.add(path)
        if self._client.handles("sync"):
            await self._requests.ask_plugin(SyncParams((self.uri(path),)))
        elif (
            not self._mirror.get(path) and disk.present(path) and path.suffix not in self._delivery.unreported
        ):
            start = types.Position(0, 0)
            nothing = self._requests.text_edit(path, None, [types.TextEdit(types.Range(start, start), "")])
            with self._mirror.listening(path) as reports:
                await self._requests.insist(f"open {path.name}", nothing)
                if not await self._mirror.until(lambda: reports, SILENCE_SECONDS):
                    self._delivery.unreported.add(path.suffix)

    async def apply(self, path: Path, before: str | None, after: str) -> Outcome:
        return await self._delivery.apply(path, before, after)

    def can_move(self, path: Path) -> bool:
        if (buffer := self._mirror.get(path)) and buffer.untitled:
            return False
        needed = {types.ResourceOperationKind.Rename, types.ResourceOperationKind.Delete}
        is_open = any(each.is_relative_to(path) for each in self.open_paths())
        return not is_open or all(map(self._requests.supports, needed))

    async def rename(self, old: Path, new: Path) -> None:
        inside = [old, *(path for path in self.open_paths() if path != old and within(path, old))]
        carried = [each for each in map(self._mirror.get, inside) if each and each.unsaved]
        unsaved = {moved(each.path, old, new): each.text for each in carried if each.text is not None}
        reported = [moved(each.path, old, new) for each in carried if each.version is not None]
        if self._requests.supports(types.ResourceOperationKind.Rename):
            options = types.RenameFileOptions(overwrite=False, ignore_if_exists=True)
            operation = types.RenameFile(self.uri(old), self.uri(new), options=options)
            await self._operate(f"rename {old.name}", operation, old)
            await self._mirror.until(
                lambda: all(same_text(self.text(path), unsaved.get(path)) for path in reported),
                REPORT_SECONDS,
            )
        else:
            await asyncio.to_thread(disk.rename, old, new)
        for path in inside:
            self._mirror.forget(path)
        for path, text in unsaved.items():  # It is the agent's own: a file with the user's is never moved.
            self._mirror.assume(path, text).edited(None, text, None)

    async def delete(self, path: Path) -> None:
        deletes = self._requests.supports(types.ResourceOperationKind.Delete)
        if not (deletes and disk.present(path)):
            await self._empty(path)
        if deletes and disk.present(path):
            options = types.DeleteFileOptions(recursive=disk.is_folder(path))
            await self._operate(
                f"delete {path.name}", types.DeleteFile(self.uri(path), options=options), path
            )
        else:
            await asyncio.to_thread(disk.delete, path)
        self._mirror.forget(path)

    async def save(self, paths: Sequence[Path]) -> None:
        buffers = filter(None, map(self._mirror.get, paths))
        documents = tuple(
            VersionedUri(self.uri(each.path), each.version) for each in buffers if not each.untitled
        )
        if self.can_save and documents:
            await self._requests.ask_plugin(SaveParams(documents))
            await self.flush()

    async def recheck(self, paths: Sequence[Path], seconds: float) -> dict[Path, CheckState]:
        return await self._checkers.recheck(paths, seconds)

    async def _empty(self, path: Path) -> None:
        """No message closes a buffer. Emptied, it cannot bring the text back.

        A plugin then saves it: deleting a file does close its buffer, which "save all" would write again.
        """
        buffer = self._mirror.get(path)
        held = buffer.text if buffer and buffer.unsaved else None
        if held and not isinstance(await self.apply(path, held, ""), Applied):
            raise GhostlineError(f"The editor would not give up {path.name}. Close it, and try again.")
        if self.can_save and self._mirror.is_open(path) and same_text(self.text(path) or "", ""):
            await self.save([path])
            if not same_text(self.text(path) or "", ""):
                raise GhostlineError(f"You have just typed in {path.name}, so it stays.")

    async def _operate(self, action: str, operation: DocumentChange, source: Path) -> None:
        await self._requests.insist(action, operation)
        if not await self._mirror.until(lambda: not disk.present(source), REPORT_SECONDS):
            raise GhostlineError(f"Not applied. The editor agreed to {action}, but the file is still there.")
