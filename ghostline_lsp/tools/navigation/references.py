"""`find_references`."""

import re
from contextlib import suppress
from functools import partial
from pathlib import Path

from pydantic import Field

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.permissions.intent import Intent, Permit
from ghostline_lsp.text.lines import with_lf
from ghostline_lsp.tools.base import Result, Tool
from ghostline_lsp.tools.navigation.listing import MAX_FILES_NAMED, list_files
from ghostline_lsp.tools.navigation.lookup import Lookup, may_show
from ghostline_lsp.tools.paging import Page, page_chars
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.wording import counted, one_line
from ghostline_lsp.workspace.navigator import Location, NotReady, Place

LINE_CHARS = 200
SIGNATURE_CHARS = 600


class FindReferences(Tool):
    """A symbol's definition, signature and every use, from the editor's language server."""

    tool_name = "find_references"
    effect = "read"

    path: str = Field(".", description="A file that has it, if several define it.")
    symbol: str = Field(min_length=1)
    line: int | None = Field(None, ge=1, description="If the name is ambiguous.")

    def intent(self) -> Intent:
        return Intent(f"Find references to {self.symbol}", (self.path,))

    async def run(self, scope: Scope, permit: Permit) -> Result:
        lookup = Lookup(scope, permit.paths[self.path], self.symbol, self.line)
        head, references = await lookup.ask(partial(_gather, scope, lookup))
        shown = [each for each in references if may_show(scope, each.path)]
        files = dict.fromkeys(each.path for each in shown)
        summary = f"{counted(len(shown), 'line')} in {counted(len(files), 'file')}"
        page = Page.of((_entry(scope, each) for each in shown), 0, await page_chars(scope) * 3 // 4)
        lines = [*head, f"References, {summary}:", *page.entries]
        if rest := shown[len(page.entries) :]:
            lines.append(
                f"[{len(rest)} more, in {list_files(scope.workspace, [each.path for each in rest])}]"
            )
        if hidden := len(references) - len(shown):
            lines.append(f"[{hidden} more outside the workspace, or in files that are closed to you]")
        if others := [hit.path for hit in await lookup.mentions() if hit.path not in files]:
            named = list_files(scope.workspace, others)
            lines.append(f"The word also occurs, but not as a known reference, in {named}.")
        return Result("\n".join(lines), summary)


async def _gather(
    scope: Scope, lookup: Lookup, place: Place, references: list[Location]
) -> tuple[list[str], list[Location]]:
    """The lines about the definition, and the references with their text."""
    references = await _with_text(scope, references)
    suspect = (each.path for each in references if each.text is not None and lookup.name not in each.text)
    if await lookup.load(suspect):
        raise NotReady("its copy of a file is out of date")
    definitions = await _with_text(scope, await lookup.definitions(place))
    if not all(scope.gate.may_read(each.path) for each in definitions):
        # A signature can hold a constant's value.
        return ["Defined in a file that is closed to you."], references
    head = [f"Defined at {_entry(scope, each)}" for each in definitions[:MAX_FILES_NAMED]]
    with suppress(GhostlineError):  # Not every server has hovers, and the references stand without one.
        if signature := _signature(await lookup.navigator.describe(place)):
            head.append(f"Signature: {signature}")
    return head, references


async def _with_text(scope: Scope, locations: list[Location]) -> list[Location]:
    """The text is None where it may not be shown."""
    files: dict[Path, list[str]] = {}
    for path in {each.path for each in locations if each.text is None and may_show(scope, each.path)}:
        with suppress(GhostlineError):
            files[path] = with_lf((await scope.workspace.read(path)).text).split("\n")

    def text(location: Location) -> str | None:
        if (lines := files.get(location.path)) is not None:
            return lines[location.line] if location.line < len(lines) else ""
        return location.text if may_show(scope, location.path) else None

    return [Location(each.path, each.line, text(each)) for each in locations]


def _entry(scope: Scope, location: Location) -> str:
    where = f"{scope.workspace.label(location.path)}:{location.line + 1}"
    if location.text is None:
        return where
    return f"{where}:{location.text[:LINE_CHARS]}{' …' if len(location.text) > LINE_CHARS else ''}"


def _signature(hover: str) -> str:
    """A hover's code, without the documentation that follows it."""
    code = re.match(r"(?:\s*```.*\n(?s:.*?)```)+", hover)
    text = re.sub(r"```.*", "", code[0]) if code else hover.strip().partition("\n\n")[0]
    return one_line(text, SIGNATURE_CHARS)
