"""One symbol that the model has named, and patient questions to the language server about it."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TypeVar

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.search.grammars import language_of
from ghostline_lsp.search.patterns import LinePattern
from ghostline_lsp.search.search import Hit, Search
from ghostline_lsp.tools.navigation import names
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.workspace import disk
from ghostline_lsp.workspace.navigator import Location, NoServer, NotReady, Place

T = TypeVar("T")

READY_SECONDS = 5.0
"""How long to go on asking a server that knows nothing yet."""
RETRY_SECONDS = 0.25
MAX_HITS = 2_000
MAX_LOADED = 50
MAX_FOLDERS_TRIED = 15
MAX_PARSED = 200
INSTEAD = "Use search_code and edit_file."


def may_show(scope: Scope, path: Path) -> bool:
    return scope.workspace.contains(path) and scope.gate.may_read(path)


def patience(scope: Scope) -> float:
    """Seconds to wait for a checker that the model has asked for."""
    return max(scope.settings.diagnostics_wait, READY_SECONDS)


class Lookup:
    def __init__(self, scope: Scope, path: Path, symbol: str, line: int | None) -> None:
        if not (navigator := scope.workspace.editor.navigator):
            raise GhostlineError(f"This editor does not relay its language servers. {INSTEAD}")
        self.navigator, self.name = navigator, names.bare(symbol)
        self._scope, self._workspace = scope, scope.workspace
        self._path, self._symbol, self._line = path, symbol, line
        self._has_widened = False

    async def ask(self, question: Callable[[Place, list[Location]], Awaitable[T]]) -> T:
        """`question` gets the symbol's place and references. It is repeated while the server is not ready."""
        if disk.is_folder(self._path):
            await self._find_definition()
        label = self._workspace.label(self._path)
        await self._candidates()  # A wrong name or path fails before any buffer is opened.
        await self._workspace.editor.load(self._path)
        await self._warm_up()
        try:
            async with asyncio.timeout(self._scope.settings.tool_timeout):
                return await self._insist(question)
        except NoServer:
            raise GhostlineError(
                f"The editor has no language server that can do this for {label}. {INSTEAD}"
            ) from None
        except (NotReady, TimeoutError) as error:
            raise GhostlineError(
                f"The language server for {label} is not ready: {str(error) or 'it has not answered'}. "
                "That says nothing about where the symbol is used. Try again later, or use search_code."
            ) from None

    async def definitions(self, place: Place) -> list[Location]:
        with suppress(NoServer):
            return await self.navigator.locate("definition", place)
        return []

    async def load(self, paths: Iterable[Path]) -> bool:
        """Open those that are not, since a server's copy of a closed file can be old. False if all were."""
        editor = self._workspace.editor
        closed = [path for path in dict.fromkeys(paths) if not editor.buffer(path)][:MAX_LOADED]
        for path in closed:
            await editor.load(path)
        return any(map(editor.buffer, closed))

    async def mentions(self) -> list[Hit]:
        """The lines that have the name as a word, whatever it means there. Its own language comes first."""
        pattern = await asyncio.to_thread(LinePattern, self.name, is_regex=False)
        word = await asyncio.to_thread(LinePattern, names.whole_word(self.name).pattern, is_regex=True)
        search = Search(self._workspace, self._scope.gate.may_read)
        hits = await search.run(lambda: list(islice(search.hits(word), MAX_HITS)), pattern.for_ripgrep)
        return sorted(hits, key=lambda hit: hit.path.suffix != self._path.suffix)

    async def places_in(self, path: Path) -> tuple[str, list[Place]]:
        """A file's text, and where its code has the name. Nothing for a file that may not be shown."""
        with suppress(GhostlineError):
            if may_show(self._scope, path):
                text = (await self._workspace.read(path)).text
                return text, await asyncio.to_thread(names.occurrences, path, text, self.name)
        return "", []

    async def places_at(self, location: Location) -> list[Place]:
        _, found = await self.places_in(location.path)
        return [place for place in found if place.line == location.line]

    async def _insist(self, question: Callable[[Place, list[Location]], Awaitable[T]]) -> T:
        clock = asyncio.get_running_loop().time
        deadline = clock() + READY_SECONDS
        while True:
            try:
                return await question(*await self._resolve())
            except NotReady:
                if clock() > deadline:
                    raise
            await asyncio.sleep(RETRY_SECONDS)

    async def _resolve(self) -> tuple[Place, list[Location]]:
        await self._workspace.editor.flush()
        place, *others = await self._candidates()
        references = await self.navigator.locate("references", place)
        if Location(place.path, place.line) not in references:
            raise NotReady(f"it knows no symbol {self.name} on line {place.line + 1}")
        # With no grammar for the language, the others may be words in comments.
        if language_of(place.path) and any(Location(o.path, o.line) not in references for o in others):
            raise GhostlineError(f"{self.name} names several things there. {names.listed([place, *others])}")
        if not self._has_widened:
            self._has_widened = True
            references = await self._widen(place, references)
        return place, references

    async def _widen(self, place: Place, references: list[Location]) -> list[Location]:
        """A server knows a file that its settings leave out, as they often do tests, only while it is open.

        So one file that has the name is opened in each folder, and if it has references, the others too.
        """
        known, editor = {each.path for each in references}, self._workspace.editor
        counts = Counter(hit.path for hit in await self.mentions() if hit.path.suffix == place.path.suffix)
        unknown = [path for path, _ in counts.most_common() if path not in known and not editor.buffer(path)]
        folders: dict[Path, list[Path]] = {}
        for path in unknown[:MAX_PARSED]:
            if (await self.places_in(path))[1]:
                folders.setdefault(path.parent, []).append(path)
        tried = list(folders.values())[:MAX_FOLDERS_TRIED]
        if await self.load(first for first, *_ in tried):
            references = await self.navigator.locate("references", place)
            known = {each.path for each in references}
            if await self.load(path for first, *rest in tried if first in known for path in rest):
                references = await self.navigator.locate("references", place)
        return references

    async def _candidates(self) -> list[Place]:
        label, text = self._workspace.label(self._path), (await self._workspace.read(self._path)).text
        return await asyncio.to_thread(names.candidates, self._path, label, text, self._symbol, self._line)

    async def _find_definition(self) -> None:
        symbols = await Search(self._workspace, self._scope.gate.may_read).symbols(self._symbol)
        found = [pair for pair in symbols if pair[1].name == self.name and pair[0].is_relative_to(self._path)]
        if len({path for path, _ in found}) != 1:
            lines = [
                f"{self._workspace.label(path)}:{each.first_line}: {each.signature}" for path, each in found
            ]
            problem = "is defined in several files" if found else "has no known definition there"
            raise GhostlineError(
                "\n".join([f"{self._symbol} {problem}. Name a file.", *lines[: names.MAX_LINES_NAMED]])
            )
        self._path, self._line = found[0][0], None

    async def _warm_up(self) -> None:
        """Until its first diagnostics, a server may know one file and not the project."""
        editor = self._workspace.editor
        if not any(path.suffix == self._path.suffix for path in editor.diagnoses()):
            await editor.recheck([self._path], patience(self._scope))
