"""Finding, parsing and vetting the files that users write. discovery.py lists the kinds of them."""

import asyncio
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, Literal, TypeVar

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.extensions.approval import Guarded, script_text
from ghostline_lsp.locations import config_folder
from ghostline_lsp.permissions.secrets.files import is_secret_name
from ghostline_lsp.workspace.paths import within
from ghostline_lsp.workspace.repository import folders_above, repository_top
from ghostline_lsp.workspace.workspace import Workspace

T = TypeVar("T")

MAX_BYTES = 1 << 20
MAX_DEPTH = 6
"""Of the folders that `**/` stands for."""


@dataclass(frozen=True)
class Place:
    base: Literal["project", "repository", "config", "home"]
    """`repository` is each workspace folder, and those above it up to its repository's top."""
    path: str
    """A folder under `base`. With no pattern, a single file."""
    pattern: str = ""
    """A glob for the files in the folder, such as `*.md`, `*/SKILL.md` or `**/*.md`."""

    @property
    def is_users_own(self) -> bool:
        return self.base in ("config", "home")


@dataclass(frozen=True)
class File:
    path: Path
    """Where it was found, before any link is followed."""
    text: str
    """As the user sees it, unsaved changes included."""
    place: Place
    owner: Path
    """The folder that the place starts at."""


@dataclass(frozen=True)
class Kind(Generic[T]):
    noun: str
    """What a message calls one, as in: The tool in a.py was left out."""
    places: tuple[Place, ...]
    parse: Callable[[File], T]
    """Runs on a thread, and never runs the file. Raises `GhostlineError` to say what is wrong with it."""
    powers: Callable[[T], str] = lambda _: ""
    """What approving the file allows, in a sentence. A file with no powers needs no approval."""
    part: Callable[[T], str] | None = None
    """The text that is shown and approved, for a file that holds other things too."""
    scripts: Callable[[T], Iterable[Path]] = lambda _: ()
    """Files that are shown and approved with it. A relative path starts at the project; one may be absent."""
    without_powers: Callable[[T], T] | None = None
    """If given, this much of an item is used while it awaits approval."""
    name: Callable[[T], str] | None = None
    """If given, an item hides those of the same name in later places."""
    describe: Callable[[T], str] = lambda _: ""
    """A few words for /context."""
    max_files: int = 2_000
    """In each place."""
    max_bytes: int = MAX_BYTES


@dataclass
class Found(Generic[T]):
    items: list[T] = field(default_factory=list)
    """Those that are ready for use."""
    problems: list[str] = field(default_factory=list)
    """What was left out and why, for the user."""
    waiting: list[Guarded] = field(default_factory=list)
    """The files that are not used until the user approves them."""
    limited: list[Guarded] = field(default_factory=list)
    """Those that are used without their powers until then."""
    approved: list[Guarded] = field(default_factory=list)
    """Those that needed approval, and have it."""
    paths: list[Path] = field(default_factory=list)
    """The file of each item, where they come from files."""
    hidden: list[Path] = field(default_factory=list)
    """The files whose names an earlier one has taken."""


async def discover(kind: Kind[T], workspace: Workspace, folders: list[Path] | None = None) -> Found[T]:
    """Every file of a kind, in a stable order. A broken one is named, and the rest load.

    With `folders`, it looks in those alone, as if they were the repository's.
    """
    found: Found[T] = Found()
    seen: set[Path] = set()
    owners = _owners(workspace) if folders is None else {"repository": folders}
    for place in kind.places:
        for owner in owners.get(place.base, ()):
            paths = await _paths(owner / place.path, place.pattern, workspace)
            if len(paths) > kind.max_files:
                found.problems.append(
                    f"Only the first {kind.max_files:,} files in {owner / place.path} are read. "
                    "Move out those that you do not use."
                )
            for path, real in list(paths.items())[: kind.max_files]:
                if path in seen:  # the project is the home folder
                    continue
                seen.add(path)
                try:
                    if (text := await _read(path, real, kind.max_bytes, workspace)) is not None:
                        await _add(found, kind, File(path, text, place, owner), real, workspace)
                except GhostlineError as error:
                    found.problems.append(f"The {kind.noun} in {path} was left out. {error}")
    if kind.name:
        first: dict[str, int] = {}
        for index, item in enumerate(found.items):
            first.setdefault(kind.name(item), index)
        kept = [first[name] for name in sorted(first)]
        found.hidden = [
            path for at, path in enumerate(found.paths) if first[kind.name(found.items[at])] != at
        ]
        found.items, found.paths = [found.items[at] for at in kept], [found.paths[at] for at in kept]
    return found


