"""Taking back a run, and only the run: its changes are reversed and merged onto whatever is there now."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

from ghostline_lsp.changes.writer import Writer, describe
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.lifetime import maybe_in_thread
from ghostline_lsp.store.journal import Change, Journal, latest_journal
from ghostline_lsp.text.diff import with_ends_of
from ghostline_lsp.text.encoding import NotText, decode
from ghostline_lsp.text.lines import same_text
from ghostline_lsp.text.merge import Conflict, merge
from ghostline_lsp.workspace import disk
from ghostline_lsp.workspace.disk import read_bytes
from ghostline_lsp.workspace.workspace import Workspace


@dataclass
class UndoReport:
    run_id: str | None = None
    redo: bool = False
    restored: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """What could not be taken back, and why."""

    @property
    def text(self) -> str:
        verb = "redo" if self.redo else "undo"
        if self.restored:
            done = f"{'Redid' if self.redo else 'Undid'} the run's changes to {', '.join(self.restored)}."
        elif self.run_id and not self.problems:
            done = f"Nothing to {verb}: the run's changes are already {'there' if self.redo else 'gone'}."
        else:
            done = "No file was changed." if self.problems else f"Nothing to {verb}."
        return "\n".join([done, *self.problems])


@dataclass(frozen=True)
class NetChange:
    """A file as it would be without a run, and as it is. None stands for no file."""

    path: Path
    before: str | None
    after: str | None


async def undo_run(workspace: Workspace, run_id: str) -> UndoReport:
    journal = await latest_journal(workspace.database, "made", run_ids=[run_id])
    return await reverse(workspace, journal) if journal else UndoReport()


async def reverse(workspace: Workspace, journal: Journal) -> UndoReport:
    """Undo a run's journal, or redo by reversing its undo's."""
    async with workspace.reversing:
        await workspace.editor.flush()
        reversal = _Reversal(workspace, journal)
        for step in _steps(await journal.changes()):
            await reversal.take_back(step)
        return reversal.report


async def net_changes(workspace: Workspace, journal: Journal) -> list[NetChange]:
    """What is left of a run in each text file, under the file's present name."""
    histories: dict[Path, list[Change]] = {}
    for change in await journal.changes():
        if change.target:
            for path in [path for path in histories if path.is_relative_to(change.path)]:
                histories[change.target / path.relative_to(change.path)] = histories.pop(path)
        elif change.kind != "folder":
            histories.setdefault(change.path, []).append(change)
    found = []
    for path, changes in histories.items():
        with suppress(NotText):
            live = await _text(workspace, path)
            before, _ = await _without(changes, live)
            if not same_text(before, live):
                found.append(NetChange(path, before, live))
    return found


