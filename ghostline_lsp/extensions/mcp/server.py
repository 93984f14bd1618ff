"""One server's life: it starts, may be slow, may die, and is started again."""

import asyncio
import importlib
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.extensions.mcp.config import filled_in
from ghostline_lsp.messages import ToolSpec
from ghostline_lsp.permissions.redaction import redact
from ghostline_lsp.settings.tools import McpServer
from ghostline_lsp.tools.base import Result

if TYPE_CHECKING:
    from ghostline_lsp.extensions.mcp.connection import Connection

T = TypeVar("T")

RELIST_SECONDS = 1.0


class NotRun(GhostlineError):
    """The request is safe to send again."""


class Server:
    """What it has listed outlasts a crash, so that the model's tools stay the same."""

    def __init__(self, name: str, config: McpServer, cwd: Path, environment: Mapping[str, str]) -> None:
        self.name, self.config, self.cwd = name, config, cwd
        self.tools: list[ToolSpec] = []
        self.resources: dict[str, str] = {}
        self.problem = ""
        """Why it last failed, until it works again."""
        self._environment = environment
        self._connection: Connection | None = None
        self._owner: asyncio.Task[None] | None = None
        self._settled = asyncio.Event()
        self._closed = False
        self._start_is_promising = True

    @property
    def state(self) -> Literal["starting", "ready", "failed"]:
        return "ready" if self._connection else "failed" if self.problem else "starting"

    @property
    def summary(self) -> str:
        offers = f"tools: {len(self.tools)}, resources: {len(self.resources)}"
        detail = {"ready": f" ({offers})", "failed": f" ({self.problem})", "starting": ""}
        return f"{self.name}: {self.state}{detail[self.state]}"

    async def prepare(self, seconds: float) -> None:
        """Before a run. One that was too slow or failed to start is not waited for again."""
        if self._owner is None:
            await asyncio.to_thread(importlib.import_module, f"{__package__}.connection")
        if connection := self._connection:
            with suppress(TimeoutError, GhostlineError):
                await asyncio.wait_for(self._use(connection, self._list), RELIST_SECONDS)
        self._start()
        if self._start_is_promising and not self._connection:
            self._start_is_promising = False
            with suppress(TimeoutError):
                await asyncio.wait_for(self._settled.wait(), seconds)

    async def request(self, send: Callable[["Connection"], Awaitable[Result]]) -> Result:
        try:
            async with asyncio.timeout(self.config.call_timeout):
                try:
                    return await self._use(await self._connected(), send)
                except NotRun:
                    return await self._use(await self._connected(), send)
        except TimeoutError:
            raise GhostlineError(
                f"The MCP server {self.name} did not answer within {self.config.call_timeout:g} s "
                "(its callTimeout). The call may still take effect."
            ) from None

    async def aclose(self) -> None:
        """For good: a run that still holds its tools cannot start it again."""
        self._closed, self.problem = True, "it was stopped, and is back at the next run if it is still set up"
        self._settled.set()
        if self._owner:
            self._stop()
            await asyncio.wait([self._owner])

    async def _connected(self) -> "Connection":
        self._start()
        await self._settled.wait()
        if not self._connection:
            raise GhostlineError(f"The MCP server {self.name} is down: {self.problem}.")
        return self._connection

    def _start(self) -> None:
        if not self._closed and (not self._owner or self._owner.done() or self._owner.cancelling()):
            self._settled = asyncio.Event()
            self._owner = asyncio.create_task(self._serve(self._owner, self._settled))

    def _stop(self) -> None:
        self._connection = None
        if self._owner and not self._owner.cancelling():  # a second cancel would cut its clean-up short
            self._owner.cancel()

    async def _serve(self, previous: asyncio.Task[None] | None, settled: asyncio.Event) -> None:
        from ghostline_lsp.extensions.mcp.connection import connect

        try:
            if previous:
                await asyncio.wait([previous])
            async with connect(filled_in(self.config), self.cwd, self._environment) as connection:
                await self._list(connection)
                self._connection, self.problem = connection, ""
                self._start_is_promising = True
                settled.set()
                await asyncio.Future()
        except GhostlineError as error:
            self.problem = redact(str(error))
        finally:
            self._connection = None
            settled.set()

    async def _list(self, connection: "Connection") -> None:
        self.tools = sorted(await connection.tools(), key=lambda tool: tool.name)
        with suppress(GhostlineError):  # some announce resources, and cannot list them
            self.resources = await connection.resources()

    async def _use(self, connection: "Connection", send: Callable[["Connection"], Awaitable[T]]) -> T:
        from ghostline_lsp.extensions.mcp.connection import Disconnected, SessionLost

        try:
            return await send(connection)
        except Disconnected as error:
            if connection is self._connection:
                self.problem = redact(str(error))
                self._stop()
            if isinstance(error, SessionLost):
                raise NotRun(f"The MCP server {self.name} refused the call: {error}.") from error
            raise GhostlineError(
                f"The MCP server {self.name} stopped: {error}. The call may have run in part. "
                "The next one starts the server again."
            ) from error
