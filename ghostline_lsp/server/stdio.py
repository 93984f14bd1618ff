"""The connection to the editor, kept clear of pygls's traps and of a stalled pipe."""

import asyncio
import contextlib
import io
import json
import logging
import os
import queue
import re
import threading
from collections.abc import Callable, Generator
from typing import Any

from cattrs import Converter
from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol, lsp_method

log = logging.getLogger(__name__)

MAX_MESSAGE_BYTES = 64 << 20
FRAME_SECONDS = 0.016
EDGE_BYTES = 1024
_MEMBER = rb'\s*"(?:jsonrpc|id|method)"\s*:\s*(?:-?\d{1,18}|"[^"\\\x00-\x1f]*")\s*'


class TooLarge(Exception):
    def __init__(self, outline: dict[str, Any]) -> None:
        super().__init__(
            f"A message from the editor was refused: it is over {MAX_MESSAGE_BYTES >> 20} MB. "
            "Send less, or close the file that is so large."
        )
        self.outline = outline
        """Its `id` and `method`, where it has them."""


class Protocol(LanguageServerProtocol):
    """It uses no private member of pygls, and a test keeps it so."""

    command_names: tuple[str, ...] = ()

    def __init__(self, server: LanguageServer, converter: Converter) -> None:
        super().__init__(server, converter)
        self.converter = converter
        self._gathered: list[tuple[str, Callable[[], Any]]] = []
        self._output: Stdio | None = None

    def connect(self, output: "Stdio") -> None:
        """pygls then hands every outgoing message to `write`."""
        self._output = output
        self.set_writer(self, include_headers=False)

    def write(self, data: bytes) -> None:
        assert self._output is not None
        self._send_gathered()
        self._output.write(b"Content-Length: %d\r\n\r\n%b" % (len(data), data))

    def close(self) -> None:
        """pygls asks this of a writer. The output is closed by its owner, after the clean-up."""

    @lsp_method(types.INITIALIZE)
    def lsp_initialize(self, params: types.InitializeParams) -> Generator[Any, Any, types.InitializeResult]:
        result = yield from super().lsp_initialize(params)
        result.capabilities.execute_command_provider = types.ExecuteCommandOptions(list(self.command_names))
        return result

    def replace_builtin(self, method: str, handler: Callable[[Any], Any]) -> None:
        """For handlers such as pygls's command runner, which spreads arguments and cannot be cancelled."""
        self.fm.add_builtin_feature(method, handler)

    def replace_feature(self, method: str, handler: Callable[[Any], Any]) -> None:
        """pygls's decorator refuses to register a method twice."""
        self.fm.features[method] = handler

    def warm_up(self, request: Any, response: Any) -> None:
        """lsprotocol compiles a converter when it first meets a type, which would delay a reply."""
        self.converter.structure(self.converter.unstructure(request), type(request))
        self.converter.unstructure(response)

    def notify_soon(self, method: str, params: Callable[[], Any]) -> None:
        """Send within a frame, and before any later message, so that drawing does not delay the model."""
        if not self._gathered:
            asyncio.get_running_loop().call_later(FRAME_SECONDS, self._send_gathered)
        self._gathered.append((method, params))

    def _send_gathered(self) -> None:
        gathered, self._gathered = self._gathered, []
        for method, params in gathered:
            self.notify(method, params())

    def receive(self, data: Any) -> None:
        """Only the outermost object is a message, and a malformed one still ends the wait for it."""
        try:
            message = self.structure_message(data)
        except Exception:
            self.refuse(data, "The message does not have LSP's shape.")
            return
        try:
            self.handle_message(message)
        except Exception:
            log.exception("Could not handle a message")

    def refuse(self, data: Any, reason: str) -> None:
        """Ends the wait of whoever sent this request, or awaits this response."""
        if not isinstance(data, dict) or not isinstance(data.get("id"), str | int):
            return
        error = types.ResponseError(types.ErrorCodes.InvalidParams, reason)
        refusal = types.ResponseErrorMessage(data["id"], error)
        if "method" in data:
            self.write(json.dumps(self.converter.unstructure(refusal)).encode())
        else:
            # As though the editor had answered our request with an error. pygls's types disagree on `id`.
            self.handle_message(refusal)  # type: ignore[arg-type]


class Stdio:
    """Reads and writes on threads that cannot keep the process alive."""

    def __init__(self) -> None:
        # Private copies, so that neither a print nor a child process can touch the protocol.
        self._input = os.fdopen(os.dup(0), "rb")
        self._output = os.fdopen(os.dup(1), "wb")
        with open(os.devnull, "rb") as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        self._outgoing: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._writer = threading.Thread(target=self._write_all, daemon=True)

    def start(
        self,
        receive: Callable[[Any], None],
        refuse: Callable[[dict[str, Any], str], None],
        ended: Callable[[], None],
    ) -> None:
        """The callbacks run on the event loop."""
        post = asyncio.get_running_loop().call_soon_threadsafe

        def read_all() -> None:
            with contextlib.suppress(RuntimeError):  # the loop has closed
                with contextlib.suppress(OSError, EOFError):
                    while True:
                        try:
                            post(receive, _read_message(self._input))
                        except TooLarge as error:
                            post(refuse, error.outline, str(error))
                        except (ValueError, RecursionError) as error:
                            post(refuse, {}, f"A message from the editor was dropped: {error}")
                post(ended)

        threading.Thread(target=read_all, daemon=True).start()
        self._writer.start()

    def write(self, data: bytes) -> None:
        self._outgoing.put(data)

    def close(self) -> None:
        self._outgoing.put(None)
        self._writer.join(timeout=1)

    def _write_all(self) -> None:
        with contextlib.suppress(OSError):
            while (data := self._outgoing.get()) is not None:
                self._output.write(data)
                self._output.flush()


def _read_message(stream: io.BufferedReader) -> Any:
    length = None
    while (line := stream.readline(1024)).strip() or length is None:
        if not line:
            raise EOFError
        name, _, value = line.partition(b":")
        if name.lower() == b"content-length" and value.strip().isdigit():
            length = int(value)
    if length > MAX_MESSAGE_BYTES:
        raise TooLarge(_skim(stream, length))
    if len(body := stream.read(length)) < length:
        raise EOFError
    return json.loads(body.decode("utf-8", "replace"))


def _skim(stream: io.BufferedReader, length: int) -> dict[str, Any]:
    """Reads past a message, and returns the short members before and after its one long one."""
    head = tail = stream.read(EDGE_BYTES)
    length -= len(head)
    while length and (chunk := stream.read(min(length, 1 << 20))):
        length -= len(chunk)
        tail = (tail + chunk[-EDGE_BYTES:])[-EDGE_BYTES:]
    before = re.match(rb"\s*\{((?:%b,)*)" % _MEMBER, head)
    after = re.search(rb"((?:,%b)*)\}\s*\Z" % _MEMBER, tail)
    text = b'{%b"long":null%b}' % (before[1] if before else b"", after[1] if after else b"")
    return dict(json.loads(text.decode("utf-8", "replace")))
