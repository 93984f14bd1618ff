"""Retrieval as a context source, and as the eyes of a model that has no tools."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ghostline_lsp.context.base import Query, Source
from ghostline_lsp.context.excerpts import file_excerpt, may_show
from ghostline_lsp.context.retrieval.ranking import catch_up, rank_files
from ghostline_lsp.context.retrieval.results import best_passages, repository_map
from ghostline_lsp.context.tokens import attachment_tokens
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import Notice
from ghostline_lsp.messages import Attachment

MAP_TOKENS = 2_000
MAX_FILES = 6
LEAST_FILE_TOKENS = 150
PARTIAL = "The index is still being built, so the map leaves files out and does not count them."


class Retrieval(Source):
    async def gather(self, query: Query) -> Sequence[Attachment]:
        scope = query.scope
        if scope.settings.retrieval != "always":
            scope.indexes.index.update(scope)  # so that it is ready if the model searches
            return ()
        await catch_up(scope)
        return await best_passages(scope, query.ask.prompt, query.ask.path, query.tokens)

    async def mention(self, query: Query, name: str) -> Sequence[Attachment]:
        if name != "map":
            return ()
        is_current = await catch_up(query.scope)
        text = await repository_map(query.scope, min(MAP_TOKENS, query.tokens), query.ask.path)
        if not is_current:
            query.scope.emit(Notice(f"@map: {PARTIAL} /index waits for the rest.", "warning"))
            text += f"\n[{PARTIAL}]"
        return [Attachment("repository_map", text)]


async def relevant_files(query: Query, shown: Sequence[Attachment]) -> list[Attachment]:
    """A map, and the active and the best-ranked files that are not `shown` yet, each whole if it fits."""
    scope, ask, tokens = query.scope, query.ask, query.tokens - attachment_tokens(shown)
    is_current = await catch_up(scope)
    ranked = await rank_files(scope, ask.prompt, ask.path, MAX_FILES)
    lines: dict[Path, int] = {}
    if ask.path and may_show(scope, ask.path):
        lines[ask.path] = ask.selection.first_line if ask.selection else 0
    for file in ranked:
        lines.setdefault(file.path, file.passages[0].first_line - 1)
    outline = await repository_map(scope, min(MAP_TOKENS, tokens // 6), ask.path, list(lines))
    found = [Attachment("repository_map", outline if is_current else f"{outline}\n[{PARTIAL}]")]
    labels = {part.origin for part in shown if part.source == "file"}
    lines = {path: line for path, line in lines.items() if scope.workspace.label(path) not in labels}
    for position, (path, line) in enumerate(lines.items(), 1):
        room = tokens - attachment_tokens(found)
        if room >= LEAST_FILE_TOKENS:
            share = room if position == len(lines) else room * 2 // 3
            with suppress(GhostlineError):  # a new buffer, or a file that went away just now
                found.append(await file_excerpt(scope, path, share, around=line))
    return found
