from ghostline_lsp.context.tokens import text_tokens
from ghostline_lsp.events import Notice
from tests.support import calls, says
from tests.support.trees import write_tree

FILES = {
    "AGENTS.md": "Use tabs. " * 36,
    ".claude/rules/go.md": "---\npaths: '*.go'\n---\nRun gofmt.",
    ".agents/skills/pdf/SKILL.md": "---\ndescription: Forms\nmodel: opus\n---\n" + "Fill it. " * 100,
    ".claude/skills/pdf/SKILL.md": "A twin",
    ".claude/agents/broken.md": "No front matter",
    ".mcp.json": '{"mcpServers": {"off": {"command": "true", "disabled": true}}}',
    "main.go": "",
}


async def test_context_names_each_part_with_its_source_and_cost(bench, model, project):
    write_tree(project, FILES)

    async def states():
        shown = await bench.command("context")
        return shown, {part["source"]: part["state"] for part in shown["parts"] if part["source"]}

    shown, before = await states()
    assert [before[name] for name in list(FILES)[:4]] == ["sent", "ready", "ready", "unused"]
    assert before[".mcp.json"] == "unused" and "broken.md was left out" in shown["problems"][0]
    model.script(calls("read_file", path="main.go"), says("Read."))
    await bench.ask("Hi.")
    assert 0.7 < shown["tokens"] / text_tokens(str(model.requests[0].body)) < 1  # which has its JSON too
    assert shown["parts"][1]["note"] == f"{len(model.requests[0].tool_names)} tools"
    assert (await states())[1][".claude/rules/go.md"] == "sent"

    await bench.ask("/context")
    said = bench.events(Notice)[-2].text
    assert "- instructions from AGENTS.md: 114 tokens" in said and "- conversation: " in said
    assert "- skill pdf from .agents/skills/pdf/SKILL.md: 250 tokens (its model will be ignored)" in said


async def test_init_has_the_agent_write_the_file_whatever_the_mode(start_bench, model, project):
    bench = await start_bench(mode="ask")
    model.script(calls("write_file", path="AGENTS.md", content="Run make.\n"), says("Drafted."))
    assert (await bench.ask("/init Mention the release steps.")).status == "done"
    assert "Write an AGENTS.md" in model.requests[0].text and "the release steps." in model.requests[0].text
    assert (project / "AGENTS.md").read_text() == "Run make.\n"
