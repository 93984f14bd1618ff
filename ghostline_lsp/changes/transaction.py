"""Makes changes that the user has agreed to: all of them, or none."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path

from ghostline_lsp.changes.planned import Delete, Edit, NewFolder, Planned, Rename
from ghostline_lsp.changes.writer import Landed, Writer
from ghostline_lsp.errors import GhostlineError, NoSuchPath
from ghostline_lsp.workspace import disk
from ghostline_lsp.workspace.workspace import Workspace

TakeBack = Callable[[], Awaitable[object]]


class Transaction:
    def __init__(self, workspace: Workspace, writer: Writer) -> None:
        self._workspace, self._writer = workspace, writer
        self._made: list[tuple[Path, TakeBack | None]] = []

    async def changes_anything(self, change: Planned) -> bool:
        """Raises if it cannot be made as things stand."""
        name = self._workspace.label(change.path)
        match change:
            case Edit():
                before, after = await self._writer.rebase(change.path, change.base, change.text)
                return before != after
            case Rename():
                if await self._workspace.exists(change.target):
                    target = self._workspace.label(change.target)
                    raise GhostlineError(f"{target} exists already, and is never overwritten.")
                if change.target.is_relative_to(change.path):
                    raise GhostlineError(f"{name} cannot be moved into itself.")
                await self._check_movable(change.path)
            case Delete():
                await self._check_movable(change.path)
                if disk.has_entries(change.path):
                    raise GhostlineError(f"{name} is a folder that is not empty. Delete its files first.")
        return True

    async def make(self, changes: Sequence[Planned]) -> dict[Path, Landed]:
        """Returns the edits. If one change fails, those before it are taken back."""
        landed = {}
        try:
            # A deletion is not taken back, so those come last.
            for change in sorted(changes, key=lambda each: isinstance(each, Delete)):
                if edit := await self._make(change):
                    landed[change.path] = edit
        except (GhostlineError, OSError) as error:
            if not self._made:
                raise
            raise GhostlineError(f"{error}\n{await self._take_back()}") from error
        return landed

    async def _make(self, change: Planned) -> Landed | None:
        path, writer = change.path, self._writer
        match change:
            case Edit():
                landed = await writer.write(path, change.base, change.text)
                self._made.append((path, partial(self._revert, path, landed)))
                return landed
            case Rename():
                await self._rename(path, change.target)
                self._made.append((path, partial(self._rename, change.target, path)))
            case Delete():
                await self._check_movable(path)
                await writer.delete(path)
                self._made.append((path, None))
            case NewFolder():
                await writer.make_folder(path)
        return None

    async def _rename(self, old: Path, new: Path) -> None:
        await self._check_movable(old)
        if disk.present(old):
            await self._writer.rename(old, new)
        else:
            await self._writer.write(new, None, (await self._workspace.read(old)).text)
            await self._writer.delete(old)

    async def _revert(self, path: Path, landed: Landed) -> None:
        if landed.before is None:
            await self._check_movable(path)
            await self._writer.delete(path)
        else:
            await self._writer.write(path, landed.after, landed.before)

    async def _take_back(self) -> str:
        stayed = []
        for path, take_back in reversed(self._made):
            try:
                if take_back:
                    await take_back()
                    continue
            except (GhostlineError, OSError):
                pass
            stayed.append(self._workspace.label(path))
        if stayed:
            return f"The rest of this change was taken back, except in {', '.join(stayed)}. Look at those."
        return "The rest of this change was taken back, so no file has changed."

    async def _check_movable(self, path: Path) -> None:
        workspace, editor = self._workspace, self._workspace.editor
        name = workspace.label(path)
        await editor.flush()
        if not await workspace.exists(path):
            raise NoSuchPath(path, name)
        if any(root.is_relative_to(path) for root in workspace.roots):
            raise GhostlineError(f"{name} holds the workspace itself, so it stays.")
        for buffer in filter(None, map(editor.buffer, editor.open_paths())):
            if buffer.path.is_relative_to(path) and buffer.has_typing:
                raise GhostlineError(
                    f"{workspace.label(buffer.path)} has the user's unsaved text, so it stays where it "
                    "is. Ask the user to save it first."
                )
        if not editor.can_move(path):
            raise GhostlineError(
                f"{name} is open, and this editor cannot rename or delete for us. Ask the user to save and "
                "close it first."
            )