def _owners(workspace: Workspace) -> dict[str, list[Path]]:
    """The folders that each base stands for, the nearest first."""
    repository = (each for root in workspace.roots for each in (root, *reversed(folders_above(root))))
    return {
        "project": [workspace.root],
        "repository": list(dict.fromkeys(repository)),
        "config": [config_folder()],
        "home": [Path.home()],
    }


async def read_within_limit(path: Path, workspace: Workspace, max_bytes: int = MAX_BYTES) -> str | None:
    """None if there is no such file. One that is too large is refused unread."""
    if _size(path) <= max_bytes:
        if (document := await workspace.find(path)) is None:
            return None
        if len(document.text) <= max_bytes:
            return document.text
    raise GhostlineError(f"It is over the limit of {max_bytes // 1024:,} KB. Shorten it.")


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0


async def _read(path: Path, real: Path, max_bytes: int, workspace: Workspace) -> str | None:
    text = await read_within_limit(real, workspace, max_bytes)
    if text is None and await asyncio.to_thread(path.is_symlink):
        raise GhostlineError("It links to a file that does not exist.")
    return text


async def _add(found: Found[T], kind: Kind[T], file: File, real: Path, workspace: Workspace) -> None:
    item = await asyncio.to_thread(kind.parse, file)
    guarded = await _guarded(kind, item, file, workspace)
    if guarded and await guarded.is_approved(workspace.database):
        found.approved.append(guarded)
    elif guarded and not kind.without_powers:
        found.waiting.append(guarded)
        return
    else:
        # Nobody has looked at it, and a cloned project could use a link to send any file to the model.
        if not file.place.is_users_own and not within(real, repository_top(file.owner)):
            raise GhostlineError("It links to a file outside the project. Copy that file here instead.")
        if is_secret_name(real.name) and real.name != file.path.name:
            raise GhostlineError("It links to a file that may hold secrets.")
        if guarded and kind.without_powers:
            found.limited.append(guarded)
            item = kind.without_powers(item)
    found.items.append(item)
    found.paths.append(file.path)


async def _guarded(kind: Kind[T], item: T, file: File, workspace: Workspace) -> Guarded | None:
    if not (powers := kind.powers(item)):
        return None
    text = kind.part(item) if kind.part else file.text
    for script in dict.fromkeys(kind.scripts(item)):
        text += await script_text(script, workspace)
    name = file.path.relative_to(file.owner).as_posix()
    return Guarded.of_text(file.owner, name, text, powers, kind.noun if kind.part else "")


async def _paths(target: Path, pattern: str, workspace: Workspace) -> dict[Path, Path]:
    """Each file's real path, by the path at which it was found. Buffers not yet on disk count too."""
    open_paths = workspace.editor.open_paths()
    # Most places do not exist, and this saves them the trip to a thread.
    if not os.access(target, os.F_OK) and not any(within(path, target) for path in open_paths):
        return {}
    return await asyncio.to_thread(_list, target, pattern, open_paths)


def _list(target: Path, pattern: str, open_paths: list[Path]) -> dict[Path, Path]:
    if not pattern:
        return _real_files([target])
    real = _real(target)
    opened = [target / path.relative_to(real) for path in open_paths if path.is_relative_to(real)]
    paths: set[Path] = set()
    # `**` is spelled out, because `glob` would not follow it into linked folders.
    for depth in range(MAX_DEPTH if pattern.startswith("**/") else 1):
        glob = "*/" * depth + pattern.removeprefix("**/")
        length = len((target / glob).parts)
        paths.update(
            target.glob(glob), (each for each in opened if len(each.parts) == length and each.match(glob))
        )
    return _real_files(paths)


def _real_files(paths: Iterable[Path]) -> dict[Path, Path]:
    """Without what only looks like such a file: a folder, Emacs's lock, or the attributes that macOS adds."""
    files = (path for path in paths if not (path.name.startswith((".#", "._")) or os.path.isdir(path)))  # noqa: PTH112
    return {path: _real(path) for path in sorted(files)}


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # unlike Path.resolve, it does not raise for a loop of links
