"""Keeps the index in step with the workspace and the document folders, in the background."""

import asyncio
import os
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ghostline_lsp.context.index.passages import outline_of, passages_of, path_words
from ghostline_lsp.context.index.progress import in_batches
from ghostline_lsp.events import Notice, Publish
from ghostline_lsp.lifetime import Lifetime
from ghostline_lsp.search.files import ProjectFile, file_names, in_order
from ghostline_lsp.search.search import text_or_nothing
from ghostline_lsp.search.symbols import symbols_in
from ghostline_lsp.store.index import IndexedFile, IndexStore
from ghostline_lsp.tools.scope import Scope

MAX_FILE_BYTES = 1_000_000
BATCH_FILES = 50


class _Version(NamedTuple):
    stamp: str
    modified: float


def document_folders(scope: Scope) -> list[Path]:
    return [scope.workspace.resolve(folder) for folder in scope.settings.documents]


class Index:
    def __init__(self, roots: list[Path], lifetime: Lifetime, publish: Publish) -> None:
        self.store = IndexStore(roots)
        self._lifetime, self._publish = lifetime, publish
        self._turn = asyncio.Lock()
        self._waiting: asyncio.Task[None] | None = None

    def update(self, scope: Scope) -> asyncio.Task[None]:
        """An update that begins no earlier than now. It belongs to the process, and outlasts the run."""
        if self._waiting is None:
            self._waiting = self._lifetime.spawn(self._update(scope))
        return self._waiting

    async def _update(self, scope: Scope) -> None:
        async with self._turn:
            self._waiting = None
            unsaved = await scope.workspace.overlays()
            folders = await asyncio.to_thread(_folders, scope)
            comparison = await asyncio.to_thread(
                _Comparison, await file_names(folders, unsaved), unsaved, scope.gate.may_read
            )
            async for page in self.store.stamps():
                if gone := await asyncio.to_thread(comparison.tick_off, page):
                    await self.store.remove(gone)
            count, stale = await asyncio.to_thread(comparison.newest_first)
            with in_batches(self._publish, "Indexing files", count, BATCH_FILES) as batches:
                for _ in batches:
                    batch = islice(stale, BATCH_FILES)
                    await self.store.put(await asyncio.to_thread(comparison.parse, batch))


def _folders(scope: Scope) -> list[Path]:
    folders = list(scope.workspace.roots)
    for folder in document_folders(scope):
        if folder.is_dir():
            folders.append(folder)
        else:
            scope.emit(Notice(f"The setting `documents` names {folder}, which is not a folder.", "warning"))
    return list(dict.fromkeys(folders))


class _Comparison:
    """The project's files beside the index. Blocking. It holds little more than their names."""

    def __init__(
        self, names: dict[Path, list[str]], unsaved: dict[Path, str], may_read: Callable[[Path], bool]
    ) -> None:
        self._names = {root: set(listed) for root, listed in names.items()}
        """Those not yet found to be current."""
        self._prefixes = {root: root.as_posix().rstrip("/") + "/" for root in names}
        self._buffers = {path.as_posix(): text for path, text in unsaved.items()}
        self._may_read = may_read

    def tick_off(self, indexed: Iterable[tuple[str, str]]) -> list[str]:
        """Takes paths with their stamps, and returns those that no longer belong in the index."""
        return [path for path, stamp in indexed if not self._belongs(path, stamp)]

    def newest_first(self) -> tuple[int, Iterator[ProjectFile]]:
        """How many files are left to index, and those."""
        roots, left, now = list(self._prefixes), [], time.time()
        for number, root in enumerate(roots):
            names = self._names.pop(root)
            while names:
                if (
                    (name := names.pop()).isprintable()
                    and (version := self._version(self._prefixes[root] + name))
                    and self._may_read(root / name)
                ):
                    # One string that sorts by age takes half the memory of a tuple.
                    left.append(f"{max(now - version.modified, 0):014.3f}\0{name}\0{number}")
        fields = (entry.split("\0") for entry in in_order(left))
        return len(left), (ProjectFile(roots[int(number)], name) for _, name, number in fields)

    def parse(self, files: Iterable[ProjectFile]) -> list[IndexedFile]:
        parsed = []
        for file in files:
            if version := self._version(path := self._prefixes[file.root] + file.name):
                text = self._buffers.get(path)
                text = text_or_nothing(file.path) if text is None else text.encode(errors="replace").decode()
                symbols = symbols_in(file.path, text)
                passages = list(passages_of(file.name, text, symbols))
                parsed.append(
                    IndexedFile(path, *version, path_words(file.name), outline_of(symbols), passages)
                )
        return parsed

    def _belongs(self, path: str, stamp: str) -> bool:
        for root, prefix in self._prefixes.items():
            if path.startswith(prefix) and (name := path[len(prefix) :]) in self._names[root]:
                if (version := self._version(path)) and version.stamp == stamp:
                    self._names[root].remove(name)
                    return True
                return bool(version) and self._may_read(root / name)
        return False

    def _version(self, path: str) -> _Version | None:
        """None for a file that is gone or too large."""
        if (text := self._buffers.get(path)) is not None:
            stamp = f"unsaved {len(text)} {zlib.crc32(text.encode(errors='replace'))}"
            return _Version(stamp, time.time()) if len(text) <= MAX_FILE_BYTES else None
        try:
            status = os.stat(path)  # noqa: PTH116 (a Path for each file would double the time)
        except OSError:
            return None
        stamp = f"{status.st_mtime_ns} {status.st_size}"
        return _Version(stamp, status.st_mtime) if status.st_size <= MAX_FILE_BYTES else None
