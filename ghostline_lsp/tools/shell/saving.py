"""Where a program cannot see or replace unsaved text, the user can save it, and the model is told."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from ghostline_lsp.changes.without_typing import WithoutTyping
from ghostline_lsp.permissions import programs
from ghostline_lsp.permissions.intent import Permit
from ghostline_lsp.permissions.questions import SAVE_AND_RUN, file_names, headline, rejection, visible
from ghostline_lsp.permissions.shell import read_line
from ghostline_lsp.process.enclose import Enclosed
from ghostline_lsp.process.sandbox.backends import can_mount
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.tools.shell.hints import BUSY, mentioned
from ghostline_lsp.tools.shell.prepare import Program
from ghostline_lsp.user import ALLOW, REJECT, Option, Question

LEAVE = Option("reject", "Leave unsaved")
SAVE = Option("allow", "Save")


async def save_for(scope: Scope, permit: Permit, program: Program) -> list[str]:
    """Before a program starts. Returns a note for the model if it will miss any unsaved text."""
    unsaved = await _save_the_agents(scope)
    if not unsaved or (not program.background and await can_mount(permit.enclosure)):
        return []
    save, saving = permit.save, scope.shell.saving
    if save is None and saving.agreed:
        unsaved = await _save_untyped(scope, unsaved)
    if save is None and await _must_ask(scope, program, unsaved):
        title = f"Run (it will not see unsaved text in {file_names(unsaved, scope.workspace)}): "
        options = (REJECT, ALLOW, SAVE_AND_RUN) if _can_save(scope) else (REJECT, ALLOW)
        answer = await scope.gate.user.ask(Question(visible(title + headline(program.code)), options))
        if not answer.approved:
            raise rejection(answer)
        save = answer.choice == SAVE_AND_RUN
    if save is not None:
        saving.agreed = save
    if save:
        unsaved = await scope.edits.save_all(unsaved)
    return _missed(scope, unsaved, "sees" if program.background else "saw")


async def save_for_job(scope: Scope, number: int) -> list[str]:
    """When the model looks at a running job, which may have missed edits since it started."""
    unsaved = await _save_the_agents(scope)
    left = await _offer(scope, agents := await _with_agents_changes(scope, unsaved), f"job {number} can see")
    return _missed(scope, [path for path in unsaved if path in left or path not in agents], "sees")


async def save_for_server(scope: Scope, name: str) -> list[str]:
    """Before a call of an MCP server, which reads the disk. The user's own typing is no reason to ask."""
    if not await _with_agents_changes(scope, list(await scope.workspace.overlays())):
        return []
    unsaved = await _with_agents_changes(scope, await _save_the_agents(scope))
    return _missed(scope, await _offer(scope, unsaved, f"{name} can see"), "sees")


async def save_to_replace(scope: Scope, enclosed: Enclosed, code: str, output: str) -> list[str]:
    """After a command such as `sed -i` has failed on a mounted copy, which cannot be replaced."""
    errors = "\n".join(filter(BUSY.search, output.splitlines()))
    busy = mentioned(enclosed.copies, code + errors)
    if not busy and not mentioned(enclosed.fence.pinned, errors):
        busy = list(enclosed.copies)  # `sed` names only its temporary file.
    if not (errors and busy):
        return []
    problem = "An unsaved file cannot be renamed, replaced or removed in the sandbox"
    left = await _offer(scope, busy, "the command can replace")
    names = file_names(left or busy, scope.workspace)
    if left:
        return [f"{problem}: use the file tools, or ask the user to save {names} first."]
    return [f"{problem}. The user has now saved {names}: run the failed part again."]


async def _save_the_agents(scope: Scope) -> list[Path]:
    """Save what needs no leave, and return the workspace's files that remain unsaved."""
    workspace = scope.workspace
    await workspace.editor.flush()
    unsaved = await scope.edits.save() if _may_change(scope) else list(await workspace.overlays())
    return [path for path in unsaved if workspace.contains(path)]


async def _save_untyped(scope: Scope, paths: Sequence[Path]) -> list[Path]:
    """An earlier yes covers the agent's later edits, but not what the user has typed since."""
    buffers = filter(None, map(scope.workspace.editor.buffer, paths))
    untyped = [each.path for each in buffers if each.is_safe_to_save]
    left = await scope.edits.save_all(untyped) if untyped else []
    return [path for path in paths if path in left or path not in untyped]


async def _offer(scope: Scope, paths: list[Path], purpose: str) -> list[Path]:
    """Returns those that stay unsaved."""
    saving = scope.shell.saving
    if not paths or not _can_save(scope) or saving.agreed is False:
        return paths
    if saving.agreed:
        return await _save_untyped(scope, paths)
    title = f"Save {file_names(paths, scope.workspace)}, so that {purpose} {'them' if paths[1:] else 'it'}?"
    saving.agreed = (await scope.gate.user.ask(Question(visible(title), (LEAVE, SAVE)))).approved
    return await scope.edits.save_all(paths) if saving.agreed else paths


async def _must_ask(scope: Scope, program: Program, unsaved: list[Path]) -> bool:
    if not unsaved or not _may_change(scope):
        return False
    if await _with_agents_changes(scope, unsaved):
        if not program.python and await asyncio.to_thread(_commits, program.code):
            return True
    elif await _are_half_typed(scope, unsaved):
        return False  # Saving them would only break the command.
    return _can_save(scope) and scope.shell.saving.agreed is None


async def _with_agents_changes(scope: Scope, paths: Sequence[Path]) -> list[Path]:
    return [path for path in paths if await WithoutTyping(scope.workspace).has_agents_changes(path)]


async def _are_half_typed(scope: Scope, paths: Sequence[Path]) -> bool:
    texts, untyped = await scope.workspace.overlays(), WithoutTyping(scope.workspace)
    return None not in [await untyped.if_half_typed(path, texts.get(path, "")) for path in paths]


def _commits(code: str) -> bool:
    return any(map(programs.commits, read_line(code).suspects))


def _may_change(scope: Scope) -> bool:
    return scope.mode not in ("ask", "plan")


def _can_save(scope: Scope) -> bool:
    return _may_change(scope) and scope.workspace.editor.can_save


def _missed(scope: Scope, paths: Sequence[Path], verb: str) -> list[str]:
    names = file_names(paths, scope.workspace)
    return [f"It {verb} the old, saved state of: {names}. Their latest text is unsaved."] if paths else []
