"""Finding the text that an edit replaces. Whitespace is forgiven; ambiguity and near misses never are."""

import re
import unicodedata
from collections.abc import Callable, Container, Iterable, Sequence

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.text.diff import Splice, spliced, splices, with_ends_of
from ghostline_lsp.text.lines import BOM, split_lines, terminated, with_lf
from ghostline_lsp.text.slips import is_numbered

BLANKS = " \t"
LINE_END = r"[ \t]*\r?\n"
TAB_WIDTHS = (4, 8, 2, 3)
MAX_MATCHES = 1_000
MAX_SHOWN_LINES = 30
MAX_ADDED_CHARS = 32_000_000

Reindent = Callable[[str], str]


def apply_edits(text: str, edits: Sequence[tuple[str, str]], everywhere: Container[int] = ()) -> str:
    """Each (old, new) in turn. Raises, naming the edit, unless all of them fit.

    The edits whose indexes are in `everywhere` replace every exact match.
    """
    bom, text = BOM if text.startswith(BOM) else "", text.removeprefix(BOM)
    for number, (old, new) in enumerate(edits, 1):
        try:
            change = _replace_all if number - 1 in everywhere else _replace
            text = change(text, old.removeprefix(BOM), new.removeprefix(BOM))
        except GhostlineError as error:
            which = f"Edit {number} of {len(edits)}" if len(edits) > 1 else "The edit"
            raise GhostlineError(f"{which} failed, so nothing was changed: {error}") from None
    return bom + text


def _replace(text: str, old: str, new: str) -> str:
    if not old:
        if text.strip("\r\n"):
            raise GhostlineError("`old` is empty. To insert, give a neighbouring line in `old` and in `new`.")
        return new
    if found := _matches(re.escape(old), text):
        return _put(text, _only(found, text).span(), with_lf(new))
    old_lines, new_lines = with_lf(old).split("\n"), with_lf(new).split("\n")
    padded = terminated(text)
    if not old.strip():
        found = _matches(r"\r?\n".join(map(re.escape, old_lines)), padded)
    else:
        found = _matches(_but_for_trailing_blanks(old_lines), padded) or [
            match
            for match in _matches(_but_for_indentation(old_lines), padded)
            if reindenter(old_lines, with_lf(match[0]).split("\n"), text)
        ]
    if not found:
        raise GhostlineError(explain_miss(text, old, "`old`"))
    match = _only(found, text)
    lines = with_lf(match[0]).split("\n")
    reindent = reindenter(old_lines, lines, text) or str
    changes = (
        Splice(start, end, list(map(reindent, added))) for start, end, added in splices(old_lines, new_lines)
    )
    result = _put(padded, match.span(), "\n".join(spliced(lines, changes)))
    return result if padded == text else result.removesuffix("\n").removesuffix("\r")


def _replace_all(text: str, old: str, new: str) -> str:
    pattern = re.compile(r"\r?\n".join(map(re.escape, with_lf(old).split("\n"))))
    if not old or not (count := len(pattern.findall(text))):
        return _replace(text, old, new)
    if count * (len(new) - len(old)) > MAX_ADDED_CHARS:
        raise GhostlineError(f"its {count:,} matches would add over {MAX_ADDED_CHARS:,} characters.")
    plain = with_lf(new)
    with_cr = plain.replace("\n", "\r\n")

    def with_its_lines_end(match: re.Match[str]) -> str:
        end = text.find("\n", match.start())
        return with_cr if text[(end if end >= 0 else text.rfind("\n")) - 1] == "\r" else plain

    return pattern.sub(with_its_lines_end if "\r\n" in text and "\n" in plain else lambda _: plain, text)


def _but_for_trailing_blanks(lines: list[str]) -> str:
    start = "" if lines[0].strip(BLANKS) else r"(?<![ \t\r])"
    if lines[0][:1] in tuple(BLANKS):
        start = "^"  # Else it could begin inside a deeper indentation, and shift one line alone.
    end = r"[ \t]*(?=\r?\n)" if lines[-1] != lines[-1].rstrip(BLANKS) else ""
    return start + LINE_END.join(re.escape(line.rstrip(BLANKS)) for line in lines) + end


def _but_for_indentation(lines: list[str]) -> str:
    bare = [line.strip(BLANKS) for line in lines]
    pattern = LINE_END.join(r"[ \t]*" + re.escape(line) if line else "" for line in bare)
    return ("^" if bare[0] else r"(?<![ \t\r])") + pattern + (r"[ \t]*(?=\r?\n)" if bare[-1] else "")


