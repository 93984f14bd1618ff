import json
import threading
from itertools import pairwise

import pytest
from pygls.exceptions import JsonRpcException

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import Prompt, Text, ToolFinished
from ghostline_lsp.store import sessions
from tests.support import call, calls, eventually, says
from tests.support.trees import write_tree


@pytest.fixture(autouse=True)
def agreeable(model):
    model.otherwise = says("Fine.")


async def show(front, session_id, **more):
    return (await front.command("session.show", sessionId=session_id, **more))["messages"]


async def id_of(bench, text):
    return next(each["id"] for each in await show(bench, bench.session_id, all=True) if each["text"] == text)


async def write(bench, name, prompt):
    bench.model.script(calls("write_file", path=name, content="text\n"), says(f"Wrote {name}."))
    assert (await bench.ask(prompt)).status == "done"


async def test_every_operation_works_over_lsp_and_goes_on_in_another_editor(start_editor, model):
    first = await start_editor()
    model.script(says("Walruses dive."), says("Otters float."))
    original = (await first.ask("About walruses"))["sessionId"]
    await first.ask("About otters", sessionId=original)
    await first.command("session.rename", sessionId=original, title="Sea life")
    await first.stop()

    editor = await start_editor(profile="visual-studio-code", plugin=True)
    (found,) = await editor.command("session.list", query="FLOAT")
    assert (found["sessionId"], found["title"], found["match"]) == (original, "Sea life", "Otters float.")
    await editor.command("session.resume", sessionId=original)
    assert [event["type"] for event in editor.events] == ["session", *["prompt", "text"] * 2, "usage"]
    messages = await show(editor, original)
    assert [each["role"] for each in messages] == ["user", "assistant"] * 2
    assert [each["parentId"] for each in messages] == [None, *(each["id"] for each in messages[:-1])]

    fork = (await editor.command("session.fork", sessionId=original, messageId=messages[1]["id"]))[
        "sessionId"
    ]
    await editor.ask("About seals", sessionId=fork)
    assert model.requests[-1].said_by("user") == ["About walruses", "About seals"]

    await editor.command("session.goto", sessionId=original, messageId=messages[1]["id"])
    await editor.ask("About whales", sessionId=original)
    tips = await editor.command("session.branches", sessionId=original)
    assert [(tip["prompt"], tip["current"]) for tip in tips] == [
        ("About otters", False),
        ("About whales", True),
    ]

    exported = await editor.command("session.export", sessionId=original, format="json")
    copy = (await editor.command("session.import", **exported))["sessionId"]
    await editor.command("session.delete", sessionId=original)
    otters, _ = await editor.command("session.branches", sessionId=copy)
    await editor.command("session.goto", sessionId=copy, messageId=otters["messageId"])
    await editor.ask("More", sessionId=copy)
    assert model.requests[-1].said_by("user") == ["About walruses", "About otters", "More"]

    empty = (await editor.command("session.new"))["sessionId"]
    assert [each["sessionId"] for each in await editor.command("session.list")] == [empty, copy, fork]
    with pytest.raises(JsonRpcException, match="There is no session"):
        await editor.ask("Hello?", sessionId=original)


async def test_the_list_has_only_this_workspaces_own_conversations(start_bench, model, tmp_path):
    (other := tmp_path / "other").mkdir()
    await (await start_bench(roots=[other])).ask("Walrus elsewhere")
    bench = await start_bench()
    await bench.command("map")
    await bench.command("index", wait=True)
    await bench.command("session.new")
    model.script(calls("delegate", task="Find the walrus"))
    await bench.ask("Delegate\n  this")
    assert [each["title"] for each in await bench.command("session.list")] == ["Delegate this"]
    assert await bench.command("session.list", query="walrus") == []


@pytest.mark.parametrize(
    ("query", "titles"),
    [("café", ["Menu"]), ("menu", ["Menu"]), ("prices CAFE", ["Menu"]), ('"NEAR( * \0', []), ("-", [])],
)
async def test_a_search_takes_any_text_as_words(bench, query, titles):
    await bench.command("session.new", title="Menu")
    await bench.ask("The Café raised its prices")
    assert [each["title"] for each in await bench.command("session.list", query=query)] == titles


async def test_a_talkative_session_does_not_crowd_others_out_of_a_search(bench, monkeypatch):
    monkeypatch.setattr(sessions, "SEARCHED_SESSIONS", 2)
    for title, count in [("a", 1), ("b", 1), ("c", 3)]:
        await bench.command("session.new", title=title)
        for number in range(count):
            await bench.ask(f"walrus {number}")
    found = await bench.command("session.list", query="walrus")
    assert [(each["title"], each["match"]) for each in found] == [("c", "walrus 2"), ("b", "walrus 0")]


async def test_a_fork_from_any_message_makes_a_valid_request(bench, model, project):
    write_tree(project, {"a": "walrus", "b": "otter"})
    model.script(calls(call("read_file", path="a"), call("read_file", path="b")))
    await bench.ask("Read.")
    results = []
    for message in await show(bench, original := bench.session_id):
        fork = await bench.command("session.fork", sessionId=original, messageId=message["id"])
        await bench.command("session.resume", **fork)
        assert (await bench.ask("Next.")).status == "done"
        results.append(model.requests[-1].tool_results)
    assert results == [[], *[["1|walrus", "1|otter"]] * 4]


