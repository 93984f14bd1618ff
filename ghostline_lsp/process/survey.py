"""What lies in the folders that commands can write. A folder is listed again only when it has changed."""

import os
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from ghostline_lsp.permissions.protected import is_protected
from ghostline_lsp.permissions.rules import RuleBook
from ghostline_lsp.search.ignore import IGNORE_FILES, Ignored
from ghostline_lsp.workspace.repository import territories
from ghostline_lsp.workspace.stamps import Stamp, stamp

GENERATED_NAMES = frozenset({"node_modules", "__pycache__", "site-packages"})
GENERATED_MARKERS = frozenset({"pyvenv.cfg", "CACHEDIR.TAG"})
"""A folder that holds one of these is a virtual environment or a cache, and counts as ignored."""
IGNORED_DEPTH = 2
"""How far into ignored folders secrets are looked for."""
MAX_FILES = 250_000

Kind = Literal["file", "folder", "ignored", "ignored folder", "closed", "protected"]


class Folder(NamedTuple):
    stamp: Stamp
    files: frozenset[str]
    """The names of the project's own."""


@dataclass
class Survey:
    folders: dict[str, Folder] = field(default_factory=dict)
    """By path, as a string, since a Path costs more than a `stat`."""
    skipped: set[str] = field(default_factory=set)
    """All else that was seen, files and folders."""
    closed: list[Path] = field(default_factory=list)
    protected: list[Path] = field(default_factory=list)
    locked: list[Path] = field(default_factory=list)
    """What a rule keeps from being edited."""
    complete: bool = True


@dataclass
class _Listing:
    folder: Folder
    inherited: Ignored | None
    rules: Ignored | None
    """None inside an ignored folder."""
    ignore_files: dict[str, Stamp]
    kinds: dict[tuple[str, bool, bool], Kind]
    """Of all but the project's own files, by name and whether it is a folder or a file."""
    others: dict[Kind, list[str]]
    locked: list[str] = field(default_factory=list)


class Surveyor:
    """Blocking."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._book: RuleBook | None = None
        self._above: dict[Path, Ignored] = {}
        self._listings: dict[str, _Listing] = {}

    def survey(self, book: RuleBook) -> Survey:
        with self._lock:
            if book is not self._book:
                self._book, self._listings = book, {}
                self._above = {top: Ignored.above(top) for top in territories(book.roots)}
            survey, listings, files = Survey(), {}, 0
            waiting: list[tuple[str, Ignored | None, int]]
            waiting = [(str(top), rules, 0) for top, rules in self._above.items()]
            for folder, rules, depth in waiting:  # grows as it goes, so the shallowest come first
                if files > MAX_FILES:
                    survey.complete = False
                    break
                try:
                    listing = listings[folder] = self._list(folder, rules, book)
                except OSError as error:
                    survey.skipped.add(folder)
                    # A command could take the folder's permissions away, and the next give them back.
                    if isinstance(error, PermissionError):
                        survey.closed.append(Path(folder))
                    continue
                survey.locked += map(Path, listing.locked)
                survey.folders[folder] = listing.folder
                files += len(listing.folder.files)
                for kind, paths in listing.others.items():
                    if kind == "folder":
                        waiting += [(path, listing.rules, 0) for path in paths]
                    else:
                        survey.skipped.update(paths)
                    if kind == "ignored folder" and depth < IGNORED_DEPTH:
                        waiting += [(path, None, depth + 1) for path in paths]
                    elif kind == "closed":
                        survey.closed += map(Path, paths)
                    elif kind == "protected":
                        survey.protected += [Path(path).resolve() for path in paths]
            self._listings = listings
            return survey

    def _list(self, folder: str, inherited: Ignored | None, book: RuleBook) -> _Listing:
        now = stamp(folder)
        old = self._listings.get(folder)
        if old and (old.inherited is not inherited or _any_changed(old.ignore_files)):
            old = None
        if old and old.folder.stamp == now:
            return old
        with os.scandir(folder) as scan:
            entries = {entry.name: entry for entry in scan}
        if not os.access(folder, os.X_OK):
            raise PermissionError(folder)
        ignore_files = {
            entry.path: stamp(entry.path)
            for name, entry in entries.items()
            if name in IGNORE_FILES or name in GENERATED_MARKERS
        }
        generated = not GENERATED_MARKERS.isdisjoint(entries) and Path(folder) not in (
            *self._above,
            *book.roots,
        )
        known: dict[tuple[str, bool, bool], Kind]
        if old and old.ignore_files == ignore_files:
            rules, known = old.rules, old.kinds | {(name, False, True): "file" for name in old.folder.files}
        elif generated:
            rules, known = None, {}
        else:
            rules, known = inherited and inherited.entering(Path(folder)), {}
        listing = _Listing(Folder(now, frozenset()), inherited, rules, ignore_files, {}, {})
        if generated:
            listing.others["ignored"] = [folder]
        files = []
        for entry in entries.values():
            key = entry.name, entry.is_dir(follow_symlinks=False), entry.is_file(follow_symlinks=False)
            if (kind := known.get(key) or _kind(entry, rules, book)) == "file":
                files.append(entry.name)
            else:
                listing.kinds[key] = kind
                listing.others.setdefault(kind, []).append(entry.path)
            if book.has_locks and book.locks(Path(entry.path), is_folder=key[1]):
                listing.locked.append(entry.path)
        listing.folder = Folder(now, frozenset(files))
        return listing


def _any_changed(stamps: dict[str, Stamp]) -> bool:
    return any(stamp(path) != was for path, was in stamps.items())


def _kind(entry: os.DirEntry[str], rules: Ignored | None, book: RuleBook) -> Kind:
    path, is_folder = Path(entry.path), entry.is_dir(follow_symlinks=False)
    if is_protected(path.parent.name, entry.name):
        return "protected"
    if book.closes(path, is_folder=entry.is_dir()):
        return "closed"
    if entry.name in GENERATED_NAMES or not (is_folder or entry.is_file(follow_symlinks=False)):
        return "ignored"
    if rules is None or rules.hides(path, is_folder=is_folder):
        return "ignored folder" if is_folder else "ignored"
    return "folder" if is_folder else "file"
