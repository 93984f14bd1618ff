"""A server's tools and resources as tools of ours, so that they pass the one gate."""

import re
from dataclasses import replace
from fnmatch import fnmatchcase
from hashlib import sha256
from typing import ClassVar

from ghostline_lsp.extensions.foreign import MAX_NAME_CHARS, ForeignTool
from ghostline_lsp.extensions.mcp.server import Server
from ghostline_lsp.messages import ToolSpec
from ghostline_lsp.permissions.intent import Intent, Permit
from ghostline_lsp.permissions.questions import headline, visible
from ghostline_lsp.tools.base import Result, Tool
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.tools.shell.execute import with_notes
from ghostline_lsp.tools.shell.saving import save_for_server

PREFIX = "mcp__"
DIGEST_CHARS = 6


class McpTool(ForeignTool):
    server: ClassVar[Server]


def offered_tools(server: Server) -> list[type[Tool]]:
    return [_tool(server, spec) for spec in server.tools if _matches(spec.name, server.config.tools)]


def resource_reader(server: Server) -> type[Tool]:
    """For mentions. The model is not offered it."""

    class ReadResource(Tool):
        tool_name = full_name(server.name, "read_resource")
        effect = "read"
        uri: str

        def intent(self) -> Intent:
            return Intent(visible(f"Read {headline(self.uri)} from {server.name}"))

        async def run(self, scope: Scope, permit: Permit) -> Result:
            return await server.request(scope, lambda connection: connection.read(self.uri))

    return ReadResource


def full_name(server: str, tool: str) -> str:
    """`mcp__SERVER__TOOL`, in the characters and the length that the model services take."""
    name = f"{PREFIX}{server}__{tool}"
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if len(plain) <= MAX_NAME_CHARS:
        return plain
    digest = sha256(name.encode(errors="replace")).hexdigest()[:DIGEST_CHARS]
    return f"{plain[: MAX_NAME_CHARS - DIGEST_CHARS - 1]}_{digest}"


def _tool(owner: Server, listed: ToolSpec) -> type[Tool]:
    class Listed(McpTool):
        server = owner
        tool_name = full_name(owner.name, listed.name)
        # Only the user can vouch for a tool: the server's own hints are not believed.
        effect = "read" if _matches(listed.name, owner.config.read_only) else "execute"
        description = listed.description
        parameters = listed.parameters

        async def run(self, scope: Scope, permit: Permit) -> Result:
            notes = await save_for_server(scope, owner.name)
            result = await owner.request(
                scope, lambda connection: connection.call(listed.name, self.arguments())
            )
            return replace(result, text=with_notes(result.text, notes)) if notes else result

    return Listed


def _matches(name: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)
