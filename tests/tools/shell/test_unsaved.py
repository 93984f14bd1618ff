"""Commands see what the user sees, through a real server."""

import os
import sys

import pytest

from tests.support import calls, eventually, says
from tests.support.sandbox import git, repository, sleepers, tree, write

PYTEST = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {sys.executable} -m pytest -q -p no:cacheprovider"
SAVING = {"save": True}


@pytest.fixture
def run(model):
    async def run(editor, command, *before, **more):
        model.script(*before, calls("run_command", command=command), says("Done."))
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
