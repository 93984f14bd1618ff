"""Allow, ask and deny rules: `TOOL` or `TOOL(PATTERN)`, where the pattern is a path, a command or a host."""

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from pathlib import Path

from ghostline_lsp.permissions.intent import Effect
from ghostline_lsp.permissions.secrets.files import SECRET_FOLDERS, is_secret
from ghostline_lsp.permissions.shell import Words
from ghostline_lsp.permissions.tool_names import our_rules
from ghostline_lsp.search import globs
from ghostline_lsp.settings.safety import RULE, Rules

FAMILIES: dict[str, Effect] = {"read_file": "read", "edit_file": "edit", "write_file": "edit"}
"""A path rule for one of these holds for every tool with that effect."""
HOST_TOOLS = ("fetch_page", "http_request", "web_search")


class Rule:
    def __init__(self, text: str, *, restricts: bool = False) -> None:
        form = RULE.fullmatch(text)
        self.text = text
        self.restricts = restricts
        """It is an ask or a deny rule."""
        self.tool: str = form["tool"] if form else text
        self.pattern: str = (form["pattern"] or "") if form else ""

    @cached_property
    def patterns(self) -> list[str]:
        """As written, and with braces expanded. Not in an allow rule, which would grant more than it did."""
        with suppress(re.error):
            if self.restricts:
                return list(dict.fromkeys([self.pattern, *globs.alternatives(self.pattern)]))
        return [self.pattern]

    def names(self, tool: str, effect: Effect) -> bool:
        return fnmatchcase(tool, self.tool) or (bool(self.pattern) and FAMILIES.get(self.tool) == effect)

    def matches_command(self, words: Words) -> bool:
        """`*` stands for any text, and a last ` *` also for none."""
        command = "\0".join(words)
        return any(
            fnmatchcase(command, pattern) or fnmatchcase(command, pattern.removesuffix("\0*"))
            for pattern in self._command_patterns
            # `make*` must not allow `make_x=1 rm file`.
            if self.restricts or "=" not in words[0] or pattern == "*" or "=" in pattern.partition("\0")[0]
        )

    def matches_host(self, host: str) -> bool:
        host = host.lower().rstrip(".")
        return any(fnmatchcase(host, pattern.lower().replace("[", "[[]")) for pattern in self.patterns)

    def matches_path(self, path: Path, roots: Sequence[Path], *, is_folder: bool = False) -> bool:
        """As a line of `.gitignore` in a root would. A pattern may also be an absolute path."""
        names = [path.relative_to(root).as_posix() for root in roots if path.is_relative_to(root)]
        if not names or self._may_be_absolute:
            names.append(path.relative_to(path.anchor).as_posix())
        ending = "/" if is_folder else ""
        return any(regex.fullmatch(name + ending) for regex in self.path_regexes for name in names)

    def places(self, roots: Sequence[Path]) -> Iterator[Path]:
        """Blocking. What may match, as far as it can be found without walking whole folders."""
        for pattern in map(_path_line, self.patterns):
            glob = globs.from_the_top(pattern).removesuffix("/**")
            glob = re.sub(r"\\(.)", r"[\1]", glob)
            if "**" in glob or not glob.strip("/."):
                continue
            # `/bin` or `/lib/*` most often means the project's folder, and commands need the system's.
            absolute = pattern.startswith("/") and re.match(r"[^*?[/]+/[^*?[/]", glob)
            for folder in (*roots, Path(roots[0].anchor)) if absolute else roots:
                with suppress(OSError, ValueError, NotImplementedError):
                    yield from folder.glob(glob)

    @property
    def names_a_file(self) -> bool:
        """Unlike `**` or `src/*`, which were not written with a secret in mind."""
        return bool(self.pattern.rpartition("/")[2].strip("*")) or any(
            part in SECRET_FOLDERS for part in self.pattern.split("/")
        )

    @cached_property
    def path_regexes(self) -> list[re.Pattern[str]]:
        """Empty if the pattern is no path, as a command's may be under a tool name with a wildcard."""
        regexes = []
        for line in map(_path_line, self.patterns):
            with suppress(re.error):
                if line.strip("/") and not line.startswith(("!", "#")) and not line.endswith("\\"):
                    regexes.append(re.compile(globs.line_to_regex(line), re.DOTALL))
        return regexes

    @cached_property
    def _may_be_absolute(self) -> bool:
        return any(pattern.startswith(("/", "~/")) for pattern in self.patterns)

    @cached_property
    def _command_patterns(self) -> list[str]:
        joined = ("\0".join(command_words(pattern)) for pattern in self.patterns)
        return [pattern.replace("[", "[[]").replace("?", "[?]") for pattern in joined]


