import pytest

from ghostline_lsp.user import Answer
from tests.support import says
from tests.support.trees import write_tree

FILES = {"a.py": "x = 1\ny = 1\n", "b.py": "old\n", "c.py": "gone\n"}
UPDATE = "*** Update File: a.py\n-x = 1\n+x = 2"
MOVE = "*** Update File: b.py\n*** Move to: lib/b.py\n-old\n+new"
WHOLE = [UPDATE, MOVE, "*** Delete File: c.py", "*** Add File: d.py\n+made"]


def patch(*sections):
    return "\n".join(["*** Begin Patch", *sections, "*** End Patch"])


def tree(project):
    return {path.relative_to(project).as_posix(): path.read_text() for path in project.rglob("*.py")}


@pytest.fixture(autouse=True)
def files(project):
    write_tree(project, FILES)


async def test_a_patch_of_several_files_is_one_change_with_one_undo(start_bench, project):
    bench = await start_bench(wire="ollama", approval="auto")
    await bench.tool("apply_patch", patch=patch(*WHOLE, "*** Update File: ./a.py\n-y = 1\n+y = 2"))

    assert tree(project) == {"a.py": "x = 2\ny = 2\n", "lib/b.py": "new\n", "d.py": "made\n"}
    assert [question.title for question in bench.user.questions] == ["Delete c.py?"]
    await bench.command("undo")
    assert tree(project) == FILES


async def test_one_part_that_fails_stops_all(start_bench, project):
    bench = await start_bench(wire="ollama", approval="auto")
    bench.user.answer = lambda question: Answer("Reject")
    for section, told in {
        "*** Update File: b.py\n-absent\n+new": "b.py, hunk 1 of 1",
        "*** Add File: b.py\n+unread": "Read it before",
        "*** Delete File: b.py\n*** Add File: b.py\n+unread": "Read it before",
        "*** Update File: b.py\n*** Move to: c.py": "never overwritten",
        "*** Update File: b.py\n*** Move to: e.py\n*** Add File: e.py\n+e": "Send two patches",
        "*** Delete File: a.py": "twice",
        "*** Delete File: c.py": "rejected",
        "*** Add File: ../out.py\n+out": "rejected",
    }.items():
        assert told in await bench.tool("apply_patch", patch=patch(UPDATE, section))
        assert tree(project) == FILES


@pytest.mark.parametrize(
    "rule", ["edit_file", "write_file", "delete_file", "rename_file", "edit_file(lib/**)"]
)
async def test_a_patch_is_no_way_round_a_rule(start_bench, project, rule):
    bench = await start_bench(wire="ollama", approval="auto", rules={"deny": [rule]})
    assert "Denied" in await bench.tool("apply_patch", patch=patch(*WHOLE))
    assert tree(project) == FILES


async def test_a_patch_is_reviewed_unless_a_rule_allows_it(start_bench):
    bench = await start_bench(wire="ollama", rules={"allow": ["edit_file(a.py)"]})
    await bench.tool("apply_patch", patch=patch(UPDATE, "*** Add File: d.py\n+made"))
    assert [review.path.name for review in bench.user.reviews] == ["d.py"]


@pytest.mark.parametrize(
    ("settings", "offered"),
    [
        ({"model": "openai/gpt-5.1-codex"}, "apply_patch"),
        ({"model": "gpt-4o"}, "edit_file"),
        ({"model": "claude-opus-5-6"}, "edit_file"),
        ({"model": "gpt-5", "editTool": "replace"}, "edit_file"),
        ({"editTool": "patch"}, "apply_patch"),
    ],
)
async def test_a_model_is_offered_one_edit_tool_and_can_call_either(
    start_bench, model, project, settings, offered
):
    model.script(says("Hi."))
    bench = await start_bench(approval="auto", **settings)
    await bench.ask("Hi.")

    assert {"apply_patch", "edit_file"} & set(model.requests[0].tool_names) == {offered}
    assert model.requests[0].size < 8_000
    await bench.tool("edit_file", path="a.py", edits=[{"old": "1", "new": "2", "all": True}])
    assert tree(project)["a.py"] == "x = 2\ny = 2\n"
