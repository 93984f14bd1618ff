"""The fields of front matter, in the several ways that people write each."""

import re

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.extensions.front_matter import split_front_matter
from ghostline_lsp.wording import one_line

MAX_FILE_BYTES = 256 * 1024
MAX_FILES = 500
"""In each folder."""
MAX_DESCRIPTION_CHARS = 1_024
MAX_ENTRIES = 200

_NAME = re.compile(r"\w[\w.:-]{0,63}")
_OPEN_FRONT_MATTER = re.compile(r"---[ \t]*\n\s*[\w-]+:")
_TOOL = re.compile(r"""[^\s,()\[\]"']+(?:\((?:[^()]|\([^()]*\))*\)?)?""")
_GLOB = re.compile(r"(?:\{[^{}]*}|[^,\n])+")


class Fields:
    def __init__(self, text: str) -> None:
        self._values, body = split_front_matter(text.lstrip())
        if not self._values and _OPEN_FRONT_MATTER.match(body):
            raise GhostlineError("Its front matter has no end. Close it with a line of ---.")
        self.body = body.strip()

    def __contains__(self, key: str) -> bool:
        return self._values.get(key, "") != ""

    def text(self, key: str) -> str:
        """On one line. YAML takes a hint such as `[file]` for a list."""
        value = self._values.get(key, "")
        if isinstance(value, list):
            value = f"[{', '.join(self._entries(key))}]"
        return " ".join(value.split()) if isinstance(value, str) else ""

    def flag(self, key: str, *, default: bool = False) -> bool:
        written = self.text(key).lower()
        if written and written not in ("true", "yes", "on", "false", "no", "off"):
            raise GhostlineError(f"Its {key} must be true or false.")
        return written in ("true", "yes", "on") if written else default

    def name(self, otherwise: str) -> str:
        """One word, so that it can follow a slash."""
        return written if _NAME.fullmatch(written := self.text("name")) else "-".join(otherwise.split())

    def description(self, *keys: str) -> str:
        return one_line(" ".join(map(self.text, keys or ["description"])), MAX_DESCRIPTION_CHARS)

    def words(self, key: str) -> tuple[str, ...]:
        """Names or rules, as a list or with commas or spaces between them: `Read, Bash(git diff:*)`."""
        return _limited(key, [word for entry in self._entries(key) for word in _TOOL.findall(entry)])

    def is_nested(self, key: str) -> bool:
        value = self._values.get(key, "")
        return not all(isinstance(entry, str) for entry in (value if isinstance(value, list) else [value]))

    def globs(self, key: str) -> tuple[str, ...]:
        """As a list, or with commas between them. A list of unquoted globs is not YAML, and comes as text."""
        entries = []
        for entry in self._entries(key):
            entry = entry[1:-1] if entry.startswith("[") and entry.endswith("]") else entry
            entries += re.split(r"(?:^|\s)-\s", entry)
        globs = (glob.strip().strip("\"'") for entry in entries for glob in _GLOB.findall(entry))
        return _limited(key, [glob.removeprefix("./") for glob in globs if glob])

    def _entries(self, key: str) -> list[str]:
        value = self._values.get(key, [])
        entries = value if isinstance(value, list) else [value]
        return [entry for entry in entries if isinstance(entry, str)]


def _limited(key: str, entries: list[str]) -> tuple[str, ...]:
    if len(entries) > MAX_ENTRIES:
        raise GhostlineError(f"Its {key} has over {MAX_ENTRIES} entries.")
    return tuple(entries)
