"""Lines and line ends. A line ends at LF: form feeds, U+2028 and a lone CR are text, as editors see them."""

from functools import lru_cache

BOM = "\ufeff"
REMEMBERED_SIZES = range(100_000, 1_500_000)
"""One edit splits and hashes the same few texts many times. These are worth keeping, and small enough to."""


def split_lines(text: str) -> list[str]:
    """The lines, each with its end."""
    return _remembered_lines(text).copy() if len(text) in REMEMBERED_SIZES else _lines(text)


def _lines(text: str) -> list[str]:
    lines = text.splitlines(keepends=True)
    if len(lines) == text.count("\n") + (not text.endswith("\n")):
        return lines  # Three times as fast, and right unless the text has other separators.
    *lines, last = text.split("\n")
    return [line + "\n" for line in lines] + ([last] if last else [])


_remembered_lines = lru_cache(maxsize=6)(_lines)


def with_lf(text: str) -> str:
    """Without what editors hide or convert: a BOM, and the CR of CRLF."""
    return (text.replace("\r\n", "\n") if "\r" in text else text).removeprefix(BOM)


def terminated(text: str) -> str:
    return text if not text or text.endswith("\n") else text + "\n"


def same_text(one: str | None, other: str | None) -> bool:
    """Equal but for line ends, a BOM and the final newline. None stands for no file."""
    if one is None or other is None or one == other:
        return one == other
    return with_lf(one).removesuffix("\n") == with_lf(other).removesuffix("\n")
