import pytest

from ghostline_lsp.agent.system_prompt import CONTINUE
from ghostline_lsp.context.ask import Selection
from tests.support import calls, fails, says


def buttons(bench):
    return [action["label"] for item in bench.screen.items() for action in item["actions"]]


@pytest.mark.parametrize("restart", [False, True])
async def test_a_failed_quick_edit_is_sent_again_as_it_was(start_bench, model, project, restart):
    (project / "a.py").write_text("x = 1\n")
    bench = await start_bench()
    model.script(says("Hello."), fails(400), says("Fine."))
    await bench.ask("Hi.")
    await bench.ask("Bump it", path=project / "a.py", selection=Selection(0, 0, "x = 1"), mode="edit")
    if restart:
        await bench.command("session.list")  # A read first writes what is deferred, as a shutdown does.
        session_id, bench = bench.session_id, await start_bench()
        await bench.project.resume(session_id)
    assert buttons(bench) == ["Retry"]

    assert (await bench.ask("/retry")).text == "Fine."

    sent = model.requests[-1].text
    assert (sent.count("Bump it"), sent.count('<selection from="a.py:1-1">\nx = 1')) == (1, 1)
    assert [(item["text"], item["mode"]) for item in bench.screen.items("prompt")] == [
        ("Hi.", "agent"),
        ("Bump it", "edit"),
    ]
    assert buttons(bench) == []


async def test_a_prompt_that_found_no_model_keeps_its_selection(start_bench, model, project):
    (project / "a.py").write_text("x = 1\n")
    bench = await start_bench(wire=None)
    done = await bench.ask("Why?", path=project / "a.py", selection=Selection(0, 0, "x = 1"))
    assert done.status == "failed"
    bench.project.given["later"] = model.settings()
    model.script(says("Because."))

    await bench.ask("/retry")

    [sent] = model.requests[-1].said_by("user")
    assert "<selection" in sent and sent.endswith("Why?")
    assert bench.screen.lines == ["Why?", "Because.", "Done."]


async def test_a_run_that_failed_halfway_goes_on_from_there(bench, model, project):
    model.script(calls("write_file", path="a", content="text\n"), fails(400), says("Fine."))
    await bench.ask("Write it")
    await bench.ask("/retry")

    assert model.requests[-1].said_by("user") == ["Write it", CONTINUE]
    assert model.requests[-1].tool_results and (project / "a").exists()


async def test_a_finished_run_is_done_again_after_a_question_about_its_files(bench, model, project):
    model.script(calls("write_file", path="a", content="text\n"), says("Written."), says("No need."))
    await bench.ask("Write it")
    await bench.ask("/retry")

    assert not model.requests[-1].tool_results and not (project / "a").exists()
    assert [
        tip["current"] for tip in await bench.command("session.branches", sessionId=bench.session_id)
    ] == [False, True]
