"""Skills, and commands in Claude Code's form, which are skills that only the user starts."""

import functools
import os
from dataclasses import dataclass, replace
from pathlib import Path

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.extensions.files import File, Kind, Place
from ghostline_lsp.extensions.markdown.fields import MAX_FILE_BYTES, MAX_FILES, Fields
from ghostline_lsp.extensions.markdown.template import commands_in
from ghostline_lsp.locations import PROJECT_FOLDER
from ghostline_lsp.wording import one_line

MAX_COMMANDS = 20
UNSUPPORTED = ("model", "context", "agent", "hooks", "paths")


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    body: str
    path: Path
    """The real one."""
    folder: Path | None
    """The real folder, whose files belong to the skill. A command has none."""
    is_users_own: bool
    for_model: bool
    for_user: bool
    argument_hint: str
    argument_names: tuple[str, ...]
    allowed_tools: tuple[str, ...]
    """Rules for the calls that run unasked, until the end of the run that uses it."""
    unsupported: tuple[str, ...]
    trusted: bool = True

    @property
    def may_run_commands(self) -> bool:
        return self.trusted or self.is_users_own

    @property
    def menu_line(self) -> str:
        return one_line(f"{self.argument_hint} {self.description}", 120)


@functools.lru_cache(maxsize=2_048)  # they are read again at each request, and as the user types a slash
def parse_skill(file: File) -> Skill:
    fields, is_command = Fields(file.text), file.place in COMMANDS.places
    if not fields.body and not fields.description():
        raise GhostlineError("It is empty.")
    if len(commands_in(fields.body)) > MAX_COMMANDS:
        raise GhostlineError(f"It runs over {MAX_COMMANDS} commands. Put them in a script.")
    first_line = one_line(fields.body.partition("\n")[0].lstrip("# "), 120)
    return Skill(
        name="-".join(file.path.stem.split()) if is_command else fields.name(file.path.parent.name),
        description=fields.description("description", "when_to_use") or first_line,
        body=fields.body or fields.description(),
        path=Path(os.path.realpath(file.path)),
        folder=None if is_command else Path(os.path.realpath(file.path.parent)),
        is_users_own=file.place.is_users_own,
        for_model=not is_command and not fields.flag("disable-model-invocation"),
        for_user=fields.flag("user-invocable", default=True),
        argument_hint=fields.text("argument-hint"),
        argument_names=fields.words("arguments"),
        allowed_tools=fields.words("allowed-tools"),
        unsupported=tuple(key for key in UNSUPPORTED if key in fields),
    )


def _parse_command(file: File) -> Skill:
    """`git/commit.md` is `/git:commit`."""
    command = parse_skill(file)
    folders = file.path.parent.relative_to(file.owner / file.place.path).parts
    return replace(command, name=":".join([*("-".join(folder.split()) for folder in folders), command.name]))


def _powers(skill: Skill) -> str:
    powers = []
    if not skill.is_users_own and (commands := commands_in(skill.body)):
        powers.append(f"runs {', '.join(f'`{one_line(command, 60)}`' for command in commands)}")
    if skill.allowed_tools:
        powers.append(f"allows {', '.join(skill.allowed_tools)} unasked")
    return f"When it is used, it {' and '.join(powers)}." if powers else ""


def _describe(skill: Skill) -> str:
    return f"its {', '.join(skill.unsupported)} will be ignored" if skill.unsupported else ""


SKILLS: Kind[Skill] = Kind(
    "skill",
    (
        *(
            Place("repository", f"{folder}/skills", "*/SKILL.md")
            for folder in (PROJECT_FOLDER, ".agents", ".claude", ".cursor", ".github")
        ),
        Place("config", "skills", "*/SKILL.md"),
        *(Place("home", f"{folder}/skills", "*/SKILL.md") for folder in (".agents", ".claude")),
    ),
    parse_skill,
    powers=_powers,
    without_powers=lambda skill: replace(skill, trusted=False),
    name=lambda skill: skill.name,
    describe=_describe,
    max_files=MAX_FILES,
    max_bytes=MAX_FILE_BYTES,
)
COMMANDS: Kind[Skill] = replace(
    SKILLS,
    noun="command",
    places=(
        Place("repository", ".claude/commands", "**/*.md"),
        Place("repository", ".cursor/commands", "**/*.md"),
        Place("home", ".claude/commands", "**/*.md"),
    ),
    parse=_parse_command,
)
