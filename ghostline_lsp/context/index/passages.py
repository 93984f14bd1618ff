"""Cuts a file into the passages that are indexed."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from ghostline_lsp.search.symbols import Symbol
from ghostline_lsp.store.fulltext import split_identifiers
from ghostline_lsp.store.index import Passage

LEAST_CHARS = 800
MOST_CHARS = 2_400
LINE_CHARS = 2_000
OUTLINE_NAMES = 12

_HEADING = re.compile(r"#{1,6} +(.*)")
_PROSE_SUFFIXES = (".md", ".markdown", ".mdx")


def passages_of(name: str, text: str, symbols: list[Symbol]) -> Iterator[Passage]:
    """A passage ends before a definition or a heading where it can."""
    lines = [line[:LINE_CHARS] for line in text.removesuffix("\n").split("\n")]
    titles = {symbol.first_line: symbol.full_name for symbol in symbols} or _headings(name, lines)
    first, size = 1, 0
    for number, line in enumerate(lines, 1):
        size += len(line) + 1
        if number == len(lines) or size >= MOST_CHARS or (size >= LEAST_CHARS and number + 1 in titles):
            names = " ".join(titles[inside] for inside in range(first, number + 1) if inside in titles)
            if (body := "\n".join(lines[first - 1 : number])).strip():
                yield Passage(first, number, split_identifiers(names), split_identifiers(body))
            first, size = number + 1, 0


def path_words(name: str) -> str:
    return split_identifiers(str(PurePosixPath(name).with_suffix("")))


def outline_of(symbols: list[Symbol]) -> str:
    """A file's line in the map: its public classes and functions."""
    names = dict.fromkeys(
        symbol.name
        for symbol in symbols
        if symbol.kind not in ("method", "variable")
        and not symbol.container
        and not symbol.name.startswith("_")
    )
    return ", ".join(list(names)[:OUTLINE_NAMES]) + ", …" * (len(names) > OUTLINE_NAMES)


def _headings(name: str, lines: list[str]) -> dict[int, str]:
    if not name.endswith(_PROSE_SUFFIXES):
        return {}
    return {number: found[1] for number, line in enumerate(lines, 1) if (found := _HEADING.match(line))}
