"""What an edit broke, in words for the model. What was broken before is not its concern."""

import asyncio
import json
import re
import tomllib
import warnings
from pathlib import Path
from typing import NamedTuple

from ghostline_lsp.search.grammars import language_of, parser_for
from ghostline_lsp.text.diff import Splice, joined, splices
from ghostline_lsp.text.lines import split_lines, with_lf

MAX_CHECKED_CHARS = 2_000_000
LARGE_CHARS = 100_000
NEAR_LINES = 50
_BLOCK = re.compile(r"(?!(?:else|elif|elsif|except|finally|rescue|ensure|until|end)\b)[@\w]")
"""The start of a top-level statement, in most code."""


class Flaw(NamedTuple):
    line: int
    """From 0."""
    message: str


async def added_syntax_error(path: Path, before: str | None, after: str) -> str:
    if len(after) > MAX_CHECKED_CHARS or not (language_of(path) or path.suffix in (".json", ".toml")):
        return ""
    return await asyncio.to_thread(_added_syntax_error, path, with_lf(before or ""), with_lf(after))


async def count_syntax_errors(path: Path, text: str) -> int:
    """0 for a file that cannot be checked. Some parsers stop at the first."""
    return 0 if len(text) > MAX_CHECKED_CHARS else len(await asyncio.to_thread(_flaws, path, with_lf(text)))


def _added_syntax_error(path: Path, before: str, after: str) -> str:
    added = _added_in_changed_blocks(path, before, after)
    if not (added := _added_in_file(path, before, after) if added is None else added):
        return ""
    flaw = added[0]
    return f"\nThis edit added a syntax error at line {flaw.line + 1}: {flaw.message}\n{_source(after, flaw)}"


def _added_in_file(path: Path, before: str, after: str) -> list[Flaw]:
    if not (flaws := _flaws(path, after)):
        return []
    old = _flaws(path, before) if before else []
    known = {_source(before, flaw) for flaw in old}
    added = [flaw for flaw in flaws if _source(after, flaw) not in known]
    # A parser that stops at the first error finds a later one only when the edit has mended that.
    return [] if added and len(flaws) <= len(old) and added[0].line >= old[0].line else added


def _added_in_changed_blocks(path: Path, before: str, after: str) -> list[Flaw] | None:
    """Spares parsing a large file whole. None if the blocks alone cannot tell."""
    if len(after) < LARGE_CHARS or not language_of(path):
        return None
    lines = split_lines(before)
    changes = joined(lines, splices(lines, split_lines(after)), gap=NEAR_LINES)

    def opens_a_block(at: int) -> bool:
        return at in (0, len(lines)) or bool(_BLOCK.match(lines[at]) and not lines[at - 1].startswith("@"))

    shift = 0
    for change in changes:
        start = next(filter(opens_a_block, range(max(change.start - 1, 0), -1, -1)))
        # It takes in the next line's block too, since a decorator needs what follows it.
        end = next(filter(opens_a_block, range(min(change.end + 1, len(lines)), len(lines) + 1)))
        if (end - start) * len(changes) >= len(lines) or _flaws(path, "".join(lines[start:end])):
            return None  # A block that did not parse before was cut out wrongly.
        new = [*lines[start : change.start], *change.new, *lines[change.end : end]]
        if flaws := _flaws(path, "".join(new)):
            if language_of(path) != "python" or _may_be_in_a_string(lines[:start], changes):
                return None
            if "triple-quoted" in flaws[0].message:
                return None  # The rest of the file may close it.
            # Python's messages name lines too, so the block is put at its own line.
            return _flaws(path, "\n" * (start + shift) + "".join(new))
        shift += len(change.new) - (change.end - change.start)
    return []


def _may_be_in_a_string(above: list[str], changes: list[Splice]) -> bool:
    """Whether a string of Python's is open after these lines, or a change opens one for another to close."""
    texts = ["".join(above), *("".join(change.new) for change in changes if changes[1:])]
    return any(text.count(quotes) % 2 for text in texts for quotes in ('"""', "'''"))


def _source(text: str, flaw: Flaw) -> str:
    return "".join(split_lines(text)[flaw.line : flaw.line + 1]).rstrip()[:200]


def _flaws(path: Path, text: str) -> list[Flaw]:
    try:
        if path.suffix == ".json":
            json.loads(text)
        elif path.suffix == ".toml":
            tomllib.loads(text)
        elif language_of(path) == "python":
            with warnings.catch_warnings(action="ignore"):
                compile(text, "<edit>", "exec", dont_inherit=True)
        else:
            return _tree_flaws(path, text)
    except (SyntaxError, json.JSONDecodeError) as error:
        return [Flaw((error.lineno or 1) - 1, error.msg)]
    except tomllib.TOMLDecodeError as error:
        line = str(error).partition("(at line ")[2].partition(",")[0]
        return [Flaw(int(line) - 1 if line.isdigit() else text.count("\n"), str(error))]
    except (ValueError, RecursionError, MemoryError):
        pass  # Too deep or too odd to check, which does not make it wrong.
    return []


def _tree_flaws(path: Path, text: str) -> list[Flaw]:
    parser = parser_for(path)
    pending = [parser.parse(text.encode(errors="replace")).root_node] if parser else []
    flaws = []
    while pending:
        node = pending.pop()
        if node.is_missing or node.is_error:
            flaws.append(
                Flaw(node.start_point[0], f"missing {node.type}" if node.is_missing else "invalid syntax")
            )
        else:
            pending += [child for child in reversed(node.children) if child.has_error]
    return flaws
