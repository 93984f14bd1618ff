"""Which hooks there are: those of the settings, and of approved files."""

import json
import re
import shlex
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import ConfigDict, Field, ValidationError

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.extensions.files import File, Kind, Place
from ghostline_lsp.extensions.hooks.scripts import PROJECT_VARIABLE, named_scripts
from ghostline_lsp.locations import PROJECT_FOLDER
from ghostline_lsp.permissions.questions import headline, visible
from ghostline_lsp.settings.base import Section, first_problem
from ghostline_lsp.wording import counted

Event = Literal["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"]
EVENTS: tuple[Event, ...] = get_args(Event)
MAX_HOOKS = 200
FORM = 'Write them as {"PreToolUse": [{"matcher": "Bash", "hooks": [{"command": "…"}]}]}'
_Text = Annotated[str, Field(pattern=r"^[^\x00]*$")]
_PLAIN_MATCHER = re.compile(r"[\w|, -]*")


class _Entry(Section):
    model_config = ConfigDict(extra="ignore")

    matcher: str | None = None
    command: _Text = Field(min_length=1)
    args: tuple[_Text, ...] | None = None
    timeout: float | None = Field(None, gt=0)
    condition: str = Field("", alias="if")
    advisory: bool = Field(False, alias="async")


@dataclass(frozen=True)
class Hook:
    event: Event
    matcher: str
    command: str
    timeout: float | None
    condition: str
    """A rule, such as `Bash(git push *)`, that the call must match too."""
    advisory: bool
    """Its author does not expect it to be waited for, so it decides nothing."""
    source: str = field(compare=False)
    """The same hook in two files runs once."""

    @property
    def name(self) -> str:
        return f"{self.event} hook `{visible(headline(self.command))}`"

    @cached_property
    def scripts(self) -> list[Path]:
        return named_scripts(self.command)

    def matches(self, names: Iterable[str]) -> bool:
        if self.matcher in ("", "*") or self.event in ("UserPromptSubmit", "Stop"):
            return True
        if _PLAIN_MATCHER.fullmatch(self.matcher):
            return not set(re.split(r"[|, ]+", self.matcher)).isdisjoint(names)
        return any(re.search(self.matcher, name) for name in names)


@dataclass
class HookList:
    """The hooks of one file, or of the settings."""

    source: str
    written: object = None
    hooks: list[Hook] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    unsupported: list[str] = field(default_factory=list)
    """The events and types of hook that are only another agent's."""

    @classmethod
    def read(cls, written: object, source: str) -> "HookList":
        """A wrong entry is named, and the rest load."""
        listed = cls(source, written)
        if written and not isinstance(written, dict):
            listed._leave_out("", FORM)
        for event, groups in written.items() if isinstance(written, dict) else ():
            if event not in EVENTS:
                listed.unsupported += [event] if groups else []
                continue
            for group in groups if isinstance(groups, list) else [groups]:
                listed._add_group(event, group)
        if listed.hooks[MAX_HOOKS:]:
            del listed.hooks[MAX_HOOKS:]
            listed.problems.append(f"Only the first {MAX_HOOKS} hooks in {source} are used.")
        return listed

    @property
    def summary(self) -> str:
        others = f"; not supported: {', '.join(dict.fromkeys(self.unsupported))}" if self.unsupported else ""
        return counted(len(self.hooks), "hook") + others

    def _add_group(self, event: Event, group: Any) -> None:
        # A group of one can be written flat, which suits TOML.
        entries = group.get("hooks", [group]) if isinstance(group, dict) else None
        if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
            self._leave_out(event, FORM)
            return
        for entry in entries:
            if (kind := entry.get("type", "command")) != "command":
                self.unsupported.append(f"type {kind}")
                continue
            try:
                self.hooks.append(_hook(event, {"matcher": group.get("matcher")} | entry, self.source))
            except ValidationError as error:
                self._leave_out(event, first_problem(error))
            except re.error as error:
                self._leave_out(event, f"its matcher is no regular expression ({error})")

    def _leave_out(self, event: str, why: str) -> None:
        self.problems.append(f"A {f'{event} ' if event else ''}hook in {self.source} was left out: {why}.")


def _hook(event: Event, written: dict[str, Any], source: str) -> Hook:
    entry = _Entry.model_validate(written)
    if (matcher := (entry.matcher or "").strip()) != "*":
        re.compile(matcher)
    command = entry.command if entry.args is None else " ".join(map(_quoted, [entry.command, *entry.args]))
    return Hook(event, matcher, command, entry.timeout, entry.condition, entry.advisory, source)


def _quoted(word: str) -> str:
    """One word for the shell, in which only the project's folder is filled in."""
    pieces = word.split(f"${{{PROJECT_VARIABLE}}}")
    return f'"${PROJECT_VARIABLE}"'.join(shlex.quote(piece) if piece else "" for piece in pieces) or "''"


def _parse(file: File) -> HookList:
    source = str(file.path)
    if "hooks" not in file.text:  # any fault in it is another reader's to name
        return HookList(source)
    is_toml = file.path.suffix == ".toml"
    try:
        whole = tomllib.loads(file.text) if is_toml else json.loads(file.text)
    except (ValueError, RecursionError) as error:
        raise GhostlineError(f"It is not valid {'TOML' if is_toml else 'JSON'}: {error}.") from error
    if not isinstance(whole, dict) or whole.get("disableAllHooks"):
        return HookList(source)
    return HookList.read(whole.get("hooks"), source)


def _powers(listed: HookList) -> str:
    return f"Its hooks will run unasked, and can allow calls ({listed.summary})." if listed.hooks else ""


HOOKS = Kind(
    "list of hooks",
    (
        Place("home", ".claude/settings.json"),
        Place("project", ".claude/settings.json"),
        Place("project", ".claude/settings.local.json"),
        # Not read with the other settings, since its trust covers scripts too.
        Place("project", f"{PROJECT_FOLDER}/config.toml"),
    ),
    _parse,
    powers=_powers,
    part=lambda listed: json.dumps({"hooks": listed.written}, indent=2, ensure_ascii=False, default=str),
    scripts=lambda listed: [script for hook in listed.hooks for script in hook.scripts],
    describe=lambda listed: listed.summary,
)


def with_settings(written: object, files: list[HookList]) -> list[HookList]:
    """`written` is the `hooks` setting: the user's own, which needs no approval."""
    own = HookList.read(written, "the settings")
    if own.unsupported:  # here it is a slip, and no other agent's
        known = ", ".join(EVENTS)
        own.problems.append(f"The setting hooks takes commands for {known}, not {own.unsupported[0]}.")
    return [own, *files]
