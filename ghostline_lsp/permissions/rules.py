"""Allow, ask and deny rules: `TOOL` or `TOOL(PATTERN)`, where the pattern is a path, a command or a host."""

import shlex
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from ghostline_lsp.permissions.intent import Effect
from ghostline_lsp.permissions.secrets import SECRET_FOLDERS, is_secret
from ghostline_lsp.permissions.shell import Words
from ghostline_lsp.settings.safety import RULE, Rules

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

FAMILIES: dict[str, Effect] = {"read_file": "read", "edit_file": "edit", "write_file": "edit"}
"""A path rule for one of these holds for every tool with that effect."""


class Rule:
    def __init__(self, text: str) -> None:
        form = RULE.fullmatch(text)
        self.text = text
        self.tool: str = form["tool"] if form else text
        self.pattern: str = (form["pattern"] or "") if form else ""

    def names(self, tool: str, effect: Effect) -> bool:
        return fnmatchcase(tool, self.tool) or (bool(self.pattern) and FAMILIES.get(self.tool) == effect)

    def matches_command(self, words: Words) -> bool:
        """`*` stands for any text, and a last ` *` also for none."""
        command, pattern = "\0".join(words), self._command_pattern
        return fnmatchcase(command, pattern) or fnmatchcase(command, pattern.removesuffix("\0*"))

    def matches_host(self, host: str) -> bool:
        return fnmatchcase(host.lower().rstrip("."), self.pattern.lower().replace("[", "[[]"))

    def matches_path(self, path: Path, roots: Sequence[Path], *, is_folder: bool = False) -> bool:
        """As a line of `.gitignore` in a root would. A pattern may also be an absolute path."""
        names = [path.relative_to(root).as_posix() for root in roots if path.is_relative_to(root)]
        if not names or self.pattern.startswith(("/", "~/")):
            names.append(path.relative_to(path.anchor).as_posix())
        return any(self._path_pattern.match_file(name + "/" * is_folder) for name in names)

    @property
    def names_a_file(self) -> bool:
        """Unlike `**` or `src/*`, which were not written with a secret in mind."""
        return bool(self.pattern.rpartition("/")[2].strip("*")) or any(
            part in SECRET_FOLDERS for part in self.pattern.split("/")
        )

    @cached_property
    def _command_pattern(self) -> str:
        try:
            words = shlex.split(self.pattern)
        except ValueError:
            words = self.pattern.split()
        return "\0".join(words).replace("[", "[[]").replace("?", "[?]")

    @cached_property
    def _path_pattern(self) -> "GitIgnoreSpec":
        from pathspec import GitIgnoreSpec

        pattern = self.pattern
        if pattern.startswith("~/"):
            home = Path.home().resolve()
            pattern = f"/{home.relative_to(home.anchor).as_posix()}{pattern[1:]}"
        if pattern.startswith("./"):
            pattern = pattern[1:]
        try:
            return GitIgnoreSpec.from_lines([pattern])
        except ValueError:  # a command's or a host's pattern, under a tool name with a wildcard
            return GitIgnoreSpec.from_lines([])


class RuleBook:
    """The rules of the settings, for one set of roots."""

    def __init__(self, rules: Rules, roots: tuple[Path, ...]) -> None:
        self.roots = roots
        self.allow = [Rule(text) for text in rules.allow]
        self.ask = [Rule(text) for text in rules.ask]
        self.deny = [Rule(text) for text in rules.deny]
        self._openers = [rule for rule in self.allow if rule.names_a_file]
        self._unreadable = _about_reading(self.deny)
        self._guarded = self._unreadable + _about_reading(self.ask)

    def denies_reading(self, path: Path, *, is_folder: bool = False) -> Rule | None:
        return self._first(self._unreadable, path, is_folder)

    def keeps_secret(self, path: Path, tool: str = "read_file", effect: Effect = "read") -> bool:
        """Whether the file is a secret that no allow rule opens to this tool."""
        if not is_secret(path):
            return False
        return not self._first((rule for rule in self._openers if rule.names(tool, effect)), path, False)

    def closes(self, path: Path, *, is_folder: bool = False) -> bool:
        """Whether the file is kept from whatever reads without naming it: a search, retrieval, a command."""
        if is_folder:
            secret = path.name in SECRET_FOLDERS and self.keeps_secret(path / "_")
        else:
            secret = self.keeps_secret(path)
        return secret or bool(self._guarded and self._first(self._guarded, path, is_folder))

    def _first(self, rules: Iterable[Rule], path: Path, is_folder: bool) -> Rule | None:
        return next(
            (rule for rule in rules if rule.matches_path(path, self.roots, is_folder=is_folder)), None
        )


@lru_cache(maxsize=8)
def rule_book(rules: Rules, roots: tuple[Path, ...]) -> RuleBook:
    return RuleBook(rules, roots)


def _about_reading(rules: list[Rule]) -> list[Rule]:
    return [rule for rule in rules if rule.pattern and rule.names("read_file", "read")]
