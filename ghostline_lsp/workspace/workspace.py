"""The project's files as the user sees them: the buffer where there is one, else the disk."""

import asyncio
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from weakref import WeakValueDictionary

from ghostline_lsp.errors import GhostlineError, NoSuchPath
from ghostline_lsp.lifetime import Lifetime, maybe_in_thread
from ghostline_lsp.store.database import Database
from ghostline_lsp.text.diff import with_ends_of
from ghostline_lsp.text.encoding import Encoding, NotText, decode
from ghostline_lsp.text.revert import WasTyped, nothing_typed
from ghostline_lsp.workspace.disk import read_bytes
from ghostline_lsp.workspace.editor import Editor
from ghostline_lsp.workspace.paths import native, within
from ghostline_lsp.workspace.stamps import Stamp, stamp


@dataclass(frozen=True)
class Document:
    path: Path
    text: str
    encoding: Encoding = field(default_factory=Encoding)
    stamp: Stamp = field(default_factory=object, compare=False)
    """Of the file, if the text came from there."""


@dataclass(frozen=True)
class AgentText:
    """What the agent's unsaved edits make of a file's saved text."""

    saved: str
    text: str
    moment: float
    """Of its last edit, by `time.monotonic()`."""


class Workspace:
    def __init__(self, editor: Editor, roots: Sequence[Path], database: Database) -> None:
        self.editor = editor
        self.roots = [root.resolve() for root in roots]
        self.lone_files: list[Path] = []
        """Open files that belong to the workspace although their folder does not."""
        self.skill_folders: set[Path] = set()
        """Those of the skills in use that lie outside the roots. Tools and commands may read them."""
        self.database = database
        self.runs: list[str] = []
        """The runs that changed files in this process, oldest first."""
        self.agent_texts: dict[Path, AgentText] = {}
        self.in_flight = Lifetime()
        """Owns the changes that an editor has yet to answer, which outlast a cancelled run."""
        self.reversing = asyncio.Lock()
        """Held during an undo, so that two cannot reverse the same change."""
        self._locks: WeakValueDictionary[Path, asyncio.Lock] = WeakValueDictionary()

    @property
    def root(self) -> Path:
        return self.roots[0]

    def locate(self, path: str) -> Path:
        """Where a name points, before links are followed. With several roots it may start with one's name."""
        if "\0" in path:
            raise GhostlineError("A path cannot contain a NUL character.")
        given = native(os.path.expanduser(path))  # noqa: PTH111 - Path's raises for an unknown user
        if lone := next((file for file in self.lone_files if given == Path(file.name)), None):
            return lone
        if given.parts and not given.is_absolute() and (root := self._named(given.parts[0])):
            return root.joinpath(*given.parts[1:])
        return self.root / given

    def resolve(self, path: str) -> Path:
        """The real path. It may lie outside the roots."""
        try:
            return Path(os.path.realpath(self.locate(path)))
        except (OSError, ValueError) as error:
            raise GhostlineError(f"{path[:200]!r} is not a usable path: {error}") from error

    def contains(self, path: Path) -> bool:
        return path in self.lone_files or any(within(path, root) for root in self.roots)

    def label(self, path: Path) -> str:
        """The shortest name that resolves to `path`."""
        for root in self.roots:
            if within(path, root):
                name = path.relative_to(root if root == self.root else root.parent).as_posix()
                if self.locate(name) == path:
                    return name
        return path.name if path in self.lone_files and self.locate(path.name) == path else str(path)

    async def find(self, path: Path) -> Document | None:
        """None if there is no such file."""
        if (buffer := self.editor.buffer(path)) and not buffer.binary:
            text = buffer.text
            return None if text is None else Document(path, text, buffer.encoding)
        try:
            return await maybe_in_thread(_size(path), self._from_disk, path)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise GhostlineError(f"Cannot read {self.label(path)}: {error.strerror}.") from error

    async def read(self, path: Path) -> Document:
        if document := await self.find(path):
            return document
        raise NoSuchPath(path, self.label(path))

    async def exists(self, path: Path) -> bool:
        buffer = self.editor.buffer(path)
        return _on_disk(path) or bool(buffer and buffer.text is not None)

    def is_current(self, document: Document) -> bool:
        """A quick check, which may say no of a document that is."""
        if buffer := self.editor.buffer(document.path):
            return buffer.text == document.text
        return stamp(document.path) == document.stamp

    def was_typed(self, path: Path) -> WasTyped:
        """Tells the file's lines whose blanks the user typed from those that a formatter may have made."""
        buffer = self.editor.buffer(path)
        return buffer.origins.was_typed if buffer else nothing_typed

    async def overlays(self) -> dict[Path, str]:
        """Every file whose text differs from the disk: unsaved, in a buffer only, or unconfirmed."""
        buffers = filter(None, map(self.editor.buffer, self.editor.open_paths()))
        return {each.path: each.text or "" for each in buffers if each.unsaved and not each.untitled}

    async def encode(self, path: Path, text: str) -> bytes:
        """The bytes that saving would write."""
        if buffer := self.editor.buffer(path):
            disk, encoding = buffer.disk, buffer.encoding
        else:
            try:
                document = await self.find(path)
            except NotText:
                document = None
            disk, encoding = (document.text, document.encoding) if document else (None, Encoding())
        try:
            return encoding.encode(with_ends_of(disk, text) if disk else text)
        except UnicodeEncodeError:
            return text.encode(errors="replace")

    def lock(self, path: Path) -> asyncio.Lock:
        """Held while a change to the file is under way, by any run."""
        return self._locks.setdefault(path, asyncio.Lock())

    async def aclose(self) -> None:
        await self.in_flight.aclose()

    def _named(self, name: str) -> Path | None:
        root = next((root for root in self.roots if root.name == name), None) if self.roots[1:] else None
        return None if root is None or _on_disk(self.root / name) else root

    def _from_disk(self, path: Path) -> Document:
        name, before = self.label(path), stamp(path)
        return Document(path, *decode(read_bytes(path, name), name), before)


def _size(path: Path) -> int:
    return path.stat().st_size


def _on_disk(path: Path) -> bool:
    return os.path.lexists(path)
