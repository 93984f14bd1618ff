"""Completion of the mention that the user is typing."""

import asyncio
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, filterfalse, islice
from pathlib import Path
from typing import Literal

from ghostline_lsp.context.sources.extensions import extra_mentions
from ghostline_lsp.context.sources.mentions import MENTION_START, spell_mention
from ghostline_lsp.extensions.mcp.pool import Pool
from ghostline_lsp.lifetime import Lifetime
from ghostline_lsp.search.files import LARGE_PROJECT_FILES, file_names
from ghostline_lsp.search.ignore import View
from ghostline_lsp.search.search import Search
from ghostline_lsp.search.symbols import Symbol
from ghostline_lsp.workspace.workspace import Workspace

Kind = Literal["file", "folder", "symbol", "keyword", "command"]

MAX_PATHS = 40
MAX_SYMBOLS = 20
SYMBOL_SECONDS = 0.3
LISTING_SECONDS = 5.0
PAGE_NAMES = 100
KEYWORDS = {
    "diagnostics": "The editor's errors and warnings",
    "diff": "Changes since the last commit",
    "map": "The project's files and what they define",
}
_TYPING = re.compile(MENTION_START + r'(?:"([^"\n]{0,300})|([^\s"]{0,300}))\Z')
_SYMBOL_START = re.compile(r"(?:\w+\.)?\w{3,}")


@dataclass(frozen=True)
class Completion:
    label: str
    insert: str
    """Replaces the line from `start`, which is the index of the `@`, up to the cursor."""
    start: int
    kind: Kind
    detail: str = ""


class Completer:
    """In a large project it answers from the last listing and search, and renews those meanwhile."""

    def __init__(self, workspace: Workspace, may_read: Callable[[Path], bool], lifetime: Lifetime) -> None:
        self._workspace, self._may_read, self._lifetime = workspace, may_read, lifetime
        self._pages: list[str] = []
        """The names of files and folders, the shallowest first. Joined by NULs, they take less memory."""
        self._listing: asyncio.Task[None] | None = None
        self._listed = 0.0
        self._symbols: list[tuple[Path, Symbol]] = []
        self._searching: asyncio.Task[None] | None = None
        self._latest = ""
        """What was typed at the last request. Only that is worth a search."""

    async def complete(self, line: str, mcp: Pool | None = None) -> list[Completion]:
        """`line` ends at the cursor. The best come first, and the list is cut, so ask again at each key."""
        if not (typing := _TYPING.search(line)):
            return []
        self._latest = typed = typing[1] or typing[2] or ""
        keywords = {**KEYWORDS, **(extra_mentions(mcp) if mcp else {})}
        found: list[tuple[str, Kind, str]] = [
            (name, "keyword", detail) for name, detail in keywords.items() if typed.lower() in name.lower()
        ]
        paths = await self._paths(typed.lower())
        found += [(name, "folder" if name.endswith("/") else "file", "") for name in paths]
        if _SYMBOL_START.fullmatch(typed):
            for path, symbol in await self._find_symbols(typed, wait=not (self._is_large and paths)):
                found.append((symbol.full_name, "symbol", f"{symbol.kind} in {self._workspace.label(path)}"))
        return [
            Completion(name, spell_mention(name), typing.start(), kind, detail)
            for name, kind, detail in found
        ]

    @property
    def _is_large(self) -> bool:
        return len(self._pages) * PAGE_NAMES >= LARGE_PROJECT_FILES

    async def _paths(self, typed: str) -> list[str]:
        workspace = self._workspace
        is_due = not self._is_large or time.monotonic() > self._listed + LISTING_SECONDS
        if is_due and _is_idle(self._listing):
            self._listing = self._lifetime.spawn(self._list())
        if self._listing and not self._is_large:
            await asyncio.shield(self._listing)  # The keys of a burst share it.
        opened = workspace.editor.open_paths()

        def best() -> list[str]:
            views = [View(root) for root in workspace.roots]
            shown = (workspace.label(path) for path in opened if any(view.shows(path) for view in views))
            names = (name for page in self._pages if typed in page.lower() for name in page.split("\0"))
            ranked = _ranked(typed, sorted(shown, key=_depth_and_name), names)
            return list(
                islice((name for name in ranked if self._may_read(workspace.resolve(name))), MAX_PATHS)
            )

        return await asyncio.to_thread(best)

    async def _list(self) -> None:
        workspace = self._workspace
        files = await file_names(workspace.roots, await workspace.overlays())
        # Asking the workspace for 100,000 labels would be slow, and all of a root's begin alike.
        labelled = [(workspace.label(root / "@").removesuffix("@"), files[root]) for root in files]
        self._pages, self._listed = await asyncio.to_thread(_paged, labelled), time.monotonic()

    async def _find_symbols(self, typed: str, *, wait: bool) -> list[tuple[Path, Symbol]]:
        async def search() -> None:
            self._symbols = await Search(self._workspace, self._may_read, SYMBOL_SECONDS).symbols(typed)

        if wait and typed == self._latest:
            if self._searching:
                self._searching.cancel()  # Or a search for each key would leave the last one no time.
            self._searching = own = self._lifetime.spawn(search())
            await asyncio.wait([own])
            if not own.cancelled():
                return self._symbols[:MAX_SYMBOLS]
        elif _is_idle(self._searching):
            self._searching = self._lifetime.spawn(search())
        wanted = typed.rpartition(".")[2].lower()
        known = (each for each in self._symbols if wanted in each[1].name.lower() and self._may_read(each[0]))
        return list(islice(known, MAX_SYMBOLS))


def _is_idle(task: asyncio.Task[None] | None) -> bool:
    return task is None or task.done()


def _depth_and_name(name: str) -> tuple[int, str]:
    path = name.lower().rstrip("/")
    return path.count("/"), path


def _paged(labelled: list[tuple[str, list[str]]]) -> list[str]:
    names = _with_folders(labelled)
    return ["\0".join(names[at : at + PAGE_NAMES]) for at in range(0, len(names), PAGE_NAMES)]


def _with_folders(labelled: list[tuple[str, list[str]]]) -> list[str]:
    """Sorted folder by folder, since one long sort would keep the event loop waiting."""
    entries: dict[str, list[str]] = defaultdict(list)
    for prefix, names in labelled:
        for name in names:
            entry = prefix + name
            while entry:
                folder = entry[: entry.rfind("/", 0, -1) + 1]
                entries[folder].append(entry)
                entry = folder if len(entries[folder]) == 1 else ""
    folders = sorted(entries, key=lambda folder: (folder.count("/"), folder.lower()))
    return [name for folder in folders for name in sorted(entries[folder], key=_depth_and_name)]


def _ranked(typed: str, opened: list[str], names: Iterator[str]) -> Iterator[str]:
    """First those whose path or name begins as typed. In each group, open files come first."""
    known, others = set(opened), []
    for name in chain(opened, filterfalse(known.__contains__, names)):
        if typed in (path := name.lower()):
            if path.startswith(typed) or path.startswith(typed, path.rfind("/", 0, -1) + 1):
                yield name
            else:
                others.append(name)
    yield from others
