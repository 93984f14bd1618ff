from pathlib import Path

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from pathspec import GitIgnoreSpec

from ghostline_lsp.permissions.rule_warnings import rule_warnings
from ghostline_lsp.permissions.rules import Rule, anchored
from ghostline_lsp.settings.safety import Rules

ROOT = Path("/shop [old]")
TOOLS = ["read_file", "edit_file", "run_command", "run_python", "fetch_page", "mcp__db__query"]
PARTS = st.sampled_from(["a", "b", "*", "**", "?", "[ab]", "*.x", "a**"])
PATTERNS = st.tuples(
    st.sampled_from(["", "/"]),
    st.lists(PARTS, min_size=1, max_size=3).map("/".join),
    st.sampled_from(["", "/"]),
).map("".join)
NAMES = st.lists(st.sampled_from(["a", "b", "ab", "a.x"]), min_size=1, max_size=3).map("/".join)


@given(PATTERNS, NAMES, st.booleans())
def test_a_path_pattern_means_what_it_does_in_gitignore(pattern, name, is_folder):
    name += "/" if is_folder else ""
    found = any(regex.fullmatch(name) for regex in Rule(f"read_file({pattern})").path_regexes)
    assert found == GitIgnoreSpec.from_lines([pattern]).match_file(name)


@given(PATTERNS, NAMES)
def test_a_rule_from_above_means_the_same_from_a_folder_below(pattern, name):
    assume(not pattern.startswith("/"))  # That may be an absolute path too.
    text, path = f"read_file({pattern})", ROOT / name
    below = [Rule(each, restricts=True).matches_path(path, [ROOT / "a"]) for each in anchored(text, ROOT)]
    assert any(below) == Rule(text).matches_path(path, [ROOT])


@pytest.mark.parametrize(
    ("pattern", "name"), [("*.{sql,lock}", "db/a.sql"), ("{docs/a,*.{x,y}}", "deep/b.y"), ("{a,b}/**", "b/c")]
)
def test_braces_widen_a_restriction_but_never_a_permission(pattern, name):
    assert Rule(f"edit_file({pattern})", restricts=True).matches_path(ROOT / name, [ROOT])
    assert not Rule(f"edit_file({pattern})").matches_path(ROOT / name, [ROOT])


def test_braces_work_for_commands_and_hosts_and_still_match_themselves():
    assert Rule("run_command(git {push,pull} *)", restricts=True).matches_command(("git", "pull"))
    assert Rule("fetch_page({a,b}.test)", restricts=True).matches_host("b.test")
    for restricts in (True, False):
        assert Rule("edit_file({{name}}/**)", restricts=restricts).matches_path(ROOT / "{{name}}/a", [ROOT])


@pytest.mark.parametrize(
    ("kind", "rule", "remedy"),
    [
        ("deny", "read(private/**)", "closest is read_file"),
        ("allow", "Bash(make *)", "write run_command(make *)"),
        ("ask", "mcp__bd__*", "closest is mcp__db__query"),
        ("allow", "mcp__db", "write mcp__db__*"),
        ("allow", "edit_file(*.{md,txt})", "such as edit_file(*.md)"),
        ("deny", "run_python(import os*)", "takes no pattern"),
        ("deny", "run_command(curl * | sh)", "matched alone"),
        ("deny", "fetch_page(https://a.test/*)", "a host alone"),
        ("deny", "read_file(!public)", "cannot start with !"),
        ("deny", "read_file(../other/**)", "without `..`"),
        ("deny", "read_file(private\\**)", "forward slashes"),
        ("deny", "read_file([z-a])", "not a path"),
        ("deny", f"read_file({'{a,b}' * 30})", "Split it up"),
    ],
)
def test_a_rule_that_cannot_match_gets_a_remedy(kind, rule, remedy):
    (warning,) = rule_warnings(Rules(**{kind: [rule]}), TOOLS)
    assert remedy in warning


def test_sound_rules_get_no_warning():
    rules = ["*", "*(*.sql)", "mcp__db__*", "edit_file(*.{sql,lock})", "run_command(find * -exec rm {} *)"]
    assert (
        rule_warnings(Rules(deny=rules, allow=["edit_file({{name}}/**)", "read_file(~/a b/)"]), TOOLS) == []
    )
