"""What a command changed: on disk, which is journaled, and in mounted buffers, which goes back to them."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from ghostline_lsp.errors import GhostlineError, RunStopped
from ghostline_lsp.lifetime import finish
from ghostline_lsp.safety.questions import file_names
from ghostline_lsp.safety.rules import rule_book
from ghostline_lsp.safety.sandbox.copies import Copy
from ghostline_lsp.safety.sandbox.enclose import Enclosed
from ghostline_lsp.safety.snapshot import MAX_FILE_BYTES, Snapshot, Snapshots
from ghostline_lsp.safety.survey import MAX_FILES, Survey, Surveyor
from ghostline_lsp.store.journal import Change
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.workspace import encoding
from ghostline_lsp.workspace.diff import with_ends_of

Rewritten = dict[Path, tuple[Copy, bytes]]

TOO_LARGE = f"Changed, but too large to undo (over {MAX_FILE_BYTES >> 20} MB, or past the snapshot's room)"


@asynccontextmanager
async def journaling(scope: Scope, notes: list[str]) -> AsyncIterator[None]:
    """Journal what changes on disk inside the block, even if it is cancelled, and add that to `notes`."""
    surveyor, snapshots = scope.process.keep(Surveyor), scope.process.keep(Snapshots)
    book = rule_book(scope.settings.rules, tuple(scope.workspace.roots))
    started = time.monotonic()
    before = await asyncio.to_thread(lambda: snapshots.take(surveyor.survey(book)))

    async def journal() -> None:
        after = await asyncio.to_thread(surveyor.survey, book)
        notes.extend(await _journal(scope, before, after, started))

    try:
        yield
    finally:
        await finish(journal())


async def rewritten_copies(enclosed: Enclosed) -> Rewritten:
    def read() -> Rewritten:
        now = {path: (copy, copy.read()) for path, copy in enclosed.copies.items()}
        return {path: (copy, data) for path, (copy, data) in now.items() if data != copy.data}

    return await asyncio.to_thread(read) if enclosed.copies else {}


async def write_back(scope: Scope, rewritten: Rewritten) -> list[str]:
    notes = []
    for path, (copy, data) in rewritten.items():
        name = scope.workspace.label(path)
        try:
            if len(data) > encoding.MAX_FILE_BYTES:
                raise GhostlineError("it is too large for a buffer.")
            text = with_ends_of(copy.text, encoding.decode(data, name, copy.text)[0])
            outcome = (await scope.edits.write(path, copy.text, text, review=False)).text
        except RunStopped:
            raise
        except GhostlineError as error:
            outcome = f"That was not applied: {error}"
        notes.append(f"It wrote to the unsaved {name}. {outcome}")
    return notes


async def _journal(scope: Scope, before: Snapshot, after: Survey, started: float) -> list[str]:
    suspects = await asyncio.to_thread(before.suspects, after)
    saved = scope.workspace.editor.saved_since(started)
    found: dict[str, list[Path]] = {"Changed": [], "Created": [], "Deleted": [], TOO_LARGE: []}
    folders: set[Path] = set()
    for path in suspects:
        change = None if path in saved else await asyncio.to_thread(before.change, path)
        if isinstance(change, Change):
            for folder in before.new_folders(path, after):
                if folder not in folders:
                    folders.add(folder)
                    await scope.edits.record(Change("folder", folder, None, b""))
            await scope.edits.record(change)
            kind = "Created" if change.before is None else "Deleted" if change.after is None else "Changed"
            found[kind].append(path)
        elif change:
            found[TOO_LARGE].append(path)
    notes = [f"{kind}: {file_names(paths, scope.workspace)}" for kind, paths in found.items() if paths]
    if not before.survey.complete:
        notes.append(f"Only the first {MAX_FILES:,} files are watched, so undo may miss changes.")
    return notes
