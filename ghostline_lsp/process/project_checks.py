"""How a project checks its code, and which commands do that."""

import re
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.permissions.shell import Words, read_line, without_assignments
from ghostline_lsp.workspace.disk import read_text

_NPM_TEST = r'"test"\s*:\s*"(?![^\n]*no test specified)'
SIGNS = (
    ("[Mm]akefile", r"^test\s*:", "make test"),
    ("[Mm]akefile", r"^check\s*:", "make check"),
    ("[Jj]ustfile", r"^test\b", "just test"),
    ("package.json", _NPM_TEST, "npm test"),
    ("Cargo.toml", "", "cargo test"),
    ("go.mod", "", "go test ./..."),
    ("pom.xml", "", "mvn test"),
    ("gradlew", "", "./gradlew test"),
    ("mix.exs", "", "mix test"),
    (".rspec", "", "rspec"),
    ("pytest.ini", "", "pytest"),
    ("pyproject.toml", r"\bpytest\b", "pytest"),
    ("tox.ini", r"\bpytest\b", "pytest"),
    ("conftest.py", "", "pytest"),
    ("test*/test_*.py", r"^def test|\bpytest\b", "pytest"),
    ("test*/test_*.py", r"\bunittest\b", "python -m unittest"),
    ("test_*.py", r"^def test|\bpytest\b", "pytest"),
    ("test_*.py", r"\bunittest\b", "python -m unittest"),
)
"""A glob, a pattern for the text of the first file that it finds, and the check that this implies."""

_CHECKER = re.compile(
    r"(?:pytest|py\.test|unittest|doctest|tox|nox|mypy|pyright|jest|vitest|mocha|ava|tsc|eslint|rspec|phpunit"
    r"|ctest|busted|bats|make|just|mvnw?|gradlew?|rake|ninja|bazel)"
)
_RUNNER = re.compile(
    r"(?:python[\d.]*|uvx?|poetry|pdm|hatch|npx|npm|pnpm|yarn|bunx?|bundle|coverage|(?:ba)?sh|node)"
)
_TOOLCHAIN = re.compile(r"(?:cargo|go|dotnet|mix|deno|swift|zig|ruff)")
_CHECKING_WORD = re.compile(
    r"(?:.*[\W_])?(?:tests?|t|check|lint|build|vet|clippy|nextest|typecheck)(?:[\W_].*)?"
)


def find_check(root: Path) -> str | None:
    """Blocking. The command that the project's files point to, if any."""
    for glob, pattern, command in SIGNS:
        with suppress(GhostlineError, OSError):
            if (path := min(root.glob(glob), default=None)) and re.search(
                pattern, read_text(path), re.MULTILINE
            ):
                return command
    return None


def runs_a_check(line: str, check_command: str | None) -> bool:
    """Blocking. With a `checkCommand`, only that counts, whatever options it is given."""
    commands = read_line(line).suspects
    if not check_command:
        return any(map(_checks, commands))
    return check_command in line or all(
        any(_holds(words, part) for words in commands)
        for part in read_line(check_command).parts or [(check_command,)]
    )


def _checks(words: Words) -> bool:
    program, *arguments = words
    if _RUNNER.fullmatch(program):
        return "install" not in arguments and any(
            _CHECKER.fullmatch(word) or _CHECKING_WORD.fullmatch(word) for word in arguments[:4]
        )
    if _TOOLCHAIN.fullmatch(program):
        return any(map(_CHECKING_WORD.fullmatch, arguments[:2]))
    return bool(_CHECKER.fullmatch(program) or ("/" in program and _CHECKING_WORD.fullmatch(program)))


def _holds(words: Words, wanted: Words) -> bool:
    """`python -m pytest tests/a.py` holds `pytest -q`."""
    program, *arguments = without_assignments(wanted) or wanted
    if arguments[:1] == ["-m"] and arguments[1:]:
        program, *arguments = arguments[1:]
    needed = {program, *takewhile(lambda word: not word.startswith("-"), arguments)}
    return needed <= set(words) and (words[0] == program or bool(_RUNNER.fullmatch(words[0])))
