"""Decides whether a call runs, is asked about, or is refused. It asks no one and remembers nothing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ghostline_lsp.errors import Rejected
from ghostline_lsp.messages import Mode
from ghostline_lsp.permissions import programs
from ghostline_lsp.permissions.intent import Effect, Enclosure, Extra, Intent
from ghostline_lsp.permissions.protected import protected_part
from ghostline_lsp.permissions.rules import Rule, RuleBook
from ghostline_lsp.permissions.shell import UNREAD, Line, Words
from ghostline_lsp.permissions.tool_list import ToolList
from ghostline_lsp.settings import Settings
from ghostline_lsp.store.grants import Grant
from ghostline_lsp.workspace.paths import within

MAX_FOLDERS = 32
MAX_READ_CHARS = 2_000
"""Past these, a line is not searched for paths, and is asked."""
SANDBOXED_COMMANDS = Grant("every sandboxed command")
"""Not a rule: it covers what `auto` would run in the sandbox, and nothing else."""


@dataclass(frozen=True)
class Call:
    tool: str
    effect: Effect
    intent: Intent
    mode: Mode
    paths: tuple[Path, ...]
    """Real ones."""
    line: Line | None = None
    enclosure: Enclosure = "none"
    extras: frozenset[Extra] = frozenset()
    no_sandbox: str = ""
    """Why there is no sandbox, although one is wanted."""
    carried: tuple[tuple[Path, bool], ...] = ()
    """The guarded paths that a rename would move, each with whether it is a folder."""
    git_runs_programs: bool = False
    """The repository's settings name a program, which even `git status` may start."""
    lone_files: tuple[Path, ...] = ()
    """See `Workspace.lone_files`."""
    skill_folders: tuple[Path, ...] = ()
    """See `Workspace.skill_folders`."""

    @property
    def must_not_change(self) -> bool:
        return self.mode in ("ask", "plan")


@dataclass(frozen=True)
class Decision:
    ask: bool
    reason: str
    warn: bool = False
    """The prompt states the reason, as the user would not expect to be asked."""
    offers: tuple[Grant, ...] = ()
    """What the user may have remembered, so as not to be asked again."""
    read_only: bool = False
    before_review: bool = False
    """A diff alone would not tell the user what is unusual here."""
    offers_sandbox: bool = False
    """The user may allow `SANDBOXED_COMMANDS`."""