async def test_going_back_can_undo_the_later_runs_and_only_those(bench, project):
    await write(bench, "a", "One.")
    await write(bench, "b", "Two.")
    await bench.ask("A question.")
    await write(bench, "c", "Three.")
    place = {"sessionId": bench.session_id, "messageId": await id_of(bench, "Wrote a.")}
    assert await bench.command("session.goto", **place, undo=True) == {
        "undone": [
            f"Undid the run's changes to {name}.\nRemoved, and kept for /redo: {name}." for name in "cb"
        ]
    }
    assert [path.name for path in project.iterdir()] == ["a"]


async def test_going_back_into_a_run_says_that_its_changes_stay(bench, project):
    await write(bench, "a", "One.")
    result = (await show(bench, bench.session_id))[2]
    (report,) = (
        await bench.command("session.goto", sessionId=bench.session_id, messageId=result["id"], undo=True)
    )["undone"]
    assert (project / "a").exists()
    await bench.ask(report[report.index("/undo") :].removesuffix(" takes them back."))
    assert not (project / "a").exists()


async def test_after_going_back_a_file_must_be_read_again_before_a_rewrite(bench, project):
    write_tree(project, {"a": "mine\n"})
    await bench.tool("read_file", path="a")
    await bench.command("session.goto", sessionId=bench.session_id)
    await bench.tool("write_file", path="a", content="blind\n")
    assert (project / "a").read_text() == "mine\n"


async def test_a_running_session_cannot_go_back_but_can_be_deleted(bench, model):
    model.script(says("Slowly", hold=threading.Event()))
    run = await bench.start("Go.")
    await eventually(lambda: model.requests)
    with pytest.raises(GhostlineError, match="Stop it first"):
        await bench.command("session.goto", sessionId=run.session_id)
    await bench.command("session.delete", sessionId=run.session_id)
    assert ((await run.wait()).status, bench.session_id) == ("cancelled", None)


async def test_deleting_removes_the_messages_sub_agents_and_copies_of_files(bench, model):
    await write(bench, "a", "One.")
    await bench.tool("delegate", task="Look.")
    await bench.command("session.delete", sessionId=bench.session_id)
    for table in ("sessions", "entries", "entry_words", "waiting", "calls", "changes"):
        assert await bench.project.database.rows(f"SELECT * FROM {table}") == []


async def test_resuming_draws_a_sub_agents_work_under_its_call(bench, model):
    model.script(calls("delegate", task="Look."), says("Found it."), says("All done."))
    await bench.ask("Go.")
    bench.envelopes.clear()
    await bench.command("session.resume", sessionId=bench.session_id)
    (finished,) = bench.events(ToolFinished)
    assert [
        (each.event, each.parent) for each in bench.envelopes if isinstance(each.event, Prompt | Text)
    ] == [
        (Prompt("Go."), None),
        (Text("Found it."), finished.call_id),
        (Text("All done."), None),
    ]


async def test_markdown_reads_like_the_chat(bench, model, project):
    write_tree(project, {"<b>.py": "x\n"})
    model.script(calls("read_file", path="<b>.py", text="Looking."), says("It has `x`.\n\nThat is all."))
    await bench.ask("What is there?")
    assert (await bench.command("session.export", sessionId=bench.session_id))["text"] == (
        "# What is there?\n\n## You\n\nWhat is there?\n\n## Ghostline\n\nLooking.\n\n"
        "- Read \\<b>.py (1 line)\n\nIt has `x`.\n\nThat is all.\n"
    )


@pytest.mark.parametrize("wire", ["chat", "responses", "anthropic", "ollama"])
async def test_a_request_extends_the_last_through_modes_edits_a_restart_and_an_import(
    start_bench, model, project, wire
):
    write_tree(project, {"a.py": "x = 1\n", "AGENTS.md": "Use tabs."})
    model.script(calls("read_file", path="a.py", thinking="Let me see."))
    bench = await start_bench(wire=wire)
    await bench.ask("Read.", path=project / "a.py")
    write_tree(project, {"a.py": "x = 2\n", "AGENTS.md": "Use spaces."})
    await bench.ask("Explain @a.py", mode="ask")
    exported = await bench.command("session.export", sessionId=bench.session_id, format="json")
    for session in ({"sessionId": bench.session_id}, await bench.command("session.import", **exported)):
        later = await start_bench(wire=wire)
        await later.command("session.resume", **session)
        await later.ask("More.")

    def parts(request):
        body = json.loads(json.dumps(request.body), object_hook=without_cache_marks)
        return [
            body.get("system"),
            body.get("instructions"),
            body["tools"],
            *(body.get("messages") or body["input"]),
        ]

    *sent, imported = map(parts, model.requests)
    assert len(sent) == 4
    assert [after[: len(before)] for before, after in pairwise(sent)] == sent[:-1]
    assert imported == sent[-1]


def without_cache_marks(part):
    return {key: value for key, value in part.items() if key != "cache_control"}


@pytest.mark.parametrize("name", ["show", "resume", "delete", "branches", "goto", "export"])
async def test_an_unknown_session_is_named(bench, name):
    with pytest.raises(GhostlineError, match=r"There is no session '\.\./nope'"):
        await bench.command(f"session.{name}", sessionId="../nope")


@pytest.mark.parametrize("message_id", ["999", "x", "9" * 5_000, ""], ids=lambda text: text[:4])
async def test_an_unknown_message_changes_nothing(bench, message_id):
    await bench.ask("Hi.")
    for name in ("session.fork", "session.goto"):
        with pytest.raises(GhostlineError, match="has no message"):
            await bench.command(name, sessionId=bench.session_id, messageId=message_id)
    assert len(await show(bench, bench.session_id)) == 2
