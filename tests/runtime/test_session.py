import asyncio
import gc
import threading

import pytest

from ghostline_lsp.context.ask import Ask
from ghostline_lsp.context.history import INTERRUPTED
from ghostline_lsp.events import Notice
from ghostline_lsp.runtime import session
from ghostline_lsp.user import Answer
from tests.support import calls, eventually, says


@pytest.fixture
def release(model):
    model.otherwise = says("Fine.")
    return threading.Event()


@pytest.fixture
async def windows(start_bench, model, release):
    """A run that waits for `release` in one window, and another window on the same session."""
    model.script(says("Slowly.", hold=release))
    first, second = await start_bench(), await start_bench()
    run = await first.start("One.")
    await eventually(lambda: model.requests)
    await second.command("session.resume", sessionId=run.session_id)
    return first, run, second


async def said(front, session_id):
    return [each["text"] for each in (await front.command("session.show", sessionId=session_id))["messages"]]


async def test_many_sessions_run_at_once_and_only_a_few_stay_open(bench, model, release, monkeypatch):
    monkeypatch.setattr(session, "MAX_OPEN", 3)
    model.otherwise = lambda request: says(f"Re: {request.said_by('user')[-1]}", hold=release)
    runs = await asyncio.gather(*(bench.project.ask(Ask(f"Task {number}")) for number in range(20)))
    await eventually(lambda: len(model.requests) == 20)
    release.set()
    assert [(await run.wait()).text for run in runs] == [f"Re: Task {number}" for number in range(20)]
    first = runs[0].session_id
    del runs
    await (await bench.project.ask(Ask("More"), first)).wait()
    assert await said(bench, first) == ["Task 0", "Re: Task 0", "More", "Re: More"]
    gc.collect()
    mine = [
        each
        for each in gc.get_objects()
        if type(each) is session.Session and each.writer._database is bench.project.database
    ]
    assert len(mine) == 3


async def test_a_session_with_a_background_job_stays_open(bench, release, monkeypatch):
    monkeypatch.setattr(session, "MAX_OPEN", 1)
    await bench.ask("One.")
    async with bench.project.scope(bench.session_id) as (scope, _):
        job = scope.shell.jobs.start("wait", lambda _: asyncio.Event().wait())
    await bench.ask("/new")
    await bench.ask("Two.")
    assert job.running


async def test_two_windows_take_turns_without_a_question(windows, release, model):
    first, run, second = windows
    release.set()
    await run.wait()
    await second.ask("Two.")
    await first.ask("Three.")
    assert model.requests[-1].said_by("user") == ["One.", "Two.", "Three."]
    assert first.user.questions == second.user.questions == []


async def test_declining_to_take_over_sends_nothing(windows, release, model):
    first, run, second = windows
    second.user.answer = lambda _: Answer("Reject")
    assert "running in another window" in (await second.ask("Two.")).error
    assert second.events(Notice)[-1].text == "Not sent: Two."
    release.set()
    assert (await run.wait()).status == "done"
    await first.ask("Three.")
    assert model.requests[-1].said_by("user") == ["One.", "Three."]


async def test_a_prompt_that_another_window_still_holds_is_sent_once(windows, release, model):
    first, run, second = windows
    decided = asyncio.get_running_loop().create_future()
    second.user.answer = lambda _: decided
    pending = await second.start("Two.")
    await eventually(lambda: second.user.questions)
    release.set()
    await run.wait()
    await first.ask("Three.")
    decided.set_result(Answer("Allow"))
    await pending.wait()
    assert model.requests[-1].said_by("user") == ["One.", "Three.", "Two."]


async def test_deleting_in_one_window_stops_the_run_in_the_other(windows):
    _, run, second = windows
    await second.command("session.delete", sessionId=run.session_id)
    assert "deleted in another window" in (await run.wait()).error


async def test_taking_over_stops_a_run_that_waits_for_an_approval(start_editor, model, release):
    first, second = await asyncio.gather(start_editor(plugin=True, approval="all"), start_editor())
    model.script(calls("list_directory", path="."))
    running = asyncio.create_task(first.ask("One."))
    await eventually(lambda: first.received["question"])
    (found,) = await second.command("session.list")
    assert (await second.ask("Two.", sessionId=found["sessionId"]))["status"] == "done"
    assert "Take it over" in second.prompts[0].message
    assert "took this session over" in (await running)["error"]
    await eventually(lambda: first.received["closed"])
    await first.ask("Three.", sessionId=found["sessionId"])
    assert model.requests[-1].said_by("user") == ["One.", "Two.", "Three."]
    assert model.requests[-1].tool_results == [INTERRUPTED]
