"""Undo of real commands: moves, others' work meanwhile, kills and a full store."""

import asyncio
import os

import pytest

from ghostline_lsp.events import Done
from ghostline_lsp.process import pack, snapshot
from ghostline_lsp.workspace.stamps import is_settled
from tests.support import calls, eventually, says
from tests.support.sandbox import git, repository, sandbox, sleepers, tree, write

__all__ = ["sandbox"]

WAIT = "touch node_modules/waiting; until [ -e node_modules/go ]; do sleep 0.01; done"
"""The signals are in a folder that is never watched."""


@pytest.fixture
async def auto(start_bench):
    return await start_bench(approval="auto", sandbox="off")


def own_files(project):
    return {
        name: data for name, data in tree(project).items() if not name.startswith((".git/", "node_modules"))
    }


async def settled(project):
    """Waits until whatever is written next gets a later time."""
    await eventually(lambda: all(is_settled(path.lstat()) for path in project.rglob("*")))


async def during(ask, model, project, command, meanwhile):
    """Runs a command that holds `WAIT`, and returns what the model is told of it."""
    (signals := project / "node_modules").mkdir(exist_ok=True)
    model.script(calls("run_command", command=command))
    run = asyncio.ensure_future(ask("Go."))
    await eventually((signals / "waiting").exists)
    await meanwhile()
    model.script(says("Done."))
    (signals / "go").touch()
    await run
    return "".join(model.requests[-1].tool_results[-1:])


@pytest.mark.parametrize(
    "command",
    [
        "mv app server",
        "mkdir -p new/deep; mv app new/deep/server",
        "mv app server; sed -i s/a/b/ server/*.py; rm server/sub/b.py; echo n > server/new.py",
        "mv app server; mv server/dev.db top.db",
        "mv app old; mkdir app; echo n > app/a.py",
        "mv app t; mkdir app; mv t app/inner",
        "rm -r lib; mv app lib",
        "mv lib lib2; mv app lib",
        "mkdir server; mv app/* server",
        "cp -r app server; rm -r app",
        "mv app/dev.db lib/c.py",
        "mv app data/app",
        "mv data kept",
        "mv data/raw.csv lib",
        "mv .env settings.txt",
        "mv big lib/big",
        "rm -r lib; echo n > lib",
        "rm lib/c.py; mkdir lib/c.py; echo n > lib/c.py/n",
        "rmdir empty; mkdir -p other/empty",
    ],
)
async def test_what_a_command_moved_goes_back_with_or_without_a_copy(auto, project, monkeypatch, command):
    monkeypatch.setattr(snapshot, "MAX_FILE_BYTES", 50)
    write(project, {".gitignore": "/app/dev.db\n/data/\n", ".env": "KEY=1", "big": "x" * 51})
    write(project, {"app/dev.db": b"\0rows", "app/a.py": "a\n", "app/sub/b.py": "b\n", "lib/c.py": "c\n"})
    write(project, {"data/raw.csv": "1,2\n"})
    (project / "empty").mkdir()
    await settled(project)
    before = tree(project)
    assert (await auto.tool("run_command", command=command)).startswith("[exit code 0]")
    after = tree(project)
    for verb, expected in (("undo", before), ("redo", after), ("undo", before)):
        assert (await auto.command(verb))["problems"] == []
        assert tree(project) == expected


async def test_what_cannot_be_restored_is_named(auto, project):
    write(project, {".gitignore": "*.db\nbuild/\n", "a.db": "", "b.db": "", "same.db": "", "build/x/y": ""})
    write(project, {"__pycache__/a.pyc": ""})
    (project / "link").symlink_to("same.db")
    await settled(project)
    await auto.tool(
        "run_command", command="rm -r a.db link __pycache__; echo n > new; echo | tee b.db build/x/y"
    )
    report = await auto.command("undo")
    assert [problem.rpartition(": ")[2] for problem in report["problems"]] == ["a.db, b.db, build, link"]
    assert report["removed"] == report["restored"] == ["new"]


async def test_a_folder_that_cannot_move_back_yet_is_whole_after_another_try(auto, project):
    write(project, {"app/a": "a", "app/b": "b"})
    await settled(project)
    before = tree(project)
    await auto.tool("run_command", command="rm app/a; mv app server")
    (project / "app").mkdir()
    assert (await auto.command("undo"))["restored"] == []
    (project / "app").rmdir()
    await auto.command("undo")
    assert tree(project) == before


async def test_another_sessions_work_during_a_command_stays(auto, start_bench, model, project):
    write(project, {"both": "1\n2\n3\n", "old": "o\n", "by_command": "c\n"})
    other = await start_bench(approval="auto", sandbox="off")

    async def work():
        await other.tool("write_file", path="b.txt", content="b\n")
        await other.tool("edit_file", path="both", edits=[{"old": "3", "new": "B"}])
        await other.tool("rename_file", old_path="old", new_path="renamed")
        assert "Another run's command" in await other.tool("run_command", command="echo C > by_command")

    told = await during(auto.ask, model, project, f"sed -i s/1/A/ both; {WAIT}; echo a > a.txt", work)
    assert told == "[exit code 0]\n[Changed: both]\n[Created: a.txt]"
    assert (await auto.command("undo"))["problems"][0].endswith(": by_command")
    assert own_files(project) == {
        "both": b"1\n2\nB\n",
        "b.txt": b"b\n",
        "renamed": b"o\n",
        "by_command": b"C\n",
    }


@pytest.fixture
def branches(project):
    repository(project, {"a.py": "main\n", "only_main/x": "x\n", "same": "same\n"})
    git(project, "checkout", "-qb", "other")
    git(project, "mv", "only_main", "only_other")
    write(project, {"a.py": "other\n"})
    git(project, "commit", "-qam", "Other")
    git(project, "checkout", "-q", "-")


