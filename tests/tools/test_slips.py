import json
from typing import ClassVar

import pytest

from ghostline_lsp.agent.subagents import Delegate
from ghostline_lsp.agent.todos import SetTodos
from ghostline_lsp.agent.toolset import built_in
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.extensions.foreign import ForeignTool
from ghostline_lsp.messages import ToolCall
from ghostline_lsp.settings import Settings
from ghostline_lsp.tools.arguments import parse_call
from ghostline_lsp.tools.asking import AskUser
from tests.support import call, calls, says


class Theirs(ForeignTool):
    tool_name, effect, description = "theirs", "read", ""
    parameters: ClassVar = {
        "properties": {"ids": {"type": "array", "items": {"type": "integer"}}, "note": {"type": "string"}}
    }

    async def run(self, scope, permit):
        raise NotImplementedError


TOOLS = {tool.tool_name: tool for tool in (*built_in(Settings()), AskUser, Delegate, SetTodos, Theirs)}
EDIT = {"old": "a", "new": "[1]"}
RIGHT = {"path": "p", "edits": [EDIT]}


def parsed(tool, arguments):
    return parse_call(ToolCall("1", tool, arguments), TOOLS).model_dump(exclude_defaults=True)


@pytest.mark.parametrize(
    ("tool", "given", "meant"),
    [
        ("edit_file", {"path": "p", "edits": json.dumps([EDIT])}, RIGHT),
        ("edit_file", {"path": "p", "edits": json.dumps(EDIT)}, RIGHT),
        ("edit_file", {"path": ["p"], "edits": [json.dumps(EDIT)]}, RIGHT),
        ("edit_file", {"path": "p", "edits": EDIT | {"all": None}}, RIGHT),
        ("edit_file", {"filePath": "p", "old_string": "a", "new_string": "[1]"}, RIGHT),
        ("edit_file", {"arguments": json.dumps(RIGHT)}, RIGHT),
        ("read_file", {"path": "p", "startLine": "3", "start_column": None}, {"path": "p", "start_line": 3}),
        ("apply_patch", {"input": "{}"}, {"patch": "{}"}),
        ("search_code", {"pattern": "x", "path": "src"}, {"query": "x", "file_pattern": "src"}),
        ("ask_user", {"question": "?", "choices": "Yes"}, {"question": "?", "choices": ["Yes"]}),
        (
            "set_todos",
            {"todos": {"title": "t", "status": "In progress"}},
            {"todos": [{"title": "t", "status": "in_progress"}]},
        ),
        ("read_file", {"path": "p", "offset": 5, "limit": 2}, {"path": "p", "start_line": 5, "end_line": 6}),
        ("read_file", {"path": "p", "start_line": 0, "limit": 2}, {"path": "p", "end_line": 2}),
        ("read_file", {"path": "p", "view_range": [4, -1]}, {"path": "p", "start_line": 4}),
        ("run_command", {"command": ["bash", "-lc", "a | b"], "description": "x"}, {"command": "a | b"}),
        (
            "run_command",
            {"command": ["ls", "a b"], "timeout_ms": 500},
            {"command": "ls 'a b'", "timeout": 0.5},
        ),
        (
            "search_code",
            {"query": "a.", "-i": True, "-C": 2},
            {"query": r"(?i)a\.", "regex": True, "context": 2},
        ),
        ("search_code", {"query": "a", "ignore_case": False}, {"query": "a"}),
        (
            "search_code",
            {"query": "a", "path": "src/", "glob": ["*.c", "*.h"]},
            {"query": "a", "file_pattern": "src/**/{*.c,*.h}"},
        ),
        ("find_files", {"pattern": "*.c", "path": "."}, {"pattern": "*.c"}),
        (
            "set_todos",
            {"todos": [{"content": "t", "status": "done", "activeForm": "x"}]},
            {"todos": [{"title": "t", "status": "completed"}]},
        ),
        ("theirs", {"ids": '[1, "2"]', "note": "[1]"}, {"ids": [1, 2], "note": "[1]"}),
    ],
)
def test_a_slip_with_one_meaning_is_forgiven(tool, given, meant):
    assert parsed(tool, given) == meant


@pytest.mark.parametrize(
    ("tool", "given"),
    [
        ("read_file", {"path": "a", "file": "b"}),
        ("read_file", {"path": ["a", "b"]}),
        ("write_file", {"path": "a", "content": None}),
        ("edit_file", {"path": "p", "edits": '[{"old": "a", "new": "b'}),
        ("read_file", {"path": "a", "start_line": 1, "offset": 5}),
        ("run_command", {"command": ["cd src", "make"]}),
        ("delete_file", {"backup": "a"}),
    ],
)
def test_one_with_several_is_refused(tool, given):
    with pytest.raises(GhostlineError, match="Call it as"):
        parsed(tool, given)


async def test_a_call_in_another_agents_form_reaches_our_tool_and_its_rules(start_editor, model):
    editor = await start_editor(approval="auto", rules={"deny": ["read_file(closed.md)"]})
    for name in ("notes.md", "closed.md"):
        (editor.root / name).write_text("Hello.\n")
    patch = "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: new.txt\n+Hello.\n*** End Patch\nEOF\n"
    made = [
        call("functions.read_file", path="notes.md"),
        call("ReadFile", path="closed.md"),
        call("run_command", command=["bash", "-lc", patch]),
        call("find_files", pattern="note"),
        call("search_code", query="Hello", file_pattern="*.txt, no*", files_only=True),
    ]
    model.script(calls(*made), says("Done."))
    await editor.ask("Go.")
    read, refused, patched, found, searched = model.requests[-1].tool_results
    assert read == "1|Hello."
    assert "read_file(closed.md)" in refused
    assert patched.startswith("Created new.txt")
    assert found == "No file has that name. These match *note*:\nnotes.md"
    assert sorted(searched.split()) == ["new.txt", "notes.md"]


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        ({}, "has no network"),
        ({"sandboxNetwork": True}, "has the network"),
        ({"sandbox": "off"}, "no sandbox"),
    ],
)
async def test_run_command_describes_the_limits_that_hold(start_editor, model, settings, told):
    model.script(says("Hello."))
    await (await start_editor(**settings)).ask("Hello.")
    tools = {each["function"]["name"]: each["function"] for each in model.requests[-1].body["tools"]}
    assert told in tools["run_command"]["description"]
