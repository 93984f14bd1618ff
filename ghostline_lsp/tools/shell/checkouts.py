"""Finds the files that git changed by moving HEAD during a command, as a checkout or a pull does."""

import asyncio
import hashlib
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.search.git import Git
from ghostline_lsp.workspace.repository import territories


@dataclass(frozen=True)
class Checkout:
    message: str
    """From git's log of HEAD, such as `checkout: moving from main to other`."""
    blobs: Mapping[Path, str]
    """For each file that differs between the two commits, its hash in the old one."""

    def can_restore(self, path: Path, data: bytes | None) -> bool:
        """Whether the old commit has this version, so that no uncommitted work went with it."""
        blob = self.blobs[path]
        if data is None:
            return not blob.strip("0")
        algorithm = "sha1" if len(blob) == 40 else "sha256"
        versions = (data, data.replace(b"\r\n", b"\n"))
        return any(
            hashlib.new(algorithm, b"blob %d\0%s" % (len(each), each)).hexdigest() == blob
            for each in versions
        )


def reflog_lengths(roots: Sequence[Path]) -> dict[str, int]:
    """Blocking. By the top folder of each repository."""
    lengths = {}
    for top in territories(roots):
        with suppress(OSError):
            lengths[str(top)] = _reflog(top).stat().st_size
    return lengths


async def checkouts_since(lengths: Mapping[str, int]) -> list[Checkout]:
    found = []
    for top, length in lengths.items():
        with suppress(OSError, GhostlineError):
            if move := await asyncio.to_thread(_move_since, Path(top), length):
                old, new, message = move
                git = await Git.open(Path(top))
                fields = (await git.run("diff-tree", "-r", "-z", old, new, "--")).output.split(b"\0")
                # Each file is `:mode mode hash hash status`, and then its name.
                pairs = zip(fields[::2], fields[1::2], strict=False)
                blobs = {Path(top, os.fsdecode(name)): line.split()[2].decode() for line, name in pairs}
                found.append(Checkout(message, blobs))
    return found


def _move_since(top: Path, length: int) -> tuple[str, str, str] | None:
    """The commit before and after, and why. A new commit moves HEAD too, but changes no file."""
    with _reflog(top).open("rb") as file:
        file.seek(length)
        lines = file.read().decode(errors="replace").splitlines()
    entries = [(*line.split(" ")[:2], line.partition("\t")[2]) for line in lines if " " in line]
    entries = [entry for entry in entries if entry[0].isalnum() and entry[1].isalnum()]
    messages = [message for old, new, message in entries if old != new and not message.startswith("commit")]
    return (entries[0][0], entries[-1][1], messages[-1]) if messages else None


def _reflog(top: Path) -> Path:
    folder = top / ".git"
    if folder.is_file():  # a worktree or a submodule
        folder = top / os.fsdecode(folder.read_bytes()).removeprefix("gitdir:").strip()
    return folder / "logs" / "HEAD"
