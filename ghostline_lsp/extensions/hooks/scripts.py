"""The scripts that a hook's command runs. Trust covers them, but not what they run in turn."""

import re
import shlex
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

PROJECT_VARIABLE = "CLAUDE_PROJECT_DIR"
_PROJECT = re.compile(
    rf"\$(?:{PROJECT_VARIABLE}|PWD)\b|\$\{{(?:{PROJECT_VARIABLE}|PWD)(?::?[-?][^}}]*)?\}}"
    r"|\$\(pwd\)|\$\(git rev-parse --show-toplevel[^)]*\)"
)
_HOME = re.compile(r"\$HOME\b|\$\{HOME\}")
_RUNNER = re.compile(
    r"(?:ba|z|da)?sh|fish|pwsh|source|\.|python[\d.]*|node|deno|bunx?|tsx|ts-node|ruby|perl|php|lua|go"
    r"|uvx?|npx|pnpm|yarn|poetry|pipenv|pdm|bundle|env|exec|command|timeout|nohup|xargs|time"
)
"""Programs that take what they run as an argument."""
_SCRIPT = re.compile(r".+\.(?:(?:ba|z)?sh|fish|ps1|py|[cm]?[jt]s|rb|pl|php|lua|go)")
_LEADS_ON = re.compile(rf"run|tool|dlx|x|-.*|[\d.]+[sm]?|\w+=.*|(?:.*/)?(?:{_RUNNER.pattern})")
"""Words between a runner and what it runs."""
_KEYWORD = re.compile(r"if|then|else|elif|do|while|until|[!{]|\w+=.*", re.DOTALL)


def named_scripts(command: str) -> list[Path]:
    """Relative to the project, or absolute. Not its data, or a growing log would end the trust."""
    found: list[Path] = []
    folder = Path()
    for words in _commands(_HOME.sub("~", _PROJECT.sub(".", command))):
        if words[0] == "cd" and words[1:]:
            folder /= _path(words[1])
        # After a `cd`, both: `.` may have stood for the project's folder.
        found += (base / path for path in _run_by(words) for base in (Path(), folder))
    return list(dict.fromkeys(found))


def _run_by(words: list[str]) -> Iterator[Path]:
    if not _RUNNER.fullmatch(words[0].rpartition("/")[2]):
        if "/" in words[0] and _is_own(words[0]):
            yield _path(words[0])
        return
    for previous, word in pairwise(words):
        if re.fullmatch(r"-[a-z]*c", previous):
            yield from named_scripts(word)
        elif previous == "-m":
            yield from (Path(word.replace(".", "/") + ending) for ending in (".py", "/__main__.py"))
            return
        elif (_SCRIPT.fullmatch(word) or ("/" in word and _is_own(word))) and not _LEADS_ON.fullmatch(word):
            yield _path(word)
        # After an option, a word may be its value, with the script still to come.
        if not (previous.startswith("-") or _LEADS_ON.fullmatch(word)):
            return


def _is_own(word: str) -> bool:
    """Unlike an installed program, whose updates are no reason to ask again."""
    return not re.match(r"/dev/|[/~].*(?<=/)s?bin/", word) or bool(_SCRIPT.fullmatch(word))


def _path(word: str) -> Path:
    return Path.home() / word[2:] if word == "~" or word.startswith("~/") else Path(word)


def _commands(line: str) -> Iterator[list[str]]:
    """The words of each simple command, less its redirections."""
    lexer = shlex.shlex(line.replace("\\\n", ""), posix=True, punctuation_chars="();<>|&`\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        tokens = list(lexer)
    except ValueError:  # an odd quote, as in a comment
        tokens = re.findall(r"""[();<>|&`\n]+|[^\s();<>|&`"']+""", line)
    words: list[str] = []
    for previous, token in zip([";", *tokens], [*tokens, ";"], strict=True):
        if token and not token.strip("();|&`\n"):
            if words:
                yield words
            words = []
        elif "$(" in token:
            yield from _commands(token.replace("$(", "("))
        elif token.strip("<>&") and not re.fullmatch(r"[<>&]*>[&|]?", previous):
            words += [token] if words or not _KEYWORD.fullmatch(token) else []
