"""The process's servers, kept in step with the settings."""

import asyncio

from ghostline_lsp.extensions.files import Found
from ghostline_lsp.extensions.foreign import Host
from ghostline_lsp.extensions.mcp.server import Server
from ghostline_lsp.extensions.mcp.tools import offered_tools
from ghostline_lsp.lifetime import uncancellable
from ghostline_lsp.messages import ToolSpec
from ghostline_lsp.permissions.secrets.redaction import child_environment
from ghostline_lsp.process.environment import LoginPath, command_environment
from ghostline_lsp.settings.tools import McpServer
from ghostline_lsp.tools.base import Tool


class Pool:
    def __init__(self, login_path: LoginPath) -> None:
        self._login_path = login_path
        self.servers: dict[str, Server] = {}
        self._offered: dict[Server, tuple[list[ToolSpec], list[type[Tool]]]] = {}
        self._changing = asyncio.Lock()

    async def add_tools(self, host: Host, wanted: dict[str, McpServer], found: Found[type[Tool]]) -> None:
        if not wanted and not self.servers:
            return
        async with self._changing:
            await self._follow(host, wanted)
            await asyncio.gather(*(each.prepare(host.settings.mcp_wait) for each in self.servers.values()))
        for name, server in self.servers.items():
            found.items += self._tools(server)
            if server.refusal:
                found.problems.append(
                    f"The MCP server {name} wants a login. Use /mcp login {name}, or a token in headers."
                )
            elif server.state == "failed":
                found.problems.append(
                    f"The MCP server {name} failed: {server.problem}. Fix it, then use /mcp restart."
                )
            elif server.state == "starting":
                found.problems.append(f"The MCP server {name} is still starting. It joins a later run.")

    async def stop_all(self) -> None:
        """Whoever next needs them starts them afresh."""
        async with self._changing:
            await self._drop(list(self.servers.values()))

    async def stop(self, name: str) -> None:
        async with self._changing:
            await self._drop([each for each in self.servers.values() if each.name == name])

    async def aclose(self) -> None:
        await self._drop(list(self.servers.values()))

    async def _follow(self, host: Host, wanted: dict[str, McpServer]) -> None:
        root = host.workspace.root
        await self._drop(
            [
                each
                for each in self.servers.values()
                if (each.config, each.root) != (wanted.get(each.name), root)
            ]
        )
        if wanted.keys() != self.servers.keys():
            # An editor that was started from a launcher has no `npx` or `uvx` on its own PATH.
            usual = await command_environment(
                host.settings, self._login_path, None, trusts_project=host.settings.sandbox == "off"
            )
            environment = child_environment(host.settings) | {"PATH": usual["PATH"]}
            self.servers = {
                name: self.servers.get(name) or Server(name, config, root, environment)
                for name, config in wanted.items()
            }

    async def _drop(self, servers: list[Server]) -> None:
        async def close() -> None:
            await asyncio.gather(*(server.aclose() for server in servers))

        for server in servers:
            del self.servers[server.name]
            self._offered.pop(server, None)
        await uncancellable(close())

    def _tools(self, server: Server) -> list[type[Tool]]:
        if server not in self._offered or self._offered[server][0] != server.tools:
            self._offered[server] = server.tools, offered_tools(server)
        return self._offered[server][1]
