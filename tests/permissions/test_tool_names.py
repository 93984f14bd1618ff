from pathlib import Path

import pytest

from ghostline_lsp.events import Notice
from ghostline_lsp.permissions.tool_names import from_claude, our_rules, their_names, to_claude
from tests.support.trees import write_tree

ONE, TWO = {"old": "a", "new": "b"}, {"old": "c", "new": "d", "all": True}


@pytest.mark.parametrize(
    ("tool", "ours", "name", "theirs"),
    [
        ("run_command", {"command": "ls", "timeout": 2}, "Bash", {"command": "ls", "timeout": 2000}),
        (
            "read_file",
            {"path": "/p/a", "start_line": 3, "end_line": 4},
            "Read",
            {"file_path": "/p/a", "offset": 3, "limit": 2},
        ),
        (
            "edit_file",
            {"path": "/p/a", "edits": [ONE]},
            "Edit",
            {"file_path": "/p/a", "old_string": "a", "new_string": "b"},
        ),
        (
            "edit_file",
            {"path": "/p/a", "edits": [TWO, TWO]},
            "MultiEdit",
            {"file_path": "/p/a", "edits": [{"old_string": "c", "new_string": "d", "replace_all": True}] * 2},
        ),
        ("mcp__db__query", {"path": "x"}, "mcp__db__query", {"path": "x"}),
    ],
)
def test_a_call_goes_to_claude_codes_form_and_back(tool, ours, name, theirs):
    assert to_claude(tool, ours, Path("/p").joinpath) == (name, theirs)
    assert from_claude(tool, theirs) == ours


def test_a_hook_gets_an_absolute_path_and_may_match_by_any_name():
    assert to_claude("write_file", {"path": "a"}, Path("/p").joinpath) == ("Write", {"file_path": "/p/a"})
    assert their_names("edit_file") == ("Edit", "MultiEdit")


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("Bash(ls:*)", ["run_command(ls *)"]),
        ("Bash(npm run test:*)", ["run_command(npm run test*)"]),
        ("Read(//etc/**)", ["read_file(/etc/**)"]),
        ("WebFetch(domain:a.test)", ["fetch_page(a.test)", "http_request(a.test)"]),
        ("mcp__db", ["mcp__db__*"]),
        ("run_command(a:*)", ["run_command(a:*)"]),
    ],
)
def test_rules_are_translated(theirs, ours):
    assert our_rules(theirs) == ours


async def test_claude_codes_names_deny_and_never_start_to_allow(start_bench, project):
    write_tree(project, {"private/a.txt": "Dear diary"})
    rules = {"deny": ["Read(./private/**)"], "allow": ["Write"]}
    bench = await start_bench(wire="ollama", rules=rules)
    assert "rule Read(./private/**)" in await bench.tool("read_file", path="private/a.txt")
    await bench.tool("write_file", path="b.txt", content="x")
    assert len(bench.user.reviews) == 1
    (warning,) = bench.events(Notice)
    assert warning.text.endswith("To allow it, write write_file.")
