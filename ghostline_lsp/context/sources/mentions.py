"""`@name` in a request: how it is written, and what it means for files, folders, images and symbols."""

import asyncio
import os
import re
from collections.abc import Sequence

from ghostline_lsp.context.base import Query, Source
from ghostline_lsp.context.excerpts import file_excerpt, lines_of, may_show
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.messages import Attachment
from ghostline_lsp.search.search import Search
from ghostline_lsp.tools import images
from ghostline_lsp.tools.reading import list_folder

MAX_MENTIONS = 30
MAX_DEFINITIONS = 3
SYMBOL_SECONDS = 3.0

MENTION_START = r"""(?<![^\s(\[,])@"""
_MENTION = re.compile(MENTION_START + r'(?:"([^"\n]{1,1000})"|([^\s"]{1,1000}))')
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`", re.DOTALL)
_WITH_LINES = re.compile(r"(.+?)(?::(\d{1,9})(?:-(\d{1,9}))?)?")
_SYMBOL = re.compile(r"\w+(?:(?:\.|::)\w+)*")


def mentions_in(text: str, limit: int | None = MAX_MENTIONS) -> list[str]:
    """Addresses, and decorators in code spans, are not mentions. The sentence's punctuation is left off."""
    found = _MENTION.findall(_CODE.sub(" ", text))
    names = (quoted or bare.removesuffix("'s").rstrip(".,;:!?)]'") for quoted, bare in found)
    return list(dict.fromkeys(filter(None, names)))[:limit]


def spell_mention(name: str) -> str:
    return f"@{name}" if mentions_in(f"@{name}") == [name] else f'@"{name}"'


class Files(Source):
    """`@path`, `@path:10-20` and `@folder`."""

    async def mention(self, query: Query, name: str) -> Sequence[Attachment]:
        scope = query.scope
        if not (parts := _WITH_LINES.fullmatch(name)):
            return ()
        try:
            path = scope.workspace.resolve(parts[1])
        except GhostlineError:
            return ()
        is_folder = await asyncio.to_thread(os.path.isdir, path)
        if not is_folder and not await scope.workspace.exists(path):
            return ()
        if not scope.workspace.contains(path) and path.suffix.lower() in images.SUFFIXES:
            raise GhostlineError("It is outside the workspace. Send it with /image PATH PROMPT.")
        if not may_show(scope, path):
            raise GhostlineError("It is outside the workspace, holds secrets, or is denied by a rule.")
        label = scope.workspace.label(path)
        if is_folder:
            listing = await list_folder(scope, path, recursive=True)
            return [Attachment("folder", listing.result(empty="(empty)").text, label)]
        if path.suffix.lower() in images.SUFFIXES:
            return [Attachment("image", "", label, await images.read_image(scope, path))]
        if parts[2]:
            first, last = int(parts[2]), int(parts[3] or parts[2])
            text = lines_of((await scope.workspace.read(path)).text, first, last)
            return [Attachment("excerpt", text, f"{label}:{first}-{last}")]
        return [await file_excerpt(scope, path, query.tokens)]


class Symbols(Source):
    """`@name` and `@Class.method`."""

    async def mention(self, query: Query, name: str) -> Sequence[Attachment]:
        if not _SYMBOL.fullmatch(name):
            return ()
        workspace = query.scope.workspace
        found = await Search(workspace, query.scope.gate.may_read, SYMBOL_SECONDS).symbols(name)
        exact = [(path, symbol) for path, symbol in found if symbol.name == re.split("[.:]", name)[-1]]
        exact.sort(key=lambda pair: pair[0] != query.ask.path)
        return [
            Attachment(
                "symbol",
                lines_of((await workspace.read(path)).text, symbol.first_line, symbol.last_line),
                f"{workspace.label(path)}:{symbol.first_line}-{symbol.last_line}",
            )
            for path, symbol in exact[:MAX_DEFINITIONS]
        ]
