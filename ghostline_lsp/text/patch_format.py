"""OpenAI's patch format, which has no line numbers: a hunk is found by its text and its `@@` anchors."""

import re
from dataclasses import dataclass, field
from typing import Literal

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.text.lines import with_lf

MAX_PATCH_CHARS = 1_000_000
MAX_FILES = 200

BEGIN, END, END_OF_FILE, MOVE = "*** Begin Patch", "*** End Patch", "*** End of File", "*** Move to:"
_HEADER = re.compile(r"\*\*\* (Add|Update|Delete) File:(.*)")
_WRAPPING = re.compile(r"```\w*|(?:apply_patch )?<< ?['\"]?\w+['\"]?|EOF|PATCH|")
"""What a model may put around a patch, out of habit from Markdown or the shell."""
_LINE_NUMBERS = re.compile(r"-\d+(?:,\d+)? \+\d+(?:,\d+)? @@.*")


@dataclass
class Hunk:
    anchors: list[str] = field(default_factory=list)
    """Lines above it, such as those of its class and its method, the outermost first."""
    lines: list[str] = field(default_factory=list)
    """Each starts with a space, `-` or `+`."""
    at_end: bool = False

    @property
    def old(self) -> list[str]:
        return [line[1:] for line in self.lines if line[0] != "+"]


@dataclass
class FilePatch:
    action: Literal["add", "update", "delete"]
    path: str
    content: str = ""
    hunks: list[Hunk] = field(default_factory=list)
    move_to: str | None = None


def parse_patch(patch: str) -> list[FilePatch]:
    """Raises, naming the line, unless all of it can be read."""
    if len(patch) > MAX_PATCH_CHARS:
        raise GhostlineError(f"The patch is over {MAX_PATCH_CHARS:,} characters. Send it in parts.")
    sections = _sections(with_lf(patch).split("\n"))
    if not sections:
        raise GhostlineError("The patch names no file. Start each with `*** Update File: PATH`.")
    if len(sections) > MAX_FILES:
        raise GhostlineError(f"The patch has over {MAX_FILES} files. Send it in parts.")
    return [_file(*section) for section in sections]


def paths_in(patch: str) -> list[str]:
    """Those that its headers name, whether or not the rest can be read."""
    return [header[2].strip() for line in patch.split("\n") if (header := _HEADER.fullmatch(line))]


def _sections(lines: list[str]) -> list[tuple[int, re.Match[str], list[str]]]:
    """Each file's header with its line number, and the lines below it."""
    sections: list[tuple[int, re.Match[str], list[str]]] = []
    body: list[str] | None = None
    for number, line in enumerate(lines, 1):
        if header := _HEADER.fullmatch(line):
            sections.append((number, header, body := []))
        elif line.rstrip() == END:
            body = None
        elif body is not None:
            body.append(line)
        elif line.strip() != BEGIN and not _WRAPPING.fullmatch(line.strip()):
            raise _bad(number, line, "Expected `*** Update File: PATH`, or Add or Delete in place of Update.")
    if body is not None:
        raise GhostlineError(f"The patch may be cut off, so nothing was changed. End it with a line `{END}`.")
    return sections


def _file(number: int, header: re.Match[str], body: list[str]) -> FilePatch:
    if not (path := header[2].strip()):
        raise _bad(number, header[0], "The path is missing.")
    _drop_last_blanks(body)
    if header[1] == "Delete":
        if body:
            raise _bad(number + 1, body[0], "No lines may follow `*** Delete File:`.")
        return FilePatch("delete", path)
    if header[1] == "Add":
        for at, line in enumerate(body, number + 1):
            if line[:1] not in ("+", ""):
                raise _bad(at, line, "Each line of a new file starts with `+`.")
        return FilePatch("add", path, "".join(f"{line[1:]}\n" for line in body))
    move_to = None
    if body and body[0].startswith(MOVE):
        number, line = number + 1, body.pop(0)
        if not (move_to := line.removeprefix(MOVE).strip()):
            raise _bad(number, line, "The path is missing.")
    hunks = _hunks(body, number + 1)
    if not move_to and all(line[0] == " " for hunk in hunks for line in hunk.lines):
        raise _bad(number, header[0], "No line below it starts with `-` or `+`.")
    return FilePatch("update", path, hunks=hunks, move_to=move_to)


def _hunks(body: list[str], first_number: int) -> list[Hunk]:
    hunks = [Hunk()]
    for number, line in enumerate(body, first_number):
        hunk = hunks[-1]
        if line.startswith("@@"):
            if any(hunk.lines):
                hunks.append(hunk := Hunk())
            hunk.lines.clear()
            if (anchor := line[2:].strip()) and not _LINE_NUMBERS.fullmatch(anchor):
                hunk.anchors.append(anchor.removesuffix("@@").strip())
        elif line.rstrip() == END_OF_FILE:
            hunk.at_end = True
            hunks.append(Hunk())
        elif line[:1] in (" ", "-", "+", ""):
            hunk.lines.append(line)
        elif line != r"\ No newline at end of file":
            raise _bad(number, line, "Each line of a hunk starts with a space, `-` or `+`.")
    for hunk in hunks:
        # Models leave the space off a blank line of context, and also put blank lines between hunks.
        _drop_last_blanks(hunk.lines)
        hunk.lines = [line or " " for line in hunk.lines]
        hunk.anchors = list(filter(None, hunk.anchors))
    return [hunk for hunk in hunks if hunk.lines]


def _drop_last_blanks(lines: list[str]) -> None:
    while lines and not lines[-1]:
        lines.pop()


def _bad(number: int, line: str, remedy: str) -> GhostlineError:
    return GhostlineError(f"Nothing was changed: line {number} of the patch is {line[:80]!r}. {remedy}")
