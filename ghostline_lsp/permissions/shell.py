"""Reads a shell line in two ways: strictly for what may be allowed, and generously for what may not."""

import re
import shlex
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import dropwhile
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Language, Node

Words = tuple[str, ...]

SHELLS = frozenset({"sh", "bash", "dash", "zsh", "ksh", "fish", "csh", "tcsh"})
LAUNCHERS = frozenset(
    {"env", "sudo", "doas", "time", "timeout", "nice", "ionice", "nohup", "setsid", "stdbuf", "xargs", "find"}
    | {"command", "builtin", "exec", "watch", "busybox", "coproc"}
)
"""Programs whose arguments name another program."""
SHELL_WORDS = frozenset(
    {
        "if",
        "then",
        "else",
        "elif",
        "fi",
        "for",
        "select",
        "while",
        "until",
        "do",
        "done",
        "case",
        "esac",
        "in",
    }
    | {"function", "time", "coproc", "eval", "exec", "trap", "alias", "builtin", "command", "hash", "enable"}
    | {"set", "shopt", "export", "declare", "typeset", "local", "readonly", "unset", "let", "read", "wait"}
    | {"mapfile", "readarray", "getopts", "compgen", "fc", "jobs", "pushd", "popd"}
)
"""Keywords, and built-ins that run their arguments or change what later words mean."""
UNKNOWN = ("$",)
"""Stands for whatever runs in a part of a line that the parser does not understand."""
UNREAD = ("$", "unread")
"""Likewise for a part that is past one of the limits below."""
MAX_NESTING = 4
SPARE_CHARS = 10_000
"""Scripts inside a line can overlap. Beyond this much more than its nesting allows, they go unread."""
MAX_LAUNCHER_WORDS = 64
PARSE_SECONDS = 0.15
"""Of processor time. The parser can take minutes to find its way through a long, broken line."""

_PLAIN_TOKEN = re.compile(
    r"""
      [ \t]+
    | (?<=[ \t]) (?: [12]?>&[12] | (?:[12]?>>?|<)[ \t]*/dev/null ) (?=[ \t\n;&|]|\Z)
    | (?P<separator> && | \|\| | \|(?!&) | [;\n] | &(?!>) )
    | (?P<word> (?!\#) (?:
          [^\s\x00-\x1f'"\\$`;&|<>(){}!] | \\[ -~] | '[^'\x00]*' | "(?:[^"$`\\\x00]|\\[^$`\n\x00])*+"
      )++ )
    """,
    re.VERBOSE,
)
_PLAIN_PROGRAM = re.compile(r"[\w./+@-]+")
_ASSIGNMENT = re.compile(r"([A-Za-z_][A-Za-z0-9_]*)=")
_CHANGES_WHAT_RUNS = re.compile(
    r"(?:LD|DYLD|BASH|GIT|XDG|NPM_CONFIG|LUA|SSH|SUDO|PIP|UV|GCC|GLIBC)_.*|PERL.*|PS\d|IFS|ENV|ZDOTDIR"
    r"|CC|CXX|CPP|AR|AS|MAKE|MAKEFILES|RUSTC|RUSTDOC|GOROOT|GOTOOLCHAIN|GOENV|VISUAL|BROWSER|LESSOPEN|RUBYLIB"
    r"|PYTHON(?:STARTUP|INSPECT|BREAKPOINT|USERBASE|WARNINGS|PLATLIBDIR)?|.*(?:PATH|HOME|SHELL|EDITOR|PAGER"
    r"|OPTS?|OPTIONS|FLAGS|PLUGINS|PRELOAD|COMMAND|WRAPPER|RUNNER|LINKER|ASKPASS)",
    re.IGNORECASE,
)
_SCRIPT_FLAG = re.compile(r"-[a-zA-Z]*c[a-zA-Z]*")
_REDIRECT = re.compile(r" [\d&]?(?:>>?|<)&? ?[\w./~-]+(?= )")
_BACKTICKS = re.compile(r"`([^`]+)`")
_UNKNOWN_PROGRAM = re.compile(r"[$`*?{]|\[.")
_TO_ASCII = bytes(range(128)) + b"_" * 128
"""The grammar's scanner crashes the process on some characters beyond ASCII."""


@dataclass(frozen=True)
class Line:
    parts: tuple[Words, ...] | None
    """Exactly the commands that the shell will run, or None if the line is not plain enough to be sure.

    Each keeps the assignments before it, such as `CI=1`.
    """
    suspects: tuple[Words, ...]
    """Every command that may run, however deeply it is wrapped, each under its program's bare name."""

    @property
    def opaque(self) -> bool:
        """Some program's name is only known once the line runs."""
        return any(_UNKNOWN_PROGRAM.search(words[0]) for words in self.suspects)


def read_line(text: str) -> Line:
    return Line(_plain_parts(text), tuple(dict.fromkeys(_suspects(text))))


