"""Reads a run's journal: its steps, and what a file would hold without them.

Contents are loaded one change at a time, so a long run on a large file needs little memory.
"""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.lifetime import maybe_in_thread
from ghostline_lsp.store.journal import Change, Entry, Journal, load
from ghostline_lsp.text.encoding import NotText, decode
from ghostline_lsp.text.lines import same_text
from ghostline_lsp.text.merge import Conflict
from ghostline_lsp.text.revert import WasTyped, revert
from ghostline_lsp.workspace.paths import within
from ghostline_lsp.workspace.workspace import Workspace

Step = list[Entry]
"""What is taken back in one go: a file's consecutive changes, or one deletion, rename, folder or note."""


@dataclass(frozen=True)
class NetChange:
    """A file as it would be without a run, and as it is. None stands for no file."""

    path: Path
    before: str | None
    after: str | None


def steps(entries: Sequence[Entry]) -> list[Step]:
    """Newest first. A file's changes are one step, unless it was moved or deleted between them."""
    found: list[Step] = []
    open_steps: dict[Path, Step] = {}
    disturbed: dict[Path, int] = {}
    for entry in entries:
        if entry.kind == "note":
            found.append([entry])
        elif entry.kind in ("rename", "folder") or (entry.kind == "bytes" and entry.deletes):
            disturbed[entry.path] = disturbed[entry.target or entry.path] = entry.id
            found.append([entry])
        elif (step := open_steps.get(entry.path)) and all(
            disturbed.get(path, 0) < step[0].id for path in (entry.path, *entry.path.parents)
        ):
            step.append(entry)
        else:
            open_steps[entry.path] = [entry]
            found.append(open_steps[entry.path])
    return found[::-1]


async def net_changes(workspace: Workspace, journal: Journal) -> list[NetChange]:
    """What is left of a run in each text file, under the file's present name."""
    found = []
    for path, entries in (await asyncio.to_thread(_by_present_name, await journal.entries())).items():
        with suppress(NotText):
            live = await live_text(workspace, path)
            before, _ = await without(journal, entries, live, workspace.was_typed(path))
            if not same_text(before, live):
                found.append(NetChange(path, before, live))
    return found


async def without(
    journal: Journal, entries: Sequence[Entry], live: str | None, was_typed: WasTyped
) -> tuple[str | None, tuple[Conflict, ...]]:
    """The text with these changes reversed, and the places where that would undo somebody else's work."""
    # Changes with nobody else's between them are reversed as one. Each span is its first and last.
    spans: list[tuple[Entry, Entry]] = []
    last, discarded_from = None, 0
    for index, entry in enumerate(entries):
        before, after = await _texts(journal, entry)
        # An editor that closed without saving has discarded all of them, or the last few.
        if index == 0 and same_text(live, before or ""):
            if before is not None and live == (await _texts(journal, entries[-1]))[1]:
                return before, ()  # They changed only the final newline.
            return (live if before is not None else None), ()
        if not discarded_from and same_text(live, before):
            discarded_from = index
        spans.append((spans.pop()[0] if spans and same_text(last, before) else entry, entry))
        last = after
    if discarded_from and not same_text(live, last):
        return await without(journal, entries[:discarded_from], live, was_typed)
    conflicts: list[Conflict] = []
    for first, final in reversed(spans):
        before, after = await _texts(journal, first)
        if final is not first:
            _, after = await _texts(journal, final)
        if live is None or after is None:
            live = before if live is None and after is None else live
        elif before is None and same_text(live, after):
            live = None
        elif live == "" and same_text(after, ""):
            live = before  # Neovim can show a file of one blank line as empty.
        else:
            reverted = await maybe_in_thread(len(live), revert, before or "", after, live, was_typed)
            live = reverted.text
            conflicts += reverted.conflicts
    return live, tuple(conflicts)


async def contents(journal: Journal, entry: Entry) -> Change:
    if change := await load(journal.database, entry):
        return change
    raise GhostlineError("Another window is taking this back.")


def texts(change: Change) -> tuple[str | None, str | None]:
    """Before and after. Raises `NotText` for a binary file."""

    def text(data: bytes | None) -> str | None:
        if data is None:
            return None
        return data.decode(errors="surrogatepass") if change.kind == "text" else decode(data, "")[0]

    return text(change.before), text(change.after)


async def live_text(workspace: Workspace, path: Path) -> str | None:
    document = await workspace.find(path)
    return document.text if document else None


async def _texts(journal: Journal, entry: Entry) -> tuple[str | None, str | None]:
    change = await contents(journal, entry)
    return await maybe_in_thread(len(change.after or change.before or b""), texts, change)


def _by_present_name(entries: Sequence[Entry]) -> dict[Path, list[Entry]]:
    histories: dict[Path, list[Entry]] = {}
    folders: set[Path] = set()
    for entry in entries:
        if entry.target:
            # Looking through every history for each renamed file would take quadratic time.
            inside = [path for path in histories if within(path, entry.path)] if entry.path in folders else []
            for path in inside or histories.keys() & {entry.path}:
                histories[moved := entry.target / path.relative_to(entry.path)] = histories.pop(path)
                folders.update(moved.parents)
        elif entry.kind in ("text", "bytes"):
            histories.setdefault(entry.path, []).append(entry)
            folders.update(entry.path.parents)
    return histories
