"""Keeps the index in step with the workspace and the document folders, in the background."""

import asyncio
import os
import time
import zlib
from pathlib import Path
from typing import NamedTuple

from ghostline_lsp.context.index.passages import outline_of, passages_of, path_words
from ghostline_lsp.context.index.progress import in_batches
from ghostline_lsp.events import Notice, Publish
from ghostline_lsp.lifetime import Lifetime
from ghostline_lsp.search.files import ProjectFile, project_files
from ghostline_lsp.search.search import text_or_nothing
from ghostline_lsp.search.symbols import symbols_in
from ghostline_lsp.store.index import IndexedFile, IndexStore
from ghostline_lsp.tools.scope import Scope

MAX_FILE_BYTES = 1_000_000
BATCH_FILES = 50


class _Version(NamedTuple):
    file: ProjectFile
    stamp: str
    modified: float
    unsaved_text: str | None = None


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
            files, (known, current) = await asyncio.gather(project_files(folders, unsaved), self._check())
            stale, gone = await asyncio.to_thread(_compare, scope, files, unsaved, known, current)
            if gone:
                await self.store.remove(gone)
            with in_batches(self._publish, "Indexing files", len(stale), BATCH_FILES) as batches:
                for batch in batches:
                    await self.store.put(await asyncio.to_thread(list, map(_parse, stale[batch])))

    async def _check(self) -> tuple[dict[str, str], set[str]]:
        """The index's stamps, and the paths whose files still bear them. It need not wait for the listing."""
        known = await self.store.stamps()
        return known, await asyncio.to_thread(_unchanged, known)


def _folders(scope: Scope) -> list[Path]:
    folders = list(scope.workspace.roots)
    for folder in document_folders(scope):
        if folder.is_dir():
            folders.append(folder)
        else:
            scope.emit(Notice(f"The setting `documents` names {folder}, which is not a folder.", "warning"))
    return list(dict.fromkeys(folders))


def _compare(
    scope: Scope, files: list[ProjectFile], unsaved: dict[Path, str], known: dict[str, str], current: set[str]
) -> tuple[list[tuple[str, _Version]], list[str]]:
    """The files to index, the newest first, and the paths to drop."""
    buffers = {path.as_posix(): text for path, text in unsaved.items()}
    prefixes = {root: root.as_posix().rstrip("/") + "/" for root in {file.root for file in files}}
    stale, kept = [], set()
    for file in files:
        path = prefixes[file.root] + file.name
        if path in current and path not in buffers:
            kept.add(path)
        elif (version := _version(file, path, buffers.get(path))) is None:
            continue
        elif version.stamp == known.get(path):
            kept.add(path)
        elif file.name.isprintable() and scope.gate.may_read(file.path):
            kept.add(path)
            stale.append((path, version))
    return sorted(stale, key=lambda pair: -pair[1].modified), [path for path in known if path not in kept]


def _version(file: ProjectFile, path: str, text: str | None) -> _Version | None:
    """None for a file that is gone or too large."""
    if text is not None:
        stamp = f"unsaved {len(text)} {zlib.crc32(text.encode(errors='replace'))}"
        return _Version(file, stamp, time.time(), text) if len(text) <= MAX_FILE_BYTES else None
    found = _on_disk(path)
    return _Version(file, *found) if found else None


def _on_disk(path: str) -> tuple[str, float] | None:
    """The stamp and the time of change."""
    try:
        status = os.stat(path)  # noqa: PTH116 (a Path for each file would double the time)
    except OSError:
        return None
    return (
        (f"{status.st_mtime_ns} {status.st_size}", status.st_mtime)
        if status.st_size <= MAX_FILE_BYTES
        else None
    )


def _unchanged(known: dict[str, str]) -> set[str]:
    return {path for path, stamp in known.items() if (found := _on_disk(path)) and found[0] == stamp}


def _parse(stale: tuple[str, _Version]) -> IndexedFile:
    path, (file, stamp, modified, text) = stale
    text = text_or_nothing(file.path) if text is None else text.encode(errors="replace").decode()
    symbols = symbols_in(file.path, text)
    passages = list(passages_of(file.name, text, symbols))
    return IndexedFile(path, stamp, modified, path_words(file.name), outline_of(symbols), passages)
