"""Finding, parsing and vetting the files that users write. discovery.py lists the kinds of them."""

import asyncio
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, Literal, TypeVar

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.extensions.approval import Guarded
from ghostline_lsp.locations import config_folder
from ghostline_lsp.workspace.workspace import Workspace

T = TypeVar("T")


@dataclass(frozen=True)
class Place:
    base: Literal["project", "config", "home"]
    path: str
    """A folder under `base`. With no pattern, a single file."""
    pattern: str = ""
    """A glob for the files in the folder, such as `*.md` or `*/SKILL.md`."""

    def owner(self, root: Path) -> Path:
        return root if self.base == "project" else config_folder() if self.base == "config" else Path.home()


@dataclass(frozen=True)
class File:
    path: Path
    """Where it was found, before any link is followed."""
    text: str
    """As the user sees it, unsaved changes included."""


@dataclass(frozen=True)
class Kind(Generic[T]):
    noun: str
    """What a message calls one, as in: The tool in a.py was left out."""
    places: tuple[Place, ...]
    parse: Callable[[File], T]
    """Runs on a thread, and never runs the file. Raises `GhostlineError` to say what is wrong with it."""
    powers: Callable[[T], str] = lambda _: ""
    """What approving the file allows, in a sentence. A file with no powers needs no approval."""
    name: Callable[[T], str] | None = None
    """If given, an item hides those of the same name in later places."""
    max_files: int = 2_000
    """In each place."""


@dataclass
class Found(Generic[T]):
    items: list[T] = field(default_factory=list)
    """Those that are ready for use."""
    problems: list[str] = field(default_factory=list)
    """What was left out and why, for the user."""
    waiting: list[Guarded] = field(default_factory=list)
    """The files that need the user's approval."""
    approved: list[Guarded] = field(default_factory=list)
    """Those that needed it, and have it."""


async def discover(kind: Kind[T], workspace: Workspace) -> Found[T]:
    """Every file of a kind, in a stable order. A broken one is named, and the rest load."""
    found: Found[T] = Found()
    for place in kind.places:
        owner = place.owner(workspace.root)
        paths = await _paths(owner / place.path, place.pattern, workspace)
        if len(paths) > kind.max_files:
            found.problems.append(f"Only the first {kind.max_files} files in {owner / place.path} are read.")
        for path, real in list(paths.items())[: kind.max_files]:
            try:
                await _add(found, kind, place, path, real, workspace)
            except GhostlineError as error:
                found.problems.append(f"The {kind.noun} in {path} was left out. {error}")
    if kind.name:
        first: dict[str, T] = {}
        for item in found.items:
            first.setdefault(kind.name(item), item)
        found.items = [first[name] for name in sorted(first)]
    return found


async def _add(
    found: Found[T], kind: Kind[T], place: Place, path: Path, real: Path, workspace: Workspace
) -> None:
    if (document := await workspace.find(real)) is None:
        is_emacs_lock = path.name.startswith(".#")
        if not is_emacs_lock and await asyncio.to_thread(path.is_symlink):
            raise GhostlineError("It links to a file that does not exist.")
        return
    item = await asyncio.to_thread(kind.parse, File(path, document.text))
    owner = place.owner(workspace.root)
    if powers := kind.powers(item):
        guarded = Guarded.of_text(owner, path.relative_to(owner).as_posix(), document.text, powers)
        if not await guarded.is_approved(workspace.database):
            found.waiting.append(guarded)
            return
        found.approved.append(guarded)
    elif place.base == "project" and not real.is_relative_to(owner):
        # Nobody has looked at it, and a cloned project could use a link to send any file to the model.
        raise GhostlineError("It links to a file outside the project. Copy that file here instead.")
    found.items.append(item)


async def _paths(target: Path, pattern: str, workspace: Workspace) -> dict[Path, Path]:
    """Each file's real path, by the path at which it was found. Buffers not yet on disk count too."""
    open_paths = workspace.editor.open_paths()
    # Most places do not exist, and this saves them the trip to a thread.
    if not os.access(target, os.F_OK) and not any(path.is_relative_to(target) for path in open_paths):
        return {}
    return await asyncio.to_thread(_list, target, pattern, open_paths)


def _list(target: Path, pattern: str, open_paths: list[Path]) -> dict[Path, Path]:
    paths = {target}
    if pattern:
        real = _real(target)
        opened = (target / path.relative_to(real) for path in open_paths if path.is_relative_to(real))
        depth = len((target / pattern).parts)
        paths = {
            *target.glob(pattern),
            *(path for path in opened if len(path.parts) == depth and path.match(pattern)),
        }
    return {path: _real(path) for path in sorted(paths)}


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # unlike Path.resolve, it does not raise for a loop of links