class _Reversal:
    def __init__(self, workspace: Workspace, journal: Journal) -> None:
        self._workspace = workspace
        self._journal = journal
        self._writer = Writer(
            workspace, replace(journal, state="undo" if journal.state == "made" else "made")
        )
        self.report = UndoReport(journal.run_id, redo=journal.state == "undo")

    async def take_back(self, step: Sequence[Change]) -> None:
        """A step that fails stays in the journal, to be tried again."""
        change = step[0]
        name = self._workspace.label(change.path)
        try:
            if change.kind == "folder":
                await self._folder(change)
            elif await self._file(step) and name not in self.report.restored:
                self.report.restored.append(name)
        except GhostlineError as error:
            self.report.problems.append(f"{name} was left as it is. {error}")
        else:
            await self._journal.spend(step)

    async def _file(self, step: Sequence[Change]) -> bool:
        """Whether anything changed."""
        first = step[0]
        if first.target:
            return await self._rename(first.target, first.path)
        if _is_edit(first) and not await self._is_only_on_disk(step):
            return await self._edits(step)
        return await self._whole_file(replace(first, after=step[-1].after))

    async def _is_only_on_disk(self, step: Sequence[Change]) -> bool:
        """Whether this is a command's work that no editor has loaded and nobody has built on."""
        path = step[0].path
        buffer = self._workspace.editor.buffer(path)
        return (
            all(change.kind == "bytes" for change in step)
            and all(one.after == following.before for one, following in pairwise(step))
            and (buffer is None or (buffer.overtaken and step[0].before is not None))
            and await _bytes(path) == step[-1].after
        )

    async def _edits(self, changes: Sequence[Change]) -> bool:
        path = changes[0].path
        live = await _text(self._workspace, path)
        target, conflicts = await _without(changes, live)
        if conflicts and same_text(target, live):
            raise GhostlineError(f"It has been changed since.\n{describe(conflicts).rstrip()}")
        if target == live:
            return False
        if target is None:
            await self._writer.delete(path)
        else:
            await self._writer.write(path, live, target)
        if conflicts:
            name = self._workspace.label(path)
            self.report.problems.append(
                f"Part of {name} was changed since, and stays as it is.\n{describe(conflicts).rstrip()}"
            )
        return True

    async def _whole_file(self, change: Change) -> bool:
        path = change.path
        data = await _bytes(path)
        if data == change.before:
            return False
        buffer = self._workspace.editor.buffer(path)
        # Text that was typed before the file changed fits the old file.
        in_the_way = buffer and buffer.unsaved and (change.before is None or not buffer.overtaken)
        if data != change.after or in_the_way:
            raise GhostlineError("It has been changed since." if data else "It is gone or unsaved.")
        if change.before is None:
            await self._writer.delete(path)
        else:
            await self._writer.restore(replace(change, before=change.after, after=change.before))
        return True

    async def _rename(self, now: Path, was: Path) -> bool:
        if not disk.present(now):
            if disk.present(was):
                return False
            raise GhostlineError(f"{self._workspace.label(now)} is gone.")
        editor = self._workspace.editor
        for buffer in filter(None, map(editor.buffer, editor.open_paths())):
            if buffer.path.is_relative_to(now) and (
                buffer.has_typing or (buffer.unsaved and not editor.can_move(now))
            ):
                raise GhostlineError(f"Save {self._workspace.label(buffer.path)}, then try again.")
        await self._writer.rename(now, was)
        return True

    async def _folder(self, change: Change) -> None:
        if change.after is None:
            await self._writer.make_folder(change.path)
        elif disk.is_folder(change.path) and not disk.has_entries(change.path):
            disk.delete(change.path)
            await self._writer.record(Change("folder", change.path, b"", None))
        else:
            return
        if not any(
            name.startswith(self._workspace.label(change.path) + "/") for name in self.report.restored
        ):
            self.report.restored.append(self._workspace.label(change.path) + "/")


def _steps(changes: Sequence[Change]) -> list[list[Change]]:
    """Newest first. A file's edits are one step, unless it was moved or replaced between them."""
    steps: list[list[Change]] = []
    edits: dict[Path, list[Change]] = {}
    for change in changes:
        if not _is_edit(change):
            touched = (change.path, change.target or change.path)
            edits = {path: step for path, step in edits.items() if not any(map(path.is_relative_to, touched))}
            steps.append([change])
        elif change.path in edits:
            edits[change.path].append(change)
        else:
            steps.append(edits.setdefault(change.path, [change]))
    return steps[::-1]


def _is_edit(change: Change) -> bool:
    """Whether an edit can reverse it. A deleted file, a binary one or new line ends need their bytes."""
    if change.kind != "bytes":
        return change.kind == "text"
    try:
        before, after = _texts(change)
    except NotText:
        return False
    return after is not None and not same_text(before, after)


def _texts(change: Change) -> tuple[str | None, str | None]:
    def text(data: bytes | None) -> str | None:
        if data is None:
            return None
        return data.decode(errors="surrogatepass") if change.kind == "text" else decode(data, "")[0]

    return text(change.before), text(change.after)


async def _without(changes: Sequence[Change], live: str | None) -> tuple[str | None, tuple[Conflict, ...]]:
    """The text with these changes reversed, and the places where that would undo somebody else's work."""
    edits: list[tuple[str | None, str | None]] = []
    for before, after in map(_texts, changes):
        edits.append((edits.pop()[0] if edits and same_text(edits[-1][1], before) else before, after))
    # An editor that closed without saving has discarded the last of them, or all.
    states = [_texts(change)[0] for change in changes]
    if same_text(live, states[0] or ""):
        return (live if states[0] is not None else None), ()
    for count in range(1, len(changes)):
        if same_text(live, states[count]) and not same_text(live, edits[-1][1]):
            return await _without(changes[:count], live)
    conflicts: list[Conflict] = []
    for before, after in reversed(edits):
        if live is None or after is None:
            live = before if live is None and after is None else live
        elif same_text(live, after):
            live = before if before is None or live == after else with_ends_of(live, before)
        else:
            merged = await maybe_in_thread(len(live), merge, after, live, before or "")
            live = merged.text
            conflicts += merged.conflicts
    return live, tuple(conflicts)


async def _bytes(path: Path) -> bytes | None:
    return await asyncio.to_thread(read_bytes, path, path.name) if disk.present(path) else None


async def _text(workspace: Workspace, path: Path) -> str | None:
    document = await workspace.find(path)
    return document.text if document else None
