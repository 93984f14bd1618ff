"""What Ghostline knows of common programs: the rules that it ships."""

import re
import shlex

from ghostline_lsp.permissions.intent import Extra
from ghostline_lsp.permissions.shell import LAUNCHERS, SHELLS, Words, without_assignments

_GIT = r"git (?:(?:-[Cc] \S+|-\S+) )*+"
_ANY = r"(?:.* )?"

_ADDRESS = r"(?:\+?\d+|\$|/(?:[^/\\\[ ]|\\\S)+/)"
_FILES = r"(?: [^-\s]\S*)*"
PRINTS_LINES = re.compile(
    rf"sed (?:-[nEr]+ |--quiet )*(?:-n?e )?(?P<sed>(?:{_ADDRESS}(?:,{_ADDRESS})?_?[pq];?_?)+){_FILES}"
    rf"|awk (?P<awk>(?:_?NR_?[<>=]=?_?\d+_?(?:&&|,)?)+(?:\{{_?print_?}})?){_FILES}"
)
"""`sed` and `awk` can write files and start programs, so only their plainest scripts count as reads."""
READS = re.compile(
    r"(?:ls|pwd|echo|true|which|realpath|readlink|cmp|od|tac|cat|head|tail|wc|nl|cut|tr|stat|du|basename|dirname"
    r"|git (?:--no-pager )?(?:status|diff|log|show|blame|ls-files|rev-parse|describe|shortlog))(?: .*)?"
    r"|git branch(?: (?:-[arv]+|--list|--show-current))*|git (?:remote(?: -v)?|tag|stash list)"
)
SANDBOXED_READS = re.compile(r"(?:grep|rg|find|tree|diff|sort|file|git grep)(?: .*)?|uniq(?: -\w+)*")
"""These walk whole folders, so only the sandbox keeps them from secrets."""
NOT_READS = re.compile(
    rf"git {_ANY}(?:--ou|--ext|--textconv|--no-index|-\w*O|--op).*|(?:sort|tree) {_ANY}(?:-\w*o|--o|--co).*"
    rf"|find {_ANY}-(?:delete|exec|ok|fprint|fls).*|rg {_ANY}--(?:pre|hostname-bin).*|.* --files0-from.*"
)
DESTRUCTIVE = re.compile(
    rf"rm {_ANY}(?:-[a-zA-Z]*[rR][a-zA-Z]*|--recursive)(?: .*)?|find {_ANY}-delete.*|(?:shred|sudo|doas) .*"
    rf"|{_GIT}(?:clean.*|reset {_ANY}--hard.*|restore .*|checkout {_ANY}(?:--|\.|-f|--force)(?: .*)?"
    rf"|push {_ANY}(?:-f|-d|--force\S*|--delete|--mirror|[+:]\S+)(?: .*)?"
    rf"|branch {_ANY}-D.*|stash (?:drop|clear).*)"
)
NEEDS: dict[Extra, re.Pattern[str]] = {
    "unsandboxed": re.compile(
        rf"{_GIT}(?:add|commit|checkout|switch|restore|reset|merge|rebase|cherry-pick|revert|mv|rm|init"
        r"|fetch|pull|push|stash(?! list| show)|(?:branch|tag) (?:-[dDmMa] )?[^-]\S*)(?: .*)?"
    ),
    "network": re.compile(
        r"(?:(?:npm|pnpm|yarn|bun) (?:install|i|ci|add|update)|(?:python3? -m |uv )?pip3? install"
        r"|uv (?:sync|add|lock)|poetry (?:install|add|lock)|cargo (?:fetch|add|update)"
        r"|go (?:get|mod (?:download|tidy))|bundle install)(?: .*)?"
    ),
}
"""Commands that are bound to fail in the sandbox, so that their one prompt comes before the first try."""
COMMITS = re.compile(rf"{_GIT}(?:add|commit|stash(?! list| show))(?: .*)?")
"""These record the saved files, so that unsaved text is left out for good."""
OFFLINE = frozenset({"--offline", "--no-index"})

WITH_SUBCOMMANDS = frozenset(
    {"git", "gh", "npm", "npx", "pnpm", "yarn", "bun", "deno", "cargo", "go", "uv", "uvx", "pip", "poetry"}
    | {"docker", "kubectl", "dotnet", "bundle", "make", "just", "ruff"}
)
NO_PREFIX = re.compile(r"python[\d.]*|node|ruby|perl|php|lua|awk|sed|rm|mv|cp|dd|curl|wget|ssh|source|\.")
"""Programs that do nearly anything with the right arguments, so that only a whole command is remembered."""


def only_reads(words: Words, *, sandboxed: bool) -> bool:
    text = _text(words)
    known = (
        READS.fullmatch(text)
        or PRINTS_LINES.fullmatch(text)
        or (sandboxed and SANDBOXED_READS.fullmatch(text))
    )
    return bool(known) and not NOT_READS.fullmatch(text)


def operands(words: Words) -> Words:
    """The arguments that may name a file: all but a script, in which `/x/p` is no path."""
    if not (found := PRINTS_LINES.fullmatch(text := _text(words))):
        return words[1:]
    return words[text.count(" ", 0, found.start(found.lastindex or 0)) + 1 :]


def is_destructive(words: Words) -> bool:
    return bool(DESTRUCTIVE.fullmatch(_text(words)))


def commits(words: Words) -> bool:
    return bool(COMMITS.fullmatch(_text(words)))


def needs(words: Words) -> set[Extra]:
    if OFFLINE.intersection(words):
        return set()
    return {extra for extra, pattern in NEEDS.items() if pattern.fullmatch(_text(without_assignments(words)))}


def prefix_pattern(words: Words) -> str | None:
    """The rule pattern that a prompt offers to remember for this command, such as `npm test *`."""
    command = without_assignments(words)
    assignments, words = words[: -len(command)], command
    program = words[0].rpartition("/")[2]
    length: int | None = 1
    if program.startswith("python") and words[1:2] == ("-m",):
        length = 4 if words[2:3] == ("pip",) else 3
    elif program in WITH_SUBCOMMANDS:
        length = 3 if words[1:2] in (("run",), ("exec",), ("pip",)) else 2
        if len(words) < length or any(word.startswith("-") for word in words[:length]):
            length = None
    elif program in SHELLS | LAUNCHERS or NO_PREFIX.fullmatch(program):
        length = None
    if length and NO_PREFIX.fullmatch(words[:length][-1]):
        length = None
    prefix = shlex.join((*assignments, *words[:length]))
    return None if "*" in prefix else f"{prefix} *" if length else prefix


def _text(words: Words) -> str:
    """One space between words and none inside them, so that the patterns above can tell them apart."""
    return " ".join(re.sub(r"\s", "_", word) for word in words)
