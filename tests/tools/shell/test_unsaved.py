"""Commands see what the user sees, through a real server."""

import os
import sys

import pytest

from tests.support import REPO, calls, eventually, says
from tests.support.sandbox import git, repository, sleepers, tree, write

PYTEST = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {sys.executable} -m pytest -q -p no:cacheprovider"
SAVING = {"save": True}


@pytest.fixture
def run(model):
    async def run(editor, command, *before, **more):
        model.script(*before, calls("run_command", command=command), says("Done."))
        model.otherwise = says("I know.")  # if it is reminded of a syntax error
        assert (await editor.ask("Go.", **more))["status"] == "done"
        return model.requests[-1].tool_results[-1]

    return run


def let_save(editor):
    @editor.client.feature("ghostline/save")
    def save(params):
        for document in params.documents:
            editor.save(document.uri.rpartition("/")[2])
        return {"saved": [document.uri for document in params.documents]}


async def test_pytest_tests_unsaved_buffers_and_new_files(start_editor, sandbox, project, run):
    editor = await start_editor(approval="auto")
    editor.open("a.py", "N = 1\n")
    editor.open(".env", "saved\n")
    os.system(f"{sys.executable} -m compileall -q {project}")
    before = tree(project)
    editor.type("a.py", "N = 2\n")
    editor.type(".env", "leak\n")
    editor.open("new/test_a.py")
    editor.type("new/test_a.py", "import a\ndef test_n(): assert a.N == 2\n")
    result = await run(editor, f"cat .env; {PYTEST}")
    assert "1 passed" in result
    assert "leak" not in result
    editor.type("a.py", "N = 3\n")
    assert "assert 3 == 2" in await run(editor, PYTEST, mode="plan")
    assert tree(project) == before
    assert not editor.prompts


async def test_a_build_keyed_on_times_is_redone_exactly_when_the_text_changes(start_editor, sandbox, run):
    build = '[ $(stat -c %Y a) = "$(cat /tmp/built)" ] || { echo building; stat -c %Y a > /tmp/built; }'
    editor = await start_editor(approval="auto")
    editor.open("a", "0\n")
    session = {}
    for text, builds in [("0\n", True), ("1\n", True), ("1\n", False), ("2\n", True), ("0\n", True)]:
        editor.type("a", text)
        assert ("building" in await run(editor, build, **session)) == builds
        session = {"sessionId": (await editor.command("session.list"))[0]["sessionId"]}


async def test_what_a_command_writes_to_a_buffer_comes_back_as_an_edit(start_editor, sandbox, project, run):
    editor = await start_editor(approval="auto")
    editor.open("a", "saved\r\n")
    editor.type("a", "typed\r\n")
    assert "Edited a (+1 −0)" in await run(editor, r"printf 'added\r\n' >> a")
    assert editor.text("a") == "typed\r\nadded\r\n"
    await editor.command("undo")
    assert editor.text("a") == "typed\r\n"
    assert "save a first" in await run(editor, "sed -i s/typed/lost/ a")
    assert tree(project) == {"a": b"saved\r\n"}


async def test_what_the_user_saves_meanwhile_is_not_the_commands_work(start_editor, sandbox, project, model):
    editor = await start_editor(approval="auto")
    editor.open("mine", "old\n")
    editor.open("new")
    editor.type("new", "typed\n")
    model.script(calls("run_command", command="until [ -e go ]; do sleep 0.2; done"), says("Done."))
    await editor.ask("Go.", wait=False)
    await eventually(lambda: sleepers(project))
    editor.type("mine", "new\n")
    editor.save("mine")
    editor.save("new")
    await editor.command("session.list")
    write(project, {"go": ""})
    await eventually(lambda: len(model.requests) == 2)
    assert model.requests[-1].tool_results == ["[exit code 0]\n[Created: go]"]
    assert tree(project) == {"go": b"", "mine": b"new\n", "new": b"typed\n"}
    assert (project / "new").stat().st_mode == (project / "mine").stat().st_mode


async def test_with_nothing_to_mount_the_model_is_told_what_was_stale(start_editor, run):
    editor = await start_editor(approval="auto", sandbox="off")
    editor.open("a", "saved\n")
    editor.type("a", "typed\n")
    assert (await run(editor, "cat a")).startswith(
        "saved\n[exit code 0]\n[It saw the old, saved state of: a."
    )


async def test_a_plugin_saves_the_agents_edits_and_offers_to_save_the_users(start_editor, run):
    editor = await start_editor(approval="auto", sandbox="off", plugin=SAVING)
    let_save(editor)
    editor.open("a", "old\n")
    edit = calls("edit_file", path="a", edits=[{"old": "old", "new": "agent"}])
    assert await run(editor, "cat a", edit) == "agent\n[exit code 0]"
    assert not editor.prompts
    editor.type("a", "typed\n")
    assert "old, saved state" in await run(editor, "cat a")
    editor.choose = lambda prompt: "Save and run"
    assert await run(editor, "cat a") == "typed\n[exit code 0]"
    assert len(editor.prompts) == 2


async def test_one_prompt_covers_leaving_the_sandbox_and_saving(start_editor, sandbox, project, run):
    repository(project, {"a": "old\n"})
    editor = await start_editor(approval="auto", plugin=SAVING)
    let_save(editor)
    editor.open("a")
    editor.type("a", "typed\n")
    editor.choose = lambda prompt: "Save and run"
    assert await run(editor, "git commit -qam Second") == "[exit code 0]"
    assert len(editor.prompts) == 1
    assert git(project, "show", "HEAD:a") == "typed\n"


