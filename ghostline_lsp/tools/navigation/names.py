"""Where a name stands in a text, so that the model need not count columns."""

import re
from pathlib import Path

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.search.grammars import parser_for
from ghostline_lsp.search.symbols import MAX_SOURCE_BYTES, STEP_BYTES, symbols_in
from ghostline_lsp.text.lines import same_text, with_lf
from ghostline_lsp.workspace.navigator import Place

MAX_LINES_NAMED = 12
PROSE = re.compile("comment|string")
"""In the names that the grammars give to such nodes."""


def bare(symbol: str) -> str:
    """`total` of `Cart.total`, `Cart::total` or `total()`."""
    return re.split(r"\.|::?", symbol.strip().removesuffix("()"))[-1]


def whole_word(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w$]){re.escape(name)}(?![\w$])")


def occurrences(path: Path, text: str, name: str) -> list[Place]:
    """Blocking. Those in comments and strings are left out, in the languages that have a grammar."""
    pattern, parser = whole_word(name), parser_for(path)
    source = with_lf(text).encode(errors="replace")
    lines = enumerate(with_lf(text).split("\n"))
    found = [Place(path, at, match.start(), line) for at, line in lines for match in pattern.finditer(line)]
    if not found or not parser or len(source) > MAX_SOURCE_BYTES:
        return found
    root = parser.parse(lambda start, _: source[start : start + STEP_BYTES]).root_node

    def is_code(place: Place) -> bool:
        column = len(place.text[: place.column].encode(errors="replace"))
        node = root.descendant_for_point_range((place.line, column), (place.line, column + 1))
        return not (node and PROSE.search(node.type))

    return list(filter(is_code, found))


def candidates(path: Path, label: str, text: str, symbol: str, line: int | None) -> list[Place]:
    """Blocking. The places that the model may mean, never none. `line` counts from 1."""
    name = bare(symbol)
    if not name or not (found := occurrences(path, text, name)):
        raise GhostlineError(
            f"{symbol} does not occur in the code of {label}. Name a file that defines or uses it."
        )
    if line:
        if here := [place for place in found if place.line == line - 1]:
            return here[:1]
        raise GhostlineError(f"{name} is not on line {line} of {label}. {listed(found)}")
    defined = [each for each in symbols_in(path, with_lf(text)) if each.name == name]
    defined = [each for each in defined if each.full_name == symbol.replace("::", ".")] or defined
    first_on_line = {place.line + 1: place for place in reversed(found)}
    return [first_on_line[each.first_line] for each in defined if each.first_line in first_on_line] or found


def listed(places: list[Place]) -> str:
    lines = {place.line: f"{place.line + 1}: {place.text.strip()[:120]}" for place in places}
    return "\n".join(["Give one of these as `line`:", *list(lines.values())[:MAX_LINES_NAMED]])


def replaced(text: str, places: list[Place], old: str, new: str) -> str:
    """With LF line ends. No two places may share a line."""
    lines = with_lf(text).split("\n")
    for place in places:
        lines[place.line] = place.text[: place.column] + new + place.text[place.column + len(old) :]
    return "\n".join(lines)


def only_renames(before: str, after: str, old: str, new: str) -> bool:
    """Whether nothing differs but the name. A server may also write `old as new` or `old: new`."""
    name = rf"(?<!\w)(?:{re.escape(old)}|{re.escape(new)})(?!\w)"
    either = re.compile(rf"{name}(?:(?: +as +| *[:=] *){name})*")
    return same_text(either.sub("\0", before), either.sub("\0", after))
