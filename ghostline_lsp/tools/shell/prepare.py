"""Gets a program ready to start: on the text that the user sees, in the enclosure that the gate chose."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.permissions.intent import Permit
from ghostline_lsp.permissions.shell import leaves_a_child
from ghostline_lsp.process.enclose import Enclosed, Shown, enclose
from ghostline_lsp.process.environment import (
    command_environment,
    find_program,
    virtual_environment,
)
from ghostline_lsp.process.launch import Launch
from ghostline_lsp.process.sandbox.fence import Powers
from ghostline_lsp.search.git import without_hooks
from ghostline_lsp.search.programs import find_trusted
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.workspace.repository import territories


@dataclass(frozen=True)
class Program:
    code: str
    cwd: Path
    python: bool = False
    background: bool = False
    """It sees the saved files: a copy would hide every later save from it."""
    also_read: tuple[Path, ...] = ()
    """What the sandbox must show, wherever it lies."""

    @property
    def leaves_a_child(self) -> bool:
        return not self.python and leaves_a_child(self.code)


@asynccontextmanager
async def prepared(
    scope: Scope, permit: Permit, program: Program, *, write_copies: bool
) -> AsyncIterator[tuple[Launch, Enclosed | None]]:
    launch = await _launch(scope, permit, program)
    if permit.enclosure != "sandbox":
        yield launch, None
        return
    network = "network" in permit.extras or (scope.settings.sandbox_network and not permit.read_only)
    powers = Powers(write=not permit.read_only, network=network, also_read=program.also_read)
    write_copies &= powers.write
    show: Shown = "saved" if program.background else "parsing"
    async with enclose(
        scope.shell, scope.settings, launch, powers, write_copies=write_copies, show=show
    ) as enclosed:
        yield enclosed.launch, enclosed


async def _launch(scope: Scope, permit: Permit, program: Program) -> Launch:
    # A sandboxed command may have written `.venv/bin/git`. Neither a command that the user lets out of the
    # sandbox nor an `ls` that runs unasked with none around it may turn out to be such a program.
    unasked_and_bare = permit.read_only and permit.enclosure != "sandbox"
    trusts_project = not unasked_and_bare and "unsandboxed" not in permit.extras
    venv = await asyncio.to_thread(_virtual_environment, scope, program.cwd) if trusts_project else None
    environment = await command_environment(
        scope.settings, scope.shell.host.login_path, venv, trusts_project=trusts_project
    )
    if unasked_and_bare:
        environment = without_hooks(environment)
    argv = ["python3" if program.python else "sh", "-c", program.code]
    launch = Launch(argv, program.cwd, environment, spare_daemons=not program.leaves_a_child)
    if permit.enclosure == "wrapper":
        cwd, root = str(program.cwd), str(scope.workspace.root)
        wrapper = [
            word.replace("{cwd}", cwd).replace("{root}", root) for word in scope.settings.command_wrapper
        ]
        if os.sep not in wrapper[0]:
            if not (
                found := await asyncio.to_thread(find_trusted, wrapper[0], os.get_exec_path(environment))
            ):
                raise GhostlineError(
                    f"Cannot run {wrapper[0]}, the commandWrapper. Check that it is installed."
                )
            wrapper[0] = found
        return replace(launch, argv=[*wrapper, *launch.argv])
    names = ("python3", "python") if program.python else ("bash", "sh")
    return replace(launch, argv=[find_program(names, environment), "-c", program.code])


def _virtual_environment(scope: Scope, cwd: Path) -> Path | None:
    tops = (top for top in territories(scope.workspace.roots) if cwd.is_relative_to(top))
    return virtual_environment(cwd, next(tops, cwd))
