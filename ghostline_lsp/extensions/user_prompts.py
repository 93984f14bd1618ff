"""Users' own prompts: Markdown files that appear as slash commands and code actions."""

from collections.abc import Iterable
from dataclasses import dataclass

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.extensions.files import File
from ghostline_lsp.extensions.front_matter import split_front_matter

PLACEHOLDER = "$ARGUMENTS"


@dataclass(frozen=True)
class UserPrompt:
    name: str
    description: str
    text: str

    @property
    def menu_line(self) -> str:
        return self.description


def parse_prompt(file: File) -> UserPrompt:
    fields, text = split_front_matter(file.text)
    if not (text := text.strip()):
        raise GhostlineError("It is empty.")
    written = fields.get("description")
    description = " ".join(written.split()) if isinstance(written, str) else ""
    first_line = text.partition("\n")[0].lstrip("# ")
    return UserPrompt("-".join(file.path.stem.split()), description or first_line[:80], text)


def expand(typed: str, prompts: Iterable[UserPrompt]) -> str:
    """`/NAME words` becomes that prompt, with the words in it. Any other text stays as it is."""
    name, *rest = typed.split(maxsplit=1)
    words = "".join(rest).strip()
    for prompt in prompts:
        if name == f"/{prompt.name}":
            if PLACEHOLDER in prompt.text:
                return prompt.text.replace(PLACEHOLDER, words).strip() or typed
            return f"{prompt.text}\n\n{words}".rstrip()
    return typed
