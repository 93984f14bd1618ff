import subprocess
import sys
import threading
import tomllib
from pathlib import Path

from ghostline_lsp.events import Notice
from ghostline_lsp.extensions.approval import ask_approval
from ghostline_lsp.extensions.files import Kind, Place, discover
from ghostline_lsp.user import Answer
from tests.support import call, calls, eventually, says
from tests.support.examples import example
from tests.support.sandbox import sandbox
from tests.support.trees import write_tree

__all__ = ["sandbox"]

DOCUMENTED = tomllib.loads(example("extending.md", "toml", "afterRun"))


def notices(bench):
    return [(notice.level, notice.text) for notice in bench.events(Notice)]


async def test_after_run_hears_how_the_run_ended_and_what_it_changed(start_bench, model, sandbox):
    bench = await start_bench(**DOCUMENTED)
    names = ["a.txt", "it's $(odd).txt"]
    model.script(calls(*(call("write_file", path=name, content="x") for name in names)), says("Done."))
    await bench.ask("Write them.")
    assert (await bench.ask("The script has run out.")).status == "failed"
    assert notices(bench) == [
        ("info", "afterRun: done: a.txt\nit's $(odd).txt"),
        ("info", "afterRun: failed:"),
    ]
    assert "afterRun" not in model.requests[-1].text


async def test_a_stopped_run_has_no_after_run(start_bench, model):
    bench = await start_bench(**DOCUMENTED)
    model.script(says("Thinking", hold=threading.Event()))
    run = await bench.start("Go.")
    await eventually(lambda: model.requests)
    await run.cancel()
    assert notices(bench) == []


async def test_what_after_run_changes_is_undone_with_the_run(start_bench, project, sandbox):
    write_tree(project, {"log.txt": "old\n"})
    bench = await start_bench(afterRun="echo new >> log.txt")
    await bench.tool("write_file", path="a.txt", content="x")
    assert ((project / "log.txt").read_text(), notices(bench)) == ("old\nnew\n", [])
    await bench.command("undo")
    assert ((project / "log.txt").read_text(), (project / "a.txt").exists()) == ("old\n", False)


async def test_after_run_is_sandboxed_unless_told_and_its_failure_is_a_warning(start_bench, home, sandbox):
    bench = await start_bench(afterRun="touch ~/notified")
    await bench.tool("list_directory")
    ((level, text),) = notices(bench)
    assert (level, "Read-only file system" in text, "afterRunSandbox" in text) == ("warning", True, True)
    assert "sandbox=false" not in text
    await bench.project.override({"afterRunSandbox": False})
    await bench.tool("list_directory")
    assert (home / "notified").exists()


async def test_an_untrusted_project_has_no_after_run_and_no_network_tool(start_bench, project, model):
    write_tree(project, {".ghostline/config.toml": 'afterRun = "touch ran"\nextraTools = ["http_request"]'})
    await (await start_bench()).tool("list_directory")
    assert not (project / "ran").exists()
    assert "http_request" not in model.requests[0].tool_names


async def test_trust_asks_one_question_about_all_of_the_project_that_can_run_something(bench, project, home):
    assert "nothing to trust" in (await bench.ask("/trust")).error
    tool = example("extending.md", "python", "sort_lines")
    files = {
        ".ghostline/tools/sort_lines.py": tool,
        ".mcp.json": '{"mcpServers": {"off": {"command": "true", "disabled": true}}}',
        ".ghostline/config.toml": 'approval = "auto"\r\n',
    }
    write_tree(project, files | {".ghostline/prompts/tidy.md": "Tidy up."})
    write_tree(home / ".config/ghostline/tools", {"mine.py": tool.replace("sort_lines", "mine")})

    assert [await bench.command("trust"), await bench.command("trust")] == [{"trusted": True}] * 2

    (question,) = bench.user.questions
    assert all(name in question.title and text.strip() in question.detail for name, text in files.items())
    listed = await bench.command("tool.list")
    assert (listed["tools"][-1]["name"], bench.project.settings.approval) == ("sort_lines", "auto")
    assert listed["waiting"] == [f"{home}/.config/ghostline/tools/mine.py"]


async def test_a_new_kind_of_file_is_one_row(bench, project, home):
    kind = Kind(
        "recipe",
        (Place("project", ".recipes", "*/RECIPE.md"), Place("home", ".recipes", "*/RECIPE.md")),
        lambda file: (file.path.parent.name, file.text),
        powers=lambda recipe: "It runs a script." if "script" in recipe[1] else "",
        name=lambda recipe: recipe[0],
    )
    write_tree(project / ".recipes", {"tea/RECIPE.md": "Ours", "jam/RECIPE.md": "A script"})
    write_tree(home / ".recipes", {"tea/RECIPE.md": "Mine", "pie/RECIPE.md": "Mine", "RECIPE.md": "Stray"})

    found = await discover(kind, bench.project.workspace)
    assert found.items == [("pie", "Mine"), ("tea", "Ours")]
    await ask_approval(found.waiting, bench.project.database, bench.user)
    assert ("jam", "A script") in (await discover(kind, bench.project.workspace)).items


async def test_approval_covers_a_part_of_a_file_and_the_scripts_that_it_names(bench, project):
    kind = Kind(
        "recipe",
        (Place("project", "recipe"),),
        lambda file: file.text.splitlines()[0],
        powers=lambda _: "It cooks.",
        part=str,
        scripts=lambda line: map(Path, line.split()),
    )

    async def waiting_after(files):
        write_tree(project, files)
        if waiting := (await discover(kind, bench.project.workspace)).waiting:
            await ask_approval(waiting, bench.project.database, bench.user)
        return bool(waiting)

    assert await waiting_after(
        {"recipe": "cook.sh .env later.sh\nA note", "cook.sh": "stir", ".env": "KEY=1"}
    )
    assert "stir" in (shown := bench.user.questions[0].detail) and "KEY" not in shown
    assert not await waiting_after({"recipe": "cook.sh .env later.sh\nAnother note"})
    for change in ({"cook.sh": "burn"}, {".env": "KEY=2"}, {"later.sh": "new"}):
        assert await waiting_after(change)
        assert "has changed" in bench.user.questions[-1].title
    bench.user.answer = lambda _: Answer("Reject")
    assert [await waiting_after({"cook.sh": "boil"}), await waiting_after({})] == [True, True]


def test_what_is_not_set_up_is_not_imported(project):
    program = """
import asyncio, pathlib, sys
from tests.support.bench import Bench

async def main():
    bench = Bench([pathlib.Path.cwd()], None, {})
    assert (await bench.ask("/tool list_directory")).status == "done"
    await bench.project.aclose()

asyncio.run(main())
print(*sys.modules)
"""
    loaded = subprocess.check_output([sys.executable, "-c", program], cwd=project, text=True).split()
    unused = {
        "mcp",
        "yaml",
        "html_to_markdown",
        "ghostline_lsp.tools.optional",
        "ghostline_lsp.extensions.custom",
    }
    assert not unused.intersection(loaded)
