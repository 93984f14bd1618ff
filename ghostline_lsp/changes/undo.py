"""Taking back a run, and only the run: its changes are reversed and merged onto whatever is there now."""

import asyncio
from dataclasses import replace
from functools import partial
from pathlib import Path

from ghostline_lsp.changes.history import Step, contents, live_text, steps, texts, without
from ghostline_lsp.changes.pending.tracker import PendingChanges
from ghostline_lsp.changes.undo_report import UndoReport
from ghostline_lsp.changes.writer import Writer, describe
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.lifetime import maybe_in_thread
from ghostline_lsp.store.database import StoreError
from ghostline_lsp.store.journal import Change, Entry, Journal, latest_journal
from ghostline_lsp.text.encoding import NotText
from ghostline_lsp.text.lines import same_text
from ghostline_lsp.workspace import disk
from ghostline_lsp.workspace.disk import read_bytes
from ghostline_lsp.workspace.workspace import Workspace

GONE = "It has been renamed or deleted since, and cannot be followed. Put it back, and try again."


async def undo_run(workspace: Workspace, run_id: str, pending: PendingChanges) -> UndoReport:
    journal = await latest_journal(workspace.database, "made", run_ids=[run_id])
    return await reverse(workspace, journal, pending) if journal else UndoReport()


async def reverse(workspace: Workspace, journal: Journal, pending: PendingChanges) -> UndoReport:
    """Undo a run's journal, or redo by reversing its undo's."""
    async with workspace.reversing:
        await workspace.editor.flush()
        reversal = _Reversal(workspace, journal, pending)
        try:
            for step in await asyncio.to_thread(steps, await journal.entries()):
                await reversal.take_back(step)
        except StoreError as error:  # nothing is removed that cannot be stored first
            reversal.problems.append(f"The rest was left as it is. {error}")
        return await asyncio.to_thread(reversal.report)


