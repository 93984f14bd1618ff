"""The YAML between two `---` lines at the top of a Markdown file."""

import re

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.text.lines import BOM, with_lf

MAX_CHARS = 100_000

_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?)^---[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
_ENTRY = re.compile(r"^([\w-]+):(.*(?:\n(?:[ \t\]}#-].*|$))*)", re.MULTILINE)
"""A key at the margin, and its value with the lines that continue it."""


def split_front_matter(text: str) -> tuple[dict[str, object], str]:
    """Blocking. The fields, and the text after them. Every scalar is a string, `yes` and `1.0` too."""
    text = with_lf(text.removeprefix(BOM)).replace("\r", "\n")
    if not (front := _FRONT_MATTER.match(text)):
        return {}, text
    if len(front[1]) > MAX_CHARS:
        raise GhostlineError(f"Its front matter is over {MAX_CHARS:,} characters.")
    fields = {entry[1]: _value(entry[2]) for entry in _ENTRY.finditer(front[1])}
    return fields, text[front.end() :]


def _value(written: str) -> object:
    """People write `Use when: …` or `*.py` unquoted, which is not YAML. Such a value is taken as written."""
    import yaml

    try:
        return yaml.load(f"value: {written}\n", yaml.BaseLoader)["value"]
    except (yaml.YAMLError, ValueError, OverflowError, RecursionError):
        return " ".join(written.split())
