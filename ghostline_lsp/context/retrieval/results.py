"""What retrieval shows a model: passages, whole files, and a map of the repository."""

import asyncio
import heapq
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ghostline_lsp.context.excerpts import lines_of
from ghostline_lsp.context.retrieval.ranking import Closeness, rank_files
from ghostline_lsp.context.scope import ContextScope
from ghostline_lsp.context.tokens import fit, text_tokens
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.messages import Attachment

MAX_FILES = 8

Outline = tuple[str, float, str]
"""A file's path, its time of change, and what it defines."""


async def best_passages(
    scope: ContextScope, question: str, active: Path | None, tokens: int
) -> list[Attachment]:
    """The best passage of each of the best files."""
    found = []
    for file in await rank_files(scope, question, active, MAX_FILES):
        with suppress(GhostlineError):  # it went away just now
            first, last = file.passages[0].first_line, file.passages[0].last_line
            text = lines_of((await scope.workspace.read(file.path)).text, first, last)
            passage = Attachment("passage", text, f"{scope.workspace.label(file.path)}:{first}-{last}")
            found += fit([passage], max(tokens // 3, 100))
    return fit(found, tokens)


async def repository_map(
    scope: ContextScope, tokens: int, active: Path | None, first: Sequence[Path] = ()
) -> str:
    """A line for each file, with what it defines. Where they do not all fit, `first` and the closest win."""
    closeness, favoured = Closeness(active), {path.as_posix() for path in first}

    def priority(entry: Outline) -> tuple[bool, float]:
        path, modified, outline = entry
        return path in favoured, closeness(path, modified) + 0.1 * bool(outline) - 0.03 * path.count("/")

    best: list[Outline] = []
    total = 0
    async for page in scope.indexes.index.store.outlines():
        total += len(page)
        best = await asyncio.to_thread(heapq.nlargest, tokens, best + page, priority)
    return await asyncio.to_thread(_draw_map, scope, best, total, tokens)


def _draw_map(scope: ContextScope, best: list[Outline], total: int, tokens: int) -> str:
    lines: list[str] = []
    for name, _, outline in best:
        if scope.gate.may_read(path := Path(name)):
            line = scope.workspace.label(path) + (f": {outline}" if outline else "")
            if (tokens := tokens - text_tokens(line) - 1) < 10:
                return "\n".join([*sorted(lines), f"[{total - len(lines):,} more files]"])
            lines.append(line)
    return "\n".join(sorted(lines)) or "The workspace has no text files."
