"""Gets an edit into a buffer. `applied: true` proves nothing, so each is checked against what follows."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lsprotocol import types

from ghostline_lsp.server.client import Client
from ghostline_lsp.server.connection import Connection
from ghostline_lsp.server.sync.in_flight import InFlightEdit
from ghostline_lsp.server.sync.mirror import Mirror, Report
from ghostline_lsp.server.sync.requests import (
    ANSWER_SECONDS,
    REPORT_SECONDS,
    SILENCE_SECONDS,
    DocumentChange,
    Requests,
    refusal_in,
)
from ghostline_lsp.text.diff import with_ends_of
from ghostline_lsp.text.encoding import NotText
from ghostline_lsp.text.lines import same_text, with_lf
from ghostline_lsp.text.merge import merge
from ghostline_lsp.workspace import disk
from ghostline_lsp.workspace.buffer import Buffer, LastEdit
from ghostline_lsp.workspace.disk import read_text
from ghostline_lsp.workspace.editor import (
    Applied,
    Displaced,
    Outcome,
    Refused,
    Stale,
)
from ghostline_lsp.workspace.recent import RecentEdits
from ghostline_lsp.workspace.stamps import stamp

UNPROMPTED_SECONDS = 1.0
"""An answer that comes this soon did not wait for the user."""
NO_SUCH_VERSION = -1


@dataclass(frozen=True)
class _Unreported:
    """The editor has reported no change since the edit was sent."""

    accepted: bool
    """It answered, and said yes."""


class Delivery:
    def __init__(
        self, connection: Connection, mirror: Mirror, requests: Requests, recent: RecentEdits
    ) -> None:
        self._connection, self._mirror, self._requests, self._recent = connection, mirror, requests, recent
        self.unreported: set[str] = set()
        """The suffixes of files that this editor loads without saying so."""
        self._may_ask_first = False
        """Eglot has been seen to show an edit to the user before it applies it."""

    @property
    def _client(self) -> Client:
        return self._connection.client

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
        self._recent.expect(path, held, text)
        version = buffer.version if buffer else None
        changes: list[DocumentChange] = [self._requests.text_edit(path, version, edit.edits())]
        if before is None and not buffer and self._requests.supports(types.ResourceOperationKind.Create):
            changes.insert(
                0, types.CreateFile(self._mirror.uri(path), options=types.CreateFileOptions(False, True))
            )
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

    async def _deliver(
        self, path: Path, edit: InFlightEdit, changes: list[DocumentChange], written: Callable[[], bool]
    ) -> Outcome | _Unreported:
        was_open, plugin = self._mirror.is_open(path), self._client.handles("sync")
        quirks = self._client.quirks
        version = buffer.version if (buffer := self._mirror.get(path)) else None
        with self._mirror.listening(path) as reports:
            answer = self._requests.send(changes)
            answered_at: list[int] = []
            answer.add_done_callback(lambda _: answered_at.append(len(reports)))

            def arrived() -> Applied | Displaced | None:
                if plugin and not (reports and edit.is_result(reports[-1].text)):
                    if not answered_at or refusal_in(answer) is not None:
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
            refusal = refusal_in(answer) if answer.done() else None
            if outcome := arrived():
                return outcome
            await self._requests.flush()
            if refusal is not None:
                moved = was_open and await self._mirror.until(lambda: reports, 2 * SILENCE_SECONDS)
                return Stale() if moved else Refused(refusal)
            expected = was_open or reports or path.suffix not in self.unreported
            seconds = REPORT_SECONDS if expected else SILENCE_SECONDS
            await self._mirror.until(lambda: spoke_since() or arrived(), seconds)
            if outcome := arrived():
                return outcome
            if not answer.done() or not _changes(reports):
                return _Unreported(accepted=answer.done() and refusal_in(answer) is None)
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
        change = self._requests.text_edit(path, buffer.version, edit.edits())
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
        answer = self._requests.send([self._requests.text_edit(path, NO_SUCH_VERSION, [])])
        quick = await self._mirror.until(answer.done, UNPROMPTED_SECONDS)
        self._may_ask_first = not (quick and f"version {NO_SUCH_VERSION}," in (refusal_in(answer) or ""))
        await self._mirror.until(answer.done, ANSWER_SECONDS)
        return not self._may_ask_first

    def _may_decline(self, buffer: Buffer) -> bool:
        """Editors report nothing about some types of file, so silence alone does not mean a refusal."""
        return buffer.version is not None or not self._client.quirks.never_asks_before_edits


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
