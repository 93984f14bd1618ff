"""Tools beyond the default ones. A family is imported only when the user has set it up."""

import asyncio
import importlib
import os
import re
import shlex
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from types import ModuleType

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import Notice, RunStatus
from ghostline_lsp.lifetime import Lifetime
from ghostline_lsp.locations import PROJECT_FOLDER, config_folder
from ghostline_lsp.safety.questions import visible
from ghostline_lsp.settings.tools import OptionalTool
from ghostline_lsp.tools.base import Tool
from ghostline_lsp.tools.commands import run_shell
from ghostline_lsp.tools.foreign import Found, Host
from ghostline_lsp.tools.mcp.pool import Pool
from ghostline_lsp.tools.plugins import Plugins
from ghostline_lsp.tools.scope import Scope

OPTIONAL: dict[OptionalTool, tuple[str, str]] = {
    "fetch_page": ("optional.web", "FetchPage"),
    "http_request": ("optional.web", "HttpRequest"),
    "web_search": ("optional.web", "WebSearch"),
    "sql_query": ("optional.sql", "SqlQuery"),
    "calculate": ("optional.calculator", "Calculate"),
    "propose_tool": ("custom.propose", "ProposeTool"),
}
SHOWN_OUTPUT_CHARS = 2_000


class Told(set[str]):
    """The problems that a session has been told of, and that still hold."""


async def extra_tools(scope: Scope, taken: Collection[str] = ()) -> list[type[Tool]]:
    """The same classes in the same order from run to run, since a changed list costs the prompt cache.

    `taken` are the names of the default tools, which no other may have.
    """
    found, told = await find_tools(scope, taken), scope.session.keep(Told)
    for problem in found.problems:
        if problem not in told:
            scope.emit(Notice(problem, "warning"))
    told.clear()
    told.update(found.problems)
    return found.tools


async def find_tools(host: Host, taken: Collection[str] = ()) -> Found:
    found = Found()
    for name in OPTIONAL:
        if name in host.settings.extra_tools:
            try:
                found.tools.append(await optional_tool(host, name))
            except GhostlineError as error:
                found.problems.append(str(error))
    await host.process.keep(Plugins).add_tools(found)
    if folders := _tool_folders(host.workspace.root):
        await (await _load("custom.library")).add_tools(host, folders, found)
    await host.process.keep(Pool).add_tools(host, found)

    named: dict[str, type[Tool]] = {}
    for tool in found.tools:
        if tool.tool_name in taken or named.setdefault(tool.tool_name, tool) is not tool:
            found.problems.append(f"A second tool named {tool.tool_name} was left out. Rename it.")
    if found.waiting:
        names = ", ".join(str(file.path) for file in found.waiting)
        found.problems.append(f"Not used until you approve it with /tools approve: {names}.")
    return Found(list(named.values()), list(map(visible, found.problems)), found.waiting)


async def optional_tool(host: Host, name: OptionalTool) -> type[Tool]:
    module, attribute = OPTIONAL[name]
    tool = getattr(await _load(module), attribute)
    ready: type[Tool] = tool.at(host.settings.search_url) if name == "web_search" else tool
    return ready


async def warm(process: Lifetime) -> None:
    """Do now what the first run would otherwise wait for."""
    await process.keep(Plugins).scan()


async def after_run(scope: Scope, status: RunStatus) -> None:
    """Run the user's `afterRun` line, and show what it prints. Its failure is a warning."""
    settings = scope.settings
    if not settings.after_run:
        return
    if not settings.after_run_sandbox and settings.sandbox != "required":
        settings = settings.model_copy(update={"sandbox": "off", "command_wrapper": ()})
    changed = shlex.quote("\n".join(map(scope.workspace.label, scope.edits.changed)))
    line = f"export GHOSTLINE_STATUS={status} GHOSTLINE_CHANGED={changed}\n{settings.after_run}"
    quiet = replace(scope, settings=settings, publish=lambda _: None)
    try:
        result = await run_shell(quiet, line, read_only=scope.mode in ("ask", "plan"))
    except GhostlineError as error:
        scope.emit(Notice(f"afterRun could not run. {error}", "warning"))
        return
    # The notes that follow the output are advice for a model.
    output, *notes = re.split(rf"(?m)^\[(?:It )?{re.escape(result.summary)}", result.text)
    output = output.strip()[-SHOWN_OUTPUT_CHARS:]
    if result.status != "ok":
        remedy = "\nTo run it outside the sandbox, set afterRunSandbox = false." * (
            "sandbox" in "".join(notes)
        )
        scope.emit(Notice(f"afterRun failed ({result.summary}). {output}".strip() + remedy, "warning"))
    elif output:
        scope.emit(Notice(f"afterRun: {output}"))


def _tool_folders(root: Path) -> list[tuple[Path, str]]:
    """Those that exist, each as the folder that owns it and its name there."""
    places = [(config_folder(), "tools"), (root, f"{PROJECT_FOLDER}/tools")]
    return [(owner, name) for owner, name in places if os.access(owner / name, os.F_OK)]


async def _load(module: str) -> ModuleType:
    return await asyncio.to_thread(importlib.import_module, f"{__package__}.{module}")
