import threading

import pytest

from ghostline_lsp.events import Notice, Prompt
from ghostline_lsp.user import Answer
from tests.support import call, calls, eventually, fails, says

PLAN = "```plan\nGoal: Greet\nComplexity: simple\nSuccess:\n- it greets\nSteps:\n1. Write a\n```"


@pytest.fixture
def release(model):
    model.otherwise = says("Fine.")
    return threading.Event()


async def test_an_ask_on_a_running_session_arrives_at_the_next_step(start_editor, model, release):
    editor = await start_editor()
    model.script(calls("list_directory", path=".", hold=release))
    started = await editor.command("ask", prompt="Look.")
    await eventually(lambda: model.requests)
    assert await editor.command("ask", prompt="Only at tests.", sessionId=started["sessionId"]) == started
    queued = await editor.command("ask", prompt="Then rest.", sessionId=started["sessionId"], queue=True)
    assert queued["runId"] != started["runId"]
    shown = await editor.command("session.show", sessionId=started["sessionId"])
    assert shown["waiting"] == ["Only at tests.", "Then rest."]
    release.set()
    await eventually(lambda: len(model.requests) == 3)
    assert [each["role"] for each in model.requests[1].body["messages"][-3:]] == ["assistant", "tool", "user"]
    assert [request.said_by("user")[-1] for request in model.requests] == [
        "Look.",
        "Only at tests.",
        "Then rest.",
    ]


async def test_steering_during_the_last_reply_is_still_answered(bench, model, release):
    model.script(says("First.", hold=release), says("Second."))
    run = await bench.start("One.")
    await eventually(lambda: model.requests)
    await bench.start("Two.")
    await bench.start("Three.")
    release.set()
    assert (await run.wait()).text == "Second."
    assert (
        [prompt.text for prompt in bench.events(Prompt)]
        == model.requests[1].said_by("user")
        == ["One.", "Two.", "Three."]
    )


async def test_queued_messages_run_in_order_each_in_its_own_mode(bench, model, release):
    model.script(says("First.", hold=release))
    await bench.start("One.")
    await bench.start("Two.", queue=True, mode="ask")
    last = await bench.start("/queue Three.")
    await eventually(lambda: len(bench.events(Notice)) == 2)
    release.set()
    await last
    assert bench.events(Prompt) == [Prompt("One."), Prompt("Two.", "ask"), Prompt("Three.")]
    assert [request.text.split("\n")[-1] for request in model.requests] == ["One.", "Two.", "Three."]


async def test_a_stop_keeps_steering_and_hands_back_what_was_queued(bench, model, release):
    model.script(says("Slowly", hold=release))
    await bench.start("One.")
    await eventually(lambda: model.requests)
    await bench.start("Steer.")
    await bench.start("Later.", queue=True)
    await bench.ask("/stop")
    assert [item["line"] for item in bench.screen.items()].count("Stopped.") == 1
    assert bench.events(Notice)[-1].text == "Not sent: Later."
    await bench.ask("Again.")
    assert model.requests[-1].text.split()[-3:] == ["One.", "Steer.", "Again."]


async def test_closing_the_editor_keeps_what_was_queued(start_bench, model, release):
    model.script(says("Slowly", hold=release))
    bench, later = await start_bench(), await start_bench()
    await bench.start("One.")
    await eventually(lambda: model.requests)
    await bench.start("Later.", queue=True)
    await bench.project.close_session(bench.session_id)
    await later.command("session.resume", sessionId=bench.session_id)
    assert later.events(Notice) == [Notice("Not yet sent: Later.")]
    await later.ask("Again.")
    assert model.requests[-1].text.split()[-3:] == ["One.", "Later.", "Again."]


async def test_a_stop_in_the_first_of_two_calls_gives_each_one_result_also_after_resuming(
    start_bench, model, release
):
    bench, later = await start_bench(), await start_bench()
    bench.user.verdict = lambda _: eventually(release.is_set)
    model.script(calls(*(call("write_file", path=name, content="x") for name in "ab")))
    await bench.start("Write.")
    await eventually(lambda: bench.user.reviews)
    await bench.command("cancel")
    await later.command("session.resume", sessionId=bench.session_id)
    for front in (later, bench):
        assert (await front.ask("Again.")).status == "done"
        assert len(model.requests[-1].tool_results) == 2


async def test_continuing_a_stopped_plan_still_ends_in_its_approval(bench, model, project, release):
    model.script(fails(400), says(PLAN), calls("write_file", path="a", content="hello\n"))
    assert (await bench.ask("Greet.", mode="plan")).status == "failed"
    await bench.ask("/continue")
    assert bench.user.questions[0].title.startswith("Run this plan")
    assert (project / "a").read_text() == "hello\n"


@pytest.mark.parametrize("mode", ["ask", "plan"])
@pytest.mark.parametrize("heard", [True, False])
async def test_continuing_keeps_a_read_only_mode(start_bench, model, project, release, mode, heard):
    first, later = (
        await (start_bench() if heard else start_bench(wire=None)),
        await start_bench(approval="auto"),
    )
    later.user.answer = lambda _: Answer()
    model.script(*[fails(400)] * heard, calls("write_file", path="a", content="x"))
    assert (await first.ask("Think.", mode=mode)).status == "failed"
    await later.command("session.resume", sessionId=first.session_id)
    await later.ask("/continue")
    assert model.requests[-1].tool_results
    assert model.requests[-1].text.count("Think.") == 1
    assert not (project / "a").exists()


async def test_continue_does_not_wait_behind_a_run(bench, model, release):
    model.script(says("Slowly", hold=release))
    await bench.start("One.")
    assert "is running" in (await bench.ask("/continue")).error
