"""The server's life, from `initialize` until the editor exits.

It answers `initialize` with little more than pygls loaded. The rest arrives on a thread afterwards.
"""

import asyncio
import contextlib
import gc
import importlib
import logging
import os
import signal
import sys
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from ghostline_lsp import __version__
from ghostline_lsp.server.client import Client
from ghostline_lsp.server.command_names import COMMAND_NAMES
from ghostline_lsp.server.connection import Connection
from ghostline_lsp.server.stdio import Protocol, Stdio
from ghostline_lsp.server.sync.editor import LspEditor

if TYPE_CHECKING:
    from ghostline_lsp.server.handlers import Handlers

log = logging.getLogger(__name__)

CLEAN_UP_SECONDS = 5
EDITOR_CHECK_SECONDS = 1
SWITCH_SECONDS = 0.0002
"""How long a busy thread may keep the others waiting. One that makes a system call more often than this
restarts their wait each time, so with a longer one a search can starve the editor of answers."""


class Server(LanguageServer):
    protocol: Protocol

    def __init__(self) -> None:
        super().__init__("ghostline", __version__, types.TextDocumentSyncKind.Full, protocol_cls=Protocol)
        self.connection = Connection(self, self.protocol)
        self.editor = LspEditor(self.connection)
        self.ended = asyncio.Event()
        self._handlers: asyncio.Task[Handlers] | None = None
        self._options: object = None
        self.protocol.command_names = COMMAND_NAMES
        self._route()

    def report_server_error(self, error: Exception, source: Any) -> None:
        """pygls has logged it, and answered the request if there was one."""

    async def run(self, stdio: Stdio) -> None:
        self.protocol.connect(stdio)
        stdio.start(self.protocol.receive, self._refuse, self.ended.set)
        if sys.platform != "win32":
            for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
                asyncio.get_running_loop().add_signal_handler(number, self.ended.set)
        await self.ended.wait()
        await asyncio.wait([asyncio.create_task(self._clean_up())], timeout=CLEAN_UP_SECONDS)

    def _refuse(self, outline: dict[str, Any], reason: str) -> None:
        self.connection.tell(reason, types.MessageType.Error)
        self.protocol.refuse(outline, reason)

    def _route(self) -> None:
        def forward(name: str) -> Callable[[Any], Awaitable[Any]]:
            async def handle(params: Any) -> Any:
                return await getattr(await asyncio.shield(self._load()), name)(params)

            return handle

        async def early_code_actions(params: types.CodeActionParams) -> list[types.CodeAction]:
            return (await asyncio.shield(self._load())).code_actions(params)

        completion = types.CompletionOptions(trigger_characters=["@", "/"])
        self.feature(types.TEXT_DOCUMENT_CODE_ACTION)(early_code_actions)
        self.feature(types.TEXT_DOCUMENT_CODE_LENS)(forward("code_lenses"))
        self.feature(types.TEXT_DOCUMENT_COMPLETION, completion)(forward("completions"))
        inline = types.InlineCompletionOptions()
        self.feature(types.TEXT_DOCUMENT_INLINE_COMPLETION, inline)(forward("inline_completions"))
        self.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)(forward("configuration_changed"))
        self.feature("ghostline/autosave")(forward("autosave_changed"))
        self.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)(forward("folders_changed"))
        self.protocol.replace_builtin(types.WORKSPACE_EXECUTE_COMMAND, forward("execute"))
        self.protocol.replace_builtin(types.WINDOW_WORK_DONE_PROGRESS_CANCEL, forward("progress_cancelled"))
        self.protocol.replace_builtin(types.INITIALIZED, self._initialized)
        self.protocol.replace_builtin(types.EXIT, lambda _: self.ended.set())
        self.feature(types.INITIALIZE)(lambda params: self._initialize(params))

    def _initialize(self, params: types.InitializeParams) -> None:
        name = params.client_info.name if params.client_info else ""
        self.connection.client = Client(name, params.capabilities)
        self._options = params.initialization_options
        # An editor outside our container has an id that means nothing here.
        if params.process_id and sys.platform != "win32" and _exists(params.process_id):
            self.connection.spawn(self._end_with(params.process_id))

    def _initialized(self, _: object) -> None:
        self._load()

    def _load(self) -> "asyncio.Task[Handlers]":
        async def load() -> "Handlers":
            module = await asyncio.to_thread(importlib.import_module, "ghostline_lsp.server.handlers")
            handlers: Handlers = module.Handlers(self.connection, self.editor, self._options)
            await handlers.start()
            # Editors ask at every cursor move, and a plain function answers without queueing behind a run.
            self.protocol.replace_feature(types.TEXT_DOCUMENT_CODE_ACTION, handlers.code_actions)
            return handlers

        self._handlers = self._handlers or self.connection.spawn(load())
        return self._handlers

    async def _end_with(self, process_id: int) -> None:
        # The end of input is not enough: another of the editor's children may hold the pipe open.
        while _exists(process_id):  # noqa: ASYNC110
            await asyncio.sleep(EDITOR_CHECK_SECONDS)
        self.ended.set()

    async def _clean_up(self) -> None:
        handlers = self._handlers
        if handlers and handlers.done() and not handlers.cancelled() and not handlers.exception():
            await handlers.result().backend.aclose()
        await self.connection.lifetime.aclose()


def serve() -> int:
    if sys.stdin.isatty():
        sys.stderr.write(
            "ghostline-lsp is waiting for an editor. See `ghostline-lsp --help`; Ctrl-C ends it.\n"
        )
    logging.getLogger().addHandler(logging.NullHandler())  # editors show stderr as errors
    sys.setswitchinterval(SWITCH_SECONDS)
    gc.freeze()
    stdio = Stdio()

    async def main() -> None:
        await Server().run(stdio)
        stdio.close()
        logging.shutdown()
        os._exit(0)  # a thread that is still importing or searching must not outlive the editor

    asyncio.run(main())
    return 0


def _exists(process_id: int) -> bool:
    with contextlib.suppress(PermissionError):
        try:
            os.kill(process_id, 0)
        except (ProcessLookupError, OverflowError):
            return False
    return True
