"""Filling in a skill's or a command's text: `$ARGUMENTS`, `$0`, `${CLAUDE_SKILL_DIR}` and !`command`."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

_COMMAND = re.compile(r"^```![ \t]*\n(?P<block>[^`]+)^```|(?<!\S)!`(?P<line>[^`\n]+)`", re.MULTILINE)
_PLACEHOLDER = re.compile(r"\$(?:ARGUMENTS\[(\d{1,3})]|\{(\w+)}|(\d{1,3}\b|[A-Za-z_]\w*))")
_QUOTING = re.compile(r"""\\.|\$\(|["')]""", re.DOTALL)


@dataclass(frozen=True)
class Command:
    """Its output takes its place in the text."""

    line: str


def commands_in(text: str) -> list[str]:
    return [(found["block"] or found["line"]).strip() for found in _COMMAND.finditer(text)]


def fill(text: str, typed: str, names: Sequence[str], variables: Mapping[str, str]) -> list[str | Command]:
    """`typed` is all that followed the name, and `names` are those of its first words.

    A placeholder with no value stays, as it may be a price or a shell's own. What was typed is never read
    as a placeholder or a command.
    """
    words = _words(typed)
    given = {"ARGUMENTS": typed, **dict.fromkeys(names, ""), **dict(zip(names, words, strict=False))}
    given |= {str(index): word for index, word in enumerate(words)}
    used: set[str] = set()

    def filled(piece: str, *, in_shell: bool) -> str:
        def value(found: re.Match[str]) -> str:
            name = found[1] or found[2] or found[3]
            if (plain := variables.get(name, given.get(name))) is None:
                return found[0]
            used.add(name)
            if not in_shell:
                return plain
            quote = _open_quote(piece[: found.start()])
            if name == "ARGUMENTS" and not quote:
                return shlex.join(words)
            return plain if shlex.quote(plain) == plain else f"{quote}{shlex.quote(plain)}{quote}"

        return _PLACEHOLDER.sub(value, piece)

    parts: list[str | Command] = []
    start = 0
    for found in _COMMAND.finditer(text):
        line = (found["block"] or found["line"]).strip()
        parts += [filled(text[start : found.start()], in_shell=False), Command(filled(line, in_shell=True))]
        start = found.end()
    parts.append(filled(text[start:], in_shell=False))
    if typed and used.isdisjoint(given):
        parts.append(f"\n\nARGUMENTS: {typed}")
    return parts


def _words(typed: str) -> list[str]:
    try:
        return shlex.split(typed)
    except ValueError:  # an apostrophe
        return typed.split()


def _open_quote(start: str) -> str:
    """The quote that the start of a shell line leaves open, if any. `$(` begins afresh."""
    opened = [""]
    for mark in _QUOTING.findall(start):
        inside = opened[-1]
        if inside == "'":
            if mark.endswith("'"):
                opened.pop()
        elif (inside, mark) in (('"', '"'), ("$(", ")")):
            opened.pop()
        elif mark in ("$(", '"') or (mark == "'" and inside != '"'):
            opened.append(mark)
    return "" if opened[-1] == "$(" else opened[-1]
