import re
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.search.files import ProjectFile
from ghostline_lsp.search.globs import glob_to_regex
from ghostline_lsp.search.patterns import Glob, LinePattern

NAMES = ["a.py", "src/b.py", "src/ui/c.tsx", "src/ui/[id].ts", "lib/src/d.py"]


@pytest.mark.parametrize(
    ("glob", "expected"),
    [
        ("*.py", ["a.py", "src/b.py", "lib/src/d.py"]),
        ("**/*.py", ["a.py", "src/b.py", "lib/src/d.py"]),
        ("src/*.py", ["src/b.py"]),
        ("src\\*.py", ["src/b.py"]),
        ("./*.py", ["a.py"]),
        ("src/**/*.{ts,tsx}", ["src/ui/c.tsx", "src/ui/[id].ts"]),
        ("src/ui/", ["src/ui/c.tsx", "src/ui/[id].ts"]),
        ("[id].ts", ["src/ui/[id].ts"]),
        ("[!ab].p?", ["lib/src/d.py"]),
        ("!*.py", ["src/ui/c.tsx", "src/ui/[id].ts"]),
        ("shop/src/*.py", ["src/b.py"]),
        ("/home/shop/*.py", ["a.py"]),
        (".", NAMES),
    ],
)
def test_globs_mean_what_people_mean(glob, expected):
    assert [name for name in NAMES if Glob(glob).matches(ProjectFile(Path("/home/shop"), name))] == expected


@given(st.text("ab*?[]{},!/\\.-^()|+1", min_size=1, max_size=12))
def test_any_text_finds_itself_and_is_a_pattern_or_a_clear_error(text):
    assert LinePattern(text, is_regex=False).column_in(f"  {text}") == 2
    with suppress(GhostlineError):
        Glob(text).matches(ProjectFile(Path("/shop"), "a/b.py"))
        LinePattern(text, is_regex=True).column_in("ab")


def test_what_ripgrep_is_given_suits_any_locale():
    assert LinePattern("é", is_regex=False).for_ripgrep[0] == r"\x{E9}"
    assert LinePattern(r"\\é\é🦆", is_regex=True).for_ripgrep[0] == r"\\\x{E9}\x{E9}\x{1F986}"


@given(st.lists(st.sampled_from(["a", "b", ".", "*", "?", "[ab]"]), max_size=7), st.text("ab.", max_size=7))
def test_within_one_name_a_glob_means_what_it_does_to_the_shell(parts, name):
    glob = "".join(parts)
    assert bool(re.fullmatch(glob_to_regex(glob), name)) == fnmatchcase(name, glob)


@pytest.mark.parametrize("part", ["*a", "*?", "*[ab]"])
def test_a_glob_of_many_stars_cannot_hang(part):
    assert not re.fullmatch(glob_to_regex(part * 30 + "*c"), "a" * 200)
