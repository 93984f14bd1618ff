"""Tools beyond the default ones. A family is imported only when the user has set it up."""

import asyncio
import importlib
import os
from collections.abc import Collection
from pathlib import Path
from types import ModuleType

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.extensions.foreign import Found, Host
from ghostline_lsp.extensions.mcp.pool import Pool
from ghostline_lsp.extensions.plugins import Plugins
from ghostline_lsp.locations import PROJECT_FOLDER, config_folder
from ghostline_lsp.permissions.questions import visible
from ghostline_lsp.process.environment import LoginPath
from ghostline_lsp.settings.tools import OptionalTool
from ghostline_lsp.tools.base import Tool

OPTIONAL: dict[OptionalTool, tuple[str, str]] = {
    "fetch_page": ("tools.optional.web", "FetchPage"),
    "http_request": ("tools.optional.web", "HttpRequest"),
    "web_search": ("tools.optional.web", "WebSearch"),
    "sql_query": ("tools.optional.sql", "SqlQuery"),
    "calculate": ("tools.optional.calculator", "Calculate"),
    "propose_tool": ("extensions.custom.propose", "ProposeTool"),
}


class Extensions:
    """A project's installed plugins and MCP servers."""

    def __init__(self, login_path: LoginPath) -> None:
        self.plugins = Plugins()
        self.mcp = Pool(login_path)
        self.broken_sources: set[str] = set()
        """The problems with plugins' context sources that the user has been told of."""

    async def find_tools(self, host: Host, taken: Collection[str] = ()) -> Found:
        """The same classes in the same order from run to run, since a changed list costs the prompt cache.

        `taken` are the names of the default tools, which no other may have.
        """
        found = Found()
        for name in OPTIONAL:
            if name in host.settings.extra_tools:
                try:
                    found.tools.append(await optional_tool(host, name))
                except GhostlineError as error:
                    found.problems.append(str(error))
        await self.plugins.add_tools(found)
        if folders := _tool_folders(host.workspace.root):
            await (await _load("extensions.custom.library")).add_tools(host, folders, found)
        await self.mcp.add_tools(host, found)

        named: dict[str, type[Tool]] = {}
        for tool in found.tools:
            if tool.tool_name in taken or named.setdefault(tool.tool_name, tool) is not tool:
                found.problems.append(f"A second tool named {tool.tool_name} was left out. Rename it.")
        if found.waiting:
            names = ", ".join(str(file.path) for file in found.waiting)
            found.problems.append(f"Not used until you approve it with /tools approve: {names}.")
        return Found(list(named.values()), list(map(visible, found.problems)), found.waiting)

    async def aclose(self) -> None:
        await self.mcp.aclose()


async def optional_tool(host: Host, name: OptionalTool) -> type[Tool]:
    module, attribute = OPTIONAL[name]
    tool = getattr(await _load(module), attribute)
    ready: type[Tool] = tool.at(host.settings.search_url) if name == "web_search" else tool
    return ready


def _tool_folders(root: Path) -> list[tuple[Path, str]]:
    """Those that exist, each as the folder that owns it and its name there."""
    places = [(config_folder(), "tools"), (root, f"{PROJECT_FOLDER}/tools")]
    return [(owner, name) for owner, name in places if os.access(owner / name, os.F_OK)]


async def _load(module: str) -> ModuleType:
    return await asyncio.to_thread(importlib.import_module, f"ghostline_lsp.{module}")
