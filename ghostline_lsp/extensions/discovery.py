"""All that users add to Ghostline: prompts, skills, sub-agents, rules, tools, MCP servers and plugins.

A kind of file is one row of `KINDS`. That gets it found, approved by /trust, and its problems named.
"""

import asyncio
import importlib
from collections.abc import Collection
from types import ModuleType
from typing import Any, TypeVar

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.extensions.approval import Guarded
from ghostline_lsp.extensions.claude_permissions import PERMISSIONS
from ghostline_lsp.extensions.files import File, Found, Kind, Place, discover
from ghostline_lsp.extensions.foreign import ForeignTool, Host
from ghostline_lsp.extensions.hooks.config import HOOKS, with_settings
from ghostline_lsp.extensions.markdown.agents import AGENTS
from ghostline_lsp.extensions.markdown.rules import RULES
from ghostline_lsp.extensions.markdown.skills import COMMANDS, SKILLS, Skill
from ghostline_lsp.extensions.mcp.config import MCP_SERVERS, configured
from ghostline_lsp.extensions.mcp.pool import Pool
from ghostline_lsp.extensions.plugins import Plugins
from ghostline_lsp.extensions.user_prompts import UserPrompt, parse_prompt
from ghostline_lsp.locations import PROJECT_FOLDER, config_folder
from ghostline_lsp.permissions.questions import visible
from ghostline_lsp.process.environment import LoginPath
from ghostline_lsp.settings.tools import OptionalTool
from ghostline_lsp.tools.base import Tool
from ghostline_lsp.workspace.workspace import Workspace

T = TypeVar("T")

OWN_PREFIX = "my:"
"""`/my:review` is the user's own command, since `/review` is Ghostline's."""


def _parse_tool(file: File) -> type[ForeignTool]:
    from ghostline_lsp.extensions.custom.library import tool_from  # most users have no tool files

    return tool_from(file.text)


PROMPTS = Kind(
    "prompt",
    (Place("config", "prompts", "*.md"), Place("project", f"{PROJECT_FOLDER}/prompts", "*.md")),
    parse_prompt,
    name=lambda prompt: prompt.name,
)
TOOLS = Kind(
    "tool",
    (Place("config", "tools", "[!_.]*.py"), Place("project", f"{PROJECT_FOLDER}/tools", "[!_.]*.py")),
    _parse_tool,
    powers=lambda tool: tool.powers,
    describe=lambda tool: tool.tool_name,
    max_files=200,
)
SLASH_KINDS: tuple[Kind[Any], ...] = (PROMPTS, SKILLS, COMMANDS)
KINDS: tuple[Kind[Any], ...] = (*SLASH_KINDS, AGENTS, RULES, PERMISSIONS, TOOLS, MCP_SERVERS, HOOKS)

OPTIONAL: dict[OptionalTool, tuple[str, str]] = {
    "fetch_page": ("tools.optional.web", "FetchPage"),
    "http_request": ("tools.optional.web", "HttpRequest"),
    "web_search": ("tools.optional.web", "WebSearch"),
    "sql_query": ("tools.optional.sql", "SqlQuery"),
    "calculate": ("tools.optional.calculator", "Calculate"),
    "propose_tool": ("extensions.custom.propose", "ProposeTool"),
}
"""The module and class of each tool in the `extraTools` setting. It is imported only when switched on."""


class Catalog:
    """The user's files of every kind, as they were at one moment."""

    def __init__(self, found: dict[Kind[Any], Found[Any]]) -> None:
        self.found = found
        self.problems = [problem for each in found.values() for problem in each.problems]
        self.waiting = [file for each in found.values() for file in each.waiting]
        self.limited = [file for each in found.values() for file in each.limited]
        self.approved = [file for each in found.values() for file in each.approved]

    @classmethod
    async def read(cls, workspace: Workspace) -> "Catalog":
        """Starts no program."""
        return cls({kind: await discover(kind, workspace) for kind in KINDS})

    def __getitem__(self, kind: Kind[T]) -> list[T]:
        return self.found[kind].items

    def reminders(self) -> list[str]:
        """Tells the user which files are not in use, and how to change that."""
        names: dict[str, list[str]] = {}
        for file in self.waiting:
            names.setdefault("/trust" if is_for_trust(file) else "/tools approve", []).append(str(file.path))
        return [f"Not used until you approve it with {how}: {', '.join(names[how])}." for how in names]


async def users_slashes(workspace: Workspace) -> dict[str, UserPrompt | Skill]:
    """The user's slash commands by name. A prompt beats a skill, and a skill beats a command."""
    skills = [*(await discover(COMMANDS, workspace)).items, *(await discover(SKILLS, workspace)).items]
    slashes: dict[str, UserPrompt | Skill] = {skill.name: skill for skill in skills if skill.for_user}
    return slashes | {prompt.name: prompt for prompt in (await discover(PROMPTS, workspace)).items}


def is_for_trust(file: Guarded) -> bool:
    """The tools in the user's config folder belong to no project, and are left to `/tools approve`."""
    return file.path.parent != config_folder() / "tools"


class Extensions:
    """A project's installed plugins and MCP servers."""

    def __init__(self, login_path: LoginPath) -> None:
        self.plugins = Plugins()
        self.mcp = Pool(login_path)
        self.broken_sources: set[str] = set()
        """The problems with plugins' context sources that the user has been told of."""

    async def find_tools(self, host: Host, taken: Collection[str] = ()) -> Found[type[Tool]]:
        """The added tools, with the problems of every kind of extension. It starts the MCP servers.

        The classes and their order are the same from run to run, since a changed list costs the prompt cache.
        `taken` are the names of the default tools, which no other may have.
        """
        catalog = await Catalog.read(host.workspace)
        found: Found[type[Tool]] = Found([], catalog.problems, catalog.waiting)
        for name in OPTIONAL:
            if name in host.settings.extra_tools:
                try:
                    found.items.append(await optional_tool(host, name))
                except GhostlineError as error:
                    found.problems.append(str(error))
        for listed in with_settings(host.settings.hooks, catalog[HOOKS]):
            found.problems += listed.problems
        await self.plugins.add_tools(found)
        found.items += catalog[TOOLS]
        servers = configured(host.settings, catalog[MCP_SERVERS], found.problems)
        await self.mcp.add_tools(host, servers, found)

        named: dict[str, type[Tool]] = {}
        for tool in found.items:
            if tool.tool_name in taken or named.setdefault(tool.tool_name, tool) is not tool:
                found.problems.append(f"A second tool named {tool.tool_name} was left out. Rename it.")
        found.problems += catalog.reminders()
        return Found(list(named.values()), list(map(visible, found.problems)), found.waiting)

    async def aclose(self) -> None:
        await self.mcp.aclose()


async def optional_tool(host: Host, name: OptionalTool) -> type[Tool]:
    module, attribute = OPTIONAL[name]
    tool = getattr(await _load(module), attribute)
    ready: type[Tool] = tool.at(host.settings.search_url) if name == "web_search" else tool
    return ready


async def _load(module: str) -> ModuleType:
    return await asyncio.to_thread(importlib.import_module, f"ghostline_lsp.{module}")
