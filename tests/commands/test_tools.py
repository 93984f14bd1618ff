import re
import typing

import pytest

from ghostline_lsp.events import Notice, Text
from ghostline_lsp.settings.tools import OptionalTool
from ghostline_lsp.user import Answer
from tests.support import REPO, says
from tests.support.examples import example
from tests.support.trees import write_tree


async def test_the_documented_calls_need_no_model_and_can_be_undone(start_bench, project):
    write_tree(project, {"app.py": "def main(): ...\n"})
    bench = await start_bench(wire=None)
    for line in example("tools.md", "text", "/tool ").splitlines():
        assert (await bench.ask(line)).status == "done"
    assert bench.events(Text)[0].text == "```\napp.py:1:def main(): ...\n```\n"
    assert len(bench.user.reviews) == 1
    assert (project / "app.py").read_text() == "def start(): ...\n"
    await bench.ask("/undo")
    assert (project / "app.py").read_text() == "def main(): ...\n"


async def test_a_result_stays_text_and_the_model_sees_it_next(bench, model, project):
    write_tree(project, {"7": "a\n````\n"})
    await bench.ask("/tool read_file path=7 start_line=2")
    assert bench.events(Text)[0].text == "`````\n2|````\n[lines 2-2 of 2]\n`````\n"
    model.script(says("A fence."))
    await bench.ask("What was that?")
    assert "2|````" in model.requests[0].text


async def test_with_no_name_it_offers_the_tools_and_asks_for_arguments(bench, project):
    write_tree(project, {"a.txt": "found"})
    bench.user.answer = lambda question: (
        Answer(question.choices[0]) if question.kind == "pick" else Answer(text=f"{question.detail}a.txt")
    )
    await bench.ask("/tool")
    assert "found" in bench.events(Text)[0].text


@pytest.mark.parametrize("written", ["a.txt", 'path="a', '{"path": }'])
async def test_unreadable_arguments_are_explained(bench, written):
    assert "name=value" in (await bench.ask(f"/tool read_file {written}")).error


async def test_a_failed_call_fails_its_command(bench):
    done = await bench.ask("/tool read_file path=none.txt")
    assert (done.status, "none.txt" in done.error) == ("failed", True)


async def test_a_program_runs_a_tool_through_the_gate(start_editor, project):
    write_tree(project, {"a.txt": "text", ".env": "KEY=1"})
    editor = await start_editor(wire=None)

    async def run(name, arguments):
        outcome = await editor.command("tool.run", name=name, arguments=arguments, wait=True)
        return outcome["status"], outcome["error"] or outcome["text"]

    assert await run("read_file", {"path": "a.txt"}) == ("done", "1|text")
    assert "a.txt" in (await run("list_directory", []))[1]
    status, error = await run("read_file", {"path": ".env"})
    assert (status, "may hold secrets" in error) == ("failed", True)
    assert "Did you mean read_file?" in (await run("reed_file", {}))[1]


async def test_the_list_is_what_the_model_is_offered(start_bench, model):
    bench = await start_bench(extraTools=["calculate", "web_search"], findFiles=False)
    await bench.ask("/tools")
    listed, problems = bench.events(Notice)
    assert problems.text == "web_search is off: set searchUrl to a SearXNG instance's address."
    model.script(says("Hello."))
    await bench.ask("Hello.")
    built_in, added = listed.text.splitlines()
    assert added.startswith("calculate: Evaluate arithmetic") and added.endswith("(read)")
    names = [*built_in.removeprefix("Built in: ").removesuffix(".").split(", "), "calculate"]
    assert sorted(names) == sorted([*model.requests[0].tool_names, "apply_patch"])
    assert set(names) & {"find_files", *typing.get_args(OptionalTool)} == {"calculate"}


async def test_the_docs_give_every_tool_with_its_arguments_and_effect(start_bench, project):
    described = "---\nname: a\ndescription: Does it.\n---\nDo it.\n"
    write_tree(project, {".agents/skills/a/SKILL.md": described, ".claude/agents/a.md": described})
    bench = await start_bench(
        extraTools=typing.get_args(OptionalTool), searchUrl="http://localhost", memory=True, retrieval="tool"
    )
    bench.project.workspace.editor.navigator = object()  # as with a plugin
    actual = {}
    for tool in (await bench.command("tool.list"))["tools"]:
        required = tool["parameters"].get("required", ())
        arguments = (name + "?" * (name not in required) for name in tool["parameters"]["properties"])
        actual[f"{tool['name']}({', '.join(arguments)})"] = tool["effect"]
    page = (REPO / "docs/tools.md").read_text("utf-8")
    assert dict(re.findall(r"^\| `(\w+\(.*?\))` \| (\w+) \|", page, re.MULTILINE)) == actual
