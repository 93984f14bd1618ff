"""Which files a project has: those that no ignore file hides, on disk or only in a buffer."""

import asyncio
import heapq
import os
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ghostline_lsp.search.ignore import Ignored, View
from ghostline_lsp.search.programs import find_trusted, output_of

PLAIN_NAME = re.compile(r"[\w.-]*[\w-]", re.ASCII)
"""One that means the same as a glob."""
MAX_EXCLUSIONS = 300
LARGE_PROJECT_FILES = 5_000
"""From this many, looking at all of them is a wait that a user notices."""


class ProjectFile(NamedTuple):
    """Far cheaper to make than a Path, which counts at 100,000 files."""

    root: Path
    name: str
    """Relative to the root, with forward slashes."""

    @property
    def path(self) -> Path:
        return self.root / self.name


class Wanted(NamedTuple):
    """It only saves work: a file on disk that does not fit may be left out.

    With an `ending`, ignored files that have it may be let in, as ripgrep puts a glob above the ignore files.
    """

    patterns: Sequence[str] = ()
    """Ripgrep's, of which its text matches one."""
    folders: Sequence[str] = ()
    """The first parts of its name."""
    ending: str = ""
    """A glob for the last part."""


ANY_FILE = Wanted()


async def project_files(
    roots: Sequence[Path], buffers: Iterable[Path] = (), wanted: Wanted = ANY_FILE
) -> Iterator[ProjectFile]:
    """Root by root, sorted by name. Drawing from it blocks."""
    names = await file_names(roots, buffers, wanted)
    return (ProjectFile(root, name) for root in list(names) for name in in_order(names.pop(root)))


def in_order(items: list[str]) -> Iterator[str]:
    """Empties the list, the least first. One long sort would keep the event loop waiting."""
    heapq.heapify(items)
    while items:
        yield heapq.heappop(items)


async def file_names(
    roots: Sequence[Path], buffers: Iterable[Path] = (), wanted: Wanted = ANY_FILE
) -> dict[Path, list[str]]:
    """The same by root, in less memory."""
    listed = {root: await _ripgrep(root, wanted) for root in roots}
    return await asyncio.to_thread(_collect, listed, list(buffers))


def walk(folder: Path, rules: Ignored, *, recursive: bool = True) -> Iterator[os.DirEntry[str]]:
    """Blocking. Visible entries, the shallowest first, not through links. `rules` are the parent's."""
    waiting = deque([(folder, rules)])
    while waiting:
        folder, rules = waiting.popleft()
        try:
            rules = rules.entering(folder)
            with os.scandir(folder) as scan:
                entries = sorted(scan, key=lambda entry: entry.name)
        except OSError:
            continue
        for entry in entries:
            path, is_folder = folder / entry.name, entry.is_dir(follow_symlinks=False)
            if not rules.hides(path, is_folder=is_folder):
                yield entry
                if is_folder and recursive:
                    waiting.append((path, rules))


def _collect(listed: dict[Path, bytes | None], buffers: list[Path]) -> dict[Path, list[str]]:
    files = {}
    for root, output in listed.items():
        names = _walked_names(root) if output is None else _split_names(output)
        view = View(root)
        if unsaved := {path.relative_to(root).as_posix() for path in buffers if view.shows(path)}:
            names += unsaved.difference(names)
        # A root inside another lists its own files.
        inner = tuple(f"{other.relative_to(root).as_posix()}/" for other in listed if root in other.parents)
        files[root] = [name for name in names if not name.startswith(inner)] if inner else names
    return files


def _walked_names(root: Path) -> list[str]:
    start = len(str(root).rstrip(os.sep)) + 1
    entries = walk(root, Ignored.above(root))
    return [
        entry.path[start:].replace(os.sep, "/") for entry in entries if entry.is_file(follow_symlinks=False)
    ]


def _split_names(output: bytes) -> list[str]:
    """Each starts with `./` and ends with a NUL."""
    return os.fsdecode(output[2:-1]).split("\0./") if output else []


async def _ripgrep(root: Path, wanted: Wanted) -> bytes | None:
    """None when there is no ripgrep."""
    if (command := await asyncio.to_thread(_ripgrep_command, root, wanted)) is None:
        return None
    if wanted.patterns:
        search = ["--files-with-matches", "--crlf", *(f"--regexp={pattern}" for pattern in wanted.patterns)]
        found = await output_of([*command, *search, "."], root)
        if not found.errors:  # it has no look-around, for one
            return found.output
    found = await output_of([*command, "--files", "."], root)
    return None if found.errors else found.output


def _ripgrep_command(root: Path, wanted: Wanted) -> list[str] | None:
    if (program := find_trusted("rg")) is None:
        return None
    command = [program, "--no-config", "--no-messages", "--no-ignore-messages", "--no-ignore-global"]
    command += [f"--glob={wanted.ending}"] if wanted.ending else []  # a third faster than a `--type`
    command += ["--hidden", "--glob=!.git", "--null", "--path-separator=/"]
    if not Ignored.above(root).in_repository:
        command += ["--no-require-git", "--no-ignore-parent"]
    return command + [f"--glob=!/{name}" for name in islice(_beside(root, wanted.folders), MAX_EXCLUSIONS)]


def _beside(root: Path, folders: Sequence[str]) -> Iterator[str]:
    """What lies off the way down through `folders`. They may as well begin with the root's own name."""
    for depth, folder in enumerate(() if root.name in folders[:1] else folders):
        with suppress(OSError):
            for path in root.joinpath(*folders[:depth]).iterdir():
                if path.name != folder and PLAIN_NAME.fullmatch(path.name):
                    yield "/".join([*folders[:depth], path.name])
