"""One connection to a server, through the SDK. Everything leaves here as plain text and data."""

import asyncio
import os
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from typing import IO, Any, TextIO, cast

import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.oauth import AuthorizationRequiredError, OAuthError
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from pydantic import ValidationError

from ghostline_lsp import __version__
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.extensions.mcp.content import result_of
from ghostline_lsp.extensions.mcp.elicitation import Elicitation, Response
from ghostline_lsp.extensions.mcp.login import authorizer
from ghostline_lsp.extensions.mcp.terms import Disconnected, LoginNeeded, Prompt, SessionLost
from ghostline_lsp.messages import ToolSpec
from ghostline_lsp.providers.network import client_options
from ghostline_lsp.settings.tools import McpServer
from ghostline_lsp.tools.base import Result
from ghostline_lsp.wording import one_line

MAX_LISTED = 1_000
CONNECT_SECONDS = 30
PROBLEM_CHARS = 300
NOT_STREAMABLE = (400, 404, 405)
"""What a server that speaks only SSE answers to a POST."""
NO_HANDSHAKE = (types.UNSUPPORTED_PROTOCOL_VERSION, types.METHOD_NOT_FOUND, types.INVALID_PARAMS)

Elicit = Callable[[Elicitation], Awaitable[Response]]


class Connection:
    def __init__(self, client: Client, complaints: IO[str]) -> None:
        self._client, self._complaints = client, complaints
        self.instructions = client.instructions or ""

    async def tools(self) -> list[ToolSpec]:
        listed = await self._pages(self._client.list_tools, "tools")
        return [ToolSpec(tool.name, tool.description or "", tool.input_schema) for tool in listed]

    async def resources(self) -> dict[str, str]:
        """Addresses, each with a few words on it."""
        listed = await self._pages(self._client.list_resources, "resources")
        return {str(each.uri): one_line(each.description or each.name, 80) for each in listed}

    async def prompts(self) -> list[Prompt]:
        return [
            Prompt(
                each.name,
                one_line(each.description or each.title or each.name, 80),
                {argument.name: argument.description or "" for argument in each.arguments or ()},
                tuple(argument.name for argument in each.arguments or () if argument.required),
            )
            for each in await self._pages(self._client.list_prompts, "prompts")
        ]

    async def call(self, tool: str, arguments: dict[str, Any]) -> Result:
        reply = await self._answer(self._client.call_tool(tool, arguments))
        return result_of(reply.content, reply.structured_content, failed=reply.is_error)

    async def read(self, uri: str) -> Result:
        return result_of((await self._answer(self._client.read_resource(uri))).contents)

    async def prompt(self, name: str, arguments: dict[str, str]) -> Result:
        reply = await self._answer(self._client.get_prompt(name, arguments))
        return result_of(message.content for message in reply.messages)

    async def _pages(self, request: Callable[..., Awaitable[Any]], kind: str) -> list[Any]:
        listed: list[Any] = []
        cursor = None
        while getattr(self._client.server_capabilities, kind) and len(listed) < MAX_LISTED:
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
        except (ConnectionClosedError, OAuthError) as error:
            raise _disconnected(error, self._complaints) from error
        except (MCPError, ValidationError, RuntimeError) as error:
            raise GhostlineError(f"The server answered: {one_line(str(error), 2_000)}") from error


@asynccontextmanager
async def connect(
    server: McpServer, environment: Mapping[str, str], elicit: Elicit
) -> AsyncIterator[Connection]:
    """Enter and leave in one task, as the SDK requires. Any failure is raised as `Disconnected`."""
    with tempfile.TemporaryFile("a+", errors="replace") as complaints:
        try:
            async with AsyncExitStack() as stack:
                if server.url:
                    client = await _reach(server, stack, elicit)
                else:
                    program = StdioServerParameters(
                        command=os.path.expanduser(server.command),  # noqa: ASYNC240, PTH111 - keeps ./
                        args=list(server.args),
                        env={**environment, **server.env},
                        cwd=server.cwd,
                    )
                    client = await _start(program, cast("TextIO", complaints), stack, elicit)
                yield Connection(client, complaints)
        except Exception as error:
            raise _disconnected(error, complaints) from error


