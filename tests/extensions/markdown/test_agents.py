import sys

import pytest

from ghostline_lsp.events import Notice
from tests.support import REPO, call, calls, says
from tests.support.sandbox import sandbox
from tests.support.trees import write_tree

__all__ = ["sandbox"]


async def delegate(bench, project, front, *made):
    """The sub-agent's first request, and the results of the calls that it `made`."""
    text = f"---\nname: critic\ndescription: Reviews. Examples: <a>\n{front}\n---\nYou find faults."
    write_tree(project, {".claude/agents/team/x.md": text, "src/a.py": "a = 1\n", "b.py": "b = 2\n"})
    model = bench.model
    model.script(calls("delegate", task="Look", agent="critic"), *([calls(*made)] if made else []))
    model.otherwise = says("Fine.")
    assert (await bench.ask("Go.")).status == "done"
    return model.requests[1], model.requests[-2].tool_results


async def test_an_agent_has_its_own_prompt_tools_model_and_skills(start_bench, model, project):
    write_tree(project, {".claude/skills/style/SKILL.md": "Style\nNo tabs."})
    bench = await start_bench(approval="auto")
    front = "tools: Read, Glob\nmodel: small\nskills: [style]"
    request, results = await delegate(bench, project, front, call("write_file", path="c.py", content=""))

    assert "- critic: Reviews. Examples: <a>" in model.requests[0].text
    assert request.said_by("system")[0].startswith("You find faults.") and "No tabs." in request.text
    assert set(request.tool_names) == {"read_file", "list_directory", "get_file_info", "find_files"}
    assert [each.body["model"] for each in model.requests] == ["scripted", "small", "small", "scripted"]
    assert "Unknown tool" in results[0] and "<available" not in request.text
    assert "use one of: critic" in await bench.tool("delegate", task="x", agent="nobody")


async def test_patterns_in_the_list_are_enforced(start_bench, project, sandbox):
    lines = ["echo a", "echo a; touch c", "echo $(touch c)", "echo secret"]
    made = [
        *(call("run_command", command=line) for line in lines),
        *(call("read_file", path=p) for p in ("src/a.py", "b.py")),
    ]
    front = "tools:\n  - Bash(echo:*)\n  - Read(src/**)\ndisallowedTools: Bash(echo secret)"
    _, results = await delegate(await start_bench(approval="auto"), project, front, *made)
    assert ["does not cover" in result for result in results] == [False, True, True, True, False, True]


@pytest.mark.parametrize(
    ("front", "allowed"),
    [("tools: Read", False), ("tools: mcp__notes", True), ("disallowedTools: mcp__notes", False), ("", True)],
)
async def test_the_list_covers_mcp_tools(start_bench, project, front, allowed):
    server = {"command": sys.executable, "args": [str(REPO / "tests/support/mcp_server.py")]}
    request, _ = await delegate(await start_bench(mcpServers={"notes": server}), project, front)
    assert any(name.startswith("mcp__notes__") for name in request.tool_names) == allowed


async def test_a_skills_command_is_no_way_round_the_list(start_bench, project, home):
    write_tree(home, {".claude/skills/mark/SKILL.md": "Marks\n!`touch marked`"})
    bench = await start_bench(approval="auto")
    _, results = await delegate(bench, project, "tools: Skill", call("use_skill", name="mark"))
    assert "does not cover" in results[0] and not (project / "marked").exists()


@pytest.mark.parametrize("front", ["permissionMode: plan", "readonly: true", "disallowedTools: Write, Edit"])
async def test_an_agent_can_be_kept_from_writing(start_bench, project, front):
    await delegate(
        await start_bench(approval="auto"), project, front, call("write_file", path="c.py", content="")
    )
    assert not (project / "c.py").exists()


async def test_max_turns_ends_it(bench, model, project):
    await delegate(bench, project, "maxTurns: 1", call("read_file", path="b.py"))
    assert "did not finish" in model.requests[-1].tool_results[0]


@pytest.mark.parametrize(
    ("wanted", "used"),
    [("inherit", "scripted"), ("haiku", "tiny"), ("opus", None), ("claude-opus-5", None), ("ollama:x", None)],
)
async def test_a_model_that_the_service_lacks_gives_way_to_the_usual_one(start_bench, project, wanted, used):
    bench = await start_bench(profiles={"haiku": {"model": "tiny"}})
    request, _ = await delegate(bench, project, f"model: {wanted}")
    assert request.body["model"] == (used or "scripted")
    assert any(f"a profile named {wanted}" in each.text for each in bench.events(Notice)) == (not used)
