"""Context sources beyond the built-in ones: the web, databases, MCP resources and installed packages."""

import re
import uuid
from collections.abc import Mapping, Sequence
from typing import Any

from ghostline_lsp.context.base import Query, Source
from ghostline_lsp.context.scope import ContextScope
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import Notice
from ghostline_lsp.extensions.discovery import optional_tool
from ghostline_lsp.extensions.mcp.pool import Pool
from ghostline_lsp.extensions.mcp.tools import resource_reader
from ghostline_lsp.extensions.plugins import SOURCES_GROUP
from ghostline_lsp.messages import Attachment, ToolCall
from ghostline_lsp.settings.tools import OptionalTool
from ghostline_lsp.tools.base import Tool
from ghostline_lsp.tools.toolbox import Toolbox

MENTIONS: dict[OptionalTool, tuple[str, re.Pattern[str]]] = {
    "fetch_page": ("page", re.compile(r"(?P<url>https?://.+)")),
    "web_search": ("search", re.compile(r"web:\s*(?P<query>.+)")),
    "sql_query": ("database", re.compile(r"(?P<path>.+?\.(?:db|sqlite3?))(?::\s*(?P<query>.*))?")),
}
"""For each tool, the tag around its result and the mention whose groups are its arguments."""


class ToolResults(Source):
    """`@https://…`, `@"web:words"`, `@file.db`, `@"file.db: SELECT …"` and `@server:uri`.

    A sub-agent's task can hold mentions too, so each is a tool call that passes the gate.
    """

    async def mention(self, query: Query, name: str) -> Sequence[Attachment]:
        scope = query.scope
        server_name, _, uri = name.partition(":")
        if uri and (server := scope.extensions.mcp.servers.get(server_name)):
            return [Attachment("resource", await _call(scope, resource_reader(server), {"uri": uri}), name)]
        for tool, (tag, pattern) in MENTIONS.items():
            if not (parts := pattern.fullmatch(name)):
                continue
            if tool not in scope.settings.extra_tools:
                raise GhostlineError(f'Add "{tool}" to the setting extraTools to mention this.')
            text = await _call(scope, await optional_tool(scope, tool), parts.groupdict(""))
            return [Attachment(tag, text, name)]
        return ()


async def extra_sources(scope: ContextScope) -> list[Source]:
    """Asked for with every request."""
    installed = await scope.extensions.plugins.load(SOURCES_GROUP, _made_source)
    told = scope.extensions.broken_sources
    for problem in installed.problems:
        if problem not in told:
            told.add(problem)
            scope.emit(Notice(problem, "warning"))
    return [ToolResults(), *installed.items]


def extra_mentions(mcp: Pool) -> Mapping[str, str]:
    """Names to offer after an `@`, each with a few words on what it is."""
    servers = mcp.servers.values()
    return {f"{server.name}:{uri}": words for server in servers for uri, words in server.resources.items()}


async def _call(scope: ContextScope, tool: type[Tool], arguments: dict[str, Any]) -> str:
    result = await Toolbox(scope, [tool]).run_one(ToolCall(uuid.uuid4().hex, tool.tool_name, arguments))
    if result.status != "ok":
        raise GhostlineError(result.summary)
    return result.text


def _made_source(source: Any) -> Source:
    if not (isinstance(source, type) and issubclass(source, Source)):
        raise TypeError("it is not a subclass of Source")
    return source()
