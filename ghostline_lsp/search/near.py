"""The real paths that a wrong one may have been meant for."""

import asyncio
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from ghostline_lsp.search.files import ProjectFile, project_files
from ghostline_lsp.workspace.workspace import Workspace

MAX_SUGGESTIONS = 3
LISTING_SECONDS = 3.0
LEAST_SIMILARITY = 80
"""Out of 100. It lets in a letter that is wrong, or another suffix."""


async def near_paths(workspace: Workspace, wrong: Path, may_read: Callable[[Path], bool]) -> list[Path]:
    """The likeliest first."""
    if not workspace.contains(wrong):
        return []
    files: Iterable[ProjectFile] = ()
    with suppress(TimeoutError):
        async with asyncio.timeout(LISTING_SECONDS):
            files = await project_files(workspace.roots, await workspace.overlays())
    found = await asyncio.to_thread(_ranked, wrong, files)
    return [path for path in found if workspace.contains(path) and may_read(path)][:MAX_SUGGESTIONS]


def _ranked(wrong: Path, files: Iterable[ProjectFile]) -> list[Path]:
    from rapidfuzz import fuzz, process

    names = {f"{file.root.as_posix()}/{file.name}" for file in files}
    names |= {name.rpartition("/")[0] for name in names}
    with suppress(OSError):  # Its neighbours count even if they are ignored.
        names.update(path.as_posix() for path in wrong.parent.iterdir())
    whole, last = _folded(wrong.as_posix()), _folded(wrong.name)
    by_last_part: dict[str, list[str]] = {}
    for name in sorted(names - {wrong.as_posix()}):
        by_last_part.setdefault(_folded(name.rpartition("/")[2]), []).append(name)
    similar = process.extract(last, list(by_last_part), scorer=fuzz.ratio, score_cutoff=LEAST_SIMILARITY)
    stem = last.rpartition(".")[0] or last
    parts = {part for part, _, _ in similar} | {part for part in by_last_part if part.startswith(f"{stem}.")}
    candidates = [name for part in sorted(parts) for name in by_last_part[part]]
    same = [name for name in candidates if _folded(name) == whole]
    return list(
        map(Path, same or sorted(candidates, key=lambda name: -fuzz.ratio(whole, _folded(name)))[:20])
    )


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
