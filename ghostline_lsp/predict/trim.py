"""Cuts a model's completion down to what is safe to offer. Nothing is better than something wrong."""

import re

from ghostline_lsp.permissions.secrets.redaction import HIDDEN_KEY
from ghostline_lsp.text.words import indentation

MAX_LINES = 12
_CONTROL_TOKEN = re.compile(r"<[|｜][\w▁]+[|｜]>|<(?:fim_\w+|file_sep|EOT)>|\[(?:PREFIX|SUFFIX|MIDDLE)\]")
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f\ufffd\ud800-\udfff]")


def trim(text: str, prefix: str, suffix: str, *, cut: bool = False) -> str:
    """`cut` says that the text ends at the output limit, and so perhaps within a word."""
    text, *after_token = _CONTROL_TOKEN.split(text.replace("\r\n", "\n"), maxsplit=1)
    if cut and not after_token:
        text = text.rpartition("\n")[0]
    above, _, typed = prefix.rpartition("\n")
    rest, _, below = suffix.partition("\n")
    if rest.strip():
        text = _before_rest(text, rest.rstrip())
    else:
        text = _block(text, typed, _first_line(below.split("\n"))).rstrip()
    repeats_last_line = typed + text == above.rpartition("\n")[2]
    if not text.strip() or repeats_last_line or HIDDEN_KEY in text or _UNPRINTABLE.search(text):
        return ""
    return text


def _before_rest(text: str, rest: str) -> str:
    """One line, up to where it starts to repeat what is right of the cursor."""
    line = text.partition("\n")[0]
    for end in range(len(line)):
        ours, tail = line[:end], line[end:].rstrip()
        in_string = rest[0] in "\"'`" and ours.count(rest[0]) % 2
        if (tail.startswith(rest) or rest.startswith(tail)) and not _depth(ours) and not in_string:
            return ours
    return "" if _depth(line) else line


def _block(text: str, typed: str, following: str) -> str:
    """Up to a line that repeats the one below the cursor, leaves the cursor's block, or is in a loop."""
    lines = (typed + text).split("\n")[:MAX_LINES]
    own_indentation = len(indentation(_first_line(lines)))
    for number, line in enumerate(lines):
        if not line.strip():
            continue
        closes_its_own = _depth("".join(lines[:number])[len(typed) :]) > 0
        repeats = line.rstrip() == following and not closes_its_own and (number or not typed.strip())
        leaves = len(indentation(line)) < own_indentation and not (closes_its_own or _depth(line) < 0)
        if repeats or leaves or lines[number + 1 : number + 3] == [line, line]:
            lines = lines[:number]
            break
    return "\n".join(lines)[len(typed) :]


def _first_line(lines: list[str]) -> str:
    return next(filter(str.strip, lines), "").rstrip()


def _depth(text: str) -> int:
    """How many more brackets it opens than it closes."""
    return sum(map(text.count, "([{")) - sum(map(text.count, ")]}"))
