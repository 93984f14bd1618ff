"""`rename_symbol`. The language server only proposes the edits: they take the one edit path."""

import asyncio
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from pydantic import Field

from ghostline_lsp.changes.planned import Edit, Planned, Rename
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.permissions.intent import Intent, Permit
from ghostline_lsp.text.diff import with_ends_of
from ghostline_lsp.tools.base import Result, Tool
from ghostline_lsp.tools.editing import RenameFile, edit_result
from ghostline_lsp.tools.navigation import names
from ghostline_lsp.tools.navigation.listing import list_files
from ghostline_lsp.tools.navigation.lookup import INSTEAD, Lookup, may_show
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.workspace.navigator import Location, NotReady, Place, Renaming

MAX_LEFT_SHOWN = 80


class RenameSymbol(Tool):
    """Rename a symbol in all files at once, through the language server. Do not search or read first:
    the result lists each line where the old name is left, and any new errors follow it."""

    tool_name = "rename_symbol"
    effect = "edit"

    path: str = Field(".", description="A file that has it, if several define it.")
    symbol: str = Field(min_length=1)
    new_name: str = Field(min_length=1)
    line: int | None = Field(None, ge=1, description="If the name is ambiguous.")

    def intent(self) -> Intent:
        return Intent(f"Rename {self.symbol} to {self.new_name}", (self.path,), previews=True)

    async def run(self, scope: Scope, permit: Permit) -> Result:
        named = permit.paths[self.path]
        lookup = Lookup(scope, named, self.symbol, self.line)
        new_name = names.bare(self.new_name)
        if new_name == lookup.name or not re.fullmatch(r"[^\s,;()]+", new_name):
            raise GhostlineError("new_name must be one name, and differ from the old.")
        renaming = await lookup.ask(partial(_propose, scope, lookup, new_name))
        changes: list[Planned] = []
        for path, (before, after) in renaming.texts.items():
            review = (permit if path == named else await self._permit(scope, path)).review
            changes.append(Edit(path, before, with_ends_of(before, after), review))
        for old, new in renaming.moves.items():
            move = RenameFile(old_path=str(old), new_path=str(new))
            allowed = await scope.gate.check(move.tool_name, move.effect, move.intent(), scope.mode)
            changes.append(Rename(old, new, allowed.review))
        result = edit_result(scope, await scope.edits.change(changes, scope.seen))
        return replace(result, text=f"{result.text}\n{await _left_over(scope, lookup)}")

    async def _permit(self, scope: Scope, path: Path) -> Permit:
        """The files are known only now, so each passes the gate as if the call had named it."""
        title = f"{self.intent().title} in {scope.workspace.label(path)}"
        intent = Intent(title, (str(path),), previews=True)
        return await scope.gate.check(self.tool_name, self.effect, intent, scope.mode)


async def _propose(
    scope: Scope, lookup: Lookup, new_name: str, place: Place, references: list[Location]
) -> Renaming:
    place = await _at_definition(lookup, place)
    renaming = await lookup.navigator.rename(place, new_name, partial(may_show, scope))
    if wrong := await asyncio.to_thread(_miscounted, renaming, lookup.name, new_name):
        if await lookup.load(wrong):
            raise NotReady("its copy of a file is out of date")
        raise GhostlineError(
            f"Nothing was changed: the language server's edits to {scope.workspace.label(wrong[0])} do not "
            f"turn {lookup.name} into {new_name}. {INSTEAD}"
        )
    if not any(before != after for before, after in renaming.texts.values()):
        # It has just listed the references, so it is ready.
        raise GhostlineError(
            f"The language server will not rename {lookup.name} to {new_name}. It may belong to a library, "
            "or the new name may be invalid."
        )
    return replace(renaming, texts=renaming.texts | await _left_out(lookup, renaming, new_name, references))


async def _left_out(
    lookup: Lookup, renaming: Renaming, new_name: str, references: list[Location]
) -> dict[Path, tuple[str, str]]:
    """Pyright finds references in files that its settings leave out, but does not rename them."""
    lines: dict[Path, dict[int, str | None]] = {}
    for each in references:
        lines.setdefault(each.path, {})[each.line] = each.text
    if not lines.keys() - renaming.texts.keys():
        return {}
    for path, (_, after) in renaming.texts.items():
        kept = await asyncio.to_thread(names.occurrences, path, after, lookup.name)
        if any(place.line in lines.get(path, ()) for place in kept):
            return {}  # The old name lives on as an alias, which the other files may use.
    searched = {hit.path for hit in await lookup.mentions()}  # so not a library's ignored files
    texts = {}
    for path in sorted(searched & lines.keys() - renaming.texts.keys()):
        text, places = await lookup.places_in(path)
        # Only where there is no doubt: the name is once on each such line, and in no other code.
        if places and [(place.line, place.text) for place in places] == sorted(lines[path].items()):
            texts[path] = text, names.replaced(text, places, lookup.name, new_name)
    return texts


async def _at_definition(lookup: Lookup, place: Place) -> Place:
    """Asked at an import or a use, TypeScript would only give that one file an alias."""
    definitions = await lookup.definitions(place)
    if not definitions or Location(place.path, place.line) in definitions:
        return place
    if len(there := await lookup.places_at(definitions[0])) != 1:
        return place
    await lookup.load([there[0].path])
    return there[0]


def _miscounted(renaming: Renaming, old: str, new: str) -> list[Path]:
    return [path for path, texts in renaming.texts.items() if not names.only_renames(*texts, old, new)]


async def _left_over(scope: Scope, lookup: Lookup) -> str:
    if not (hits := await lookup.mentions()):
        return f"A search finds {lookup.name} nowhere else."
    alike: dict[tuple[Path, str], list[str]] = {}
    for hit in hits:
        alike.setdefault((hit.path, hit.excerpt), []).append(str(hit.line_number))
    lines = [f"{scope.workspace.label(path)}:{','.join(at)}:{text}" for (path, text), at in alike.items()]
    rest = [path for path, _ in alike][MAX_LEFT_SHOWN:]
    more = [f"[There are more, in {list_files(scope.workspace, rest)}]"] if rest else []
    head = f"{lookup.name} is left on these lines. Edit those that mean the same thing:"
    return "\n".join([head, *lines[:MAX_LEFT_SHOWN], *more])