@pytest.mark.parametrize("fence", ["off", "required"])
async def test_a_checkout_during_a_command_stays_and_undo_says_why(
    start_bench, model, project, branches, sandbox, fence
):
    bench = await start_bench(approval="auto", sandbox=fence)

    async def check_out():
        git(project, "checkout", "-q", "other")

    told = await during(bench.ask, model, project, f"echo agent > same; {WAIT}", check_out)
    assert "[Changed: same]" in told
    report = await bench.command("undo")
    assert report["restored"] == ["same"]
    assert "to other): only_main/x, a.py, only_other/x" in report["text"]
    assert git(project, "status", "--porcelain", "-uno") == ""
    assert not (project / "only_main").exists()


async def test_uncommitted_work_that_a_command_reset_or_committed_is_restored(auto, project, branches):
    write(project, {"a.py": "uncommitted\n"})
    await auto.tool("run_command", command="git reset -q --hard other")
    await auto.command("undo")
    await auto.tool("run_command", command="echo agent > same; git commit -qm Mine same")
    await auto.command("undo")
    assert [(project / name).read_text() for name in ("a.py", "same")] == ["uncommitted\n", "same\n"]


@pytest.mark.parametrize("order", ["command, save", "command, save as it is", "save, command"])
async def test_a_file_that_is_also_saved_during_the_command(start_editor, model, project, order):
    inotify = pytest.importorskip("inotify_simple")
    editor = await start_editor(approval="auto", sandbox="off")
    editor.open("a.py", "one\ntwo\nthree\n")
    path, sed, mine = project / "a.py", "sed -i s/one/ONE/ a.py", "three" if "as it is" in order else "mine"

    watch, seen = inotify.INotify(), []
    replaced, read = inotify.flags.MOVED_TO, inotify.flags.CLOSE_NOWRITE
    watch.add_watch(project, replaced | read)

    def server_has_read_it():
        seen.extend(event.mask for event in watch.read(timeout=0) if event.name == "a.py")
        return replaced in seen and seen[-1] == read

    async def reload_type_and_save():
        with watch:
            await eventually(lambda: order == "save, command" or server_has_read_it())
        editor.type("a.py", path.read_text().replace("three", mine))
        editor.save("a.py")
        await editor.actions("a.py")

    command = f"{sed}; {WAIT}" if order.startswith("command") else f"{WAIT}; {sed}"
    assert "[Changed: a.py]" in await during(editor.ask, model, project, command, reload_type_and_save)
    editor.type("a.py", path.read_text())
    assert (await editor.command("undo"))["problems"] == []
    assert editor.text("a.py") == f"one\ntwo\n{mine}\n"


@pytest.mark.parametrize("fence", ["off", "required"])
async def test_a_kill_leaves_nothing_running_and_the_command_is_undone_after_a_restart(
    start_editor, start_bench, model, project, sandbox, fence
):
    write(project, {"notes.txt": "notes\n", "both": "old\n", "later": "old\n", "app/a": "a\n"})
    editor = await start_editor(approval="auto", sandbox=fence)
    if fence == "required":
        for name in ("unsaved.py", "new/unsaved.py"):
            editor.open(name)
            editor.type(name, "typed\n")
    command = "rm notes.txt; mv app server; echo new | tee made both; setsid sleep 600 & env -i sleep 600"
    model.script(calls("run_command", command=command))
    await editor.command("ask", prompt="Go.")
    await eventually(lambda: len(sleepers(project)) == 2)
    await editor.kill()
    await eventually(lambda: not sleepers(project) and list(pack.pack_folder().glob("*+*")))
    assert sorted(path.name for path in project.iterdir()) == ["both", "later", "made", "server"]

    await settled(pack.pack_folder())
    mine = dict.fromkeys(["both", "later", "mine"], b"mine\n")
    write(project, mine)
    report = await (await start_bench()).command("undo")
    assert tree(project) == mine | {"notes.txt": b"notes\n", "app": None, "app/a": b"a\n"}
    assert [problem.rpartition(": ")[2] for problem in report["problems"]] == ["both, later"]
    assert list(pack.pack_folder().iterdir()) == []


@pytest.mark.parametrize("restart", [False, True])
async def test_a_command_during_which_the_store_fills_is_undone(start_bench, model, project, restart):
    notes = os.urandom(200_000)
    write(project, {"notes": notes})
    bench = await start_bench(approval="auto", sandbox="off")

    async def fill():
        await bench.project.database.rows("PRAGMA max_page_count = 1")

    await during(bench.ask, model, project, f"rm notes; {WAIT}", fill)
    assert "the disk is full" in bench.events(Done)[-1].error
    if restart:
        await bench.project.shell_host.aclose()
        bench = await start_bench()
    await bench.project.database.rows("PRAGMA max_page_count = 1000000")
    assert (await bench.command("undo"))["problems"] == []
    assert own_files(project) == {"notes": notes}


async def test_a_command_does_not_start_if_its_snapshot_cannot_be_stored(auto, project):
    write(project, {"notes": "n"})
    await auto.tool("read_file", path="notes")
    pack.pack_folder().touch()
    assert "Not run, as it could not be undone" in await auto.tool("run_command", command="rm notes")
    assert tree(project) == {"notes": b"n"}


async def test_no_snapshot_outlives_a_server_that_ends_well(auto):
    await auto.tool("run_command", command="touch a")
    assert len(list(pack.pack_folder().iterdir())) == 1
    await auto.project.shell_host.aclose()
    assert list(pack.pack_folder().iterdir()) == []
