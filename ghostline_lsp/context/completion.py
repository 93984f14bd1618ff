"""Completion of the mention that the user is typing."""

import asyncio
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal

from ghostline_lsp.context.sources.extensions import extra_mentions
from ghostline_lsp.context.sources.mentions import MENTION_START, spell_mention
from ghostline_lsp.extensions.mcp.pool import Pool
from ghostline_lsp.search.files import ProjectFile, project_files
from ghostline_lsp.search.search import Search
from ghostline_lsp.workspace.workspace import Workspace

Kind = Literal["file", "folder", "symbol", "keyword", "command"]

MAX_PATHS = 40
MAX_SYMBOLS = 20
SYMBOL_SECONDS = 0.3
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


async def complete(
    workspace: Workspace, may_read: Callable[[Path], bool], line: str, mcp: Pool | None = None
) -> list[Completion]:
    """`line` ends at the cursor. The best come first, and the list is cut, so ask again as the user types."""
    if not (typing := _TYPING.search(line)):
        return []
    typed = typing[1] or typing[2] or ""
    keywords = {**KEYWORDS, **(extra_mentions(mcp) if mcp else {})}
    found: list[tuple[str, Kind, str]] = [
        (name, "keyword", detail) for name, detail in keywords.items() if typed.lower() in name.lower()
    ]
    files = await project_files(workspace.roots, await workspace.overlays())
    paths = _paths(workspace, may_read, files, typed.lower(), workspace.editor.open_paths())
    found += await asyncio.to_thread(list, islice(paths, MAX_PATHS))
    if _SYMBOL_START.fullmatch(typed):
        for path, symbol in (await Search(workspace, may_read, SYMBOL_SECONDS).symbols(typed))[:MAX_SYMBOLS]:
            found.append((symbol.full_name, "symbol", f"{symbol.kind} in {workspace.label(path)}"))
    return [
        Completion(name, spell_mention(name), typing.start(), kind, detail) for name, kind, detail in found
    ]


def _paths(
    workspace: Workspace,
    may_read: Callable[[Path], bool],
    files: list[ProjectFile],
    typed: str,
    open_paths: list[Path],
) -> Iterator[tuple[str, Kind, str]]:
    # Asking the workspace for 100,000 labels would be slow, and all of a root's begin alike.
    prefixes = {root: workspace.label(root / "@").removesuffix("@") for root in workspace.roots}
    names = [prefixes[file.root] + file.name for file in files]
    folders = {name.rpartition("/")[0] for name in names}
    for folder in list(folders):
        while folder := folder.rpartition("/")[0]:
            folders.add(folder)
    names += [f"{folder}/" for folder in folders if folder]
    opened = set(map(workspace.label, open_paths))

    def rank(name: str) -> tuple[bool, bool, int, str]:
        path = name.lower().rstrip("/")
        begins = name.lower().startswith(typed) or path.rpartition("/")[2].startswith(typed)
        return not begins, name not in opened, path.count("/"), path

    for name in sorted((name for name in names if typed in name.lower()), key=rank):
        if may_read(workspace.resolve(name)):
            yield name, "folder" if name.endswith("/") else "file", ""
