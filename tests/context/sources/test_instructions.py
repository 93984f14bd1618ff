import pytest

from ghostline_lsp.events import Notice
from tests.support import calls, says
from tests.support.trees import write_tree


@pytest.fixture(autouse=True)
def agreeable(model):
    model.otherwise = says("Fine.")


async def test_the_users_and_the_projects_are_given_once(bench, model, project, home):
    write_tree(home, {".config/ghostline/AGENTS.md": "Be brief."})
    write_tree(project, {"AGENTS.md": "Use tabs.", "CLAUDE.md": "Use spaces."})
    await bench.ask("One.")
    await bench.ask("Two.")
    text = model.requests[-1].text
    assert [text.count(rule) for rule in ("Be brief.", "Use tabs.", "Use spaces.")] == [1, 1, 0]
    assert text.index("Be brief.") < text.index("Use tabs.")


async def test_a_change_arrives_in_a_new_message_and_history_only_grows(bench, model, project):
    write_tree(project, {"CLAUDE.md": "Use tabs."})
    await bench.ask("One.")
    write_tree(project, {"CLAUDE.md": "Use spaces."})
    await bench.ask("Two.")
    first, second = (request.body["messages"] for request in model.requests)
    assert second[: len(first)] == first
    assert "Use spaces." in model.requests[-1].said_by("user")[-1]


async def test_a_subfolders_come_when_the_agent_enters_it(bench, model, project):
    write_tree(project, {"a/AGENTS.md": "Outer.", "a/b/AGENTS.md": "Inner.", "c/AGENTS.md": "Other."})
    write_tree(project, {"a/b/x.py": "", "a/y.py": ""})
    model.script(calls("read_file", path="a/b/x.py"), calls("read_file", path="a/y.py"))
    await bench.ask("Look.")
    counts = [
        [request.text.count(rule) for rule in ("Outer.", "Inner.", "Other.")] for request in model.requests
    ]
    assert counts == [[0, 0, 0], [1, 1, 0], [1, 1, 0]]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
async def test_a_file_from_windows_reads_like_a_clean_one(bench, model, project, encoding):
    write_tree(project, {"AGENTS.md": "# Café\r\nDon’t guess.\r\n".encode(encoding)})
    await bench.ask("Hi.")
    assert '<instructions from="AGENTS.md">\n# Café\nDon’t guess.\n</instructions>' in model.requests[0].text


async def test_a_link_cannot_bring_in_a_file_from_outside(bench, model, project, tmp_path):
    write_tree(tmp_path, {"diary.txt": "Dear diary"})
    (project / "AGENTS.md").symlink_to(tmp_path / "diary.txt")
    await bench.ask("Hi.")
    assert "Dear diary" not in model.requests[0].text


@pytest.mark.parametrize(
    ("content", "warning"), [(b"\0", "left out"), ("word " * 200_000, "Shorten it")], ids=["binary", "huge"]
)
async def test_an_unusable_file_is_reported_and_the_run_goes_on(bench, project, content, warning):
    write_tree(project, {"AGENTS.md": content})
    assert (await bench.ask("Hi.")).status == "done"
    assert sum(warning in notice.text for notice in bench.events(Notice)) == 1


async def test_claude_codes_files_and_their_imports_are_read(start_bench, model, project, home, tmp_path):
    write_tree(home, {".claude/CLAUDE.md": "Mine. @~/style.md", "style.md": "MY-STYLE"})
    refused = "@.env @closed.md @../../diary.md @~/diary.md @./gone.md @huge.md"
    files = {
        ".git/HEAD": "",
        ".claude/CLAUDE.md": "See @docs/1.md, not `@docs/quoted.md`. Ask @alice about @types/node.",
        **{f"docs/{number}.md": f"DEPTH-{number} @{number + 1}.md @1.md" for number in range(1, 6)},
        "docs/quoted.md": "NEVER",
        "web/CLAUDE.local.md": f"LOCAL {refused}",
        "web/.env": "NEVER",
        "web/closed.md": "NEVER",
        "web/huge.md": "NEVER" * 300_000,
    }
    write_tree(project, files)
    write_tree(project.parent, {"diary.md": "NEVER"})
    write_tree(home, {"diary.md": "NEVER"})
    bench = await start_bench(roots=[project / "web"], rules={"deny": ["Read(closed.md)"]})
    await bench.ask("One.")
    await bench.ask("Two.")

    words = ("MY-STYLE", "LOCAL", "DEPTH-1", "DEPTH-4", "DEPTH-5", "NEVER")
    assert [model.requests[-1].text.count(word) for word in words] == [1, 1, 1, 1, 0, 0]
    told = [notice.text for notice in bench.events(Notice)]
    named = ("4 files deep", ".env", "closed.md", "diary.md", "diary.md", "gone.md", "1,024 KB")
    assert all(name in text for name, text in zip(named, told, strict=True))


@pytest.mark.parametrize(
    ("name", "front"),
    [
        (".claude/rules/api/x.md", 'paths:\n  - "src/**/*.{ts,tsx}"\n  - "!*.test.ts"'),
        (".claude/rules/x.md", "paths:\n  - *.go\n  - **/api/*.ts\n  - !*.test.ts"),
        (".cursor/rules/x.mdc", "description:\nglobs: *.go,src/api/b.{js,ts}\nalwaysApply: false"),
        (".cursor/rules/x.mdc", "globs: [*.go, **/b.ts]"),
        ("src/.cursor/rules/x.mdc", 'globs: ["api/b.ts"]'),
        (".github/instructions/x.instructions.md", "applyTo: '**.go, **/b.ts'"),
    ],
)
async def test_a_scoped_rule_comes_with_the_first_file_that_it_covers(bench, model, project, name, front):
    paths = ["a.py", "src/api/a.test.ts", "src/api/b.ts", "src/api/b.ts"]
    rule = f"---\n{front}\n---\nVALIDATE\n".replace("\n", "\r\n").encode("utf-8-sig")
    write_tree(project, {name: rule} | dict.fromkeys(paths, ""))
    model.script(*(calls("read_file", path=path) for path in paths))
    await bench.ask("Look.")
    assert [request.text.count("VALIDATE") for request in model.requests] == [0, 0, 0, 1, 1]


async def test_other_rules_hold_always_or_are_left_to_choose(bench, model, project):
    files = {
        ".claude/rules/a.md": "ALWAYS",
        ".cursor/rules/b.mdc": "---\nglobs: *.go\nalwaysApply: true\n---\nALWAYS",
        ".cursorrules": "ALWAYS",
        ".github/copilot-instructions.md": "ALWAYS",
        ".github/instructions/c.instructions.md": '---\napplyTo: "**"\n---\nALWAYS',
        ".cursor/rules/sql.mdc": "---\ndescription: Migrations\n---\nLATER",
        ".cursor/rules/manual.mdc": "---\nalwaysApply: false\n---\nLATER",
    }
    write_tree(project, files)
    await bench.ask("Hi.")
    text = model.requests[0].text
    assert (text.count("ALWAYS"), "LATER" in text, "manual" in text) == (5, False, False)
    assert "- .cursor/rules/sql.mdc: Migrations" in text


async def test_rules_cannot_fill_the_window(start_bench, model, project):
    write_tree(project / ".claude/rules", {f"{number:02}.md": "Be careful. " * 200 for number in range(40)})
    bench = await start_bench(contextTokens=16_000)
    assert (await bench.ask("Hi.")).status == "done"
    assert model.requests[0].text.count("<instructions") == 5
    assert "rules/05.md" in bench.events(Notice)[0].text
