"""What the first release stored opens whole, and the work in it can go on."""

from threading import Event

from tests.support import calls, eventually, says
from tests.support.trees import write_tree

PLAN = """```plan
Goal: Stock the shop
Complexity: simple
Success:
- it is stocked
Steps:
1. Buy tea
2. Buy jam (after: 1)
```"""
TOOL = '"""Greet."""\nNAME = "greet"\ndef run(arguments, editor):\n    return "hello"\n'
SETTINGS = {"wire": "ollama", "approval": "auto", "memory": True}


def holds(now, then):
    """Whether `now` says all that `then` did. A later release may add fields."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


async def contents(editor):
    found = {name: await editor.command(name) for name in ("session.list", "memory.list", "history")}
    found["search"] = await editor.command("session.list", query="dearer")
    for number, session in enumerate(found["session.list"]):
        which = {"sessionId": session["sessionId"]}
        found[f"messages {number}"] = await editor.command("session.show", all=True, **which)
        found[f"branches {number}"] = await editor.command("session.branches", **which)
    return found


async def edit_and_branch(editor, model):
    model.script(
        calls("edit_file", path="prices.txt", edits=[{"old": "tea 2", "new": "tea 3"}]), says("Raised.")
    )
    edited = await editor.ask("Make tea dearer")
    which = {"sessionId": edited["sessionId"]}
    last = (await editor.command("session.show", **which))["messages"][-1]
    model.script(says("The road not taken."), says("The road taken 🦆."))
    await editor.ask("And jam?", **which)
    await editor.command("session.goto", messageId=last["id"], **which)
    await editor.ask("And cake?", **which)
    return edited


async def stop_halfway_through_a_plan(editor, model):
    asked = len(model.requests)
    model.script(says(PLAN), says("Bought tea."), says("Never ends.", hold=Event()))
    started = await editor.ask("Stock the shop", strategy="planned", wait=False)
    await eventually(lambda: len(model.requests) == asked + 3)
    await editor.command("cancel")
    return started["sessionId"]


async def test_a_store_of_the_first_release_opens_whole(start_released, start_editor, model, project):
    files = {
        "prices.txt": "tea 2\njam 4\n",
        ".ghostline/config.toml": "extraTools = ['calculate']\r\n",
        ".ghostline/tools/greet.py": TOOL,
    }
    write_tree(project, files)
    old = await start_released(**SETTINGS)
    old.choose = lambda prompt: "Allow"
    assert await old.command("trust") == {"trusted": True}
    assert (await old.command("tool.approve"))["approved"]
    await old.command("memory.edit", text="Prices are in pounds.", tags=["money"])
    edited = await edit_and_branch(old, model)
    old.save("prices.txt")
    planned = await stop_halfway_through_a_plan(old, model)
    exported = await old.command("session.export", sessionId=edited["sessionId"], format="json")
    then = await contents(old)
    counts = [len(then[name]) for name in ("session.list", "branches 1", "memory.list", "search")]
    assert counts == [2, 2, 1, 1]
    await old.stop()

    new = await start_editor(plugin={"events": True}, **SETTINGS)

    now = await contents(new)
    assert {name: now[name] for name in then if not holds(now[name], then[name])} == {}
    assert {"greet", "calculate"} <= {tool["name"] for tool in (await new.command("tool.list"))["tools"]}

    await new.command("session.resume", sessionId=edited["sessionId"])
    await eventually(lambda: any("The road taken 🦆." in event.get("text", "") for event in new.events))
    model.script(says("Yes."))
    assert (await new.ask("Is that all?", sessionId=edited["sessionId"]))["status"] == "done"
    assert model.requests[-1].said_by("assistant")[-2:] == ["Raised.", "The road taken 🦆."]

    new.open("prices.txt")
    new.type("prices.txt", "tea 3\njam 4\ncake 5\n")
    undone = await new.command("undo", sessionId=edited["sessionId"], runId=edited["runId"])
    assert (undone["problems"], new.text("prices.txt")) == ([], "tea 2\njam 4\ncake 5\n")

    asked = len(model.requests)
    model.script(calls("report_step", outcome="done", report="Bought jam."))
    assert (await new.ask("/continue", sessionId=planned))["status"] == "done"
    [request] = model.requests[asked:]
    assert "Do step 2" in request.said_by("user")[-1] and "Bought tea." in request.text

    imported = await new.command("session.import", text=exported["text"])
    assert len(await new.command("session.branches", **imported)) == 2
