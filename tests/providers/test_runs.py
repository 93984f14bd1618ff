"""What a service sends, followed through a whole run."""

import json
import threading

import pytest

from ghostline_lsp.events import Retry, ToolStarted
from ghostline_lsp.providers.text_protocol.edit_blocks import write_block
from ghostline_lsp.user import Verdict
from tests.providers.service import WIRES, chat
from tests.support import Reply, call, calls, eventually, fails, says

AT_ONCE = {"retry-after": "0"}


def streams(function, finish):
    return Reply(body=chat({"tool_calls": [{"function": function}]}, finish=finish).body)


@pytest.mark.parametrize("finish", ["length", "stop"])
async def test_a_cut_off_call_writes_nothing_and_the_model_is_told(bench, model, project, finish):
    cut = {"name": "write_file", "arguments": '{"path": "a", "content": "hal'}
    model.script(streams(cut, finish), says("I see."))
    assert (await bench.ask("Go.")).status == "done"
    assert "cut off" in model.requests[-1].tool_results[0]
    assert model.requests[-1].body["messages"][-2]["tool_calls"][0]["function"]["arguments"] == "{}"
    assert not list(project.iterdir())


async def test_a_call_with_no_id_and_the_reason_stop_runs_and_is_answered_by_id(bench, model, project):
    (project / "a").write_text("found\n")
    model.script(streams({"name": "read_file", "arguments": '{"path": "a"}'}, "stop"), says("Done."))
    await bench.ask("Go.")
    *_, reply, result = model.requests[-1].body["messages"]
    assert reply["tool_calls"][0]["id"] == result["tool_call_id"] != ""
    assert "found" in result["content"]


async def test_a_call_written_as_text_is_reviewed_like_any_other(bench, model, project):
    written = json.dumps({"name": "write_file", "arguments": {"path": "a", "content": "new\n"}})
    bench.user.verdict = lambda review: Verdict()
    model.script(says(written), says(f"I would have sent:\n```json\n{written}\n```"))
    assert (await bench.ask("Go.")).status == "done"
    assert (len(bench.user.reviews), len(model.requests), list(project.iterdir())) == (1, 2, [])


@pytest.mark.parametrize("wire", ["chat", "ollama"], ids=["met as a 400", "detected"])
async def test_a_model_without_tools_gets_the_files_and_its_blocks_are_reviewed(
    start_bench, model, project, wire
):
    (project / "shipping.py").write_text("FREE_SHIPPING = 50\n")
    model.capabilities = ["completion"]
    replies = iter(
        [says(write_block("shipping.py", "FREE_SHIPPING = 50", "FREE_SHIPPING = 40")), says("Done.")]
    )
    model.otherwise = lambda request: (
        fails(400, "this model does not support tools") if request.tool_names else next(replies)
    )
    bench = await start_bench(wire=wire)
    assert (await bench.ask("Lower the free shipping limit.")).status == "done"
    assert "FREE_SHIPPING = 50" in model.requests[-2].text
    assert (project / "shipping.py").read_text() == "FREE_SHIPPING = 40\n"
    assert (len(bench.user.reviews), len(model.requests)) == (1, 3 if wire == "chat" else 2)


@pytest.mark.parametrize("wire", WIRES)
async def test_a_retry_runs_no_tool_twice(start_bench, model, wire):
    bench = await start_bench(wire=wire)
    model.script(calls("create_directory", path="a"), fails(529, headers=AT_ONCE), says("Done."))
    assert (await bench.ask("Go.")).text == "Done."
    assert (len(bench.events(ToolStarted)), len(bench.events(Retry))) == (1, 1)


@pytest.mark.parametrize("wire", WIRES)
async def test_after_a_cancel_every_call_has_one_result_also_in_another_process(start_bench, model, wire):
    first = await start_bench(wire=wire, sandbox="off", approval="auto")
    model.script(calls(call("run_command", command="sleep 600"), call("list_directory", path=".")))
    await first.start("Go.")
    await eventually(lambda: first.events(ToolStarted))
    await first.command("cancel")
    second = await start_bench(wire=wire)
    await second.command("session.resume", sessionId=first.session_id)
    model.script(says("Going on."))
    assert (await second.ask("And?")).text == "Going on."
    assert len(model.requests[-1].tool_results) == 2


async def test_a_cancel_in_mid_stream_runs_no_call_and_the_session_goes_on(bench, model, project):
    model.script(calls("create_directory", path="a", hold=threading.Event()), says("Going on."))
    await bench.start("Go.")
    await eventually(lambda: model.requests)
    await bench.command("cancel")
    assert (await bench.ask("And?")).text == "Going on."
    assert not list(project.iterdir())


async def test_a_refusal_reaches_the_user(bench, model):
    model.script(Reply(body=chat({"refusal": "I cannot help with that."}).body))
    assert (await bench.ask("Go.")).error == "The model refused. I cannot help with that."


async def test_a_run_at_its_budget_stops_cleanly_and_can_go_on(start_bench, model):
    bench = await start_bench(budgetTokens=100)
    model.script(Reply(calls=(call("list_directory", path="."),), usage=(90, 20)), says("Done."))
    stopped = await bench.ask("Go.")
    assert (stopped.status, "budgetTokens" in stopped.error) == ("limit", True)
    await bench.ask("/continue")
    await eventually(lambda: len(model.requests) == 2)
    assert len(model.requests[-1].tool_results) == 1


async def test_a_key_reaches_no_log_session_event_or_model(start_editor, model, project, home):
    key = "sk-canary-0123456789"
    (project / "notes").write_text(key)
    editor = await start_editor(
        plugin=True, env={"MY_KEY": key}, apiKeyEnv="MY_KEY", approval="auto", sandbox="off"
    )
    model.script(
        calls(call("run_command", command="env; cat notes"), call("read_file", path="notes")),
        fails(401, f"Incorrect API key provided: {key}"),
    )
    result = await editor.ask("Go.")
    await editor.stop()
    assert model.requests[-1].headers["authorization"] == f"Bearer {key}"
    assert "MY_KEY" not in model.requests[-1].text
    assert key not in str([result, editor.events, editor.messages, model.requests[-1].body])
    stored = [path.read_bytes() for path in home.rglob("*") if path.is_file()]
    assert any(b"cat notes" in data for data in stored)
    assert not any(key.encode() in data for data in stored)


@pytest.mark.parametrize("wire", WIRES)
@pytest.mark.parametrize(
    "empty", [Reply(), Reply(" \n"), Reply(thinking="Hmm.")], ids=["none", "blank", "reasoning"]
)
async def test_an_empty_reply_is_asked_for_again_and_then_fails(start_bench, model, wire, empty):
    bench = await start_bench(wire=wire)
    model.script(calls("list_directory", path="."), empty, says("Done."), empty, empty, says("Back."))
    done, failed, later = [await bench.ask("Go.") for _ in range(3)]
    assert (done.text, failed.status, later.text) == ("Done.", "failed", "Back.")
    assert "empty reply twice" in failed.error


async def test_a_filter_fails_the_run_with_its_cause(bench, model):
    model.script(Reply(body=chat(finish="content_filter: RECITATION").body))
    done = await bench.ask("Go.")
    assert (done.status, "RECITATION" in done.error) == ("failed", True)
    model.script(Reply(body=chat(finish="content_filter").body))
    assert "/back" in (await bench.ask("And?")).error


async def test_a_cut_reply_names_the_setting(bench, model):
    model.script(says("Half", cut=True))
    assert "outputTokens" in (await bench.ask("Go.")).error