def _matches(pattern: str, text: str) -> list[re.Match[str]]:
    """Overlapping ones too: `aa` is in `aaa` twice."""
    compiled = re.compile(pattern, re.MULTILINE)
    found: list[re.Match[str]] = []
    while len(found) < MAX_MATCHES and (
        match := compiled.search(text, found[-1].start() + 1 if found else 0)
    ):
        found.append(match)
    return found


def _only(found: list[re.Match[str]], text: str) -> re.Match[str]:
    if len(found) == 1:
        return found[0]
    places = ", ".join(str(text.count("\n", 0, match.start()) + 1) for match in found[:10])
    count = f"{len(found)}{' or more' if len(found) == MAX_MATCHES else ''}"
    raise GhostlineError(
        f"`old` has {count} matches (lines {places}). Add nearby lines to make it unique, or set `all`."
    )


def _put(text: str, span: tuple[int, int], new: str) -> str:
    """Replace a span, giving the new lines the ends of those that they replace."""
    start, end = span
    top = text.rfind("\n", 0, start) + 1
    bottom = text.find("\n", end) + 1 or len(text)
    if "\n" not in text[top:bottom] and top:
        top = text.rfind("\n", 0, top - 1) + 1  # An unterminated last line has no end to go by.
    if text[start - 1 : start + 1] == "\r\n":
        start -= 1
    lines = with_ends_of(text[top:bottom], text[top:start] + new + text[end:bottom])
    return text[:top] + lines + text[bottom:]


def reindenter(given: list[str], actual: list[str], text: str) -> Reindent | None:
    """How to indent the model's lines as the file does, if all of them are off by the same amount."""
    pairs = [
        (indent_of(one), indent_of(other)) for one, other in zip(given, actual, strict=True) if one.strip()
    ]
    if all(one == other for one, other in pairs):
        return str
    fits = [
        (shifts.pop(), width)
        for width in TAB_WIDTHS
        if len(shifts := {len(b.expandtabs(width)) - len(a.expandtabs(width)) for a, b in pairs}) == 1
    ]
    if not fits:
        return None
    indents = "".join(other for _, other in pairs)
    tabs = "\t" in indents if indents else "\n\t" in text
    shift, width = min(fits, key=lambda fit: fit[0] != 0)
    known = dict(pairs)

    def reindent(line: str) -> str:
        if not line.strip():
            return ""
        indent = indent_of(line)
        if (columns := len(indent.expandtabs(width)) + shift) < 0:
            raise GhostlineError("it is indented more than the file. Copy the file's indentation.")
        made = "\t" * (columns // width) + " " * (columns % width) if tabs else " " * columns
        return known.get(indent, made) + line[len(indent) :]

    return reindent


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(BLANKS))]


def explain_miss(text: str, old: str, subject: str) -> str:
    """`subject` is what the message calls `old`."""
    from rapidfuzz import fuzz, process

    wanted = split_lines(with_lf(old))
    if is_numbered(wanted):
        return f"{subject} starts with line numbers, which are not part of the file. Leave them out."
    if "\r" in text and "\n" not in text:
        return f"{subject} is not in the file, whose lines end with CR alone. Write each line end as \\r."
    lines = split_lines(with_lf(text))
    bare = [line.strip()[:200] for line in lines]
    anchors = sorted(enumerate(line.strip()[:200] for line in wanted), key=lambda each: -len(each[1]))[:3]
    starts = {
        max(index - offset, 0)
        for offset, anchor in anchors
        for _, _, index in process.extract(anchor, bare, scorer=fuzz.WRatio, limit=5, score_cutoff=50)
    }
    if not starts:
        return f"{subject} is not in the file, nor is anything like it. Read the file, and copy from it."
    best = max(
        sorted(starts), key=lambda at: fuzz.ratio(old[:2_000], "".join(lines[at : at + len(wanted)])[:2_000])
    )
    shown = _numbered(lines[best : best + min(len(wanted), MAX_SHOWN_LINES)], best)
    if unusual := sorted(filter(_is_hard_to_see, set(shown) - set(old))):
        shown += f"\nIt holds characters that are hard to see: {', '.join(map(ascii, unusual))}."
    return f"{subject} is not in the file. Copy it exactly; the closest text is:\n{shown}"


def _is_hard_to_see(char: str) -> bool:
    return char not in "\t\n" and (not char.isprintable() or bool(unicodedata.combining(char)))


def _numbered(lines: Iterable[str], first: int) -> str:
    return "\n".join(f"{number}|{line.rstrip(chr(10))[:300]}" for number, line in enumerate(lines, first + 1))
