"""The line to the editor, which is all that the server's parts know of pygls."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from pathlib import Path
from typing import Any, TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from ghostline_lsp.lifetime import Lifetime
from ghostline_lsp.server.client import Client
from ghostline_lsp.server.stdio import Protocol
from ghostline_lsp.server.uris import to_path

T = TypeVar("T")


class Connection:
    def __init__(self, server: LanguageServer, protocol: Protocol) -> None:
        self.client = Client()
        self.lifetime = Lifetime()
        self._server, self._protocol = server, protocol

    @property
    def position_encoding(self) -> str:
        encoding = self._server.workspace.position_encoding
        return str(getattr(encoding, "value", encoding))

    @property
    def folders(self) -> list[Path]:
        """Those that the editor has opened."""
        workspace = self._server.workspace
        uris = [folder.uri for folder in workspace.folders.values()] or [workspace.root_uri]
        return [path for uri in uris if uri and (path := to_path(uri))]

    def language_of(self, uri: str) -> str:
        """The editor's name for an open file's language."""
        return self._server.workspace.get_text_document(uri).language_id or ""

    def on(self, method: str, handler: Callable[[Any], None]) -> None:
        """Handle a notification. A coroutine would not do, since pygls lets those overtake each other."""
        self._server.feature(method)(lambda params: handler(params))  # pygls cannot mark a bound method

    def notify(self, method: str, params: Any) -> None:
        self._protocol.notify(method, params)

    def notify_soon(self, method: str, params: Callable[[], Any]) -> None:
        self._protocol.notify_soon(method, params)

    def send_request(self, method: str, params: Any) -> Future[Any]:
        return self._protocol.send_request(method, params)

    async def request(self, method: str, params: Any, seconds: float | None = None) -> Any:
        """Raises `JsonRpcException` or `TimeoutError`."""
        return await asyncio.wait_for(self._protocol.send_request_async(method, params), seconds)

    def tell(self, text: str, level: types.MessageType = types.MessageType.Info) -> None:
        if self.client.quirks.drops_line_breaks:
            text = text.replace("\n", " ")
        self.notify(types.WINDOW_SHOW_MESSAGE, types.ShowMessageParams(level, f"Ghostline: {text}"))

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Start a task that ends with the connection."""
        return self.lifetime.spawn(work)

    def warm_up(self, request: Any, response: Any) -> None:
        self._protocol.warm_up(request, response)
