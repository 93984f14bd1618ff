"""What a command changed on disk is reported, and undo takes it back."""

import pytest

from ghostline_lsp.process import snapshot, watch
from ghostline_lsp.workspace import stamps
from tests.support.sandbox import tree, write


@pytest.fixture
async def auto(start_bench):
    return await start_bench(approval="auto", sandbox="off")


async def test_undo_takes_back_a_commands_work_byte_for_byte(auto, project):
    write(project, {"a": b"caf\xe9\r\n", "gone.sh": "x", "same": "x", "image": b"\0\1"})
    (project / "gone.sh").chmod(0o755)
    before = tree(project)
    result = await auto.tool(
        "run_command", command="sed -i s/c/C/ a image; echo >> image; mv gone.sh new; touch same"
    )
    assert result == "[exit code 0]\n[Changed: a, image]\n[Created: new]\n[Deleted: gone.sh]"
    await auto.command("undo")
    assert tree(project) == before
    assert (project / "gone.sh").stat().st_mode & 0o777 == 0o755


async def test_undo_removes_the_folders_that_a_command_made_and_redo_brings_them_back(auto, project):
    (project / "was").mkdir()
    await auto.tool("run_command", command="mkdir -p was/new/deep; touch was/a was/new/a was/new/deep/{a,b}")
    made = tree(project)
    await auto.command("undo")
    assert tree(project) == {"was": None}
    await auto.command("redo")
    assert tree(project) == made


async def test_the_snapshot_follows_changes_between_commands(auto, project):
    write(project, {"a": "1"})
    await auto.tool("run_command", command="sleep 0.05")
    await auto.tool("run_command", command="sleep 0")
    write(project, {"a": "2"})
    await auto.tool("run_command", command="printf 3 > a")
    await auto.command("undo")
    assert (project / "a").read_text() == "2"


async def test_ignored_files_and_secrets_stay_out(auto, project):
    write(project, {".gitignore": "build/\n", ".env": "a"})
    command = "mkdir build node_modules; echo b | tee build/out node_modules/x .env"
    assert await auto.tool("run_command", command=command) == "b\n[exit code 0]"


async def test_a_file_that_stops_being_ignored_is_not_taken_for_new(auto, project):
    write(project, {".gitignore": "data/\n*.log\n", "data/deep/er/still/mine": "x", "my.log": "x", "a": ""})
    before = tree(project)
    assert (
        await auto.tool("run_command", command="echo a > .gitignore")
        == "[exit code 0]\n[Changed: .gitignore]"
    )
    await auto.command("undo")
    assert tree(project) == before


async def test_what_is_too_large_to_restore_is_named(auto, project, monkeypatch):
    monkeypatch.setattr(snapshot, "MAX_FILE_BYTES", 10)
    write(project, {"big": "x" * 11, "untouched": "x" * 11})
    result = await auto.tool("run_command", command="echo > big")
    assert "too large to undo" in result
    assert result.endswith(": big]")


@pytest.fixture(params=["watched", "unwatched"])
async def settled(request, auto, project, monkeypatch):
    """A project of which there is a snapshot, with the kernel's notices or as on a system without them."""
    if request.param == "unwatched":
        monkeypatch.setattr(watch, "LOCAL_FILE_SYSTEMS", ())
    monkeypatch.setattr(stamps, "CLOCK_TICK", 0)
    write(project, {"src/deep/a": "old", "src/deep/b": "old", "other/c": "old"})
    await auto.tool("run_command", command="sleep 0.02")
    return auto


@pytest.mark.parametrize(
    "command",
    [
        "printf new > src/deep/a",
        "truncate -s 1 src/deep/a",
        "cp -p src/deep/a t; printf new > src/deep/a; touch -r t src/deep/a; rm t",
        "python3 -c \"import mmap; f = open('src/deep/a', 'r+b'); mmap.mmap(f.fileno(), 0)[:] = b'new'\"",
        "mv src ../away; cp -r ../away src; printf new > src/deep/a",
    ],
)
async def test_a_write_is_noticed_however_it_is_made(settled, project, command):
    before = tree(project)
    assert await settled.tool("run_command", command=command) == "[exit code 0]\n[Changed: src/deep/a]"
    await settled.command("undo")
    assert tree(project) == before


async def test_undo_keeps_what_another_program_wrote_between_commands(settled, project):
    (project / "src/deep/a").write_text("theirs")
    assert await settled.tool("run_command", command="sleep 0.02") == "[exit code 0]"
    (project / "src/deep/a").write_text("theirs, again")
    await settled.tool("run_command", command="printf new > src/deep/a")
    await settled.command("undo")
    assert (project / "src/deep/a").read_text() == "theirs, again"


async def test_a_write_through_a_hard_link_is_noticed(auto, project):
    write(project, {"src/a": "old"})
    (project.parent / "link").hardlink_to(project / "src/a")
    await auto.tool("run_command", command="sleep 0.05")
    assert "Changed: src/a" in await auto.tool("run_command", command="printf new > ../link")
