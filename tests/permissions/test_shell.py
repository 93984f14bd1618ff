"""The reading of shell lines, held against what bash really runs."""

import subprocess

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from ghostline_lsp.permissions import shell
from ghostline_lsp.permissions.rules import Rule
from ghostline_lsp.permissions.shell import leaves_a_child, read_line
from tests.support import needs
from tests.support.sandbox import script


@pytest.mark.parametrize(
    ("line", "parts"),
    [
        ("git status", [["git", "status"]]),
        ("CI=1 B='a b' make test", [["CI=1", "B=a b", "make", "test"]]),
        ("cd x && ls 2>&1 | head -5 >/dev/null", [["cd", "x"], ["ls"], ["head", "-5"]]),
        ("a; b\nc || d &", [["a"], ["b"], ["c"], ["d"]]),
        ("""r''m "a b" 'c;$(d)' e\\ f""", [["rm", "a b", "c;$(d)", "e f"]]),
        ("ls\n\\rm x", [["ls"], ["rm", "x"]]),
        ('grep "a\\|b" *.py', [["grep", "a\\|b", "*.py"]]),
    ],
)
def test_a_plain_line_is_split_into_its_commands(line, parts):
    assert read_line(line).parts == tuple(map(tuple, parts))


@pytest.mark.parametrize(
    "line",
    [
        *("ls $(x)", "ls `x`", 'ls "$(x)"', "ls <(x)", "ls ${a:-`x`}", "$C", "cat <<E\n`x`\nE", "l\\\ns"),
        *("ls > f", "ls >> f", "ls < f", "ls >/dev/nullx", "ls 3>/dev/null", "ls >&f", "ls &>/dev/null x"),
        *(
            "bash -c ls",
            "env /bin/sh -ec ls",
            "eval ls",
            "PATH=. ls",
            "export PATH=.; ls",
            "(ls)",
            "ls {a,b}",
        ),
        *("A=1", "'A=1/x' ls", "A=1 LD_PRELOAD=x ls", "A=$B ls", "A=1 cd x", "A=1 eval ls", "A+=1 ls"),
        *("printf -v 'a[$(x)]' b", "l? a", "", "ls 'a"),
    ],
)
def test_anything_else_is_not_plain(line):
    assert read_line(line).parts is None


@pytest.mark.parametrize(
    ("line", "leaves"),
    [("a & b", True), ("a &", True), ("a && b 2>&1", False), ("a & wait", False), ("a 'x & y'", False)],
)
def test_a_child_left_behind_is_noticed(line, leaves):
    assert leaves_a_child(line) is leaves


def test_words_beyond_ascii_are_suspected_as_they_are():
    assert ("rm", "é 🦆") in read_line("é; (rm 'é 🦆')").suspects


SYNTAX = [*"'\"\\\n ;&|<>(){}$`#=", "a", "sh -c ", "eval ", "env "]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(SYNTAX) | st.text(max_size=2)).map("".join))
@example("a {\U0010ffff")
def test_any_line_can_be_read_and_all_that_may_be_allowed_is_also_suspected(text):
    line = read_line(text)
    assert set(line.parts or ()) <= set(line.suspects)
    assert all(line.suspects)


@pytest.fixture
def bash(tmp_path, sandbox):
    """Runs a line where the only programs are recorders, and returns their calls and any files made."""
    work, log = tmp_path / "work", tmp_path / "log"
    work.mkdir()
    log.mkdir()
    for name in ("ok", "bad"):
        script(tmp_path / "bin" / name, f"printf '%s\\0' {name} \"$@\" > {log}/$$")
    for name in ("bash", "env", "xargs"):
        (tmp_path / "bin" / name).symlink_to(needs(name))
    fence = [
        needs("bwrap"),
        "--unshare-net",
        "--ro-bind",
        "/",
        "/",
        "--dev",
        "/dev",
        "--bind",
        tmp_path,
        tmp_path,
    ]

    def run(line):
        argv = [*fence, "bash", "--norc", "-c", f"trap wait EXIT\n{line}"]
        subprocess.run(
            argv, cwd=work, env={"PATH": tmp_path / "bin"}, input=b"", capture_output=True, timeout=60
        )
        ran = [tuple(path.read_bytes().decode().split("\0")[:-1]) for path in log.iterdir()]
        made = [path.name for path in work.iterdir()]
        for path in (*log.iterdir(), *work.iterdir()):
            path.unlink()
        return ran, made

    return run