class _Reversal:
    def __init__(self, workspace: Workspace, journal: Journal, pending: PendingChanges) -> None:
        self._workspace = workspace
        self._journal = journal
        self._writer = Writer(
            workspace,
            replace(journal, state="undo" if journal.state == "made" else "made"),
            partial(pending.undone, journal.session_id, journal.run_id),
        )
        self._files: dict[Path, None] = {}
        self._folders: dict[Path, None] = {}
        self._removed: dict[Path, None] = {}
        self._missing: list[Path] = []
        self._not_moved_back: set[Path] = set()
        self.problems: list[str] = []

    def report(self) -> UndoReport:
        """Blocking. A folder is named only if nothing in it is."""
        label = self._workspace.label
        holders = {parent for path in (*self._files, *self._folders) for parent in path.parents}
        folders = [label(path) + "/" for path in self._folders if path not in holders]
        return UndoReport(
            self._journal.run_id,
            redo=self._journal.state == "undo",
            restored=[*map(label, self._files), *folders],
            removed=[label(path) for path in self._removed if not disk.present(path)],
            missing=list(map(label, self._missing)),
            problems=list(dict.fromkeys(self.problems)),
        )

    async def take_back(self, step: Step) -> None:
        """What fails stays in the journal, to be tried again."""
        first = step[0]
        try:
            if first.kind == "note":
                self.problems.append(((await contents(self._journal, first)).after or b"").decode())
            elif self._not_moved_back and self._not_moved_back & {first.path, *first.path.parents}:
                raise GhostlineError("It must be moved back first.")
            elif first.kind == "folder":
                await self._folder(first)
            elif first.target:
                await self._rename(first.target, first.path)
            else:
                for part, is_edit in reversed(await self._parts(step)):
                    await self._file(part, is_edit)
                    await self._journal.spend(part)
                return
        except StoreError:
            raise
        except GhostlineError as error:
            self.problems.append(f"{self._workspace.label(first.path)} was left as it is. {error}")
            if first.target:
                self._not_moved_back.add(first.path)
        else:
            await self._journal.spend(step)

    async def _parts(self, step: Step) -> list[tuple[Step, bool]]:
        """Splits a file's changes into runs that an edit can reverse, and single ones that it cannot."""
        parts: list[tuple[Step, bool]] = []
        for entry in step:
            is_edit = entry.kind == "text"
            if not (is_edit or entry.deletes):
                change = await contents(self._journal, entry)
                is_edit = await maybe_in_thread(len(change.after or b""), _is_edit, change)
            if is_edit and parts and parts[-1][1]:
                parts[-1][0].append(entry)
            else:
                parts.append(([entry], is_edit))
        return parts

    async def _file(self, step: Step, is_edit: bool) -> None:
        path = step[0].path
        if not (step[-1].deletes or await self._workspace.exists(path)):
            if not step[0].creates:
                raise GhostlineError(GONE)
            self._missing.append(path)
            return
        whole = await self._as_one(step)
        if whole and (not is_edit or await self._is_only_on_disk(whole)):
            await self._whole_file(whole)
        else:
            await self._edits(step)

    async def _as_one(self, step: Step) -> Change | None:
        """A command's changes to the disk as one, unless an edit or somebody else came between them."""
        if any(entry.kind != "bytes" for entry in step):
            return None
        whole = await contents(self._journal, step[0])
        for entry in step[1:]:
            change = await contents(self._journal, entry)
            if change.before != whole.after:
                return None
            whole = replace(whole, after=change.after)
        return whole

    async def _is_only_on_disk(self, change: Change) -> bool:
        """Whether no editor has loaded this change, and nobody has built on it."""
        buffer = self._workspace.editor.buffer(change.path)
        unloaded = buffer is None or (buffer.overtaken and change.before is not None)
        return unloaded and await _bytes(change.path) == change.after

    async def _edits(self, step: Step) -> None:
        path = step[0].path
        live = await live_text(self._workspace, path)
        target, conflicts = await without(self._journal, step, live, self._workspace.was_typed(step[0].path))
        if conflicts and same_text(target, live):
            raise GhostlineError(f"It has been changed since.\n{describe(conflicts).rstrip()}")
        if target == live:
            return
        if target is None:
            await self._remove(path)
        else:
            await self._writer.write(path, live, target)
        self._files[path] = None
        if conflicts:
            name = self._workspace.label(path)
            self.problems.append(
                f"Part of {name} was changed since, and stays as it is.\n{describe(conflicts).rstrip()}"
            )

    async def _whole_file(self, change: Change) -> None:
        path = change.path
        data = await _bytes(path)
        if data == change.before:
            return
        buffer = self._workspace.editor.buffer(path)
        # Text that was typed before the file changed fits the old file.
        if buffer and buffer.unsaved and (change.before is None or not buffer.overtaken):
            raise GhostlineError("It has unsaved text.")
        if data != change.after:
            taken = change.after is None
            raise GhostlineError("Another file has its name." if taken else "It has been changed since.")
        if change.before is None:
            await self._remove(path)
        else:
            await self._writer.restore(replace(change, before=change.after, after=change.before, id=0))
        self._files[path] = None

    async def _remove(self, path: Path) -> None:
        await self._writer.delete(path)
        self._removed[path] = None

    async def _rename(self, now: Path, was: Path) -> None:
        if not disk.present(now):
            if disk.present(was):
                return
            raise GhostlineError(f"The run moved it to {self._workspace.label(now)}. {GONE}")
        await self._writer.move_back(now, was)
        self._files[was] = None

    async def _folder(self, entry: Entry) -> None:
        if entry.deletes and not disk.is_folder(entry.path):
            await self._writer.make_folder(entry.path)
        elif not entry.deletes and disk.is_folder(entry.path) and not disk.has_entries(entry.path):
            disk.delete(entry.path)
            await self._writer.record(Change("folder", entry.path, b"", None))
        else:
            return
        self._folders[entry.path] = None


def _is_edit(change: Change) -> bool:
    """Whether an edit can reverse it. A binary file, or a change of line ends alone, needs its bytes."""
    try:
        return not same_text(*texts(change))
    except NotText:
        return False


async def _bytes(path: Path) -> bytes | None:
    try:
        return await asyncio.to_thread(read_bytes, path, path.name) if disk.present(path) else None
    except OSError as error:
        raise GhostlineError(f"It cannot be read: {error.strerror}.") from error
