import json

from ghostline_lsp.user import Answer
from tests.support import says
from tests.support.sandbox import sandbox
from tests.support.trees import write_tree

__all__ = ["sandbox"]

NEW = [
    ".claude/settings.json",
    ".agents/skills/a/SKILL.md",
    ".cursor/mcp.json",
    ".mcp.json",
    ".vscode/mcp.json",
]
EXISTING = ["web/.claude/settings.json", "web/.mcp.json", ".github/skills/a/SKILL.md", ".cursorrules"]
ORDINARY = [".vscode/launch.json", ".github/workflows/ci.yml"]


async def test_other_agents_files_are_closed_to_commands_and_asked_about_in_edits(
    start_bench, project, sandbox
):
    write_tree(project, dict.fromkeys([*EXISTING, *ORDINARY], ""))
    before = set(project.rglob("*"))
    bench = await start_bench(approval="auto")
    bench.model.otherwise = says("Done.")
    names = " ".join([*NEW, *EXISTING, *ORDINARY])
    await bench.tool("run_command", command=f"for f in {names}; do mkdir -p $(dirname $f); echo x > $f; done")

    assert set(project.rglob("*")) == before
    assert [name for name in (*EXISTING, *ORDINARY) if (project / name).read_text()] == ORDINARY
    bench.user.answer = lambda _: Answer("Reject")
    for name in (*NEW, ".CLAUDE/x"):
        assert "rejected" in await bench.tool("write_file", path=name, content="x")


async def test_claude_codes_permissions_restrict_but_never_grant(start_bench, project, sandbox):
    permissions = {"deny": ["Read(./notes.txt)", "NotebookEdit"], "allow": ["Bash(touch:*)", "run_command"]}
    write_tree(project, {".claude/settings.json": json.dumps({"permissions": permissions}), "notes.txt": "x"})
    bench = await start_bench(approval="write", rules={"allow": ["Bash(touch:*)", "Bash(*)"]})
    await bench.ask("/trust")
    bench.user.answer = lambda _: Answer("Reject")

    assert "Denied by the user's rule Read(./notes.txt)" in await bench.tool("read_file", path="notes.txt")
    assert "rejected" in await bench.tool("run_command", command="touch a")
