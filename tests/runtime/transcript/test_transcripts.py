import asyncio
import json
import threading

import pytest

from ghostline_lsp.events import Done, ToolFinished
from ghostline_lsp.user import REJECT, Answer, Verdict
from tests.support import calls, eventually, fails, says
from tests.support.model import Reply

EDIT = {"path": "a.py", "edits": [{"old": "x = 1", "new": "x = 2"}]}


@pytest.fixture
async def worked(start_bench, model, project):
    """A session with an answer in mode `ask`, and a run with an edit, a command and a sub-agent."""
    (project / "a.py").write_text("x = 1\n")
    bench = await start_bench(approval="auto", delegate=True)
    model.script(
        says("It sets x.", thinking="Hm."),
        calls("edit_file", text="Editing.", **EDIT),
        calls("run_command", command=r"printf '\033[32mok\033[0m\n10%%\r100%%\n'"),
        calls("delegate", task="Check it"),
        calls("read_file", path="a.py"),
        says("It is 2."),
        says("Changed."),
    )
    await bench.ask("What is it?", mode="ask")
    await bench.ask("Make it 2.")
    return bench


def looks(screen):
    """All but the actions' arguments, which name the session."""
    return [item | {"actions": [action["label"] for action in item["actions"]]} for item in screen.items()]


async def test_a_resumed_forked_or_imported_session_looks_as_it_did_live(worked, start_bench):
    live, state, original = looks(worked.screen), worked.screen.state, worked.session_id
    edit, command, delegate, read = worked.screen.items("call")
    assert (edit["path"][-4:], edit["added"], edit["diff"][:2]) == ("a.py", 1, "@@")
    assert command["text"] == "ok\n100%\n"
    assert read["parent"] == delegate["id"]
    assert [item["mode"] for item in worked.screen.items("prompt")] == ["ask", "agent"]
    assert live[-1]["actions"] == ["Review", "Undo"]

    last = (await worked.command("session.show", sessionId=original))["messages"][-1]["id"]
    fork = await worked.command("session.fork", sessionId=original, messageId=last)
    exported = await worked.command("session.export", sessionId=original, format="json")
    later = await start_bench()
    for session in [{"sessionId": original}, fork, await later.command("session.import", **exported)]:
        await later.command("session.resume", **session)
        assert looks(later.screen) == live
        assert later.screen.state["title"] == state["title"]


async def test_undo_belongs_to_its_run_and_turns_into_redo(worked, model, project):
    model.script(calls("write_file", path="b.py", content="y = 1\n"), says("Made."))
    await worked.ask("Make b.")

    async def press(label):
        action = next(a for a in worked.screen.items("summary")[1]["actions"] if a["label"] == label)
        await worked.command(action["command"].removeprefix("ghostline."), **action["argument"])

    await press("Undo")
    assert ((project / "a.py").read_text(), (project / "b.py").exists()) == ("x = 1\n", True)
    live = [item for item in looks(worked.screen) if item["runId"]]
    assert [item["kind"] for item in live if item.get("undone")] == ["call", "summary"]
    await worked.command("session.resume", sessionId=worked.session_id)
    assert looks(worked.screen) == live

    await press("Redo")
    assert (project / "a.py").read_text() == "x = 2\n"
    assert not any(item.get("undone") for item in worked.screen.items())


async def test_each_branch_shows_its_own_items(worked, model):
    whole, session = looks(worked.screen), {"sessionId": worked.session_id}
    messages = (await worked.command("session.show", **session))["messages"]
    answer = next(each for each in messages if each["text"] == "It sets x.")
    await worked.command("session.goto", messageId=answer["id"], **session)
    model.script(says("Fine."))
    await worked.ask("Leave it.")
    await worked.command("session.resume", **session)
    assert worked.screen.lines == ["What is it?", "Hm.", "It sets x.", "Done.", "Leave it.", "Fine.", "Done."]

    editing = next(each for each in messages if each["text"] == "Editing.")
    await worked.command("session.goto", messageId=editing["id"], **session)
    assert worked.screen.items("call") == [item | {"actions": []} for item in whole if item.get("diff")]

    await worked.command("session.goto", messageId=messages[-1]["id"], **session)
    assert looks(worked.screen) == whole


async def test_a_session_with_no_stored_items_is_drawn_from_its_entries(worked):
    live = worked.screen.items()
    await worked.project.database.execute("DELETE FROM items")
    await worked.command("session.resume", sessionId=worked.session_id)

    def outline(items):
        return [(each["kind"], each["line"], each.get("mode"), bool(each["parent"])) for each in items]

    assert outline(worked.screen.items()) == outline(live)
    assert {key: worked.screen.items()[-1][key] for key in ("changed", "actions")} == {
        "changed": ["a.py"],
        "actions": live[-1]["actions"],
    }


async def test_an_import_cannot_bring_buttons_of_its_own(worked):
    exported = await worked.command("session.export", sessionId=worked.session_id, format="json")
    document = json.loads(exported["text"])
    button = {"kind": "undo", "label": "Undo", "command": "ghostline.approval", "argument": {}}
    document["items"][0]["actions"] = [button]
    await worked.command(
        "session.resume", **await worked.command("session.import", text=json.dumps(document))
    )
    assert worked.screen.items()[0]["actions"] == []


