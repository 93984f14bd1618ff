import subprocess

import pytest

from ghostline_lsp.events import Notice
from ghostline_lsp.extensions.markdown.template import Command, fill
from ghostline_lsp.user import Answer
from tests.support import call, calls, says
from tests.support.sandbox import sandbox
from tests.support.trees import write_tree

__all__ = ["sandbox"]

PDF = "---\nname: pdf\ndescription: Use when: a PDF is named\n---\nRun scripts/fill.sh on $ARGUMENTS.\n"


@pytest.fixture(autouse=True)
def agreeable(model):
    model.otherwise = says("Fine.")


def warnings(bench):
    return "\n".join(each.text for each in bench.events(Notice) if each.level == "warning")


async def test_without_such_files_the_request_has_nothing_about_them(bench, model):
    await bench.ask("Hi.")
    assert model.requests[0].said_by("user") == ["Hi."]
    assert "skill" not in str(model.requests[0].body) and "'agent'" not in str(model.requests[0].body)


async def test_the_model_sees_descriptions_once_and_loads_a_skill_by_name(bench, model, project, home):
    files = {
        ".agents/skills/pdf/SKILL.md": PDF.replace("\n", "\r\n").encode("utf-8-sig"),
        ".agents/skills/pdf/scripts/fill.sh": "",
        ".claude/skills/no name/SKILL.md": "# Tidy tables\nAlign them.",
        ".claude/skills/deploy/SKILL.md": "---\ndisable-model-invocation: true\n---\nShip it.",
    }
    write_tree(project, files)
    write_tree(home, {".claude/skills/pdf/SKILL.md": "Hidden", ".claude/skills/mine/SKILL.md": "My own"})

    loaded = await bench.tool("use_skill", name="pdf")
    refused = await bench.tool("use_skill", name="deploy")

    listed = "- mine: My own\n- no-name: Tidy tables\n- pdf: Use when: a PDF is named\n</available>"
    assert listed in model.requests[0].text and "fill.sh" not in model.requests[0].text
    assert model.requests[-1].text.count(listed) == 1
    assert loaded == (
        "Skill: pdf\nIts paths start at .agents/skills/pdf, which holds: scripts/fill.sh\n\n"
        "Run scripts/fill.sh on ."
    )
    assert refused.startswith("You have no skill of that name") and not warnings(bench)


async def test_skills_and_commands_are_slash_commands_from_a_subfolder_too(start_bench, model, project):
    files = {
        ".git/HEAD": "",
        ".claude/skills/pdf/SKILL.md": PDF,
        ".claude/skills/lore/SKILL.md": "---\nuser-invocable: false\n---\nHistory.",
        ".claude/commands/git/fix.md": "---\nargument-hint: [issue] [why]\n---\nFix $0, as $1. @notes.txt",
        ".claude/commands/init.md": "My own start.",
        ".claude/commands/review.md": "My review.",
        "web/notes.txt": "Notes",
    }
    bench = await start_bench(roots=[write_tree(project, files) / "web"])

    offered = {each["label"]: each["detail"] for each in await bench.command("complete", text="/")}
    for typed in ("/pdf form.pdf", '/git:fix 7 "it is slow"', "/init", "/my:review"):
        await bench.ask(typed)

    assert (
        offered["/git:fix"].startswith("[issue] [why] Fix") and "/pdf" in offered and "/lore" not in offered
    )
    skill, command, *own = model.requests[-1].said_by("user")
    assert skill.endswith("Run scripts/fill.sh on form.pdf.\n</skill>\n\n/pdf form.pdf")
    assert command == '<file from="notes.txt">\nNotes\n</file>\n\nFix 7, as it is slow. @notes.txt'
    assert own == ["My own start.", "My review."] and offered["/my:review"] == "My review."


async def test_a_used_skills_files_can_be_read_and_run_but_nothing_beside_them(start_bench, home, sandbox):
    files = {"skills/pdf/SKILL.md": PDF, "skills/pdf/fill.sh": "echo filled", "skills/pdf/.env": "PIN=1234"}
    folder = write_tree(home / ".claude", files | {"history.jsonl": "private"}) / "skills/pdf"
    bench = await start_bench(approval="auto")
    await bench.tool("use_skill", name="pdf")
    session_id = bench.session_id
    await bench.project.close_session(session_id)
    bench = await start_bench(approval="auto")
    await bench.project.resume(session_id)

    assert "echo filled" in await bench.tool("read_file", path=f"{folder}/fill.sh")
    printed = await bench.tool(
        "run_command", command=f"cd {folder}; sh fill.sh; cat .env ../../hist*; touch x"
    )

    assert (
        "filled" in printed and "Read-only" in printed and "1234" not in printed and "private" not in printed
    )
    assert not bench.user.questions
    await bench.tool("read_file", path=f"{home}/.claude/history.jsonl")
    await bench.tool("write_file", path=f"{folder}/new.sh", content="")
    assert ["outside the workspace" in question.title for question in bench.user.questions[:2]] == [
        True,
        True,
    ]


