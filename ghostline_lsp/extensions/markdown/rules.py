"""Instructions that hold always or for some files, as Claude Code, Cursor and Copilot keep them."""

import functools
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.extensions.files import File, Kind, Place
from ghostline_lsp.extensions.markdown.fields import MAX_FILE_BYTES, MAX_FILES, Fields
from ghostline_lsp.locations import PROJECT_FOLDER
from ghostline_lsp.search.globs import alternatives, line_to_regex
from ghostline_lsp.workspace.paths import within


@dataclass(frozen=True)
class ScopedRule:
    text: str
    path: Path
    """The real one."""
    folder: Path | None
    """Where its globs start. For the user's own, that is any workspace folder."""
    always: bool
    globs: tuple[str, ...]
    description: str
    """With no globs, the model chooses by this whether to read the rule."""

    def covers(self, path: Path, roots: Sequence[Path]) -> bool:
        """As in `.gitignore`, the last glob that matches decides, and one with `!` excludes."""
        folders = [self.folder] if self.folder else roots
        names = [path.relative_to(folder).as_posix() for folder in folders if within(path, folder)]
        matching = [glob for glob in self.globs if any(map(_regex(glob).fullmatch, names))]
        return bool(matching) and not matching[-1].startswith("!")


@functools.lru_cache(maxsize=2_048)
def parse_rule(file: File) -> ScopedRule:
    fields = Fields(file.text)
    globs = (*fields.globs("paths"), *fields.globs("globs"), *fields.globs("applyTo"))
    for glob in globs:
        try:
            _regex(glob)
        except re.error as error:
            raise GhostlineError(f"Its pattern {glob[:80]} cannot be used: {error}.") from error
    # Without globs, Claude Code's rules hold always, and those of Cursor and Copilot only on request.
    on_request = file.path.name.endswith((".mdc", ".instructions.md")) or "alwaysApply" in fields
    always = fields.flag("alwaysApply") or globs == ("**",) or not (globs or on_request)
    folder = None if file.place.is_users_own else file.owner
    real = Path(os.path.realpath(file.path))
    return ScopedRule(fields.body, real, folder, always, globs, fields.description())


@functools.lru_cache(maxsize=4_096)
def _regex(glob: str) -> re.Pattern[str]:
    return re.compile("|".join(map(line_to_regex, alternatives(glob.removeprefix("!")))), re.DOTALL)


def _describe(rule: ScopedRule) -> str:
    if rule.always:
        return ""
    if rule.globs:
        return f"for {', '.join(rule.globs)}"
    return "when the model asks for it" if rule.description else "when you mention it"


RULES = Kind(
    "rule",
    (
        Place("home", ".claude/rules", "**/*.md"),
        Place("repository", f"{PROJECT_FOLDER}/rules", "**/*.md"),
        Place("repository", ".claude/rules", "**/*.md"),
        Place("repository", ".cursor/rules", "**/*.mdc"),
        Place("repository", ".cursor/rules", "**/*.md"),
        Place("repository", ".cursorrules"),
        Place("repository", ".github/copilot-instructions.md"),
        Place("repository", ".github/instructions", "**/*.instructions.md"),
    ),
    parse_rule,
    describe=_describe,
    max_files=MAX_FILES,
    max_bytes=MAX_FILE_BYTES,
)
