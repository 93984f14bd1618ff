"""Separates a command's changes from what others did while it ran: the user, git, and other runs."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ghostline_lsp.changes.history import texts
from ghostline_lsp.lifetime import maybe_in_thread
from ghostline_lsp.store.database import Database
from ghostline_lsp.store.journal import Change, Entry, load
from ghostline_lsp.store.recovery.commands import Unfinished
from ghostline_lsp.text.encoding import NotText
from ghostline_lsp.text.lines import same_text
from ghostline_lsp.text.revert import revert
from ghostline_lsp.tools.shell.checkouts import Checkout
from ghostline_lsp.tools.shell.saves import Saves


class Others:
    def __init__(
        self,
        database: Database,
        command: Unfinished,
        entries: Sequence[Entry],
        checkouts: Sequence[Checkout],
        saves: Saves | None,
    ) -> None:
        """`entries` were journaled while the command ran. After a kill, `saves` is lost."""
        self._database, self._command, self._checkouts, self._saves = database, command, checkouts, saves
        self._entries: dict[Path, list[Entry]] = {}
        for entry in entries:
            self._entries.setdefault(entry.path, []).append(entry)
        self._renamed_to = {entry.target: entry.path for entry in entries if entry.target}
        self._gits_folders = {folder for each in checkouts for path in each.blobs for folder in path.parents}
        self.by_git: dict[str, list[Path]] = {}
        """By git's message."""
        self.by_another_command: list[Path] = []
        self.saved: list[Path] = []

    async def own_share(self, change: Change) -> list[Change]:
        path, entries = change.path, self._entries.get(change.path, [])
        if change.kind != "bytes":
            is_known = any((each.kind, each.target) == (change.kind, change.target) for each in entries)
            return [] if is_known or (change.kind == "folder" and path in self._gits_folders) else [change]
        for checkout in self._checkouts:
            # A command in the sandbox cannot move HEAD. Outside, it may have discarded uncommitted work.
            if path in checkout.blobs and (
                self._command.sandboxed or checkout.can_restore(path, change.before)
            ):
                self.by_git.setdefault(checkout.message, []).append(path)
                return []
        if self._saves and path in self._saves.paths:
            return self._saves.without_saves(change)
        if str(path) in self._command.saved:
            self.saved.append(path)
            return []
        # Another run's rename of one file looks like a deletion and a creation.
        if change.before is None and path in self._renamed_to:
            return []
        if change.after is None and any(each.target for each in entries):
            return []
        return await self._without(change, [each for each in entries if each.kind in ("text", "bytes")])

    async def _without(self, change: Change, entries: Sequence[Entry]) -> list[Change]:
        others = [other for entry in entries if (other := await load(self._database, entry))]
        if not others:
            return [change]
        rest = await maybe_in_thread(len(change.after or b""), _subtract, change, others)
        # Of two commands that ran side by side, the first to end takes all that it finds.
        is_anothers = any(each.kind == "bytes" and each.run_id != self._command.run_id for each in entries)
        if is_anothers and not rest and change.before is not None:
            self.by_another_command.append(change.path)
        return [rest] if rest else []


def _subtract(change: Change, others: list[Change]) -> Change | None:
    while others and others[0].kind == "bytes" and others[0].before == change.before:
        change = replace(change, before=others.pop(0).after)
    while others and others[-1].kind == "bytes" and others[-1].after == change.after:
        change = replace(change, after=others.pop().before)
    if change.before == change.after:
        return None
    try:
        (before, after), edits = texts(change), [texts(other) for other in others]
    except NotText:
        return change
    whole = before, after
    for old, new in reversed(edits):
        if same_text(new, after):
            after = old
        elif (
            None not in (old, new, after)
            and not (reverted := revert(old or "", new or "", after or "")).conflicts
        ):
            after = reverted.text
        else:  # the command came later, and wrote over this edit
            before = new
            break
    if (before, after) == whole:
        return change
    if same_text(before, after):
        return None
    if after is None:  # undo restores a deleted file from its bytes
        return replace(change, before=(before or "").encode(errors="replace"), after=None)
    return Change.of_text(change.path, before, after)
