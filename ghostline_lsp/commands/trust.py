"""Trusting a project's own files."""

import asyncio
from pathlib import Path

from ghostline_lsp.commands.base import Command, Slash, Typed
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.extensions.approval import Guarded, ask_approval
from ghostline_lsp.extensions.discovery import Catalog
from ghostline_lsp.permissions.questions import visible
from ghostline_lsp.runtime import Project
from ghostline_lsp.runtime.configuration import PROJECT_FILE

SETTINGS_POWERS = "It can then choose the model's endpoint, start programs and loosen rules."


class Trust(Command):
    """Show each of the project's files that needs trust, and ask the user to trust it as it is.

    These are its settings file, `.mcp.json` and its tools. Returns `{trusted}`, which is true if all are.
    """

    command_name = "trust"

    async def run(self, project: Project) -> dict[str, bool]:
        root = project.workspace.root
        catalog = await Catalog.read(project.workspace)
        files = [file for file in (*catalog.waiting, *catalog.approved) if file.folder == root]
        files += await asyncio.to_thread(_settings_file, root)
        if not files:
            nothing = f"There is nothing to trust: {root} has no {PROJECT_FILE}, MCP servers or tools."
            raise GhostlineError(visible(" ".join([nothing, *catalog.problems])))
        waiting = [file for file in files if not await file.is_approved(project.database)]
        answers = await ask_approval(waiting, project.database, project.user)
        await project.reload()
        return {"trusted": all(answers.values())}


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
SLASHES = (Slash("trust", "Trust this project's settings, MCP servers and tools", _trust),)