class RuleBook:
    """The rules of the settings, for one set of roots."""

    def __init__(self, rules: Rules, roots: tuple[Path, ...]) -> None:
        self.roots = roots
        # Not translated: an allow rule in Claude Code's form has never granted anything, and must not start.
        self.allow = [Rule(text) for text in rules.allow]
        self.ask = [rule for text in rules.ask for rule in restrictions(text)]
        self.deny = [rule for text in rules.deny for rule in restrictions(text)]
        self._openers = [rule for rule in self.allow if rule.names_a_file]
        self._unreadable = _about_reading(self.deny)
        self._guarded = self._unreadable + _about_reading(self.ask)
        self._locking = [
            rule for rule in self.deny + self.ask if rule.pattern and rule.names("edit_file", "edit")
        ]

    def denies_reading(self, path: Path, *, is_folder: bool = False) -> Rule | None:
        return self._first(self._unreadable, path, is_folder)

    def denies_moving(self, path: Path, *, is_folder: bool) -> Rule | None:
        unwritable = [rule for rule in self._locking if rule in self.deny]
        return self._first(self._unreadable + unwritable, path, is_folder)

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

    @property
    def has_locks(self) -> bool:
        return bool(self._locking)

    def locks(self, path: Path, *, is_folder: bool = False) -> bool:
        """Whether an edit of it is denied or asked, so that a command may not write it either."""
        return bool(self._locking and self._first(self._locking, path, is_folder))

    def named_places(self) -> set[Path]:
        """Blocking. Paths that a rule may close or lock, in ignored folders and outside the roots too."""
        return {path for rule in self._guarded + self._locking for path in rule.places(self.roots)}

    def _first(self, rules: Iterable[Rule], path: Path, is_folder: bool) -> Rule | None:
        return next(
            (rule for rule in rules if rule.matches_path(path, self.roots, is_folder=is_folder)), None
        )


@lru_cache(maxsize=8)
def rule_book(rules: Rules, roots: tuple[Path, ...]) -> RuleBook:
    return RuleBook(rules, roots)


def restrictions(text: str) -> list[Rule]:
    """What an ask or deny rule stands for. It may be in Claude Code's form."""
    rules = [Rule(each, restricts=True) for each in our_rules(text)]
    for rule in rules:
        rule.text = text  # messages quote what the user wrote
    return rules


def anchored(text: str, folder: Path) -> list[str]:
    """Ask or deny rules that mean, from any root, what `text` means in the settings of `folder`."""
    return [rule for each in our_rules(text) for rule in _anchored(each, folder)]


def _anchored(text: str, folder: Path) -> list[str]:
    rule = Rule(text, restricts=True)
    if not rule.pattern or rule.tool in ("run_command", *HOST_TOOLS) or not rule.path_regexes:
        return [text]
    top = globs.escape(folder.relative_to(folder.anchor).as_posix())
    rules = [] if rule.tool in FAMILIES else [text]  # Another tool's pattern may not be a path.
    for pattern in rule.patterns:
        if pattern.startswith("~/") or (
            pattern.startswith("/") and Path("/", pattern.split("/")[1]).exists()
        ):
            rules.append(f"{rule.tool}({pattern})")
        if not pattern.startswith("~/"):
            ending = "/" if pattern.endswith("/") else ""
            rules.append(f"{rule.tool}(/{top}/{globs.from_the_top(_path_line(pattern))}{ending})")
    return rules


def command_words(pattern: str) -> list[str]:
    try:
        return shlex.split(pattern)
    except ValueError:
        return pattern.split()


def _path_line(pattern: str) -> str:
    """A rule's pattern as a line of `.gitignore`."""
    if pattern.startswith("~/"):
        home = Path.home().resolve()
        pattern = f"/{globs.escape(home.relative_to(home.anchor).as_posix())}{pattern[1:]}"
    pattern = pattern[1:] if pattern.startswith("./") else pattern
    return pattern if pattern.endswith("\\ ") else pattern.rstrip()


def _about_reading(rules: list[Rule]) -> list[Rule]:
    return [rule for rule in rules if rule.pattern and rule.names("read_file", "read")]