async def test_a_locked_file_cannot_be_changed_through_its_copy(start_editor, sandbox, run):
    editor = await start_editor(approval="auto", rules={"deny": ["edit_file(*.sql)"]})
    editor.open("a.sql", "saved\n")
    editor.type("a.sql", "typed\n")
    assert "rules keep commands from writing a.sql" in await run(editor, "echo more >> a.sql")
    assert editor.text("a.sql") == "typed\n"


def edit(path, old, new):
    return calls("edit_file", path=path, edits=[{"old": old, "new": new}])


SOURCE = "def one():\n    return 0\n\n\ndef two():\n    return 2\n"
HALF_TYPED = "\n\ndef three(a,\n"


@pytest.mark.parametrize("end", ["\n", "\r\n"])
async def test_a_half_typed_line_is_left_out_and_survives_what_the_command_writes(
    start_editor, sandbox, project, run, end
):
    editor = await start_editor(approval="auto")
    editor.open("a.py", SOURCE.replace("\n", end))
    editor.type("a.py", (SOURCE + HALF_TYPED).replace("\n", end))
    write(project, {"test_a.py": "import a\ndef test_one(): assert a.one() == 1\n"})
    result = await run(editor, PYTEST, edit("a.py", "return 0", "return 1"))
    assert "1 passed" in result
    assert "The user is typing in a.py" in result
    await run(editor, "sed s/two/deux/ a.py > /tmp/a && cat /tmp/a > a.py")
    expected = SOURCE.replace("0", "1").replace("two", "deux")
    assert editor.text("a.py") == (expected + HALF_TYPED).replace("\n", end)
    assert (await run(editor, "cat a.py")).replace("\r", "").startswith(expected + "[exit code 0]")


@pytest.mark.parametrize("then", ["takes it back", "changes it and saves"])
async def test_the_copy_follows_what_the_user_does_with_the_agents_change(start_editor, sandbox, run, then):
    editor = await start_editor(approval="auto")
    editor.open("a.py", SOURCE)
    await run(editor, "true", edit("a.py", "def one", "import os\ndef one"))
    text = SOURCE if then == "takes it back" else f"import sys\n{SOURCE}"
    editor.type("a.py", text)
    if then == "changes it and saves":
        editor.save("a.py")
    editor.type("a.py", text + HALF_TYPED)
    assert (await run(editor, "cat a.py")).startswith(text + "[exit code 0]")


async def test_typing_that_parses_and_the_agents_own_slip_are_both_seen(start_editor, sandbox, run):
    editor = await start_editor(approval="auto")
    editor.open("a.py", SOURCE)
    editor.type("a.py", SOURCE + "N = 1\n")
    result = await run(editor, "cat a.py", edit("a.py", "return 0", "return (0"))
    assert result == SOURCE.replace("return 0", "return (0") + "N = 1\n[exit code 0]"


async def test_a_job_sees_saved_files_and_every_later_save(start_editor, sandbox, project, model):
    editor = await start_editor(approval="auto", plugin=SAVING)
    let_save(editor)
    editor.open("a", "old\n")
    editor.type("a", "typed\n")
    watch = "until grep -q agent a; do sleep 0.05; done; cat a"
    model.script(
        calls("run_command", command=watch, background=True), calls("check_job", job=1), says("Done.")
    )
    await editor.ask("Go.")
    assert all("It sees the old, saved state of: a." in each.tool_results[-1] for each in model.requests[1:])
    assert len(editor.prompts) == 1
    editor.choose = lambda prompt: "Save"
    model.script(edit("a", "typed\n", "typed\nagent\n"), calls("check_job", job=1, wait=30), says("Done."))
    await editor.ask("Go.", sessionId=(await editor.command("session.list"))[0]["sessionId"])
    assert model.requests[-1].tool_results[-1] == "typed\nagent\n[job 1 ended with exit code 0]"


async def test_one_yes_saves_for_every_command_of_the_run_that_replaces_a_file(
    start_editor, sandbox, project, run
):
    editor = await start_editor(approval="auto", plugin=SAVING, save="never")
    let_save(editor)
    editor.open("a", "old\n")
    editor.open("b", "old\n")
    editor.choose = lambda prompt: "Save"
    steps = (
        edit("a", "old", "new"),
        calls("run_command", command="sed -i s/new/sed/ a"),
        edit("b", "old", "new"),
    )
    assert "has now saved b: run the failed part again" in await run(editor, "sed -i s/new/sed/ b", *steps)
    assert tree(project) == {"a": b"new\n", "b": b"new\n"}
    assert len(editor.prompts) == 1


async def test_a_commit_without_the_agents_unsaved_edit_is_never_silent(start_editor, project, run):
    repository(project, {"a": "old\n"})
    editor = await start_editor(approval="auto", sandbox="off")
    editor.open("a")
    editor.choose = lambda prompt: "Reject"
    steps = edit("a", "old", "new"), calls("run_command", command="true")
    assert "rejected" in await run(editor, "git commit -q --allow-empty -am Second", *steps)
    assert len(editor.prompts) == 1
    assert git(project, "log", "--format=%s") == "Start\n"


async def test_an_mcp_server_reads_the_disk_so_the_model_is_told_of_its_unsaved_edits(start_editor, model):
    server = {"command": sys.executable, "args": [str(REPO / "tests/support/mcp_server.py")]}
    editor = await start_editor(approval="auto", mcpServers={"notes": server}, mcpWait=120)
    editor.open("a", "old\n")
    model.script(edit("a", "old", "new"), calls("mcp__notes__add", a=2, b=3), says("Done."))
    await editor.ask("Go.")
    assert model.requests[-1].tool_results[-1].startswith("5\n[It sees the old, saved state of: a.")
