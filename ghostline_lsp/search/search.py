"""Searching the workspace. Ripgrep only picks the files to look at, so the hits are the same without it."""

import asyncio
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import TypeVar

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.search.files import ANY_FILE, ProjectFile, project_files
from ghostline_lsp.search.grammars import language_of
from ghostline_lsp.search.ignore import View
from ghostline_lsp.search.patterns import Glob, LinePattern
from ghostline_lsp.search.symbols import Symbol, symbols_in
from ghostline_lsp.text.lines import with_lf
from ghostline_lsp.workspace.disk import read_text
from ghostline_lsp.workspace.paths import within
from ghostline_lsp.workspace.workspace import Workspace

T = TypeVar("T")

SEARCH_SECONDS = 30.0
EXCERPT_CHARS = 240


@dataclass(frozen=True, slots=True)
class Hit:
    path: Path
    line_number: int
    excerpt: str
    before: Sequence[str] = ()
    after: Sequence[str] = ()
    """The lines around it, as far as no other hit has them."""


class Search:
    """One search. Its iterators block, so one of them is drawn from inside each `run`."""

    def __init__(
        self,
        workspace: Workspace,
        may_read: Callable[[Path], bool],
        seconds: float = SEARCH_SECONDS,
        glob: Glob | None = None,
    ) -> None:
        self._glob = glob
        self._workspace = workspace
        self._may_read = may_read
        self._seconds = seconds
        self._files: Iterator[ProjectFile] = iter(())
        self._unsaved: dict[Path, str] = {}
        self._deadline = 0.0
        self._cancelled = threading.Event()
        self.timed_out = False

    async def run(self, work: Callable[[], T], matching: Sequence[str] = ()) -> T:
        self._unsaved = await self._workspace.overlays()
        wanted = (self._glob.wanted if self._glob else ANY_FILE)._replace(patterns=matching)
        self._files = await project_files(self._workspace.roots, self._unsaved, wanted)
        self._deadline = time.monotonic() + self._seconds
        try:
            return await asyncio.to_thread(work)
        finally:
            self._cancelled.set()

    def paths(self) -> Iterator[Path]:
        glob, view_of = self._glob, cache(View)
        for file in self._files:
            if self._must_stop():
                return
            if glob and not glob.matches(file):
                continue
            if glob and glob.wanted.ending and not view_of(file.root).shows(file.path):
                continue
            if self._may_read(path := file.path):
                yield path
        if glob:
            yield from self._named_outright(glob)

    def hits(self, pattern: LinePattern, context: int = 0, *, first_only: bool = False) -> Iterator[Hit]:
        for path in self.paths():
            text = self._text(path)
            if not text or not pattern.may_be_in(text):
                continue
            lines, shown = text.removesuffix("\n").split("\n"), 0
            matches = islice(self._matches(pattern, lines), 1 if first_only else None)
            for (at, column), (following, _) in pairwise(chain(matches, [(len(lines), 0)])):
                before = lines[max(at - context, shown) : at]
                shown = min(at + 1 + context, following)
                around = ([_excerpt(line, 0) for line in part] for part in (before, lines[at + 1 : shown]))
                yield Hit(path, at + 1, _excerpt(lines[at], column), *around)

    async def symbols(self, name: str) -> list[tuple[Path, Symbol]]:
        """Definitions whose name contains `name` in any case, exact ones first. `Outer.name` narrows."""
        container, _, wanted = name.replace("::", ".").rpartition(".")
        container = container.rpartition(".")[2].lower()
        literal = await asyncio.to_thread(LinePattern, wanted, is_regex=False)

        def rank(found: tuple[Path, Symbol]) -> tuple[bool, bool, bool]:
            own = found[1].name
            return own != wanted, own.lower() != wanted.lower(), not own.lower().startswith(wanted.lower())

        def find() -> list[tuple[Path, Symbol]]:
            found = list(self._definitions(wanted.lower()))
            # Go, Rust and C++ write methods outside their type, so a container that fits nothing is dropped.
            inside = [
                pair for pair in found if container in (pair[1].container.lower(), pair[0].stem.lower())
            ]
            return sorted(inside if container and inside else found, key=rank)

        return await self.run(find, [f"(?i:{source})" for source in literal.for_ripgrep])

    def _matches(self, pattern: LinePattern, lines: list[str]) -> Iterator[tuple[int, int]]:
        """The index of each line that matches, and the column."""
        for at, line in enumerate(lines):
            if self._must_stop():
                return
            if pattern.may_be_in(line) and (column := pattern.column_in(line)) is not None:
                yield at, column

    def _named_outright(self, glob: Glob) -> Iterator[Path]:
        """What the glob matches in places that it names, and that are ignored or lie behind a link."""
        workspace = self._workspace
        for place in map(workspace.locate, glob.places):
            root = next((root for root in workspace.roots if within(place, root)), None)
            if root is None or not workspace.contains(real := workspace.resolve(str(place))):
                continue
            if real == place and View(root).rules_over(place, is_folder=place.is_dir()) is not None:
                continue
            for path in _all_files(place):
                if self._must_stop():
                    return
                if glob.matches(ProjectFile(root, path.relative_to(root).as_posix())) and all(
                    map(self._may_read, {path, real / path.relative_to(place)})
                ):
                    yield path

    def _definitions(self, lowered: str) -> Iterator[tuple[Path, Symbol]]:
        for path in self.paths():
            if language_of(path) and lowered in (text := self._text(path)).lower():
                yield from (
                    (path, symbol) for symbol in symbols_in(path, text) if lowered in symbol.name.lower()
                )

    def _text(self, path: Path) -> str:
        return with_lf(self._unsaved[path]) if path in self._unsaved else text_or_nothing(path)

    def _must_stop(self) -> bool:
        self.timed_out = time.monotonic() > self._deadline
        return self.timed_out or self._cancelled.is_set()


def text_or_nothing(path: Path) -> str:
    """Blocking. Empty for a file that is binary, too large or gone."""
    try:
        return with_lf(read_text(path))
    except (GhostlineError, OSError):
        return ""


def _all_files(place: Path) -> Iterator[Path]:
    """Ignore files in an ignored folder do not count: that of a virtual environment hides everything."""
    if place.is_file():
        yield place
    for folder, folders, names in os.walk(place):
        folders[:] = sorted(name for name in folders if name != ".git")
        yield from (path for name in sorted(names) if not (path := Path(folder, name)).is_symlink())


def _excerpt(line: str, column: int) -> str:
    if len(line) <= EXCERPT_CHARS:
        return line
    start = max(0, column - EXCERPT_CHARS // 3)
    place = f"[cut: from column {start + 1} of {len(line)}]"
    return f"{line[start : start + EXCERPT_CHARS]} {place}"
