"""Items and typed questions, as a plugin gets them from the real server."""

import threading

import pytest
from pygls.exceptions import JsonRpcException

from tests.support import calls, eventually, says
from tests.support.editor import ITEMS_PLUGIN, PLUGIN

LINES = "".join(f"line {number}\n" for number in range(30))
THREE_EDITS = [{"old": f"line {number}\n", "new": f"new {number}\nmore\n"} for number in (5, 15, 25)]


async def press(editor, item, kind):
    action = next(action for action in item["actions"] if action["kind"] == kind)
    return await editor.execute(action["command"], [action["argument"]])


async def test_a_run_that_the_server_died_in_is_ended_and_can_go_on(start_editor, model):
    first = await start_editor(plugin=ITEMS_PLUGIN)
    model.script(calls("list_directory", path="."), says("Half a rep", hold=threading.Event()))
    session_id = (await first.command("ask", prompt="Look."))["sessionId"]
    await eventually(lambda: "Half a rep" in first.screen.lines)
    assert first.screen.state["running"]

    second = await start_editor(plugin=ITEMS_PLUGIN)
    await second.command("session.resume", sessionId=session_id)
    assert not second.screen.items("summary"), "it is still running, in the first window"

    await first.kill()
    await second.command("session.resume", sessionId=session_id)
    (ending,) = second.screen.items("summary")
    assert (ending["status"], second.screen.state["running"]) == ("interrupted", False)

    model.script(says("The whole reply."))
    await press(second, ending, "continue")
    await eventually(lambda: len(second.screen.items("summary")) == 2)
    assert [item["kind"] for item in second.screen.items()][-4:] == ["summary", "prompt", "text", "summary"]
    assert second.screen.lines[-2] == "The whole reply."
    assert second.screen.items("summary")[0]["actions"] == []
    assert second.events == []


async def test_a_question_says_whose_it_is_and_its_keys_keep_their_meaning(start_editor, model):
    editor = await start_editor(plugin=ITEMS_PLUGIN | PLUGIN, approval="all")
    model.script(calls("run_command", command="make test"))
    started = await editor.command("ask", prompt="Run the tests")
    await eventually(lambda: editor.screen.items("question"))
    (question,) = editor.received["question"]
    assert (question["sessionId"], question["runId"]) == (started["sessionId"], started["runId"])
    assert (question["callId"], question["owner"]) == (editor.screen.items("call")[0]["callId"], "")
    assert [(each["id"], each["key"]) for each in question["options"]] == [
        ("reject", "r"),
        ("allow", "a"),
        ("session", "S"),
        ("always", "P"),
    ]
    assert question["choices"] == [each["label"] for each in question["options"]]

    await editor.ask("/new")
    (item,) = editor.screen.items()
    assert item["owner"] == editor.received["owner"][-1]["owner"] == "Chat “Run the tests”"
    await press(editor, item, "stop")
    assert editor.screen.items() == []
    assert editor.events[-1]["status"] == "cancelled", "a plugin that announces both gets both"


async def test_the_end_of_a_run_in_another_chat_is_told(start_editor, model):
    editor = await start_editor(plugin=ITEMS_PLUGIN)
    model.script(says("Found it.", hold=(left := threading.Event())))
    await editor.command("ask", prompt="Look around")
    await eventually(lambda: model.requests)
    await editor.ask("/new")
    left.set()
    await eventually(lambda: editor.screen.lines == ["Chat “Look around”: Done."])
    await press(editor, editor.screen.items()[0], "show")
    assert "Found it." in editor.screen.lines


async def test_the_server_keeps_each_hunks_verdict(start_editor, model):
    editor = await start_editor(plugin=ITEMS_PLUGIN, approval="write")
    editor.open("a.txt", LINES)
    model.script(calls("edit_file", path="a.txt", edits=THREE_EDITS), says("Done."))
    await editor.command("ask", prompt="Edit.")
    await eventually(lambda: editor.received["review"])

    async def decide(verdict, **more):
        await editor.command("decide", id=editor.received["review"][0]["id"], verdict=verdict, **more)
        state = editor.received["decided"][-1]
        return [hunk["verdict"] for hunk in state["hunks"]], state["next"]

    assert await decide("reject", hunk=1, reason="not that") == (["open", "rejected", "open"], 2)
    state = editor.received["decided"][-1]
    assert "new 15" not in state["after"]
    assert [state["after"].split("\n")[hunk["line"]] for hunk in state["hunks"]] == [
        "new 5",
        "line 15",
        "new 25",
    ]
    assert await decide("reject", hunk=2) == (["open", "rejected", "rejected"], 0)
    assert await decide("reopen") == (["open", "rejected", "open"], 2)
    with pytest.raises(JsonRpcException, match="no hunk 3"):
        await decide("accept", hunk=3)

    await decide("accept")
    assert editor.received["closed"]
    await eventually(lambda: editor.screen.items("summary"))
    assert [line for line in editor.text("a.txt").split("\n") if "new" in line] == ["new 5", "new 25"]
    assert "not that" in model.requests[-1].tool_results[-1]
