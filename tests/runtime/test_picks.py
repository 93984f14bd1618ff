"""The model, mode and approval that a user picks, across sessions and restarts."""

from threading import Event

import pytest

from ghostline_lsp.events import Notice
from tests.support import eventually, says


@pytest.fixture(autouse=True)
def agreeable(model):
    model.otherwise = says("Fine.")


async def picked(start_bench, *commands):
    bench = await start_bench()
    for typed in (commands[0], "Hello.", *commands[1:]):
        assert (await bench.ask(typed)).status == "done"
    await bench.project.database.execute("SELECT 1")  # which waits for the deferred writes
    return bench.session_id


async def in_use(bench):
    await bench.ask("And now?")
    return (
        bench.model.requests[-1].body["model"],
        bench.project.settings.mode,
        bench.project.settings.approval,
    )


async def test_picks_return_with_their_session_and_not_with_a_new_one(start_bench):
    session_id = await picked(start_bench, "/model other", "/mode ask", "/approval all")
    bench = await start_bench()
    assert await in_use(bench) == ("scripted", "agent", "write")

    await bench.project.resume(session_id)
    assert bench.events(Notice)[-1].text == "In this chat: model other, mode ask, approval all."
    assert await in_use(bench) == ("other", "ask", "all")

    await bench.ask("/new")
    assert bench.events(Notice)[-1].text == "In this chat: model scripted, mode agent, approval write."
    assert await in_use(bench) == ("scripted", "agent", "write")


async def test_a_looser_approval_is_named_and_not_kept(start_bench):
    session_id = await picked(start_bench, "/approval auto")
    bench = await start_bench()
    for _ in range(2):  # as VS Code does, once for the server and once for the chat's page
        await bench.project.resume(session_id)

    assert "/approval auto brings it back" in bench.screen.lines[-1]
    assert await in_use(bench) == ("scripted", "agent", "write")


async def test_a_later_change_of_the_setting_wins(start_bench):
    session_id = await picked(start_bench, "/model other", "/mode ask")
    bench = await start_bench(model="newer")
    await bench.project.resume(session_id)
    assert await in_use(bench) == ("newer", "ask", "write")

    bench.project.given["later"] = {"mode": "edit"}
    assert await in_use(bench) == ("newer", "edit", "write")


async def test_what_a_program_sets_lasts_until_the_server_ends(bench):
    await bench.ask("Hello.")
    await bench.command("model.set", model="other")
    await bench.command("approval", approval="auto")
    await bench.command("session.new")

    assert await in_use(bench) == ("other", "agent", "auto")


async def test_a_new_chat_does_not_loosen_a_run_that_is_going(bench, model):
    model.script(says("Slowly.", hold=(held := Event())))
    await bench.ask("/approval all")
    run = await bench.start("Hello.")
    await eventually(lambda: model.requests)
    await bench.ask("/new")

    assert bench.project.settings.approval == "all"
    held.set()
    await run.wait()
