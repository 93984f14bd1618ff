"""Decides when a model is asked for a suggestion, and cancels what the next key makes useless."""

import asyncio
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from lsprotocol import types

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import to_json
from ghostline_lsp.locations import config_folder
from ghostline_lsp.predict.completion import Completer, Cursor
from ghostline_lsp.predict.context import Context
from ghostline_lsp.predict.next_edit import NextEdits
from ghostline_lsp.predict.service import Service, meter_for
from ghostline_lsp.runtime import Project
from ghostline_lsp.runtime.configuration import FILE_NAME, PROJECT_FILE
from ghostline_lsp.server import positions
from ghostline_lsp.server.connection import Connection
from ghostline_lsp.server.predict.protocol import CompletionState, NextEditParams
from ghostline_lsp.server.predict.sendable import Sendable
from ghostline_lsp.server.sync.editor import LspEditor
from ghostline_lsp.server.uris import to_path
from ghostline_lsp.settings import Settings
from ghostline_lsp.text.lines import with_lf
from ghostline_lsp.workspace.recent import Edit
from ghostline_lsp.workspace.repository import folders_above
from ghostline_lsp.workspace.stamps import stamp

NEXT_EDIT_SECONDS = 0.5
"""Without a key, before the next edit is asked for."""


class Suggestions:
    def __init__(
        self,
        connection: Connection,
        editor: LspEditor,
        project: Project,
        is_ours: Callable[[Path], bool],
        changed: Callable[[], None],
    ) -> None:
        """`is_ours` knows Ghostline's own files. `changed` is called when the `state` may have."""
        self._connection, self._editor, self._project = connection, editor, project
        self._changed = changed
        self.context = Context(project.workspace, editor.recent, Sendable(editor, project, is_ours).allows)
        self._settings: Settings | None = None
        self._stamps: list[object] = []
        self._unreadable = ""
        """Why the settings cannot be read. Their rules are then unknown, so nothing is sent."""
        self._completer: Completer | None = None
        self._next_edits: NextEdits | None = None
        self._completing: tuple[Cursor, asyncio.Task[str]] | None = None
        self._latest: types.InlineCompletionParams | None = None
        self._predicting: asyncio.Task[None] | None = None
        self._offered: Edit | None = None
        self._pause: asyncio.TimerHandle | None = None
        self._told = False
        editor.observers.append(self._buffer_changed)
        editor.recent.listeners.append(self._typed)

    @property
    def problem(self) -> str:
        problems = (self._unreadable, *(service.problem for service in self._services))
        return next((f"Completion failed. {each}" for each in problems if each), "")

    @property
    def state(self) -> CompletionState:
        if not self._project.settings.completion_model:
            return "off"
        return "paused" if self._pause else "down" if self.problem else "on"

    async def refresh(self) -> None:
        """Read the settings again if their files have changed: a new deny rule must not wait for a run."""
        project = self._project
        files = _settings_files(*project.workspace.roots)
        if (stamps := [*files, *map(stamp, files)]) != self._stamps or self._unreadable:
            try:
                await project.reload()
                self._unreadable = ""
            except GhostlineError as error:
                self._unreadable = str(error)
            self._stamps = stamps
            self._report()
        self.configure()

    def configure(self) -> None:
        """Follow the project's settings."""
        if (settings := self._project.settings) is not self._settings:
            self._settings, retired = settings, self._services
            self._cancel()
            self._open(settings)
            self._report()
            for service in retired:
                self._connection.spawn(service.aclose())

    async def complete(self, params: types.InlineCompletionParams) -> types.InlineCompletionList:
        text = await self._completion(params) if self.state != "off" else ""
        item = types.InlineCompletionItem(text, range=types.Range(params.position, params.position))
        return types.InlineCompletionList([item] if text else [])

    def pause(self, minutes: float) -> None:
        """With 0, go on at once, also with a service that was down."""
        if self._pause:
            self._pause.cancel()
        self._pause = asyncio.get_running_loop().call_later(minutes * 60, self.pause, 0) if minutes else None
        self._cancel()
        for service in self._services:
            service.wake()
        self._changed()

    def dismiss(self) -> None:
        if self._offered and self._next_edits:
            self._next_edits.dismiss(self._offered)

    async def aclose(self) -> None:
        self._cancel()
        for service in self._services:
            await service.aclose()

    @property
    def _services(self) -> set[Service]:
        return {each.service for each in (self._completer, self._next_edits) if each}

    def _open(self, settings: Settings) -> None:
        self._completer = self._next_edits = None
        if not settings.completion_model:
            return
        meter = meter_for(self._project.workspace, settings)
        service = Service(settings, settings.completion_model, settings.completion_api, meter, self._report)
        service.warm()
        self._completer = Completer(self.context, service)
        if settings.next_edit and self._connection.client.handles("suggestions"):
            if settings.next_edit_model:
                service = Service(settings, settings.next_edit_model, "chat", meter, self._report)
            self._next_edits = NextEdits(self.context, service)

    def _report(self) -> None:
        """One notice for each outage. A plugin shows it from the status."""
        client, problem = self._connection.client, self.problem if self.state != "off" else ""
        if problem and not self._told and not client.handles("suggestions"):
            level = types.MessageType.Warning
            self._connection.notify(types.WINDOW_LOG_MESSAGE, types.LogMessageParams(level, problem))
            brief = "Completion failed. See the LSP log."
            self._connection.tell(brief if client.quirks.long_messages_take_a_key else problem, level)
        self._told = bool(problem)
        self._changed()

    def _is_wanted(self, path: Path) -> bool:
        if self._pause or self._unreadable:
            return False
        excluded = {name.lower() for name in self._project.settings.completion_exclude}
        language = self._connection.language_of(self._editor.uri(path))
        return excluded.isdisjoint({language.lower(), path.suffix.lower()} - {""})

    async def _completion(self, params: types.InlineCompletionParams) -> str:
        self._cancel(predicting=False)
        self._latest = params
        path, place = to_path(params.text_document.uri), params.position
        # With a selection in the completion menu, Tab is the menu's.
        if not path or (held := self._editor.text(path)) is None or params.context.selected_completion_info:
            return ""
        await self.refresh()
        if not (completer := self._completer) or not self._is_wanted(path):
            return ""
        text = with_lf(held)
        cursor = Cursor(path, text, positions.offset(text, place, self._connection.position_encoding))
        asked_for = params.context.trigger_kind == types.InlineCompletionTriggerKind.Invoked
        if (known := completer.known(cursor, asked_for=asked_for)) is not None:
            return known
        if self._editor.text(path) != held or self._latest is not params:
            return ""  # It was overtaken while the settings were read, and must not cancel the newer request.

        async def after_a_pause() -> str:
            await asyncio.sleep(0 if asked_for else self._project.settings.completion_delay)
            return await completer.ask(cursor)

        task = self._connection.spawn(after_a_pause())
        self._completing = (cursor, task)
        try:
            await asyncio.wait([task])
        finally:
            task.cancel()
        return "" if task.cancelled() else task.result()

    def _cancel(self, *, predicting: bool = True) -> None:
        if self._completing:
            self._completing[1].cancel()
        if predicting and self._predicting:
            self._predicting.cancel()

    def _buffer_changed(self, path: Path) -> None:
        """Some editors do not cancel a request when the user types on, and would draw the late answer."""
        if path.name == FILE_NAME and not self._project.runs:
            self._connection.spawn(self.refresh())
        if self._completing and not self._completing[1].done():
            cursor, task = self._completing
            if cursor.path == path and with_lf(self._editor.text(path) or "") != cursor.text:
                task.cancel()

    def _typed(self, path: Path) -> None:
        if self._predicting:
            self._predicting.cancel()
        if self._next_edits:
            self._predicting = self._connection.spawn(self._predict(path))

    async def _predict(self, path: Path) -> None:
        await asyncio.sleep(NEXT_EDIT_SECONDS)
        await self.refresh()
        if self._completing:
            await asyncio.wait([self._completing[1]])  # A local model answers one request at a time.
        next_edits, buffer = self._next_edits, self._editor.buffer(path)
        if not (next_edits and buffer and next_edits.service.api == "chat" and self._is_wanted(path)):
            return
        text = buffer.reported
        offer = await next_edits.predict(path)
        if offer and buffer.reported == text and buffer.version is not None:
            self._offered, lines = offer, tuple(line.removesuffix("\n") for line in offer.new)
            params = NextEditParams(
                self._editor.uri(path), buffer.version, offer.start, len(offer.old), lines
            )
            self._connection.notify(params.method, to_json(params))


@lru_cache(maxsize=1)
def _settings_files(*roots: Path) -> list[Path]:
    folders = dict.fromkeys(folder for root in roots for folder in (root, *folders_above(root)))
    return [config_folder() / FILE_NAME, *(folder / PROJECT_FILE for folder in folders)]
