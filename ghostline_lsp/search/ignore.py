"""Ignore files, read as ripgrep reads them, so that both ways of walking find the same files.

The pathspec package will not do: it judges a path with its folders, where git judges one entry at a time.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from ghostline_lsp.search.globs import from_the_top, glob_to_regex
from ghostline_lsp.workspace.paths import within

GIT_FILES = (".git/info/exclude", ".gitignore")
IGNORE_FILES = (*GIT_FILES, ".ignore", ".rgignore")
"""A later kind overrules an earlier one. Within a kind, the deeper file does."""


@dataclass(frozen=True)
class _Rule:
    pattern: re.Pattern[str]
    hides: bool
    folders_only: bool


@dataclass(frozen=True)
class _IgnoreFile:
    name: str
    folder: str
    rules: tuple[_Rule, ...]
    """The last line first."""


@dataclass(frozen=True)
class Ignored:
    """The rules in force in one folder. Reading them blocks."""

    files: tuple[_IgnoreFile, ...] = ()
    """The strongest first."""
    in_repository: bool = False

    @classmethod
    def above(cls, root: Path) -> "Ignored":
        """What a root inherits from the repository around it, unless that ignores the whole root."""
        if not any((folder / ".git").exists() for folder in (root, *root.parents)):
            return cls()
        rules = cls(in_repository=True)
        for folder in reversed(root.parents):
            rules = rules.entering(folder)
        visible = (root / ".git").exists() or not any(
            rules.hides(path, is_folder=True) for path in (root, *root.parents)
        )
        return rules if visible else cls()

    def entering(self, folder: Path) -> "Ignored":
        inherited = list(self.files)
        if self.in_repository and (folder / ".git").exists():
            inherited = [file for file in inherited if file.name not in GIT_FILES]
        own = [file for name in IGNORE_FILES if (file := _read(folder, name))]
        files = sorted([*own, *inherited], key=lambda file: -IGNORE_FILES.index(file.name))
        return Ignored(tuple(files), self.in_repository)

    def hides(self, path: Path, *, is_folder: bool) -> bool:
        if path.name == ".git":
            return True
        name = path.as_posix()
        for file in self.files:
            if name.startswith(file.folder):
                for rule in file.rules:
                    if (is_folder or not rule.folders_only) and rule.pattern.fullmatch(
                        name, len(file.folder)
                    ):
                        return rule.hides
        return False


class View:
    """What the ignore files leave of a root. Blocking; it reads those of each folder once."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._inside: dict[Path, Ignored | None] = {}

    def shows(self, file: Path) -> bool:
        return within(file, self._root) and self.rules_over(file, is_folder=False) is not None

    def rules_over(self, path: Path, *, is_folder: bool) -> Ignored | None:
        """The rules in force in the path's parent, or None if they hide the path."""
        if path == self._root:
            return Ignored.above(path)
        if (parent := path.parent) not in self._inside:
            inherited = self.rules_over(parent, is_folder=True)
            self._inside[parent] = inherited and inherited.entering(parent)
        rules = self._inside[parent]
        return None if rules is None or rules.hides(path, is_folder=is_folder) else rules


def _read(folder: Path, name: str) -> _IgnoreFile | None:
    try:
        lines = (folder / name).read_text("utf-8-sig", errors="replace").split("\n")
    except OSError:
        return None
    rules = tuple(filter(None, map(_parse, reversed(lines))))
    return _IgnoreFile(name, folder.as_posix().rstrip("/") + "/", rules)


def _parse(line: str) -> _Rule | None:
    line = line if line.endswith("\\ ") else line.rstrip()
    glob = line.removeprefix("!")
    if not glob.removesuffix("/") or line.startswith("#"):
        return None
    try:
        pattern = re.compile(glob_to_regex(from_the_top(glob)), re.DOTALL)
    except re.error:
        return None
    return _Rule(pattern, hides=not line.startswith("!"), folders_only=line.endswith("/"))
