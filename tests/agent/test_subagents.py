from threading import Event

import pytest

from ghostline_lsp import events
from tests.support import call, calls, eventually, fails, says


def task_of(request):
    return request.said_by("user")[0]


async def test_a_sub_agent_has_its_own_context_and_returns_only_its_report(start_bench, model, project):
    (project / "a.py").write_text("the long contents\n")
    bench = await start_bench(wire="ollama", roles={"subagent": {"model": "small"}})
    model.script(
        calls("delegate", task="Read a.py"),
        calls(call("read_file", path="a.py"), call("delegate", task="Nest")),
        says("One line."),
        says("Thanks."),
    )

    await bench.ask("A private request")

    _, first, second, last = model.requests
    assert "private" not in first.text and first.body["model"] == "small"
    assert "Unknown tool 'delegate'" in second.tool_results[1]
    assert (last.tool_results, "long contents" in last.text) == (["One line."], False)
    started = [each for each in bench.envelopes if isinstance(each.event, events.ToolStarted)]
    assert [each.parent for each in started] == [None, *[started[0].event.call_id] * 2]
    assert len(await bench.command("session.list")) == 1


async def test_sub_agents_work_side_by_side_and_their_edits_merge_and_undo_as_one_run(
    start_bench, model, project
):
    (project / "a.py").write_text("left = 0\nright = 0\n")
    bench, both = await start_bench(wire="ollama"), Event()

    def sub_agent(request):
        if request.tool_results:
            return says("Changed.")
        if len(model.requests) == 3:
            both.set()
        side = task_of(request)
        return calls(
            "edit_file", path="a.py", edits=[{"old": f"{side} = 0", "new": f"{side} = 1"}], hold=both
        )

    model.script(calls(call("delegate", task="left"), call("delegate", task="right")))
    model.otherwise = sub_agent

    await bench.ask("Both")
    assert ((project / "a.py").read_text(), len(bench.user.reviews)) == ("left = 1\nright = 1\n", 2)
    await bench.command("undo")

    assert (project / "a.py").read_text() == "left = 0\nright = 0\n"


@pytest.mark.parametrize("limits", [{"mode": "ask"}, {"rules": {"deny": ["write_file"]}}])
async def test_a_sub_agent_is_held_to_its_parents_mode_and_rules(start_bench, model, project, limits):
    bench = await start_bench(wire="ollama", approval="auto", **limits)
    model.script(
        calls("delegate", task="Write"), calls("write_file", path="n", content="x"), says("No."), says("Ok.")
    )

    await bench.ask("Go")

    assert bench.events(events.ToolFinished)[0].status == "rejected"
    assert not (project / "n").exists()


async def test_a_sub_agent_spends_its_parents_budget(start_bench, model):
    bench = await start_bench(wire="ollama", budgetTokens=200)
    model.script(calls("delegate", task="Look"), calls("list_directory", path="."))

    done = await bench.ask("Go")

    assert (done.status, len(model.requests)) == ("limit", 2)


async def test_a_sub_agent_that_fails_is_an_error_for_its_parent(start_bench, model):
    model.script(calls("delegate", task="Look"), fails(400, "no such thing"), says("I will do it myself."))

    done = await (await start_bench(wire="ollama")).ask("Go")

    assert done.status == "done"
    assert "The sub-agent did not finish" in model.requests[-1].tool_results[0]


async def test_a_cancel_reaches_the_sub_agents(start_bench, model):
    bench = await start_bench(wire="ollama")
    model.script(calls(call("delegate", task="a"), call("delegate", task="b")))
    model.otherwise = says("Never ends.", hold=Event())
    await bench.start("Go")
    await eventually(lambda: len(model.requests) == 3)

    await bench.command("cancel")

    await eventually(lambda: model.hang_ups == 2)
    assert [event.status for event in bench.events(events.ToolFinished)] == ["cancelled"] * 2
