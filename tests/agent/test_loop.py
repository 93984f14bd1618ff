import asyncio
import json
from threading import Event

import pytest

from ghostline_lsp import events
from ghostline_lsp.tools import reading
from tests.support import call, calls, eventually, says


@pytest.fixture
async def bench(start_bench, project):
    (project / "a.py").write_text("x = 1\n")
    return await start_bench(wire="ollama", approval="auto")


def edit(old, new):
    return call("edit_file", path="a.py", edits=[{"old": old, "new": new}])


async def test_a_plain_question_is_one_small_request(start_bench, model):
    model.script(says("Four."))

    done = await (await start_bench()).ask("Two and two?")

    [request] = model.requests
    assert (done.status, done.text) == ("done", "Four.")
    assert request.size <= 8000


async def test_reads_run_side_by_side_and_changes_in_order(bench, model, project, monkeypatch):
    both, read = asyncio.Barrier(2), reading.ReadFile.run

    async def meet(self, scope, permit):
        await both.wait()
        return await read(self, scope, permit)

    monkeypatch.setattr(reading.ReadFile, "run", meet)
    reads = [call("read_file", path="a.py")] * 2
    model.script(calls(*reads, edit("1", "2"), edit("2", "3"), *reads), says("Done."))

    await bench.ask("Go")

    results = model.requests[-1].tool_results
    assert ["x = 1" in each for each in results[:2]] + ["x = 3" in each for each in results[4:]] == [True] * 4


@pytest.mark.parametrize(
    ("made", "remedy"),
    [
        (call("raed_file", path="a.py"), "Did you mean read_file?"),
        (call("read_file", where="a.py"), "Call it as read_file(path"),
        (call("edit_file", path="a.py", edits=[{"old": "1"}]), "edits.0.new: Field required"),
        (call("read_file", path="a\0.py"), "path"),
    ],
)
async def test_a_wrong_call_gets_an_error_that_can_be_acted_on(bench, made, remedy):
    assert remedy in await bench.tool(made[0], **made[1])
    assert bench.events(events.ToolFinished)[0].status == "error"


async def test_a_bug_in_a_tool_is_a_result_and_not_the_end(bench, monkeypatch):
    async def broken(*_):
        raise KeyError("oops")

    monkeypatch.setattr(reading.ReadFile, "run", broken)

    assert "failed unexpectedly (KeyError('oops'))" in await bench.tool("read_file", path="a.py")


async def test_at_max_rounds_it_stops_and_can_go_on(start_bench, model):
    bench = await start_bench(wire="ollama", maxRounds=2)
    model.script(*(calls("list_directory", path=".", text=f"Round {n}.") for n in (1, 2)), says("Finished."))

    stopped, resumed = await bench.ask("Go"), await bench.ask("/continue")

    assert (stopped.status, stopped.text, resumed.text) == ("limit", "Round 2.", "Finished.")
    assert "maxRounds" in stopped.error and "Continue" in stopped.error


async def test_a_reply_cut_off_at_the_output_limit_is_not_done(bench, model):
    model.script(says("The start of", cut=True))

    done = await bench.ask("Go")

    assert (done.status, done.text) == ("limit", "The start of")


async def test_a_cancel_hangs_up_on_the_stream(bench, model):
    model.script(says("Never ends.", hold=Event()))
    run = await bench.start("Go")
    await eventually(lambda: bench.events(events.Text))

    await bench.command("cancel")

    assert (await run.wait()).status == "cancelled"
    await eventually(lambda: model.hang_ups)


async def test_a_cancel_in_the_first_of_two_calls_gives_each_one_result(bench, start_bench, model, project):
    first, second = (call("run_command", command=line) for line in ("echo so far; sleep 600", "touch made"))
    model.script(calls(first, second), says("Again."))
    await bench.start("Go")
    await eventually(lambda: bench.events(events.ToolOutput))
    await bench.command("cancel")

    later = await start_bench(wire="ollama")
    await later.command("session.resume", sessionId=bench.session_id)

    assert (await later.ask("And now?")).status == "done"
    interrupted, never_run = model.requests[-1].tool_results
    assert "so far" in interrupted and "Interrupted" in never_run
    assert not (project / "made").exists()


@pytest.mark.parametrize("repeated", [call("read_file", path="a.py"), edit("absent", "y")])
async def test_a_repeated_call_gets_one_nudge_and_then_stops_the_run(bench, model, repeated):
    model.otherwise = calls(repeated)

    done = await bench.ask("Go")

    assert (done.status, len(model.requests)) == ("limit", 5)
    assert "5 times with the same result" in done.error
    assert [request.text.count("You have repeated") for request in model.requests] == [0, 0, 0, 1, 1]


async def test_a_test_run_again_after_an_edit_is_no_repeat(bench, model):
    for n in range(1, 7):
        model.script(calls(edit(str(n), str(n + 1))), calls("run_command", command="false"))
    model.script(says("I give up."))

    assert (await bench.ask("Go")).status == "done"
    assert "You have repeated" not in model.requests[-1].text


async def test_a_quick_edit_takes_one_model_call_unless_it_misses(bench, model, project):
    model.script(calls(edit("1", "2")), calls(edit("absent", "3")), calls(edit("2", "3")))

    await bench.ask("Two", mode="edit")
    assert len(model.requests) == 1
    await bench.ask("Three", mode="edit")

    assert (len(model.requests), (project / "a.py").read_text()) == (3, "x = 3\n")


async def test_the_to_do_list_is_an_event_and_is_stored(bench):
    todos = [{"title": "Look", "status": "completed"}, {"title": "Fix"}]

    assert await bench.tool("set_todos", todos=todos) == "1 of 2 done."
    await bench.command("session.resume", sessionId=bench.session_id)

    assert [event.line for event in bench.events(events.Steps)] == ["[x] Look\n[ ] Fix"] * 2


async def test_what_is_switched_off_adds_nothing_to_the_request(start_bench, model):
    model.script(says("Ok."))

    await (await start_bench(wire="ollama", delegate=False, todos=False, findFiles=False)).ask("Go")

    assert not {"delegate", "set_todos", "find_files"} & set(json.dumps(model.requests[0].body).split('"'))
