"""Noticing commits, since committing a hunk keeps it."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.search.git import Git
from ghostline_lsp.text.encoding import decode
from ghostline_lsp.workspace import disk
from ghostline_lsp.workspace.repository import repository_top
from ghostline_lsp.workspace.stamps import Stamp, stamp


class Commits:
    def __init__(self) -> None:
        self._logs: dict[Path, Path] = {}
        """Each root's log of HEAD, which grows with every commit and checkout."""
        self._stamps: dict[Path, Stamp] = {}

    async def moved(self, root: Path) -> bool:
        """Whether HEAD may have moved since the last call. After the first, that starts no program."""
        if root not in self._logs:
            in_a_repository = disk.present(repository_top(root) / ".git")
            if not (name := in_a_repository and await _git(root, "rev-parse", "--git-path", "logs/HEAD")):
                return False
            self._logs[root] = root / os.fsdecode(name).strip()
        was, self._stamps[root] = self._stamps.get(root), stamp(self._logs[root])
        return self._stamps[root] != was

    async def texts(self, root: Path, paths: Iterable[Path], since: float) -> dict[Path, str | None]:
        """Of what has been committed since then, the text at HEAD. None for no text, or no folder."""
        log = [
            "log",
            f"--since=@{int(since)}",
            "--format=",
            "--name-only",
            "--no-renames",
            "--relative",
            "-z",
        ]
        log.append("--no-show-signature")  # which would start a program that the repository names
        names = set((await _git(root, *log) or b"").decode(errors="surrogateescape").split("\0"))
        folders = {folder.as_posix() for name in names for folder in Path(name).parents}
        found: dict[Path, str | None] = {}
        for path in paths:
            if (name := path.relative_to(root).as_posix()) in names:
                found[path] = None
                with suppress(GhostlineError):
                    if (data := await _git(root, "cat-file", "blob", f"HEAD:./{name}")) is not None:
                        found[path] = decode(data, name)[0]
            elif name in folders and await _git(root, "cat-file", "-e", f"HEAD:./{name}") is None:
                found[path] = None
        return found


async def _git(root: Path, *arguments: str) -> bytes | None:
    """None where there is no git or no repository."""
    with suppress(GhostlineError):
        finished = await (await Git.open(root)).run(*arguments)
        return finished.output if finished.succeeded else None
    return None