async def test_resuming_in_mid_reply_keeps_the_half_reply_and_its_id(bench, model):
    model.script(says("Half", hold=(release := threading.Event())))
    run = await bench.start("Go.")
    await eventually(lambda: "Half" in bench.screen.lines)
    await bench.start("And more.")
    live = bench.screen.items()
    await bench.command("session.resume", sessionId=bench.session_id)
    assert (bench.screen.items(), bench.screen.state["running"]) == (live, True)
    model.script(says("More."))
    release.set()
    await run.wait()
    assert bench.screen.lines == ["Go.", "Half", "And more.", "More.", "Done."]


async def test_a_retry_voids_the_half_reply_even_after_steering(bench, model):
    piece = json.dumps({"choices": [{"index": 0, "delta": {"content": "Void"}}]})
    release = threading.Event()
    model.script(Reply(body=[f"data: {piece}\n\n", ": cut\n\n"], hold=release), says("Good."), says("Heard."))
    run = await bench.start("Go.")
    await eventually(lambda: "Void" in bench.screen.lines)
    await bench.start("Steer.")
    release.set()
    await run.wait()
    for _ in ("live", "resumed"):
        assert [item["text"] for item in bench.screen.items("text")] == ["Good.", "Heard."]
        await bench.command("session.resume", sessionId=bench.session_id)


async def test_a_prompt_that_was_never_sent_shows_once(start_bench, model):
    bench = await start_bench()
    model.script(says("Never", hold=threading.Event()), says("Fine."))
    await bench.start("One.")
    await eventually(lambda: "Never" in bench.screen.lines)
    await bench.start("Two.")
    await bench.ask("/stop")
    await bench.ask("Three.")
    live = bench.screen.items()
    await bench.command("session.resume", sessionId=bench.session_id)
    assert bench.screen.items() == live


async def test_a_failed_run_is_kept_with_its_error(bench, model):
    model.script(fails(400, "no such thing"))
    await bench.ask("Go.")
    await bench.command("session.resume", sessionId=bench.session_id)
    (ending,) = bench.screen.items("summary")
    assert (ending["level"], "no such thing" in ending["text"]) == ("error", True)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [("run_command", {"command": "make"}), ("edit_file", EDIT), ("delete_file", {"path": "a.py"})],
)
async def test_a_rejection_has_words_for_each_reader(start_bench, project, tool, arguments):
    (project / "a.py").write_text("x = 1\n")
    bench = await start_bench(approval="write" if tool != "run_command" else "all")
    bench.user.answer, bench.user.verdict = lambda _: Answer(REJECT), lambda _: Verdict()
    assert "Do not repeat it" in await bench.tool(tool, **arguments)
    assert bench.screen.items("call")[0]["summary"] == "rejected"
    assert bench.events(ToolFinished)[0].line.endswith(" (rejected)")


@pytest.mark.parametrize(
    ("tool", "arguments"), [("run_command", {"command": "npm test"}), ("edit_file", EDIT)]
)
async def test_a_typed_message_rejects_what_waits(start_bench, model, project, tool, arguments):
    (project / "a.py").write_text("x = 1\n")
    bench = await start_bench(approval="write" if tool != "run_command" else "all")
    bench.user.answer = bench.user.verdict = lambda _: asyncio.Future()
    model.script(calls(tool, **arguments), says("Right."))
    await bench.start("Go.")
    await eventually(lambda: bench.user.questions or bench.user.reviews)
    assert (await bench.ask("no, only test/utils.js")).text == "Right."
    assert "no, only test/utils.js" in model.requests[-1].tool_results[-1]
    assert bench.screen.items("call")[0]["summary"] == "rejected: no, only test/utils.js"


async def test_a_quick_edit_during_a_run_runs_as_a_quick_edit(start_bench, model, project):
    (project / "a.py").write_text("x = 1\n")
    bench = await start_bench(approval="auto")
    model.script(says("It sets x.", hold=(release := threading.Event())), calls("edit_file", **EDIT))
    await bench.start("What is it?", mode="ask")
    await eventually(lambda: model.requests)
    quick = await bench.start("Make it 2.", mode="edit", path=project / "a.py")
    release.set()
    await quick.wait()
    assert [done.changed for done in bench.events(Done)] == [(), ("a.py",)]
    assert [item["mode"] for item in bench.screen.items("prompt")] == ["ask", "edit"]


async def test_the_token_total_never_falls_at_a_fork_or_on_going_back(bench, model):
    model.otherwise = says("Yes.", usage=(100, 10))
    await bench.ask("One?")
    await bench.ask("Two?")
    said = (await bench.command("session.show", sessionId=bench.session_id))["messages"]
    fork = await bench.command("session.fork", sessionId=bench.session_id, messageId=said[-1]["id"])
    await bench.command("session.resume", **fork)
    assert bench.screen.state["usage"] == "200 in · 20 out"
    await bench.ask("Three?")
    assert bench.screen.state["usage"] == "300 in · 30 out"
    await bench.command("session.goto", **fork)
    await bench.ask("Four?")
    await bench.command("session.resume", **fork)
    assert bench.screen.state["usage"] == "400 in · 40 out"
