"""Code actions, prompts and progress: what an editor with no plugin has."""

import asyncio
from threading import Event

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcMethodNotFound

from tests.support import calls, eventually, says

CODE = "a = 1\n" + "\n" * 8 + "b = 2\n"
BOTH = calls("edit_file", path="a.py", edits=[{"old": "1", "new": "10"}, {"old": "2", "new": "20"}])


async def offered(editor, title):
    """Wait until there is such an action."""
    async with asyncio.timeout(60):
        while not any(each.startswith(title) for each in await editor.actions("a.py")):
            await asyncio.sleep(0.01)


def progress(editor, run):
    return editor.client.progress_reports.get(run["runId"], [])


async def ended(editor, run):
    await eventually(lambda: any(each.kind == "end" for each in progress(editor, run)))


async def test_actions_carry_their_place_and_continue_one_session_until_a_new_chat(start_editor, model):
    editor = await start_editor()
    editor.open("a.py", CODE)
    model.otherwise = says("Noted.")
    assert list(await editor.actions("a.py", diagnostics=["unused\nname"])) == [
        "Fix “unused name”",
        "Explain",
        "Refactor",
        "Document",
        "Write tests",
        "Open the chat",
        "New chat",
        "More…",
    ]

    await ended(editor, first := await editor.act("Fix “", "a.py", 9, diagnostics=["b is unused"]))
    assert "a.py:10: error: b is unused" in model.requests[-1].text
    await ended(editor, second := await editor.act("Explain", "a.py", 0, 0))
    assert "a.py:1-1" in model.requests[-1].text and "Ask mode" in model.requests[-1].text
    assert first["sessionId"] == second["sessionId"]

    await editor.act("New chat", "a.py")
    await ended(editor, third := await editor.act("Document", "a.py"))
    assert third["sessionId"] != first["sessionId"]
    assert "b is unused" not in model.requests[-1].text


async def test_a_moving_cursor_lights_the_bulb_only_where_there_is_something_to_do(start_editor):
    editor = await start_editor(profile="visual-studio-code")
    document = types.TextDocumentIdentifier(editor.open("a.py", "a = 1\n# ghostline: go\n"))

    async def titles(line, **context):
        span = types.Range(types.Position(line, 0), types.Position(line, 0))
        params = types.CodeActionParams(document, span, types.CodeActionContext([], **context))
        return [each.title for each in await editor.client.text_document_code_action_async(params)]

    moved = types.CodeActionTriggerKind.Automatic
    assert await titles(0, trigger_kind=moved) == []
    assert await titles(1, trigger_kind=moved) == ["Ghostline: Run “go”"]
    assert await titles(1, only=["source.fixAll"]) == [], "saving must not start a run"


async def test_helix_is_told_of_several_lines_on_one(start_editor, model):
    editor = await start_editor(name="helix")
    editor.open("a.py", CODE)
    editor.choose = lambda prompt: "Apply"
    model.script(BOTH, says("Done."))
    await editor.ask("Tenfold")
    editor.save("a.py")
    await editor.command("undo")
    await eventually(lambda: any("a.py. Not saved" in each for each in editor.messages))


async def test_where_prompts_fail_a_mark_waits_and_actions_reject_apply_and_undo(start_editor, model):
    def refuse(prompt):
        raise JsonRpcMethodNotFound

    editor = await start_editor(name="helix")
    editor.choose = refuse
    uri = editor.open("a.py", CODE)
    model.script(BOTH, BOTH, says("Done."))
    run = await editor.command("ask", prompt="Tenfold")

    [mark] = await eventually(lambda: editor.client.diagnostics.get(uri))
    assert "Edit a.py (+2 −2)" in mark.message
    assert not editor.shown, "Helix would move the cursor"
    await editor.act("Show the diff", "a.py")
    [(_, diff)] = await eventually(lambda: editor.shown)
    assert "+b = 20" in diff
    stale = next(each for title, each in (await editor.actions("a.py")).items() if title.startswith("Apply"))
    await editor.act("Reject", "a.py")

    await offered(editor, "Apply")
    with pytest.raises(JsonRpcException, match="no longer waiting"):
        await editor.execute(stale.command, stale.arguments)
    assert editor.text("a.py") == CODE
    await editor.act("Apply ·", "a.py")
    await ended(editor, run)
    assert editor.text("a.py") == CODE.replace("1", "10").replace("2", "20")
    assert not editor.client.diagnostics[uri]

    await editor.act("Undo the last run", "a.py")
    assert editor.text("a.py") == CODE


async def test_a_change_is_taken_hunk_by_hunk_and_a_lost_prompt_is_answered_by_an_action(start_editor, model):
    editor = await start_editor(profile="emacs")
    editor.open("a.py", CODE)
    answers, lost = iter(["Hunk by hunk", "Reject"]), asyncio.Future()
    editor.choose = lambda prompt: next(answers, lost)
    model.script(BOTH, says("Done."))
    await editor.command("ask", prompt="Tenfold")

    await eventually(lambda: len(editor.prompts) == 3)
    assert "Hunk 2 of 2, at line 10" in editor.prompts[-1].message
    assert "+b = 20" in editor.shown[-1][1] and "+a = 10" not in editor.shown[-1][1]
    await editor.act("Apply", "a.py")
    await eventually(lambda: len(model.requests) == 2)
    lost.set_result("Reject")
    await editor.actions("a.py")
    assert editor.text("a.py") == CODE.replace("2", "20")


async def test_progress_follows_a_run_and_both_its_cancel_and_an_action_stop_one(start_editor, model):
    editor = await start_editor(profile="visual-studio-code")
    editor.open("a.py", CODE)
    model.script(calls("read_file", path="a.py"), says("Half", hold=Event()), says("More", hold=Event()))
    run = await editor.command("ask", prompt="Look")
    await eventually(lambda: any(each.message == "Answering" for each in progress(editor, run)))

    editor.client.window_work_done_progress_cancel(types.WorkDoneProgressCancelParams(run["runId"]))
    await ended(editor, run)
    begin, *steps, end = progress(editor, run)
    assert (begin.title, begin.cancellable, end.message) == ("Ghostline", True, "Stopped.")
    assert "Read a.py (10 lines)" in [each.message for each in steps]

    await offered(editor, "Continue")
    await editor.act("Continue", "a.py")
    await eventually(lambda: len(model.requests) == 3)
    await editor.act("Stop", "a.py")
    await eventually(lambda: model.hang_ups == 2)
    assert "Stop" not in await editor.actions("a.py")


async def test_the_menu_reaches_a_slash_command_whose_text_is_written_in_a_file(start_editor, model):
    editor = await start_editor()
    editor.open("a.py", CODE)
    editor.choose = lambda prompt: next(
        each.title for each in prompt.actions if each.title.startswith("/queue")
    )
    model.script(says("Hello."))
    await editor.act("More…", "a.py")

    [(path, _)] = await eventually(lambda: editor.shown)
    editor.open(path)
    editor.type(path, "Typed in a file\n")
    await editor.act("Allow", path)
    await eventually(lambda: model.requests)
    assert "Typed in a file" in model.requests[0].text
