"""Gets a program ready to start: on the text that the user sees, in the enclosure that the gate chose."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.permissions.intent import Permit
from ghostline_lsp.permissions.questions import SAVE_AND_RUN, file_names, headline, rejection, visible
from ghostline_lsp.permissions.shell import leaves_a_child
from ghostline_lsp.process.enclose import Enclosed, enclose
from ghostline_lsp.process.environment import (
    command_environment,
    find_program,
    virtual_environment,
)
from ghostline_lsp.process.launch import Launch
from ghostline_lsp.process.sandbox.backends import can_mount
from ghostline_lsp.process.sandbox.fence import Powers
from ghostline_lsp.search.git import without_hooks
from ghostline_lsp.search.programs import find_trusted
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.user import ALLOW, REJECT, Question
from ghostline_lsp.workspace.repository import territories


@dataclass(frozen=True)
class Program:
    code: str
    cwd: Path
    python: bool = False

    @property
    def leaves_a_child(self) -> bool:
        return not self.python and leaves_a_child(self.code)


async def save_for(scope: Scope, permit: Permit, program: Program) -> list[str]:
    """Save what may be saved, and return a note for the model if the program will miss any unsaved text."""
    workspace = scope.workspace
    await workspace.editor.flush()
    may_save = scope.mode not in ("ask", "plan")
    unsaved = await scope.edits.save() if may_save else list(await workspace.overlays())
    unsaved = [path for path in unsaved if workspace.contains(path)]
    if not unsaved or await can_mount(permit.enclosure):
        return []
    save, declined = permit.save, scope.shell.left_unsaved
    if save is None and may_save and workspace.editor.can_save and not declined.issuperset(unsaved):
        title = f"Run (it will not see unsaved text in {file_names(unsaved, workspace)}): "
        question = Question(visible(title + headline(program.code)), (REJECT, ALLOW, SAVE_AND_RUN))
        if not (answer := await scope.gate.user.ask(question)).approved:
            raise rejection(answer)
        save = answer.choice == SAVE_AND_RUN
    if save:
        unsaved = await scope.edits.save_all(unsaved)
    declined.update(unsaved)
    note = f"It saw the old, saved state of: {file_names(unsaved, workspace)}. Their latest text is unsaved."
    return [note] if unsaved else []


@asynccontextmanager
async def prepared(
    scope: Scope, permit: Permit, program: Program, *, write_copies: bool
) -> AsyncIterator[tuple[Launch, Enclosed | None]]:
    launch = await _launch(scope, permit, program)
    if permit.enclosure != "sandbox":
        yield launch, None
        return
    network = "network" in permit.extras or (scope.settings.sandbox_network and not permit.read_only)
    powers = Powers(write=not permit.read_only, network=network)
    write_copies &= powers.write
    async with enclose(scope.shell, scope.settings, launch, powers, write_copies=write_copies) as enclosed:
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