async def _start(
    program: StdioServerParameters, errors: TextIO, stack: AsyncExitStack, elicit: Elicit
) -> Client:
    """The handshake comes first: in the 2026 protocol, which has none, many servers cannot ask questions."""
    try:
        return await stack.enter_async_context(_client(stdio_client(program, errors), elicit, "legacy"))
    except Exception as error:
        if getattr(_cause(error), "code", None) not in NO_HANDSHAKE:
            raise
    return await stack.enter_async_context(_client(stdio_client(program, errors), elicit, "auto"))


async def _reach(server: McpServer, stack: AsyncExitStack, elicit: Elicit) -> Client:
    """Entries often do not say which transport they mean, so SSE is tried when the newer one is refused."""
    auth = await authorizer(server) if server.can_log_in else None
    status = 0

    async def watch(response: httpx2.Response) -> None:
        nonlocal status
        status = response.status_code
        if status == httpx2.codes.UNAUTHORIZED and not auth:
            raise Disconnected("it wants a login (401), so give it a valid token in headers")

    def make_http() -> httpx2.AsyncClient:
        return httpx2.AsyncClient(
            headers={name: value.strip() for name, value in server.headers.items()},
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
            event_hooks={"response": [watch]},
            auth=auth,
            **client_options(httpx2, server.url),
        )

    if server.type != "sse":
        http = await stack.enter_async_context(await asyncio.to_thread(make_http))
        try:
            transport = streamable_http_client(server.url, http_client=http)
            return await stack.enter_async_context(_client(transport, elicit, "auto"))
        except Exception:
            if status not in NOT_STREAMABLE:
                raise
    http = await asyncio.to_thread(make_http)
    events = sse_client(server.url, httpx_client_factory=lambda headers=None, timeout=None, auth=None: http)
    return await stack.enter_async_context(_client(events, elicit, "legacy"))


def _client(transport: Any, elicit: Elicit, mode: str) -> Client:
    async def ask_user(context: Any, params: types.ElicitRequestParams) -> types.ElicitResult:
        if isinstance(params, types.ElicitRequestURLParams):
            response = await elicit(Elicitation(params.message, {}, params.url))
        else:
            response = await elicit(Elicitation(params.message, params.requested_schema))
        return types.ElicitResult(action=response.action, content=response.content)

    us = types.Implementation(name="ghostline", version=__version__)
    return Client(
        transport,
        mode=mode,
        client_info=us,
        elicitation_callback=ask_user,
        validate_tool_results=False,
        cache=None,
    )


def _cause(error: BaseException) -> BaseException:
    return _cause(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def _disconnected(error: BaseException, complaints: IO[str]) -> Disconnected:
    error = _cause(error)
    if isinstance(error, AuthorizationRequiredError):
        return LoginNeeded(error)
    if isinstance(error, GhostlineError):
        return Disconnected(str(error))
    if isinstance(error, OSError) and error.filename:
        return Disconnected(f"cannot run {error.filename} ({error.strerror})")
    if isinstance(error, httpx2.LocalProtocolError):  # its text would show the header's value
        return Disconnected("a header has characters that HTTP does not allow")
    if isinstance(error, httpx2.HTTPStatusError):  # its text would show the address, which may hold a key
        return Disconnected(
            f"its url answers with {error.response.status_code} {error.response.reason_phrase}"
        )
    problem = one_line(str(error) or type(error).__name__, PROBLEM_CHARS).rstrip(".")
    complaints.seek(max(0, complaints.seek(0, os.SEEK_END) - PROBLEM_CHARS))
    last = complaints.read().strip().rpartition("\n")[2]
    return Disconnected(f"{problem} (its last words: {last})" if last else problem)
