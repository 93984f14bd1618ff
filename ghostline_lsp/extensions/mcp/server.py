"""One server's life: it starts, may be slow, may die, and is started again."""

import asyncio
import importlib
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from contextvars import copy_context
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.extensions.mcp.config import filled_in
from ghostline_lsp.extensions.mcp.elicitation import Elicitation, Response, elicit
from ghostline_lsp.extensions.mcp.terms import Disconnected, LoginNeeded, Prompt, SessionLost
from ghostline_lsp.messages import ToolSpec
from ghostline_lsp.permissions.secrets.redaction import redact
from ghostline_lsp.settings.tools import McpServer
from ghostline_lsp.tools.base import Result
from ghostline_lsp.tools.scope import Scope

if TYPE_CHECKING:
    from ghostline_lsp.extensions.mcp.connection import Connection

T = TypeVar("T")

RELIST_SECONDS = 1.0


class NotRun(GhostlineError):
    """The request is safe to send again."""


class _Request:
    """One that awaits its answer. Meanwhile the server may have questions for the user who made it."""

    def __init__(self, server: "Server", scope: Scope, clock: asyncio.Timeout) -> None:
        self._server, self._scope, self._clock = server, scope, clock
        self._context = copy_context()  # it names the tool call that the questions belong to
        self._asking: set[asyncio.Task[Response]] = set()
        self._ended = False

    async def ask(self, elicitation: Elicitation) -> Response:
        """The call's time starts anew once the user has answered."""
        asking = asyncio.create_task(
            elicit(self._scope, self._server.name, elicitation), context=self._context
        )
        self._asking.add(asking)
        self._clock.reschedule(None)
        try:
            await asyncio.wait([asking])
            return Response("cancel") if asking.cancelled() else asking.result()
        finally:
            asking.cancel()
            self._asking.remove(asking)
            if not (self._ended or self._asking):
                self._clock.reschedule(asyncio.get_running_loop().time() + self._server.config.call_timeout)

    def end(self) -> None:
        """Withdraws its questions."""
        self._ended = True
        for asking in self._asking:
            asking.cancel()


class Server:
    """What it has listed outlasts a crash, so that the model's tools stay the same."""

    def __init__(self, name: str, config: McpServer, root: Path, environment: Mapping[str, str]) -> None:
        self.name, self.config, self.root = name, config, root
        self.tools: list[ToolSpec] = []
        self.resources: dict[str, str] = {}
        self.prompts: list[Prompt] = []
        self.instructions = ""
        self.problem = ""
        """Why it last failed, until it works again."""
        self.refusal: Exception | None = None
        """Set while the problem is that it wants a login."""
        self._requests: list[_Request] = []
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
        offers += f", prompts: {len(self.prompts)}" if self.prompts else ""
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

    async def request(self, scope: Scope, send: Callable[["Connection"], Awaitable[Result]]) -> Result:
        try:
            async with asyncio.timeout(self.config.call_timeout) as clock:
                self._requests.append(request := _Request(self, scope, clock))
                try:
                    return await self._use(await self._connected(), send)
                except NotRun:
                    return await self._use(await self._connected(), send)
                finally:
                    self._requests.remove(request)
                    request.end()
        except TimeoutError:
            raise GhostlineError(
                f"The MCP server {self.name} did not answer within {self.config.call_timeout:g} s "
                "(its callTimeout). The call may still take effect."
            ) from None

    async def log_in(self, open_url: Callable[[str], Awaitable[object]]) -> None:
        from ghostline_lsp.extensions.mcp.login import log_in

        try:
            await log_in(await self._filled_in(), self.refusal, open_url)
        except GhostlineError as error:
            raise GhostlineError(f"The login to {self.name} failed: {error}.") from error

    async def log_out(self) -> None:
        from ghostline_lsp.extensions.mcp.login import log_out

        await log_out(await self._filled_in())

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
            raise self._down()
        return self._connection

    def _down(self) -> GhostlineError:
        remedy = f" The user can give it with /mcp login {self.name}." if self.refusal else ""
        return GhostlineError(f"The MCP server {self.name} is down: {self.problem}.{remedy}")

    def _note_failure(self, error: GhostlineError) -> None:
        self.problem = redact(str(error))
        self.refusal = error.refusal if isinstance(error, LoginNeeded) else None

    async def _filled_in(self) -> McpServer:
        return await asyncio.to_thread(filled_in, self.config, self.root)

    async def _elicit(self, elicitation: Elicitation) -> Response:
        """The protocol does not say which request a question belongs to, so it goes with the latest."""
        return await self._requests[-1].ask(elicitation) if self._requests else Response("cancel")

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
            async with connect(await self._filled_in(), self._environment, self._elicit) as connection:
                await self._list(connection)
                self._connection, self.problem, self.refusal = connection, "", None
                self._start_is_promising = True
                settled.set()
                await asyncio.Future()
        except GhostlineError as error:
            self._note_failure(error)
        finally:
            self._connection = None
            settled.set()

    async def _list(self, connection: "Connection") -> None:
        self.tools = sorted(await connection.tools(), key=lambda tool: tool.name)
        self.instructions = redact(connection.instructions)
        with suppress(GhostlineError):  # some announce these, and cannot list them
            self.resources = await connection.resources()
        with suppress(GhostlineError):
            self.prompts = await connection.prompts()

    async def _use(self, connection: "Connection", send: Callable[["Connection"], Awaitable[T]]) -> T:
        try:
            return await send(connection)
        except Disconnected as error:
            if connection is self._connection:
                self._note_failure(error)
                self._stop()
            if isinstance(error, LoginNeeded):
                raise self._down() from error
            if isinstance(error, SessionLost):
                raise NotRun(f"The MCP server {self.name} refused the call: {error}.") from error
            raise GhostlineError(
                f"The MCP server {self.name} stopped: {error}. The call may have run in part. "
                "The next one starts the server again."
            ) from error
