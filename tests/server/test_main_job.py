"""Ask, see the diff, get an edit: over stdio, under each editor's capabilities and through each SDK."""

import pytest

from tests.support import call, calls, eventually, says
from tests.support.editor import PROFILES

CODE = "def area(w, h):\n    return w + h\n"
TYPED = "# unsaved marker\n" + CODE


def script_a_fix(model):
    model.script(
        calls(
            call("read_file", path="shapes.py"),
            call("search_code", query="unsaved marker"),
            thinking="Look first.",
        ),
        calls("edit_file", path="shapes.py", edits=[{"old": "w + h", "new": "w * h"}]),
        says("It added where it should multiply."),
    )


@pytest.mark.parametrize(
    ("profile", "wire"),
    [*zip(PROFILES, ["anthropic", "responses", "ollama"], strict=True), ("neovim", "chat")],
)
async def test_a_request_ends_as_a_previewed_edit_of_the_unsaved_buffer(
    start_editor, model, project, profile, wire
):
    editor = await start_editor(profile=profile, wire=wire)
    uri = editor.open("shapes.py", CODE)
    editor.type("shapes.py", TYPED)
    on_screen = []
    editor.choose = lambda prompt: on_screen.append(editor.shown[-1]) or "Apply"
    script_a_fix(model)

    result = await editor.ask("Fix the area", uri=uri)

    assert (result["status"], result["text"], result["error"]) == (
        "done",
        "It added where it should multiply.",
        None,
    )
    assert editor.text("shapes.py") == TYPED.replace("w + h", "w * h")
    assert (project / "shapes.py").read_text() == CODE
    assert all("unsaved marker" in seen for seen in model.requests[1].tool_results)
    assert [action.title for action in editor.prompts[0].actions][:2] == ["Reject", "Apply"]
    [(_, diff)] = on_screen
    assert "-    return w + h\n+    return w * h\n" in diff
    chat, answer = editor.shown[-1]
    assert not chat.is_relative_to(project)
    assert "+1 −1" in answer and "It added where it should multiply." in answer
    assert "Ghostline: Done. Not yet saved: shapes.py." in editor.messages


async def test_a_plugin_gets_typed_events_and_answers_a_review_by_command(start_editor, model):
    editor = await start_editor(plugin=True)
    editor.open("shapes.py", TYPED)
    script_a_fix(model)

    started = await editor.execute("ghostline.ask", ["Fix the area"])
    [review] = await eventually(lambda: editor.received["review"])
    await eventually(
        lambda: (
            editor.received["status"][-1]["text"]
            == "waiting for you · scripted · agent · asks before writing"
        )
    )
    await editor.command("answer", id=review["id"], accepted=[0], reasons=[])
    await eventually(lambda: editor.events[-1]["type"] == "done")

    kinds = list(dict.fromkeys(event["type"] for event in editor.events if event["type"] != "activity"))
    assert kinds == ["session", "prompt", "thinking", "usage", "tool_call", "tool_result", "text", "done"]
    assert {event["sessionId"] for event in editor.events} == {started["sessionId"]}
    assert [event["summary"] for event in editor.events if event.get("added")] == ["+1 −1"]
    assert editor.received["closed"] == [{"id": review["id"]}]
    assert (editor.prompts, editor.shown) == ([], [])


@pytest.mark.parametrize("choice", ["Reject", None])
async def test_a_rejected_or_dismissed_change_is_not_made(start_editor, model, choice):
    editor = await start_editor()
    editor.open("shapes.py", TYPED)
    editor.choose = lambda prompt: choice
    script_a_fix(model)

    await editor.ask("Fix the area")

    assert (editor.text("shapes.py"), editor.edits) == (TYPED, [])
    assert "reject" in model.requests[-1].tool_results[-1].lower()
