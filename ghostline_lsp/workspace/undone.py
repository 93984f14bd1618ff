"""Finds the changes that `/undo` made among those that an agent has yet to hear of."""

from collections.abc import Collection
from pathlib import Path

from ghostline_lsp.lifetime import maybe_in_thread
from ghostline_lsp.store import journal
from ghostline_lsp.store.database import Database
from ghostline_lsp.text.lines import same_text, with_lf
from ghostline_lsp.text.merge import merge

Undo = tuple[str | None, str | None]
"""A file's text before and after. None stands for no file."""


async def undos_of(database: Database, session_id: str, paths: Collection[Path]) -> dict[Path, list[Undo]]:
    """One for each run and file, oldest first. They come from the journal, so they outlast a restart."""
    by_run: dict[Path, dict[str, Undo]] = {}
    for entry in await journal.undone_entries(database, session_id):
        if entry.path in paths and (change := await journal.load(database, entry)):
            before, after = (
                None if data is None else with_lf(data.decode(errors="replace"))
                for data in (change.before, change.after)
            )
            runs = by_run.setdefault(entry.path, {})
            runs[entry.run_id] = runs.get(entry.run_id, (before,))[0], after
    return {path: list(runs.values()) for path, runs in by_run.items()}


async def with_undos(known: str, live: str | None, undos: list[Undo]) -> str | None:
    """The known text with the undos made in it, if that explains part of its difference from `live`."""
    if live is None:
        return None if any(after is None for _, after in undos) else known
    text = with_lf(known)
    for before, after in undos:
        if before is not None and after is not None:
            merged = await maybe_in_thread(len(text), merge, before, text, after)
            text = text if merged.conflicts else merged.text
    # An undo of long ago may fit again, where the agent has since made the same change a second time.
    held = await maybe_in_thread(len(text), merge, with_lf(known), with_lf(live), text)
    return text if not same_text(text, known) and same_text(held.text, live) else known