QUIET = [
    "ok",
    " ",
    " a",
    " bad",
    " 'x; bad'",
    ' "y z"',
    "; ok",
    " && ok",
    " | ok",
    "\nok",
    " 2>&1",
    " >/dev/null",
]
TRICKY = [
    *"'\"\\\n\t\r;&|<>(){}$`#=!2é\xa0",
    "bad",
    "\\\n",
    "$(bad)",
    "`bad`",
    "''",
    "\\'",
    '\\"',
    "<<E\n",
    ">f",
]


def test_a_line_that_an_allow_rule_covers_runs_nothing_else(bash):
    rule, covered = Rule("run_command(ok *)"), []
    quiet = st.lists(st.sampled_from(QUIET), max_size=3).map("".join)
    tricky = st.lists(st.sampled_from(TRICKY), max_size=3).map("".join)

    @settings(max_examples=1000)
    @given(st.tuples(quiet, tricky, quiet, tricky).map(lambda pieces: "ok " + "".join(pieces)))
    @example("ok\n\\bad")
    @example("ok #'\nbad\n'")
    @example('ok "\\\\"; bad "\\\\"')
    @example("ok >/dev/null a")
    def check(line):
        parts = read_line(line).parts
        if parts and all(map(rule.matches_command, parts)):
            covered.append(line)
            ran, made = bash(line)
            assert set(ran) <= set(parts)
            assert not made

    check()
    assert len(covered) > 100


WRAPPERS = [
    *("ok && {}", "ok\n{}", "ok | {}", "({})", "{{ {}\n}}", "ok $( {} )", 'ok "$( {} )"', "A=$( {} ) ok"),
    *("if ok; then {}\nfi", "for i in 1; do {}\ndone", "f() {{ {}\n}}; f"),
]
HIDDEN = [
    *(
        "bad x",
        "b''ad x",
        "\\bad x",
        "b\\\nad x",
        "A=1 bad x",
        "env A=1 bad x",
        "command bad x",
        "ok `bad x`",
    ),
    *("ok ${a:-`bad x`}", "bash -c 'bad x'", "env bash -ec 'ok; bad x'", "eval 'bad x'", "xargs bad x"),
    *("../bin/bad x", "C=bad; $C x", "../bin/ba? x", "{bad,x}", "time bad x", "! bad x", "bad >/dev/null x"),
]


def test_a_deny_rule_sees_whatever_bash_runs_or_knows_that_it_cannot(bash):
    rule = Rule("run_command(bad x)")

    @settings(max_examples=200)
    @given(st.sampled_from(HIDDEN), st.lists(st.sampled_from(WRAPPERS), max_size=2))
    def check(text, wrappers):
        for wrapper in wrappers:
            text = wrapper.format(text)
        line = read_line(text)
        if ("bad", "x") in bash(text)[0]:
            assert line.opaque or any(map(rule.matches_command, line.suspects))

    assert ("bad", "x") in bash("bad x")[0]
    check()


def test_scripts_that_overlap_are_each_read_once_and_only_so_far():
    assert ("rm", "x") in read_line("env eval " * 30 + "rm x").suspects
    assert read_line("env eval " * 2_000 + "rm x").opaque


def test_a_line_that_takes_too_long_to_parse_may_run_anything(monkeypatch):
    line = "echo $x; " * 1_000
    monkeypatch.setattr(shell, "PARSE_SECONDS", 60)
    assert not read_line(line).opaque
    monkeypatch.setattr(shell, "PARSE_SECONDS", -1)
    assert read_line(line).opaque
