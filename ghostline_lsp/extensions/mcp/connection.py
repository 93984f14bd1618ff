"""One connection to a server, through the SDK. Everything leaves here as plain text and data."""

import asyncio
import json
import os
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import IO, Any, TextIO, cast

import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from pydantic import ValidationError

from ghostline_lsp import __version__
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.messages import ToolSpec
from ghostline_lsp.settings.tools import McpServer
from ghostline_lsp.tools.base import Result
from ghostline_lsp.wording import one_line

MAX_LISTED = 1_000
CONNECT_SECONDS = 30
PROBLEM_CHARS = 300


class Disconnected(GhostlineError):
    """The connection is of no more use. Says why, as a clause."""


class SessionLost(Disconnected):
    """The server no longer knows us, as after its restart, so it did not run the request."""


class Connection:
    def __init__(self, client: Client, complaints: IO[str]) -> None:
        self._client, self._complaints = client, complaints

    async def tools(self) -> list[ToolSpec]:
        if not self._client.server_capabilities.tools:
            return []
        listed = await self._pages(self._client.list_tools, "tools")
        return [ToolSpec(tool.name, tool.description or "", tool.input_schema) for tool in listed]

    async def resources(self) -> dict[str, str]:
        """Addresses, each with a few words on it."""
        if not self._client.server_capabilities.resources:
            return {}
        listed = await self._pages(self._client.list_resources, "resources")
        return {str(each.uri): one_line(each.description or each.name, 80) for each in listed}

    async def call(self, tool: str, arguments: dict[str, Any]) -> Result:
        reply = await self._answer(self._client.call_tool(tool, arguments))
        text = "\n".join(map(_as_text, reply.content))
        if not text and reply.structured_content is not None:
            text = json.dumps(reply.structured_content, ensure_ascii=False)
        return Result(text, one_line(text, 80), "error" if reply.is_error else "ok")

    async def read(self, uri: str) -> Result:
        reply = await self._answer(self._client.read_resource(uri))
        return Result("\n".join(map(_as_text, reply.contents)))

    async def _pages(self, request: Callable[..., Awaitable[Any]], kind: str) -> list[Any]:
        listed: list[Any] = []
        cursor = None
        while len(listed) < MAX_LISTED:
            page = await self._answer(request(cursor=cursor))
            listed += getattr(page, kind)
            if not (cursor := page.next_cursor) or not getattr(page, kind):
                break
        return listed[:MAX_LISTED]

    async def _answer(self, request: Awaitable[Any]) -> Any:
        try:
            return await request
        except SessionNotFoundError as error:
            raise SessionLost("it has forgotten the session") from error
        except ConnectionClosedError as error:
            raise Disconnected(_explain(error, self._complaints)) from error
        except (MCPError, ValidationError, RuntimeError) as error:
            raise GhostlineError(f"The server answered: {one_line(str(error), 2_000)}") from error


@asynccontextmanager
async def connect(server: McpServer, cwd: Path, environment: Mapping[str, str]) -> AsyncIterator[Connection]:
    """Enter and leave in one task, as the SDK requires. Any failure is raised as `Disconnected`."""
    with tempfile.TemporaryFile("a+", errors="replace") as complaints:
        try:
            async with AsyncExitStack() as stack:
                if server.url:
                    http = await stack.enter_async_context(await asyncio.to_thread(_http_client, server))
                    transport = streamable_http_client(server.url, http_client=http)
                else:
                    program = StdioServerParameters(
                        command=os.path.expanduser(server.command),  # noqa: ASYNC240, PTH111 - keeps ./
                        args=list(server.args),
                        env={**environment, **server.env},
                        cwd=cwd,
                    )
                    transport = stdio_client(program, cast("TextIO", complaints))
                us = types.Implementation(name="ghostline", version=__version__)
                client = Client(transport, client_info=us, validate_tool_results=False, cache=None)
                yield Connection(await stack.enter_async_context(client), complaints)
        except Exception as error:
            raise Disconnected(_explain(error, complaints)) from error


def _http_client(server: McpServer) -> httpx2.AsyncClient:
    async def refuse_login(response: httpx2.Response) -> None:
        if response.status_code == httpx2.codes.UNAUTHORIZED:
            raise Disconnected("it wants a login (401), so give it a valid token in headers")

    return httpx2.AsyncClient(
        headers={name: value.strip() for name, value in server.headers.items()},
        timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
        event_hooks={"response": [refuse_login]},
    )


def _explain(error: BaseException, complaints: IO[str]) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, Disconnected):
        return str(error)
    if isinstance(error, OSError) and error.filename:
        return f"cannot run {error.filename} ({error.strerror})"
    if isinstance(error, httpx2.LocalProtocolError):  # its text would show the header's value
        return "a header has characters that HTTP does not allow"
    problem = one_line(str(error) or type(error).__name__, PROBLEM_CHARS).rstrip(".")
    complaints.seek(max(0, complaints.seek(0, os.SEEK_END) - PROBLEM_CHARS))
    last = complaints.read().strip().rpartition("\n")[2]
    return f"{problem} (its last words: {last})" if last else problem


def _as_text(part: Any) -> str:
    match part:
        case types.TextContent() | types.TextResourceContents():
            return part.text
        case types.EmbeddedResource():
            return f"[{part.resource.uri}]\n{_as_text(part.resource)}"
        case types.ResourceLink():
            return f"[{part.name}: {part.uri}]"
        case _:
            return f"[{getattr(part, 'mime_type', None) or 'binary'} content, not shown]"
