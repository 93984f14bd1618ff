"""`@name` in a request: how it is written, and what it means for files, folders, images and symbols."""

import asyncio
import base64
import os
import re
from collections.abc import Sequence
from pathlib import Path

from ghostline_lsp.context.base import Query, Source
from ghostline_lsp.context.excerpts import file_excerpt, lines_of, may_show
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.messages import Attachment, Image
from ghostline_lsp.search.search import Search
from ghostline_lsp.tools.reading import list_folder
from ghostline_lsp.tools.scope import Scope

MAX_MENTIONS = 30
MAX_DEFINITIONS = 3
MAX_IMAGE_BYTES = 20_000_000
"""Five megabytes once it is encoded, which is the least that the services take."""
SYMBOL_SECONDS = 3.0

MENTION_START = r"""(?<![^\s(\[,])@"""
_MENTION = re.compile(MENTION_START + r'(?:"([^"\n]{1,1000})"|([^\s"]{1,1000}))')
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`", re.DOTALL)
_WITH_LINES = re.compile(r"(.+?)(?::(\d{1,9})(?:-(\d{1,9}))?)?")
_SYMBOL = re.compile(r"\w+(?:(?:\.|::)\w+)*")
_IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".gif", ".webp"}
_IMAGE_STARTS = {
    b"\x89PNG": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF8": "image/gif",
    b"RIFF": "image/webp",
}


def mentions_in(text: str) -> list[str]:
    """Addresses, and decorators in code spans, are not mentions. The sentence's punctuation is left off."""
    found = _MENTION.findall(_CODE.sub(" ", text))
    names = (quoted or bare.removesuffix("'s").rstrip(".,;:!?)]'") for quoted, bare in found)
    return list(dict.fromkeys(filter(None, names)))[:MAX_MENTIONS]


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
        if not may_show(scope, path):
            raise GhostlineError("It is outside the workspace, holds secrets, or is denied by a rule.")
        label = scope.workspace.label(path)
        if is_folder:
            listing = await list_folder(scope, path, recursive=True)
            return [Attachment("folder", listing.result(empty="(empty)").text, label)]
        if path.suffix.lower() in _IMAGE_SUFFIXES:
            return [await _image(scope, path)]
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


async def _image(scope: Scope, path: Path) -> Attachment:
    if not (model := await scope.model_info()).images:
        raise GhostlineError(f"{model.name} takes no images. Switch to a model that does.")
    return Attachment("image", "", scope.workspace.label(path), await asyncio.to_thread(_read_image, path))


def _read_image(path: Path) -> Image:
    if path.stat().st_size > MAX_IMAGE_BYTES:
        raise GhostlineError(f"It is over {MAX_IMAGE_BYTES / 1e6:g} MB. Scale it down.")
    content = path.read_bytes()
    for start, media_type in _IMAGE_STARTS.items():
        if content.startswith(start):
            return Image(media_type, base64.b64encode(content).decode())
    raise GhostlineError("It is not a PNG, JPEG, GIF or WebP image.")
