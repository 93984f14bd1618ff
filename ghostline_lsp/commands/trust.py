"""Trusting a project's settings."""

import asyncio

from ghostline_lsp.commands.base import Command, Slash, Typed
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.extensions.mcp.config import project_file
from ghostline_lsp.permissions.trust import ask_trust
from ghostline_lsp.runtime import Project
from ghostline_lsp.runtime.configuration import PROJECT_FILE


class Trust(Command):
    """Show the project's settings file and `.mcp.json`, and ask the user to trust each as it is.

    Returns `{trusted}`, which is true if they trusted all.
    """

    command_name = "trust"

    async def run(self, project: Project) -> dict[str, bool]:
        root, trusted = project.workspace.root, True
        if servers := await project_file(project.workspace):
            trusted = await servers.ask_approval(project.database, project.user)
            if not await project.workspace.exists(root / PROJECT_FILE):
                return {"trusted": trusted}
        try:
            content = await asyncio.to_thread((root / PROJECT_FILE).read_bytes)
        except OSError as error:
            raise GhostlineError(f"Cannot read {root / PROJECT_FILE}: {error.strerror}.") from error
        why = "It can then choose the model's endpoint, start programs and loosen rules."
        trusted &= await ask_trust(project.database, project.user, root, PROJECT_FILE, content, why)
        await project.reload()
        return {"trusted": trusted}


async def _trust(typed: Typed) -> None:
    trusted = (await Trust().run(typed.project))["trusted"]
    typed.say(f"This project's settings are {'trusted until they change' if trusted else 'not all trusted'}.")


COMMANDS = (Trust,)
SLASHES = (Slash("trust", "Trust this project's settings", _trust),)
