"""The `Editor` over LSP. `applied: true` proves nothing, so every change is checked against what follows."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lsprotocol import types

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import to_json
from ghostline_lsp.server.client import Client
from ghostline_lsp.server.connection import Connection
from ghostline_lsp.server.sync.checkers import Checkers
from ghostline_lsp.server.sync.in_flight import InFlightEdit
from ghostline_lsp.server.sync.mirror import Mirror, Report
from ghostline_lsp.server.sync.protocol import SaveParams, SyncParams, VersionedUri
from ghostline_lsp.server.sync.relay import Relay
from ghostline_lsp.text.diff import with_ends_of
from ghostline_lsp.text.encoding import NotText
from ghostline_lsp.text.lines import same_text, with_lf
from ghostline_lsp.text.merge import merge
from ghostline_lsp.workspace import disk
from ghostline_lsp.workspace.buffer import Buffer, LastEdit
from ghostline_lsp.workspace.disk import read_text
from ghostline_lsp.workspace.editor import (
    Applied,
    CheckState,
    Diagnosis,
    Diagnostic,
    Displaced,
    Outcome,
    Refused,
    Stale,
)
from ghostline_lsp.workspace.paths import moved, within
from ghostline_lsp.workspace.recent import RecentEdits
from ghostline_lsp.workspace.stamps import stamp

ANSWER_SECONDS = 60.0
"""An editor may put a question of its own to the user before it answers."""
PLUGIN_SECONDS = 10.0
REPORT_SECONDS = 1.0
"""Twice the longest that an editor holds back a didChange."""
SILENCE_SECONDS = 0.3
"""For an editor that is not expected to report."""
UNPROMPTED_SECONDS = 1.0
"""An answer that comes this soon did not wait for the user."""
NO_SUCH_VERSION = -1

DocumentChange = types.TextDocumentEdit | types.CreateFile | types.RenameFile | types.DeleteFile


@dataclass(frozen=True)
class _Unreported:
    """The editor has reported no change since the edit was sent."""

    accepted: bool
    """It answered, and said yes."""


class LspEditor:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._mirror = Mirror(connection)
        self._checkers = Checkers(connection, self._mirror)
        self._relay = Relay(connection, self._mirror)
        self.observers = self._mirror.observers
        self.recent = RecentEdits(self._mirror.get)
        self.observers.append(self.recent.observe)
        self._unreported: set[str] = set()
        """The suffixes of files that this editor loads without saying so."""
        self._may_ask_first = False
        """Eglot has been seen to show an edit to the user before it applies it."""

    @property
    def _client(self) -> Client:
        return self._connection.client

    @property
    def _operations(self) -> set[types.ResourceOperationKind]:
        workspace = self._client.capabilities.workspace
        edit = workspace.workspace_edit if workspace else None
        return set(edit.resource_operations or ()) if edit else set()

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
        if self._client.handles("sync"):
            await self._ask_plugin(SyncParams(()))

    async def load(self, path: Path) -> None:
        if not self._mirror.is_open(path):
            self._mirror.requested.add(path)
        if self._client.handles("sync"):
            await self._ask_plugin(SyncParams((self.uri(path),)))
        elif not self._mirror.get(path) and disk.present(path) and path.suffix not in self._unreported:
            start = types.Position(0, 0)
            nothing = self._text_edit(path, None, [types.TextEdit(types.Range(start, start), "")])
            with self._mirror.listening(path) as reports:
                await self._insist(f"open {path.name}", nothing)
                if not await self._mirror.until(lambda: reports, SILENCE_SECONDS):
                    self._unreported.add(path.suffix)

    async def apply(self, path: Path, before: str | None, after: str) -> Outcome:
        if self._mirror.is_open(path) and (shown := self._mirror.get(path)):
            # If it was the editor that wrote the file, or it reloads it, word of that is on its way.
            await self._mirror.until(lambda: not shown.overtaken, SILENCE_SECONDS)
        trusted = await self._applies_unasked(path)
        buffer = self._mirror.get(path)
        if buffer and buffer.text != before:
            return Stale()
        if before is None and same_text(after, ""):  # Some editors cannot tell these from no file.
            await asyncio.to_thread(disk.create, path, after.encode())
            return Applied()
        on_disk = buffer.disk if buffer else before
        # "\n" is what some editors make of an empty file, and the range that covers it suits the others.
        held = buffer.held if buffer else before or "\n"
        text = after if before is None or held == before else with_ends_of(held, after)
        if before is not None and "\n" not in before and self._client.quirks.hides_carriage_returns:
            text = with_lf(text)
        if buffer and text == held and before != "" and buffer.last_edit is LastEdit.REPORTED:
            buffer.edited(before, after, on_disk)  # It has not caught up with the disk, and now need not.
            return Applied()
        otherwise = buffer.reported if buffer and buffer.last_edit is LastEdit.DOUBTFUL else None
        edit = InFlightEdit(held, text, current=before or "", otherwise=otherwise)
        self.recent.expect(path, held, text)
        version = buffer.version if buffer else None
        changes: list[DocumentChange] = [self._text_edit(path, version, edit.edits())]
        if before is None and not buffer and types.ResourceOperationKind.Create in self._operations:
            changes.insert(0, types.CreateFile(self.uri(path), options=types.CreateFileOptions(False, True)))
        outcome = await self._deliver(path, edit, changes, _written(path, text, on_disk))
        if isinstance(outcome, Applied) and (sent_to := buffer) and version is not None:
            # A quick save can show the edit on the disk before the editor's word of it arrives.
            await self._mirror.until(lambda: sent_to.version != version, SILENCE_SECONDS)
        if isinstance(outcome, Applied) and self._hides_last_line(held, text, outcome.found):
            self._mirror.restore_final_newline(path)
            outcome = Applied()
        if isinstance(outcome, Applied) and outcome.misapplied:
            outcome = await self._put_right(path, outcome, text)
        if isinstance(outcome, _Unreported):
            # Eglot opens a file only once the user has agreed to its edit.
            opened = self._client.quirks.stalls_after_prompts and version is None
            proven = outcome.accepted and (trusted or opened) and self._mirror.is_open(path)
            buffer = self._mirror.assume(path, before or "")
            buffer.expect(text, doubtful=not proven and self._may_decline(buffer))
            outcome = Applied(confirmed=proven)
        if isinstance(outcome, Applied) and (buffer := self._mirror.get(path)):
            buffer.edited(before, after, on_disk)
        return outcome

    def can_move(self, path: Path) -> bool:
        if (buffer := self._mirror.get(path)) and buffer.untitled:
            return False
        needed = {types.ResourceOperationKind.Rename, types.ResourceOperationKind.Delete}
        return needed <= self._operations or not any(each.is_relative_to(path) for each in self.open_paths())

    async def rename(self, old: Path, new: Path) -> None:
        inside = [old, *(path for path in self.open_paths() if path != old and within(path, old))]
        carried = [each for each in map(self._mirror.get, inside) if each and each.unsaved]
        unsaved = {moved(each.path, old, new): each.text for each in carried if each.text is not None}
        reported = [moved(each.path, old, new) for each in carried if each.version is not None]
        if types.ResourceOperationKind.Rename in self._operations:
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
        deletes = types.ResourceOperationKind.Delete in self._operations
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
            await self._ask_plugin(SaveParams(documents))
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

    async def _deliver(
        self, path: Path, edit: InFlightEdit, changes: list[DocumentChange], written: Callable[[], bool]
    ) -> Outcome | _Unreported:
        was_open, plugin = self._mirror.is_open(path), self._client.handles("sync")
        quirks = self._client.quirks
        version = buffer.version if (buffer := self._mirror.get(path)) else None
        with self._mirror.listening(path) as reports:
            answer = self._send(changes)
            answered_at: list[int] = []
            answer.add_done_callback(lambda _: answered_at.append(len(reports)))

            def arrived() -> Applied | Displaced | None:
                if plugin and not (reports and edit.is_result(reports[-1].text)):
                    if not answered_at or _refusal(answer) is not None:
                        return None  # A plugin's no is certain, and what it reported was typing.
                    atomic = answered_at[0] if quirks.plugin_edits_atomically else 0
                    if (made := edit.plugins_result(reports, version, atomic)) is not None:
                        return (
                            Applied() if edit.is_result(made) else Applied(False, found=made, misapplied=True)
                        )
                found = edit.find_in(reports, in_parts=quirks.reports_edits_in_parts)
                if plugin and isinstance(found, Applied):
                    return Applied()  # It checks the version, so any difference was typed after the edit.
                return found or (Applied() if not reports and written() else None)

            def spoke_since() -> bool:
                return bool(answered_at and _changes(reports[answered_at[0] :]))

            await self._mirror.until(lambda: answer.done() or arrived(), ANSWER_SECONDS)
            refusal = _refusal(answer) if answer.done() else None
            if outcome := arrived():
                return outcome
            await self.flush()
            if refusal is not None:
                moved = was_open and await self._mirror.until(lambda: reports, 2 * SILENCE_SECONDS)
                return Stale() if moved else Refused(refusal)
            expected = was_open or reports or path.suffix not in self._unreported
            seconds = REPORT_SECONDS if expected else SILENCE_SECONDS
            await self._mirror.until(lambda: spoke_since() or arrived(), seconds)
            if outcome := arrived():
                return outcome
            if not answer.done() or not _changes(reports):
                return _Unreported(accepted=answer.done() and _refusal(answer) is None)
            if edit.unfinished is not None:
                return Applied(confirmed=False, found=reports[-1].text)
            # The editor has spoken, and the edit is not there.
            if was_open and not quirks.never_skips_edits:
                return Stale()
            return Refused("the editor said yes but left the text as it was, so the user may have declined.")

    def _hides_last_line(self, before: str, meant: str, found: str | None) -> bool:
        """Whether an edit is right, and only seems to lack its blank last line."""
        if found is None or before.endswith("\n") or not self._client.quirks.keeps_final_newline_off:
            return False
        return with_lf(found) + "\n" == with_lf(meant)

    async def _put_right(self, path: Path, failure: Applied, meant: str) -> Applied:
        """Mend a buffer that a plugin got wrong, keeping what has been typed since. There is one try."""
        if (buffer := self._mirror.get(path)) is None:
            return failure
        held, mended = buffer.held, merge(failure.found or "", buffer.held, meant)
        if mended.conflicts:
            return failure
        edit = InFlightEdit(held, mended.text, current=held).as_one_range()
        change = self._text_edit(path, buffer.version, edit.edits())
        outcome = await self._deliver(path, edit, [change], lambda: False)
        if not isinstance(outcome, Applied) or (outcome.misapplied and held != failure.found):
            return failure
        return outcome

    async def _applies_unasked(self, path: Path) -> bool:
        """Whether stock Eglot's yes to an edit of this file will mean that it was applied.

        It also says yes when it only shows a diff, or when the user declines. It checks the version last of
        all, so a quick error for an impossible one shows that neither stands in the way.
        """
        stock = self._client.quirks.stalls_after_prompts and not self._client.handles("sync")
        if not stock or self._may_ask_first or not self._mirror.is_open(path):
            return False
        answer = self._send([self._text_edit(path, NO_SUCH_VERSION, [])])
        quick = await self._mirror.until(answer.done, UNPROMPTED_SECONDS)
        self._may_ask_first = not (quick and f"version {NO_SUCH_VERSION}," in (_refusal(answer) or ""))
        await self._mirror.until(answer.done, ANSWER_SECONDS)
        return not self._may_ask_first

    def _may_decline(self, buffer: Buffer) -> bool:
        """Editors report nothing about some types of file, so silence alone does not mean a refusal."""
        return buffer.version is not None or not self._client.quirks.never_asks_before_edits

    def _text_edit(self, path: Path, version: int | None, edits: list[Any]) -> types.TextDocumentEdit:
        document = types.OptionalVersionedTextDocumentIdentifier(self.uri(path), version)
        return types.TextDocumentEdit(document, edits)

    def _send(self, changes: Sequence[DocumentChange]) -> Future[Any]:
        label = None if self._client.quirks.prints_edit_labels else "Ghostline"
        params = types.ApplyWorkspaceEditParams(types.WorkspaceEdit(document_changes=changes), label)
        return self._request(types.WORKSPACE_APPLY_EDIT, params)

    def _request(self, method: str, params: Any) -> Future[Any]:
        answer = self._connection.send_request(method, params)
        answer.add_done_callback(lambda _: self._mirror.wake())
        return answer

    async def _insist(self, action: str, change: DocumentChange) -> None:
        answer = self._send([change])
        answered = await self._mirror.until(answer.done, ANSWER_SECONDS)
        if (refusal := _refusal(answer) if answered else "it gave no answer.") is not None:
            raise GhostlineError(f"Not applied. The editor did not {action}: {refusal}")

    async def _operate(self, action: str, operation: DocumentChange, source: Path) -> None:
        await self._insist(action, operation)
        if not await self._mirror.until(lambda: not disk.present(source), REPORT_SECONDS):
            raise GhostlineError(f"Not applied. The editor agreed to {action}, but the file is still there.")

    async def _ask_plugin(self, params: SyncParams | SaveParams) -> Any:
        """None if it fails: the version on each edit and the checks after it still hold."""
        answer = self._request(params.method, to_json(params))
        answered = await self._mirror.until(answer.done, PLUGIN_SECONDS)
        return answer.result() if answered and not answer.exception() else None


def _refusal(answer: Future[Any]) -> str | None:
    if error := answer.exception():
        return f"the editor reported an error: {error}"
    if getattr(result := answer.result(), "applied", False):
        return None
    reason = getattr(result, "failure_reason", None)
    return f"the editor refused it ({reason})." if reason else "the editor or the user refused it."


def _changes(reports: list[Report]) -> list[Report]:
    return [report for report in reports if not report.opened]


def _written(path: Path, text: str, on_disk: str | None) -> Callable[[], bool]:
    """A check for a client that edits the file itself, and tells nobody."""
    first = stamp(path)

    def check() -> bool:
        try:
            return stamp(path) != first and (now := read_text(path)) != on_disk and same_text(now, text)
        except (OSError, NotText):
            return False

    return check
