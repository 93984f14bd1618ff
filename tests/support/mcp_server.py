"""An MCP server made with the SDK. It speaks stdio, or streamable HTTP on the socket that it is handed."""

import asyncio
import os
import sys
import time
from pathlib import Path

from mcp.server.mcpserver import Audio, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("notes", log_level="ERROR")


@server.tool()
def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


@server.tool()
def find_variable(name: str) -> str:
    return os.environ.get(name, "unset")


@server.tool()
def pid() -> int:
    return os.getpid()


@server.tool()
def refuse() -> str:
    raise ToolError("no such note")


@server.tool()
def sound() -> Audio:
    return Audio(data=b"RIFF", format="wav")


@server.tool(name="files.long/" + "name" * 20)
def odd(description: str, run: str) -> str:
    return description + run


@server.tool()
def learn() -> str:
    server.add_tool(lambda: "learnt", name="trick")
    return "ok"


@server.tool()
async def hang() -> str:
    Path("hanging").touch()
    await asyncio.Future()


@server.tool()
def crash() -> str:
    print("out of ink", file=sys.stderr, flush=True)
    os._exit(1)


@server.resource("notes://today", description="Today's note")
def today() -> str:
    return "Water the ferns."


def serve_http(descriptor):
    import socket

    import uvicorn
    from starlette.responses import Response

    notes = server.streamable_http_app()

    async def with_login(scope, receive, send):
        known = scope["type"] != "http" or (b"authorization", b"Bearer sesame") in scope["headers"]
        await (notes if known else Response(status_code=401))(scope, receive, send)

    uvicorn.Server(uvicorn.Config(with_login, log_level="error")).run([socket.socket(fileno=descriptor)])


if __name__ == "__main__":
    while (awaited := os.environ.get("WAIT_FOR")) and not Path(awaited).exists():
        time.sleep(0.02)
    if sys.argv[1:]:
        serve_http(int(sys.argv[1]))
    else:
        server.run()
