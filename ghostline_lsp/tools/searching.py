"""Tools that search the workspace, unsaved text included."""

import asyncio
import re
from dataclasses import replace

from pydantic import Field

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.permissions.intent import Intent, Permit
from ghostline_lsp.search.patterns import Glob, LinePattern
from ghostline_lsp.search.search import Hit, Search
from ghostline_lsp.settings import Settings
from ghostline_lsp.tools.base import Result, Tool
from ghostline_lsp.tools.paging import Page, page_chars
from ghostline_lsp.tools.scope import Scope

KINDS = {
    "function": {"function", "method"},
    "method": {"method"},
    "class": {"class", "interface"},
    "interface": {"interface"},
    "type": {"class", "interface", "type"},
    "module": {"module"},
    "variable": {"variable"},
    "constant": {"variable"},
} | {kind: {"class", "interface", "type"} for kind in ("struct", "enum", "trait")}
"""What each kind that a model may ask for takes in."""
MAX_CONTEXT = 30
NOT_SEARCHED = (
    "Not searched: binary, huge and closed files, and ignored ones that file_pattern does not name."
)
NO_FILES = (
    "No file matches the pattern. Left out: closed files, those outside the workspace, and ignored ones "
    "unless the pattern starts with their folder."
)


class SearchCode(Tool):
    """Find lines that contain the text, case-sensitively. Skips ignored files unless
    file_pattern names their folder."""

    tool_name = "search_code"
    effect = "read"

    query: str = Field(min_length=1)
    regex: bool = Field(False, description="The query is a regex; `(?i)` ignores case.")
    file_pattern: str | None = Field(None, description="A glob or a folder.")
    context: int = Field(0, ge=0, description="Lines around each hit")
    files_only: bool = False
    offset: int = Field(0, ge=0)

    def intent(self) -> Intent:
        return Intent(f"Search for {self.query}" + (f" in {self.file_pattern}" if self.file_pattern else ""))

    async def run(self, scope: Scope, permit: Permit) -> Result:
        pattern, glob = await asyncio.to_thread(self._compile)
        search, label = Search(scope.workspace, scope.gate.may_read, glob=glob), scope.workspace.label
        hits = search.hits(pattern, min(self.context, MAX_CONTEXT), first_only=self.files_only)
        lines = (label(hit.path) if self.files_only else _lines(label(hit.path), hit) for hit in hits)
        chars = await page_chars(scope)
        page = await search.run(lambda: Page.of(lines, self.offset, chars), pattern.for_ripgrep)
        if glob and not page.entries and not await _has_files(scope, glob):
            return Result(f"Nothing was searched. {NO_FILES}", "no such files")
        meant_as_regex = not self.regex and any(sign in self.query for sign in ("|", "\\", ".*", "(?i)"))
        hint = " The query was taken literally; for a pattern, set regex." if meant_as_regex else ""
        result = _result(page, search, f"No matches.{hint} {NOT_SEARCHED}")
        if self.context > MAX_CONTEXT:
            return replace(result, text=f"{result.text}\n[context is {MAX_CONTEXT} lines at most.]")
        return result

    def _compile(self) -> tuple[LinePattern, Glob | None]:
        glob = _glob(self.file_pattern) if self.file_pattern else None
        return LinePattern(self.query, is_regex=self.regex), glob


class SearchSymbols(Tool):
    """Find definitions by name or part of it, with their line ranges."""

    tool_name = "search_symbols"
    effect = "read"

    name: str = Field(min_length=1)
    kind: str | None = Field(None, description="function (with methods), class, type, module or variable")
    offset: int = Field(0, ge=0)

    def intent(self) -> Intent:
        return Intent(f"Find {self.kind or 'symbol'} {self.name}")

    async def run(self, scope: Scope, permit: Permit) -> Result:
        if self.kind and self.kind.lower() not in KINDS:
            raise GhostlineError(
                f"Unknown kind {self.kind!r}. Leave it out, or use one of: {', '.join(KINDS)}."
            )
        search = Search(scope.workspace, scope.gate.may_read)
        lines = (
            f"{scope.workspace.label(path)}:{symbol.first_line}-{symbol.last_line}: "
            f"{symbol.kind} {symbol.full_name}: {symbol.signature}"
            for path, symbol in await search.symbols(self.name)
            if not self.kind or symbol.kind in KINDS[self.kind.lower()]
        )
        page = await asyncio.to_thread(Page.of, lines, self.offset, await page_chars(scope))
        return _result(page, search, "No such definition outside ignored files. search_code finds any text.")


class FindFiles(Tool):
    """Find files by glob, such as `*.py` (any depth) or `src/**/*.{ts,tsx}`."""

    tool_name = "find_files"
    effect = "read"

    pattern: str = Field(min_length=1)
    offset: int = Field(0, ge=0)

    def intent(self) -> Intent:
        return Intent(f"Find files {self.pattern}")

    async def run(self, scope: Scope, permit: Permit) -> Result:
        page, search = await self._find(scope, self.pattern)
        if not page.entries and not self.offset and re.fullmatch(r"[\w.-]+", self.pattern):
            page, wider = await self._find(scope, pattern := f"*{self.pattern}*")
            if page.entries:
                result = _result(page, wider, NO_FILES)
                return replace(result, text=f"No file has that name. These match {pattern}:\n{result.text}")
        return _result(page, search, NO_FILES)

    async def _find(self, scope: Scope, pattern: str) -> tuple[Page, Search]:
        search = Search(scope.workspace, scope.gate.may_read, glob=await asyncio.to_thread(_glob, pattern))
        labels, chars = map(scope.workspace.label, search.paths()), await page_chars(scope)
        return await search.run(lambda: Page.of(labels, self.offset, chars)), search


def _glob(pattern: str) -> Glob:
    """Blocking. `*.md, *.py` is a list of globs, not a name with a comma."""
    parts = [part.strip() for part in pattern.split(",")]
    is_list = len(parts) > 1 and all("*" in part and not set(part) & set("{}!") for part in parts)
    return Glob(f"{{{','.join(parts)}}}" if is_list else pattern)


def _lines(name: str, hit: Hit) -> str:
    """As grep prints them: `:` marks the hit, and `-` its context."""
    numbered = enumerate([*hit.before, hit.excerpt, *hit.after], hit.line_number - len(hit.before))
    return "\n".join(
        f"{name}:{number}:{text}" if number == hit.line_number else f"{name}-{number}-{text}"
        for number, text in numbered
    )


async def _has_files(scope: Scope, glob: Glob) -> bool:
    search = Search(scope.workspace, scope.gate.may_read, glob=glob)
    return await search.run(lambda: any(search.paths()) or search.timed_out)


def _result(page: Page, search: Search, empty: str) -> Result:
    result = page.result(empty=empty)
    if search.timed_out:
        return replace(result, text=f"{result.text}\n[Out of time before the last file. Narrow the search.]")
    return result


TOOLS: tuple[type[Tool], ...] = (SearchCode, SearchSymbols, FindFiles)


def offered(settings: Settings) -> tuple[type[Tool], ...]:
    return tuple(tool for tool in TOOLS if tool is not FindFiles or settings.find_files)
