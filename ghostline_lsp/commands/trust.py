"""Trusting a project's own files."""

import asyncio
from pathlib import Path

from ghostline_lsp.commands.base import Command, Slash, Typed
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.extensions.approval import Guarded, ask_approval
from ghostline_lsp.extensions.discovery import Catalog, is_for_trust
from ghostline_lsp.permissions.questions import visible
from ghostline_lsp.runtime import Project
from ghostline_lsp.runtime.configuration import PROJECT_FILE

SETTINGS_POWERS = "It can then choose the model's endpoint, start programs and loosen rules."


class Trust(Command):
    """Show, in one question, all of the project's that can run a program or loosen a rule, and ask for trust.

    That is its settings file, hooks with their scripts, MCP servers, tools, and skills that run or allow
    commands. Other agents' files in the home folder are among them. Returns `{trusted}`.
    """

    command_name = "trust"

    async def run(self, project: Project) -> dict[str, bool]:
        root = project.workspace.root
        catalog = await Catalog.read(project.workspace)
        files = await asyncio.to_thread(_settings_file, root)
        files += filter(is_for_trust, [*catalog.waiting, *catalog.limited, *catalog.approved])
        if not files:
            nothing = f"There is nothing to trust: {root} has no {PROJECT_FILE}, hooks, MCP servers or tools."
            raise GhostlineError(visible(" ".join([nothing, *catalog.problems])))
        waiting = [file for file in files if not await file.is_approved(project.database)]
        trusted = not waiting or await ask_approval(waiting, project.database, project.user)
        await project.reload()
        return {"trusted": trusted}


def _settings_file(root: Path) -> list[Guarded]:
    """Settings are read from the disk, so it is the saved bytes that are trusted."""
    try:
        return [Guarded(root, PROJECT_FILE, (root / PROJECT_FILE).read_bytes(), SETTINGS_POWERS)]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise GhostlineError(f"Cannot read {root / PROJECT_FILE}: {error.strerror}.") from error


async def _trust(typed: Typed) -> None:
    trusted = (await Trust().run(typed.project))["trusted"]
    typed.say(f"This project's settings are {'trusted until they change' if trusted else 'not all trusted'}.")


COMMANDS = (Trust,)
SLASHES = (Slash("trust", "Trust this project's settings, hooks, MCP servers, tools and skills", _trust),)
