"""Runs as `$/progress` and messages, for an editor with no plugin."""

import asyncio
import contextlib

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from ghostline_lsp import events
from ghostline_lsp.server.connection import Connection
from ghostline_lsp.store.sessions import new_id

CREATE_SECONDS = 3
LEVELS = {
    "info": types.MessageType.Info,
    "warning": types.MessageType.Warning,
    "error": types.MessageType.Error,
}


class Progress:
    """A run's id is its progress token."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._messages: dict[str, asyncio.Queue[str | events.Done]] = {}
        self._reports: dict[str, asyncio.Task[None]] = {}
        self._background: str | None = None
        window = connection.client.capabilities.window
        self._supported = bool(window and window.work_done_progress)

    def draw(self, envelope: events.Envelope) -> None:
        event, token = envelope.event, envelope.run_id
        if isinstance(event, events.Activity) and token is None:
            self._in_background(event.text)
        elif token and isinstance(event, events.Prompt):
            self._post(token, "Thinking")
        elif token in self._messages and (message := _progress_of(event)):
            self._post(token, message)
        match event:
            case events.Notice(text=text, level=level) if level != "info" or token is None:
                self._connection.tell(text, LEVELS[level])
            case events.Retry(attempt=attempt) if attempt <= 2:
                self._connection.tell(event.line, LEVELS["warning"])
            case events.Done(status="failed"):
                self._connection.tell(event.line, LEVELS["error"])
            case events.Done(status="limit"):
                self._connection.tell(event.line, LEVELS["warning"])
            case events.Done() if event.unsaved or event.pending:
                self._connection.tell(event.line)
            case events.ToolFinished() | events.Done() if (
                token and self._connection.client.quirks.hides_progress_text
            ):
                self._connection.tell(event.line)

    async def settled(self, run_id: str) -> None:
        if report := self._reports.get(run_id):
            await asyncio.wait([report])

    def _in_background(self, text: str) -> None:
        """Work that belongs to no run, such as indexing. It ends with an empty text."""
        if text:
            self._background = self._background or new_id()
            self._post(self._background, text)
        elif self._background:
            self._post(self._background, events.Done("done"))
            self._background = None

    def _post(self, token: str, message: str | events.Done) -> None:
        if not self._supported:
            return
        if token not in self._messages:
            self._messages[token] = asyncio.Queue()
            self._reports[token] = self._connection.spawn(self._report(token))
        self._messages[token].put_nowait(message)

    async def _report(self, token: str) -> None:
        def send(value: object) -> None:
            self._connection.notify(types.PROGRESS, types.ProgressParams(token, value))

        try:
            with contextlib.suppress(JsonRpcException, TimeoutError):
                params = types.WorkDoneProgressCreateParams(token)
                await self._connection.request(types.WINDOW_WORK_DONE_PROGRESS_CREATE, params, CREATE_SECONDS)
                shown, cancellable = await self._messages[token].get(), token != self._background
                send(types.WorkDoneProgressBegin("Ghostline", cancellable=cancellable, message=str(shown)))
                while isinstance(message := await self._messages[token].get(), str):
                    if message != shown:
                        send(types.WorkDoneProgressReport(message=(shown := message)))
                send(types.WorkDoneProgressEnd(message=message.line))
        finally:
            del self._messages[token], self._reports[token]


def _progress_of(event: events.Event) -> str | events.Done:
    match event:
        case events.Done():
            return event
        case events.Text():
            return "Answering"
        case events.Thinking():
            return "Thinking"
        case events.Activity(text=text):
            return text
        case events.ToolStarted() | events.ToolFinished() | events.Retry():
            return event.line
    return ""
