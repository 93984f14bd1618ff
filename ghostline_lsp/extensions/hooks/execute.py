"""Runs one hook as a command is run: on the text that the agent sees, and with its changes journaled."""

import re
import shlex
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.extensions.hooks.config import Hook
from ghostline_lsp.extensions.hooks.scripts import PROJECT_VARIABLE
from ghostline_lsp.lifetime import uncancellable
from ghostline_lsp.locations import config_folder
from ghostline_lsp.permissions.intent import Permit
from ghostline_lsp.process.enclose import Enclosed
from ghostline_lsp.process.launch import running
from ghostline_lsp.process.output import Output
from ghostline_lsp.process.sandbox.backends import can_mount, enclosure_for
from ghostline_lsp.settings import Settings
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.tools.shell.changes import Watch, write_back
from ghostline_lsp.tools.shell.hints import BUSY, NO_NETWORK, READ_ONLY
from ghostline_lsp.tools.shell.prepare import Program, prepared
from ghostline_lsp.tools.shell.saving import save_for_server

MAX_OUTPUT_BYTES = 1 << 20
_CANNOT_EXECUTE = 126
_CARRIAGE_RETURN = re.compile(r"\\r'|\^M: |\r['’:]|cannot execute: required file not found")


class TooMuchOutput(GhostlineError):
    """The hook was ended, so whatever it had decided is unknown."""


@dataclass(frozen=True)
class Exit:
    code: int
    stdout: str
    stderr: str
    notes: list[str]
    """What it changed or could not see, for the model."""
    enclosed: Enclosed | None

    def remedy(self, root: Path) -> str:
        """For the user, if it seems to have failed for the sandbox, or for how it was written or saved."""
        start, space, _ = str(root).partition(" ")
        if space and re.search(rf"{re.escape(start)}(?![\w ./-])", self.stderr):
            return f'The project\'s path has a space. Put "${PROJECT_VARIABLE}" in double quotes.'
        if _CARRIAGE_RETURN.search(self.stderr):
            return "Save its script with LF line ends and no BOM, and check the #! line."
        if self.code == _CANNOT_EXECUTE and "Permission denied" in self.stderr:
            return "Make its script executable, with chmod +x."
        if self.enclosed and self.enclosed.copies and BUSY.search(self.stderr):
            return "It cannot replace an unsaved file. Have it write to the file in place."
        if self.enclosed and (READ_ONLY.search(self.stderr) or NO_NETWORK.search(self.stderr)):
            return "To run it outside the sandbox, add it to unsandboxedHooks."
        return ""


def is_let_out(hook: Hook, settings: Settings) -> bool:
    named = any(
        pattern == hook.command or fnmatchcase(hook.command, pattern)
        for pattern in settings.unsandboxed_hooks
    )
    return named and settings.sandbox != "required"


async def execute(scope: Scope, hook: Hook, stdin: bytes, transcript: Path) -> Exit:
    """Raises `GhostlineError` if it cannot start or does not end."""
    permit = await _permit(scope, hook)
    line = f"export {PROJECT_VARIABLE}={shlex.quote(str(scope.workspace.root))}\n{hook.command}"
    program = Program(line, scope.workspace.root, also_read=(transcript, *_hidden_scripts(hook)))
    seconds = hook.timeout or scope.settings.command_timeout
    missed = [] if await can_mount(permit.enclosure) else await save_for_server(scope, "a hook")
    ended = await _run(scope, permit, program, stdin, seconds)
    if ended.enclosed and ended.enclosed.copies and BUSY.search(ended.stderr):
        # Some formatters replace a file, which cannot be done to the mounted copy of an unsaved one.
        before = (await scope.workspace.overlays()).keys()
        await save_for_server(scope, "a hook")
        if (await scope.workspace.overlays()).keys() != before:
            return await _run(scope, permit, program, stdin, seconds)
    return replace(ended, notes=[*ended.notes, *missed])


async def _permit(scope: Scope, hook: Hook) -> Permit:
    if is_let_out(hook, scope.settings):
        return Permit(extras=frozenset({"unsandboxed"}))
    enclosure, no_sandbox = await enclosure_for(scope.settings)
    if no_sandbox and scope.settings.sandbox == "required":
        raise GhostlineError(f"The setting sandbox is `required`, but {no_sandbox}.")
    return Permit(enclosure=enclosure, read_only=enclosure == "sandbox" and scope.mode in ("ask", "plan"))


def _hidden_scripts(hook: Hook) -> list[Path]:
    """Those in folders that the sandbox hides for the keys in them. A subfolder is shown whole."""
    hidden = (Path.home() / ".claude", config_folder())
    inside = (path for path in hook.scripts if ".." not in path.parts and set(hidden) & set(path.parents))
    return [path if path.parent in hidden else path.parent for path in inside]


async def _run(scope: Scope, permit: Permit, program: Program, stdin: bytes, seconds: float) -> Exit:
    stdout, stderr, watch = Output(head=MAX_OUTPUT_BYTES), Output(), Watch(scope, seconds)

    def is_flooded() -> bool:
        return stdout.size + stderr.size > MAX_OUTPUT_BYTES

    try:
        async with prepared(scope, permit, program, write_copies=True) as (launch, enclosed):
            if not permit.read_only:
                await uncancellable(watch.begin(enclosed))
            async with running(replace(launch, stdin=stdin), stdout.add, stderr.add) as process:
                code = await process.wait(seconds, unless=is_flooded)
    finally:
        notes = await uncancellable(watch.end())
    if is_flooded():
        raise TooMuchOutput(
            f"It printed over {MAX_OUTPUT_BYTES >> 20} MB, and was ended. Have it print less."
        )
    if code is None:
        raise GhostlineError(f"It was ended after {seconds:g} s, its timeout.")
    if enclosed:
        notes += await write_back(scope, enclosed)
    return Exit(code, stdout.take(), stderr.take(), notes, enclosed)
