"""Patterns from a model, matched under a time limit and without holding the interpreter."""

import re
from contextlib import suppress
from itertools import takewhile
from math import prod

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.search.files import PLAIN_NAME, ProjectFile, Wanted
from ghostline_lsp.search.globs import alternatives, glob_to_regex
from ghostline_lsp.text.encoding import OTHER_SCRIPTS, WESTERN

MAX_PATTERN_CHARS = 2_000
MAX_REPEATS = 100_000
MATCH_SECONDS = 2.0

_NOT_UTF8 = r"(?-u:[\xC2-\xF4](?:[\x00-\x7F]|$)|(?:^|[\x00-\x7F])[\x80-\xC1]|[\xC2-\xF4]{2}|[\xF5-\xFF])"
_REGEX_PARTS = re.compile(r"\\[pP]\{[^}]*}|\\.|\[\^?]?(?:\\.|\[:\w+:]|[^]\\])*]|.")
_ENDING = re.compile(r"\*\.(?:\w+|\{\w+(?:,\w+)*})", re.ASCII)
_MAY_MATCH_ACCENTS = re.compile(r"\.|\\[wWsSDpP].*|\[\^.*|\[.*\\.*")


class LinePattern:
    """Finds literal text or a regular expression within one line."""

    def __init__(self, query: str, *, is_regex: bool) -> None:
        """Blocking."""
        import regex

        _refuse_if_unreasonable(query, is_regex)
        source = query if is_regex else re.sub(r"[\\.+*?()|[\]{}^$]", r"\\\g<0>", query)
        try:
            self._compiled = regex.compile(source, cache_pattern=False)
        except (regex.error, RecursionError, ValueError) as error:
            raise GhostlineError(
                f"Not a valid regular expression: {error}. Escape special characters."
            ) from error
        self._literal = None if is_regex else query
        sources = _for_ripgrep(source) if is_regex else (source, *_legacy_spellings(query))
        self.for_ripgrep = tuple(map(_in_ascii, sources))
        """Patterns of which every file with a hit matches one."""

    def may_be_in(self, text: str) -> bool:
        return self._literal is None or self._literal in text

    def column_in(self, line: str) -> int | None:
        try:
            match = self._compiled.search(line, concurrent=True, timeout=MATCH_SECONDS)
        except (TimeoutError, MemoryError) as error:
            raise GhostlineError(
                "The pattern takes too long to match. Simplify it: avoid nested repeats such as (a+)+."
            ) from error
        return match.start() if match else None


class Glob:
    """`*.py` matches at any depth, `src/*.py` from a root, a folder all in it. `!` in front excludes."""

    def __init__(self, pattern: str) -> None:
        """Blocking."""
        self._excludes = pattern.startswith("!")
        text = re.sub(r"\\\[(.*?)\\]", r"[\1]", pattern.removeprefix("!")).replace("\\", "/").rstrip("/")
        self._has_folders = "/" in text
        text = "**" if text == "." else text.removeprefix("./")
        text = text.replace("/**.", "/**/*.")  # A model that writes `src/**.py` means any depth.
        anchor = "^/?" if self._has_folders else "(?:^|/)"
        *folders, last = text.split("/")
        ending = last if _ENDING.fullmatch(last) else ""  # `*.js` is not meant for a folder such as `next.js`
        plain = tuple(takewhile(PLAIN_NAME.fullmatch, folders))
        self.wanted = Wanted() if self._excludes else Wanted(folders=plain, ending=ending)
        try:
            self.places = [] if self._excludes else list(filter(None, map(_place, alternatives(text))))
            """The files and folders that it names outright."""
            choices = f"(?:{'|'.join(_readings(text))})"
            self._pattern = LinePattern(f"(?s){anchor}{choices}{'$' if ending else '(?:/|$)'}", is_regex=True)
        except (GhostlineError, re.error) as error:
            raise GhostlineError("Not a valid glob. Write one like `*.py` or `src/**/*.{ts,tsx}`.") from error

    def matches(self, file: ProjectFile) -> bool:
        names = [file.name]
        if self._has_folders:
            names += [f"{file.root.name}/{file.name}", f"{file.root.as_posix()}/{file.name}"]
        return any(self._pattern.column_in(name) is not None for name in names) != self._excludes


def _place(glob: str) -> str:
    return "/".join(takewhile(lambda part: not set(part) & set("*?"), glob.removeprefix("**/").split("/")))


def _readings(glob: str) -> list[str]:
    """As regexes. Brackets are as often part of a name, as in `app/[slug]/*.tsx`, as a set of letters."""
    *folders, last = glob.split("/")
    in_folders = "/".join([*(folder.replace("[", r"\[") for folder in folders), last])
    readings = [re.escape(glob), glob_to_regex(glob.replace("[", r"\["))]
    for reading in (glob, in_folders):
        with suppress(re.error):  # `[post-id]` is no set
            readings.append(re.compile(glob_to_regex(reading)).pattern)
    return list(dict.fromkeys(readings))


def _in_ascii(source: str) -> str:
    """A program's arguments pass through the locale's encoding, which may lack a character."""
    return re.sub(
        r"\\?([^\0-\x7f])|\\.", lambda part: rf"\x{{{ord(part[1]):X}}}" if part[1] else part[0], source
    )


def _legacy_spellings(text: str) -> list[str]:
    spellings = set()
    for codec in () if text.isascii() else (*WESTERN, *OTHER_SCRIPTS):
        with suppress(UnicodeEncodeError):
            spellings.add("".join(rf"\x{byte:02X}" for byte in text.encode(codec)))
    return [f"(?-u:{spelling})" for spelling in sorted(spellings)]


def _for_ripgrep(source: str) -> tuple[str, ...]:
    """Ripgrep reads UTF-8, so the pattern is widened to let files in legacy encodings through."""

    def widen(part: re.Match[str]) -> str:
        if _MAY_MATCH_ACCENTS.fullmatch(part[0]):
            return rf"(?:{part[0]}|(?-u:[\x80-\xFF][\x40-\xFF]?))"
        return {r"\<": "<", r"\>": ">"}.get(part[0], part[0])  # word boundaries to ripgrep alone

    widened = _REGEX_PARTS.sub(widen, source)
    return (widened,) if source.isascii() else (widened, _NOT_UTF8)


def _refuse_if_unreasonable(query: str, is_regex: bool) -> None:
    if len(query) > MAX_PATTERN_CHARS:
        raise GhostlineError(
            f"The pattern is over {MAX_PATTERN_CHARS:,} characters. Search for a part of it."
        )
    if "\n" in query or "\0" in query:
        raise GhostlineError("A search matches text within one line. Search for one of the lines.")
    if is_regex:
        # Compiling unrolls counted repeats, and has no time limit.
        repeats = [(bool(group), int(count)) for group, count in re.findall(r"(\)\s*)?\{\s*(\d+)", query)]
        nested = prod(max(count, 1) for of_group, count in repeats if of_group)
        if nested * max((count for of_group, count in repeats if not of_group), default=1) > MAX_REPEATS:
            raise GhostlineError("The pattern's repeat counts are too large. Use + or * instead.")