class Policy:
    def __init__(self, settings: Settings, book: RuleBook) -> None:
        self._approval = settings.approval
        self._book = book

    def decide(self, call: Call, grants: Sequence[Grant]) -> Decision:
        """Raises `Rejected` for what no answer can allow."""
        if call.intent.internal:
            return Decision(False, "it touches nothing")
        self._refuse_denied(call)
        unknown = self._parts_that_may_change(call)
        reads = call.effect == "read" or (unknown == [] and not call.extras - {"time"})
        if call.must_not_change and not reads:
            _refuse_change(call)
        read_only = reads or call.must_not_change
        if warning := self._unusual_place(call):
            return Decision(True, warning, warn=True, read_only=read_only, before_review=True)
        if call.intent.always_ask:
            return Decision(True, "it always asks")
        if warning := self._warning(call):
            return Decision(True, warning, warn=True, read_only=read_only)

        rules = [Rule(grant.rule) for grant in grants if call.extras <= grant.extras]
        rules = [
            rule
            for rule in rules + ([] if call.extras else self._book.allow)
            if rule.names(call.tool, call.effect)
        ]
        if call.line and self._approval == "all":
            unknown = self._parts_that_may_change(call, trust_reads=False)
        if covering := self._covering(rules, call, unknown):
            return Decision(False, f"the rule {', '.join(covering)}", read_only=read_only)
        if call.intent.hook_allows and not call.extras:
            return Decision(False, "a hook", read_only=read_only)
        if free := self._runs_unasked(call, reads):
            return Decision(False, free, read_only=read_only)
        plain = (
            self._approval == "write"
            and call.intent.process
            and call.enclosure == "sandbox"
            and not call.extras
        )
        if plain and SANDBOXED_COMMANDS in grants:
            return Decision(False, f"the user allowed {SANDBOXED_COMMANDS}", read_only=read_only)
        unknown = unknown and [part for part in unknown if not any(r.matches_command(part) for r in rules)]
        reason = f"no sandbox, as {call.no_sandbox}" if call.no_sandbox else f"approval is {self._approval}"
        return Decision(
            True, reason, bool(call.no_sandbox), _offers(call, unknown), read_only, offers_sandbox=plain
        )

    def refuse_unlisted(self, call: Call, tools: ToolList) -> None:
        """Raises `Rejected` for a call that a sub-agent's list of tools does not cover."""
        listed = [rule for rule in tools.allowed if rule.names(call.tool, call.effect)]
        parts = self._parts_that_may_change(call, trust_reads=False)
        if not self._covering(listed, call, parts) or self._restricting(tools.denied, call):
            raise Rejected(f"Your list of tools does not cover this call. It is: {tools}.")

    def _refuse_denied(self, call: Call) -> None:
        rule = self._restricting(self._book.deny, call)
        for path in call.paths:
            rule = rule or self._book.denies_reading(path, is_folder=path.is_dir())
        for path, is_folder in call.carried:
            rule = rule or self._book.denies_moving(path, is_folder=is_folder)
        if rule:
            raise Rejected(f"Denied by the user's rule {rule.text}. Do not try to reach it another way.")

    def _unusual_place(self, call: Call) -> str:
        paths = [path for path in call.paths if path not in call.lone_files]
        if call.effect == "read" or call.intent.process:
            paths = [path for path in paths if not any(within(path, each) for each in call.skill_folders)]
        if outside := [str(path) for path in paths if not self._contains(path)]:
            return f"outside the workspace: {', '.join(outside)}"
        for path in call.paths if call.effect == "edit" else ():
            if folder := protected_part(path, self._book.roots):
                return f"what is written in {folder} can run later, outside the sandbox"
        if call.carried:
            return f"it moves {call.carried[0][0]}, which is a secret or under an ask rule"
        return ""

    def _warning(self, call: Call) -> str:
        """Why the call is asked about whatever would allow it."""
        if rule := self._restricting(self._book.ask, call):
            return f"the rule {rule.text} asks"
        if call.intent.hook_asks:
            return call.intent.hook_asks
        if call.line and any(map(programs.is_destructive, call.line.suspects)):
            return "it can destroy work"
        if call.line and UNREAD in call.line.suspects:
            return "it is too long or too deeply nested to be checked"
        restrictions = self._book.deny + self._book.ask
        if (
            call.line
            and call.line.opaque
            and any(rule.names(call.tool, call.effect) for rule in restrictions)
        ):
            return "your rules cannot tell what it runs"
        return ""

    def _runs_unasked(self, call: Call, reads: bool) -> str:
        if self._approval == "all" or call.extras or call.effect == "network":
            return ""
        if reads:
            return "it only reads"
        if call.must_not_change:
            return "the sandbox is read-only"
        return "approval is auto" if self._approval == "auto" and not call.no_sandbox else ""

    def _restricting(self, rules: list[Rule], call: Call) -> Rule | None:
        """The first rule that touches any part of the call."""
        for rule in rules:
            if not rule.names(call.tool, call.effect):
                continue
            if call.line:
                touches = any(map(rule.matches_command, call.line.suspects))
            elif call.intent.host:
                touches = rule.matches_host(call.intent.host)
            else:
                touches = any(self._matches_path(rule, path) for path in call.paths)
            if touches or not rule.pattern:
                return rule
        return None

    def _covering(self, rules: list[Rule], call: Call, parts: list[Words] | None) -> list[str]:
        """The rules that between them allow every part of the call, if they do."""
        if whole := [rule.text for rule in rules if not rule.pattern]:
            return whole[:1]
        if call.line:
            matches = [[rule for rule in rules if rule.matches_command(part)] for part in parts or ()]
        elif call.intent.host:
            matches = [[rule for rule in rules if rule.matches_host(call.intent.host)]]
        elif call.intent.process:
            return []
        else:
            matches = [[rule for rule in rules if self._matches_path(rule, path)] for path in call.paths]
        return list(dict.fromkeys(found[0].text for found in matches)) if all(matches) else []

    def _parts_that_may_change(self, call: Call, *, trust_reads: bool = True) -> list[Words] | None:
        """A plain line's commands, less `cd` and those known to only read the workspace. Else None."""
        if not call.line or call.line.parts is None:
            return None
        # Any `cd` may fail or be skipped, so a later command may be in any of these.
        folders = set(call.paths[:1] or self._book.roots[:1])
        unknown = []
        for words in call.line.parts:
            if words[0] == "cd":
                if len(words) != 2 or re.search(r"^[-~]|[*?\[]|^$", words[1]) or len(folders) > MAX_FOLDERS:
                    return None
                if any(folder != folder.resolve() for folder in folders) and ".." in words[1]:
                    return None  # the shell would go back along the link, not up from its target
                folders |= {folder / words[1] for folder in folders}
                if not all(self._is_open(folder) for folder in folders):
                    return None
            elif (words[0] == "git" and call.git_runs_programs) or not (
                trust_reads and self._only_reads(words, folders, call.enclosure == "sandbox")
            ):
                unknown.append(words)
        return unknown

    def _only_reads(self, words: Words, folders: set[Path], sandboxed: bool) -> bool:
        if not programs.only_reads(words, sandboxed=sandboxed):
            return False
        if sum(map(len, words)) > MAX_READ_CHARS:
            return False
        if not sandboxed and any(re.search(r"[*?\[]", word) for word in words):
            return False
        # `--file=x` and `HEAD:x` name x.
        names = {name for word in programs.operands(words) for name in (word, re.split("[=:]", word)[-1])}
        return not any(name.startswith("~") for name in names) and all(
            self._is_open(folder / name) for name in names for folder in folders
        )

    def _is_open(self, path: Path) -> bool:
        try:
            real = path.resolve()
        except (OSError, RuntimeError):
            return False
        return self._contains(real) and not self._book.closes(real) and not self._book.closes(path)

    def _contains(self, path: Path) -> bool:
        return any(within(path, root) for root in self._book.roots)

    def _matches_path(self, rule: Rule, path: Path) -> bool:
        return bool(rule.pattern) and rule.matches_path(path, self._book.roots, is_folder=path.is_dir())


def _refuse_change(call: Call) -> None:
    if call.intent.process:
        if call.enclosure == "sandbox" and not call.extras - {"time"}:
            return
    elif call.effect == "network" and not call.intent.mutates:
        return
    raise Rejected(
        f"Mode {call.mode} changes nothing, and this call could. Read and search, then say what you would do."
    )


def _offers(call: Call, parts: list[Words] | None) -> tuple[Grant, ...]:
    if call.line:
        patterns = [programs.prefix_pattern(words) for words in parts or ()]
        rules = [f"{call.tool}({pattern})" for pattern in patterns] if all(patterns) else []
    else:
        rules = [f"{call.tool}({call.intent.host})" if call.intent.host else call.tool]
    return tuple(Grant(rule, call.extras) for rule in dict.fromkeys(rules))