def without_assignments(words: Words) -> Words:
    return tuple(dropwhile(_ASSIGNMENT.match, words))


def leaves_a_child(text: str) -> bool:
    """Whether the line starts something with `&` and does not wait for it."""
    bare = re.sub(r"""'[^']*'|"[^"]*"|\\.|<<(?s:.*)""", "", text)
    return bool(re.search(r"(?<![&|<>])&(?![&>])", bare)) and not re.search(r"\b(wait|kill)\b", bare)


def _plain_parts(text: str) -> tuple[Words, ...] | None:
    # Not left to tree-sitter, which misreads some lines without reporting an error.
    parts: list[list[str]] = [[]]
    position = 0
    while position < len(text):
        if not (token := _PLAIN_TOKEN.match(text, position)):
            return None
        position = token.end()
        if token["separator"]:
            parts.append([])
        elif token["word"]:
            word = _unquote(token["word"])
            is_quoted = _ASSIGNMENT.match(word) and not _ASSIGNMENT.match(token["word"])
            if is_quoted and all(map(_ASSIGNMENT.match, parts[-1])):
                return None  # With its name quoted it is a program, not an assignment.
            parts[-1].append(word)
    commands = tuple(tuple(words) for words in parts if words)
    return commands if commands and all(map(_is_plain, commands)) else None


def _is_plain(words: Words) -> bool:
    if not (command := without_assignments(words)):
        return False
    names = [word.partition("=")[0] for word in words[: -len(command)]]
    program = command[0]
    if any(map(_CHANGES_WHAT_RUNS.fullmatch, names)) or (names and program == "cd"):
        return False
    if program in SHELL_WORDS or not _PLAIN_PROGRAM.fullmatch(program):
        return False
    if program in ("printf", "test") and any(word.startswith("-v") for word in words):
        return False  # the variable's name may hold a substitution
    from_a_shell = tuple(dropwhile(lambda word: _name(word) not in SHELLS, words))
    return not (from_a_shell and _script(from_a_shell))


def _suspects(text: str) -> Iterator[Words]:
    waiting, seen, room = [(text, 0)], {text}, (MAX_NESTING + 1) * len(text) + SPARE_CHARS
    for source, depth in waiting:  # grows as it goes, so each script is read once, where it is shallowest
        if depth > MAX_NESTING or (room := room - len(source)) < 0:
            yield UNREAD
            return
        for whole in _plain_parts(source) or _parsed_commands(source):
            words = without_assignments(whole) or whole
            launches = _name(words[0]) in LAUNCHERS
            yield from (whole, words)
            for start in range(min(len(words), MAX_LAUNCHER_WORDS) if launches else 1):
                command = (_name(words[start]), *words[start + 1 :])
                if start == 0 or _PLAIN_PROGRAM.fullmatch(command[0]) or command[0].startswith("$"):
                    yield command
                if (script := _script(command)) and script not in seen:
                    seen.add(script)
                    waiting.append((script, depth + 1))


def _script(words: Words) -> str:
    """The shell code that `bash -c` or `eval` is given."""
    if words[0] in ("eval", "trap"):
        return " ".join(words[1:])
    if _name(words[0]) in SHELLS:
        for index, word in enumerate(words):
            if _SCRIPT_FLAG.fullmatch(word):
                return "\n".join(words[index + 1 :]) or ":"
    return ""


def _parsed_commands(text: str) -> Iterator[Words]:
    # The parser misses some backticks, trips over a backslash at either end of a line,
    # and takes the arguments after a redirect for a part of it.
    text = _REDIRECT.sub("", text.replace("\\\n", "").replace("\n\\", "\n"))
    for source in (text, *_BACKTICKS.findall(text)):
        data = source.encode(errors="replace")
        root = _parse(data.translate(_TO_ASCII))
        if root is None or root.has_error:
            yield UNKNOWN if root else UNREAD
        nodes = [root] if root else []
        while nodes:
            node = nodes.pop()
            nodes += node.named_children
            if node.type == "command" and (name := node.child_by_field_name("name")):
                spans = (word.byte_range for word in (name, *node.children_by_field_name("argument")))
                yield tuple(_unquote(data[start:end].decode(errors="replace")) for start, end in spans)


def _unquote(word: str) -> str:
    if _PLAIN_PROGRAM.fullmatch(word):
        return word
    try:
        return " ".join(shlex.split(word))
    except ValueError:
        return word


def _name(program: str) -> str:
    return program.rpartition("/")[2]


def _parse(data: bytes) -> "Node | None":
    """None if it takes too long."""
    from tree_sitter import Parser

    parser = Parser(_bash())
    due = time.thread_time() + PARSE_SECONDS
    try:
        tree = parser.parse(
            lambda at, _: data[at : at + 4096], progress_callback=lambda *_: time.thread_time() > due
        )
    except ValueError:
        return None
    return tree.root_node


@cache
def _bash() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())
