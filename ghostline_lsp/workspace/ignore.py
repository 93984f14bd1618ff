"""Ignore files, read as ripgrep reads them, so that both ways of walking find the same files."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

GIT_FILES = (".git/info/exclude", ".gitignore")
IGNORE_FILES = (*GIT_FILES, ".ignore", ".rgignore")
"""A later kind overrules an earlier one. Within a kind, the deeper file does."""


@dataclass(frozen=True)
class _IgnoreFile:
    name: str
    folder: str
    patterns: "GitIgnoreSpec"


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
        name = path.as_posix() + "/" * is_folder
        for file in self.files:
            if name.startswith(file.folder) and name != file.folder:
                verdict = file.patterns.check_file(name.removeprefix(file.folder)).include
                if verdict is not None:
                    return verdict
        return False


def _read(folder: Path, name: str) -> _IgnoreFile | None:
    try:
        lines = (folder / name).read_text("utf-8-sig", errors="replace").splitlines()
    except OSError:
        return None
    from pathspec import GitIgnoreSpec

    patterns = GitIgnoreSpec.from_lines(filter(_is_valid, lines))
    return _IgnoreFile(name, folder.as_posix().rstrip("/") + "/", patterns)


def _is_valid(line: str) -> bool:
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([line])
    except ValueError:
        return False
    return True
