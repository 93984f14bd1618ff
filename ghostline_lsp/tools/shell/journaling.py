"""Puts a command's changes in the journal, with a note of all that undo will not be able to take back."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from pathlib import Path

from ghostline_lsp.changes.undo_report import listed
from ghostline_lsp.permissions.questions import file_names
from ghostline_lsp.process.compare import Comparison
from ghostline_lsp.process.snapshot import MAX_FILE_BYTES
from ghostline_lsp.process.survey import MAX_FILES
from ghostline_lsp.store.journal import Change, entries_since
from ghostline_lsp.store.recovery import commands
from ghostline_lsp.store.recovery.commands import Unfinished
from ghostline_lsp.tools.shell.checkouts import checkouts_since
from ghostline_lsp.tools.shell.others import Others
from ghostline_lsp.tools.shell.saves import Saves
from ghostline_lsp.workspace.workspace import Workspace

BATCH_CHANGES = 200
BATCH_BYTES = 4 * 2**20
TOO_LARGE = f"Changed, but too large to undo (over {MAX_FILE_BYTES >> 20} MB, or past the snapshot's room)"
NO_COPY = "Not restored, as no copy is kept of ignored files, secrets and links. A command changed or removed"
CUT_SHORT = "Left as they are, as somebody else has also changed them, and a command was cut short"
ANOTHERS = "Left as they are, as another run's command was found to have changed them"
OVERLAPPED = "Another run's command was running too, and may have made some of the changes."


async def journal_changes(
    workspace: Workspace,
    record: Callable[..., Awaitable[None]],
    command: Unfinished,
    comparison: Comparison,
    saves: Saves | None = None,
) -> list[str]:
    """Returns notes for the model. It can be repeated: what is in the journal already is not added again."""
    database, changes = workspace.database, comparison.changes()
    found: dict[str, dict[Path, None]] = {"Changed": {}, "Created": {}, "Deleted": {}}
    moves: list[str] = []
    others = None
    while batch := await asyncio.to_thread(_next_batch, changes):
        if others is None:
            entries = await entries_since(database, command.last_change)
            others = Others(database, command, entries, await checkouts_since(command.reflogs), saves)
        if own := [share for change in batch for share in await others.own_share(change)]:
            await record(*own)
        for change in own:
            if change.target:
                moves.append(f"{workspace.label(change.path)} to {workspace.label(change.target)}")
            elif change.kind != "folder":
                kind = (
                    "Created" if change.before is None else "Deleted" if change.after is None else "Changed"
                )
                found[kind][change.path] = None

    def named(heading: str, paths: Sequence[Path]) -> list[str]:
        return [f"{heading}: {listed(list(map(workspace.label, paths)))}"] if paths else []

    # The model hears the warnings. Undo reports them, and the rest too.
    warnings = named(TOO_LARGE, comparison.too_large)
    for message, paths in others.by_git.items() if others else ():
        warnings += named(f"Undo leaves what git changed during a command ({message})", paths)
    if (moves or any(found.values())) and await _overlaps_another(workspace, command):
        warnings.append(OVERLAPPED)
    if not comparison.complete:
        warnings.append(f"Only the first {MAX_FILES:,} files are watched, so undo may miss changes.")
    rest = named(NO_COPY, await asyncio.to_thread(comparison.lost))
    rest += named(CUT_SHORT, [*comparison.written_later, *(others.saved if others else ())])
    rest += named(ANOTHERS, others.by_another_command if others else ())
    if warnings or rest:
        await record(*(Change.note(workspace.root, text) for text in (*warnings, *rest)))
    notes = [f"{kind}: {file_names(list(paths), workspace)}" for kind, paths in found.items() if paths]
    return [*notes, *([f"Moved: {listed(moves)}"] if moves else ()), *warnings]


def _next_batch(changes: Iterator[Change]) -> list[Change]:
    batch, size = [], 0
    for change in changes:
        batch.append(change)
        size += len(change.before or b"") + len(change.after or b"")
        if len(batch) >= BATCH_CHANGES or size >= BATCH_BYTES:
            break
    return batch


async def _overlaps_another(workspace: Workspace, command: Unfinished) -> bool:
    running = await commands.listed(workspace.database)
    return any(each.workspace == command.workspace and each.run_id != command.run_id for each in running)