async def test_skills_and_their_list_outlast_compactions(bench, model, project):
    write_tree(
        project, {".claude/skills/pdf/SKILL.md": PDF, ".claude/skills/csv/SKILL.md": "Cells\nQuote them."}
    )
    await bench.tool("use_skill", name="pdf")
    await bench.ask("/csv")
    for _ in range(2):
        model.script(says("Words. " * 2_000))
        await bench.ask("Go on.")
        await bench.command("compact")
    await bench.ask("And now?")
    text = model.requests[-1].text
    assert "<compacted>" in text and not model.requests[-1].tool_results
    assert [text.count(kept) for kept in ("Run scripts/fill.sh", "Quote them.", "- pdf: Use when")] == [
        1,
        1,
        1,
    ]


async def test_a_long_skill_says_where_it_goes_on_and_many_fit_a_small_window(start_bench, model, project):
    steps = "".join(f"Step {number} of many.\n" for number in range(1_000))
    write_tree(
        project / ".agents/skills", {f"s{at}/SKILL.md": PDF.replace("pdf", f"s{at}") for at in range(150)}
    )
    write_tree(project, {".agents/skills/long/SKILL.md": PDF.replace("pdf", "long") + steps})
    loaded = await (await start_bench(contextTokens=8_000)).tool("use_skill", name="long")
    *_, last_whole, _, advice = loaded.splitlines()
    line = int(advice.rpartition(" ")[2].strip(".]"))
    rest = (project / ".agents/skills/long/SKILL.md").read_text().splitlines()[line - 1 :]
    assert last_whole in rest[:5]
    assert "s149" in (listed := model.requests[0].said_by("user")[0]) and len(listed) < 2_000


async def test_a_projects_command_runs_and_allows_nothing_until_it_is_trusted(bench, model, project, sandbox):
    command = "---\nallowed-tools: Bash(touch:*), Write\n---\nMade: !`touch $0 && echo @made.txt`"
    write_tree(project, {".claude/commands/make.md": command, "old.txt": ""})
    await bench.project.override({"approval": "write"})

    async def asked_after(typed):
        bench.user.questions.clear()
        model.script(calls(call("run_command", command="touch b"), call("delete_file", path="old.txt")))
        bench.user.answer = lambda _: Answer("Reject")
        bench.user.verdict = lambda _: None
        await bench.ask(typed)
        return sorted(path.name for path in project.glob("[ab]"))

    assert await asked_after("/make a") == [] and "until you trust it" in warnings(bench)
    bench.user.answer = lambda _: Answer("Allow")
    await bench.ask("/trust")
    assert "allows Bash(touch:*), Write unasked" in bench.user.questions[-1].title
    assert await asked_after("Not by the command.") == []
    assert await asked_after("/make a") == ["a", "b"] and (project / "old.txt").exists()
    assert "Made: @made.txt" in model.requests[-1].text and "was left out" not in warnings(bench)
    (project / "b").unlink()
    assert await asked_after("The grant ended with its run.") == ["a"]


async def test_broken_files_are_named_and_the_rest_load(bench, model, project, tmp_path):
    files = {
        "skills/pdf/SKILL.md": PDF,
        "skills/open/SKILL.md": "---\nname: open\nNo end",
        "skills/huge/SKILL.md": "word " * 60_000,
        "commands/empty.md": "",
        "agents/README.md": "About these agents",
        "agents/odd.md": "---\ndescription: x\ntools: Bash(git\n---\nGo",
        "rules/wide.md": f"---\npaths: {'{a,b}' * 11}\n---\nGo",
        "settings.json": "{",
    }
    folder = write_tree(project / ".claude", files)
    (folder / "skills/away").symlink_to(write_tree(tmp_path / "away", {"SKILL.md": "Diary"}))
    (folder / "commands/key.md").symlink_to(write_tree(project, {".env": "PIN=1"}) / ".env")

    assert "fill.sh" in await bench.tool("use_skill", name="pdf")

    named = {
        name
        for name in [*files, "skills/away/SKILL.md", "commands/key.md"]
        if f"{name} was left" in warnings(bench)
    }
    assert named == {*list(files)[1:], "skills/away/SKILL.md", "commands/key.md"}
    assert "over the limit of 256 KB" in warnings(bench)


@pytest.mark.parametrize(
    ("text", "typed", "filled"),
    [
        ("$ARGUMENTS[1] $0 $2 $150 $HOME", "a 'b c'", "b c a $2 $150 $HOME"),
        ("$issue on $branch, in ${DIR}", "7", "7 on , in /d"),
        ("Costs $5.", "it's cheap", "Costs $5.\n\nARGUMENTS: it's cheap"),
        ("Say $ARGUMENTS", "$0 !`rm x` \\1", "Say $0 !`rm x` \\1"),
        ("`#REF!`: see `x`", "", "`#REF!`: see `x`"),
    ],
)
def test_arguments_fill_their_places(text, typed, filled):
    assert "".join(fill(text, typed, ["issue", "branch"], {"DIR": "/d"})) == filled


@pytest.mark.parametrize(
    "word", ["$0", '"$0"', "'$0'", '"$(printf %s $0)"', '"$(printf %s "$0")"', "$ARGUMENTS"]
)
def test_an_argument_stays_text_in_a_command(word):
    (command,) = (part for part in fill(f"!`printf %s {word}`", '''"a'; $(id) \\"b"''', [], {}) if part)
    assert isinstance(command, Command)
    assert subprocess.check_output(["sh", "-c", command.line], text=True) == "a'; $(id) \"b"
