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
        ("delete_file", {"backup": "a"}),
    ],
)
def test_one_with_several_is_refused(tool, given):
    with pytest.raises(GhostlineError, match="Call it as"):
        parsed(tool, given)
