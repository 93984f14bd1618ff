"""From LSP's positions, in whichever units the client counts, to text."""

from lsprotocol import types

_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
ENCODINGS = tuple(_UNITS)


def line_at(text: str, number: int) -> str:
    """Without its line end. Lines end at LF alone, as they do for editors."""
    lines = text.split("\n", number + 1)
    return lines[number].removesuffix("\r") if number < len(lines) else ""


def before(line: str, character: int, encoding: str) -> str:
    """The part of a line ahead of a column."""
    codec, width = _UNITS[encoding]
    return line.encode(codec, "replace")[: character * width].decode(codec, "ignore")


def column(text: str, encoding: str) -> int:
    """The column that follows `text`."""
    codec, width = _UNITS[encoding]
    return len(text.encode(codec, "replace")) // width


def offset(text: str, position: types.Position, encoding: str) -> int:
    """Where the position is in the text. One past the end of a line, or of the text, is at that end."""
    lines = text.split("\n", position.line)
    if len(lines) <= position.line:
        return len(text)
    return len(text) - len(lines[-1]) + len(before(line_at(lines[-1], 0), position.character, encoding))
