"""What a command changed: on disk, which is journaled, and in mounted buffers, which goes back to them."""

import asyncio
import time
from pathlib import Path

from ghostline_lsp.errors import GhostlineError, RunStopped
from ghostline_lsp.permissions.questions import file_names
from ghostline_lsp.permissions.rules import rule_book
from ghostline_lsp.process.enclose import Enclosed
from ghostline_lsp.process.snapshot import MAX_FILE_BYTES, Snapshot
from ghostline_lsp.process.survey import MAX_FILES, Survey
from ghostline_lsp.store.journal import Change
from ghostline_lsp.text import encoding
from ghostline_lsp.text.diff import with_ends_of
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.workspace import disk

TOO_LARGE = f"Changed, but too large to undo (over {MAX_FILE_BYTES >> 20} MB, or past the snapshot's room)"


class Watch:
    """Journals what changes on disk between `begin` and `end`."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._surveyor, self._snapshots = scope.shell.host.surveyor, scope.shell.host.snapshots
        self._book = rule_book(scope.settings.rules, tuple(scope.workspace.roots))
        self._started = time.monotonic()
        self._before: Snapshot | None = None

    async def begin(self, survey: Survey | None = None) -> None:
        """`survey` is one that was made just now."""
        self._before = await asyncio.to_thread(
            lambda: self._snapshots.take(survey or self._surveyor.survey(self._book))
        )

    async def end(self) -> list[str]:
        """Notes for the model."""
        if (before := self._before) is None:
            return []

        def compare() -> tuple[Survey, list[Path]]:
            after = self._surveyor.survey(self._book)
            return after, before.suspects(after)

        after, suspects = await asyncio.to_thread(compare)
        saved = self._scope.workspace.editor.saved_since(self._started)
        return await _journal(self._scope, before, after, [path for path in suspects if path not in saved])


async def write_back(scope: Scope, enclosed: Enclosed) -> list[str]:
    notes = []
    for path, data in enclosed.rewritten.items():
        name, copy = scope.workspace.label(path), enclosed.copies[path]
        try:
            if len(data) > disk.MAX_FILE_BYTES:
                raise GhostlineError("it is too large for a buffer.")
            text = with_ends_of(copy.text, encoding.decode(data, name, copy.text)[0])
            outcome = (await scope.edits.write(path, copy.text, text, review=False)).text
        except RunStopped:
            raise
        except GhostlineError as error:
            outcome = f"That was not applied: {error}"
        notes.append(f"It wrote to the unsaved {name}. {outcome}")
    return notes


async def _journal(scope: Scope, before: Snapshot, after: Survey, suspects: list[Path]) -> list[str]:
    found: dict[str, list[Path]] = {"Changed": [], "Created": [], "Deleted": [], TOO_LARGE: []}
    folders: set[Path] = set()
    for path in suspects:
        change = await asyncio.to_thread(before.change, path)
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
