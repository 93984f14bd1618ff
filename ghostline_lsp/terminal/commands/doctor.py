"""`ghostline-lsp doctor`: what works here, and the remedy for what does not."""

import asyncio
import logging
import os
import platform
from argparse import Namespace
from collections.abc import AsyncIterator, Awaitable, Callable

from rich.text import Text

from ghostline_lsp import __version__
from ghostline_lsp.agent.toolset import unmatchable_rules
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.permissions.secrets.redaction import redact
from ghostline_lsp.process.sandbox.backends import sandbox_status
from ghostline_lsp.providers.reach import reach
from ghostline_lsp.runtime import Project
from ghostline_lsp.runtime.configuration import PROJECT_FILE, user_file
from ghostline_lsp.runtime.logs import log_path
from ghostline_lsp.search.programs import find_trusted
from ghostline_lsp.terminal import editors
from ghostline_lsp.terminal.opening import open_project
from ghostline_lsp.terminal.proof import Finding, prove
from ghostline_lsp.terminal.styles import console, styled

MARKS = {"ok": ("✓", "green"), "warning": ("!", "yellow"), "problem": ("✗", "red")}

log = logging.getLogger(__name__)


async def main(arguments: Namespace) -> int:
    screen, problems = console(), 0
    screen.print(f"Ghostline {__version__}, on Python {platform.python_version()}")
    async with open_project(arguments) as project:
        async for name, (level, text) in _findings(project, arguments.prove):
            problems += level == "problem"
            screen.print(Text.assemble(MARKS[level], (f" {name:<9}", "bold"), styled(text)))
    return int(problems > 0)


async def _findings(project: Project, proving: bool) -> AsyncIterator[tuple[str, Finding]]:
    skipped: tuple[str, ...] = ()
    for name, check in CHECKS.items():
        try:
            yield (
                name,
                ("warning", "not checked, until the settings are corrected")
                if name in skipped
                else await check(project),
            )
        except Exception as error:
            yield name, _failed(error)
            if name == "settings":  # These would speak of the defaults, which the user does not have.
                skipped = ("rules", "model", "tools", "sandbox")
    if proving:
        try:
            await project.reload()  # With wrong settings it would prove, and bill, the default model.
            async for finding in prove(project.settings):
                yield finding
        except Exception as error:
            yield "proof", _failed(error)


def _failed(error: Exception) -> Finding:
    """One broken check must not hide the others."""
    if isinstance(error, GhostlineError):
        return "problem", str(error)
    log.error("A check failed", exc_info=error)
    return "problem", redact(f"it met an unexpected {type(error).__name__} ({error}). The log has more.")


async def _settings(project: Project) -> Finding:
    await project.reload()
    if project.warnings:
        return "warning", " ".join(project.warnings)
    own, local = user_file(), project.workspace.root / PROJECT_FILE
    files = [str(file) for file in (own, local) if os.access(file, os.F_OK)]
    return "ok", ", ".join(files) or f"the defaults; yours would go in {own}"


async def _rules(project: Project) -> Finding:
    settings = project.settings
    if warnings := unmatchable_rules(
        settings, ()
    ):  # Only then are MCP servers started, for their tools' names.
        warnings = unmatchable_rules(settings, (await project.extensions.find_tools(project)).items)
    rules = settings.rules
    counts = f"{len(rules.allow)} allow, {len(rules.ask)} ask, {len(rules.deny)} deny"
    return ("warning", " ".join(warnings)) if warnings else ("ok", counts)


async def _model(project: Project) -> Finding:
    model, doubt = await reach(project.models, project.settings)
    text = f"{model.name}, with a window of {model.context_tokens:,} tokens"
    text += "" if model.tools else "; it cannot call tools, so it will write its edits as text"
    return ("warning", f"{text}. {doubt}") if doubt else ("ok", text)


async def _tools(project: Project) -> Finding:
    """The problems include what awaits approval, which is neither started nor run."""
    found = await project.extensions.find_tools(project)
    servers = [server.summary for server in project.extensions.mcp.servers.values()]
    text = f"{len(found.items)} added; MCP servers: {'; '.join(servers) or 'none'}"
    return ("warning", f"{text}. {' '.join(found.problems)}") if found.problems else ("ok", text)


async def _ripgrep(_: Project) -> Finding:
    found = find_trusted("rg")
    return ("ok", found) if found else ("warning", "not installed, so searching a large project is slower")


async def _sandbox(project: Project) -> Finding:
    works, text = await sandbox_status(project.settings)
    return "ok" if works else "problem" if project.settings.sandbox == "required" else "warning", text


async def _editors(_: Project) -> Finding:
    found = [each for each in await asyncio.gather(*map(editors.find, editors.EDITORS.values())) if each]
    if not found:
        return "warning", "none of Neovim, Emacs, Helix and VS Code is on the PATH"
    return "ok" if all(each.is_suitable for each in found) else "warning", "; ".join(map(str, found))


async def _store(project: Project) -> Finding:
    await project.sessions.recent()
    return "ok", str(project.database.path)


async def _log(project: Project) -> Finding:
    return "ok", f"{log_path(project.settings)} (the logFolder setting moves it)"


CHECKS: dict[str, Callable[[Project], Awaitable[Finding]]] = {
    "settings": _settings,
    "rules": _rules,
    "model": _model,
    "tools": _tools,
    "ripgrep": _ripgrep,
    "sandbox": _sandbox,
    "editors": _editors,
    "store": _store,
    "log": _log,
}
