"""Users' own prompts: Markdown files that appear as slash commands and code actions."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.locations import PROJECT_FOLDER, config_folder
from ghostline_lsp.text.lines import with_lf
from ghostline_lsp.workspace.disk import read_text

log = logging.getLogger(__name__)

PLACEHOLDER = "$ARGUMENTS"
_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?\n)---[ \t]*(?:\n|\Z)", re.DOTALL)
_DESCRIPTION = re.compile(r"^description:(.*)", re.MULTILINE)


@dataclass(frozen=True)
class UserPrompt:
    name: str
    description: str
    text: str


def user_prompts(root: Path) -> list[UserPrompt]:
    """Blocking. Where a name is in both folders, the user's own file wins over the project's."""
    project = [path for path in _files(root / PROJECT_FOLDER) if path.resolve().is_relative_to(root)]
    prompts = {}
    for path in [*project, *_files(config_folder())]:
        try:
            prompt = _parse(path)
        except (GhostlineError, OSError) as error:
            log.warning("Skipped the prompt %s: %s", path, error)
        else:
            prompts[prompt.name] = prompt
    return [prompts[name] for name in sorted(prompts)]


def expand(typed: str, root: Path) -> str:
    """Blocking. `/NAME words` becomes that prompt, with the words in it; any other text stays as it is."""
    name, *rest = typed.split(maxsplit=1)
    words = "".join(rest).strip()
    for prompt in user_prompts(root):
        if name == f"/{prompt.name}":
            if PLACEHOLDER in prompt.text:
                return prompt.text.replace(PLACEHOLDER, words).strip() or typed
            return f"{prompt.text}\n\n{words}".rstrip()
    return typed


def _files(folder: Path) -> list[Path]:
    return sorted((folder / "prompts").glob("*.md"))


def _parse(path: Path) -> UserPrompt:
    text, description = with_lf(read_text(path)).replace("\r", "\n"), ""
    if front := _FRONT_MATTER.match(text):
        text = text[front.end() :]
        if found := _DESCRIPTION.search(front[1]):
            description = found[1].strip().strip("\"'")
    if not (text := text.strip()):
        raise GhostlineError("It is empty.")
    first_line = text.partition("\n")[0].lstrip("# ")
    return UserPrompt("-".join(path.stem.split()), description or first_line[:80], text)
