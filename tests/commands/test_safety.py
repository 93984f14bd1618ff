import asyncio

import pytest

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import Notice
from ghostline_lsp.user import Answer


async def test_every_call_is_on_record_without_its_secrets(start_bench, monkeypatch):
    monkeypatch.setenv("GROQ_API_KEY", "a-key-in-no-known-shape")
    bench = await start_bench(
        sandbox="off", rules={"allow": ["run_command(false *)"], "deny": ["run_python"]}
    )
    await bench.tool("run_command", command="false a-key-in-no-known-shape PASSWORD=hunter22")
    await bench.tool("run_command", command="touch a")
    await bench.tool("run_python", code="1")
    ruled, asked, denied = await bench.command("history", sessionId=bench.session_id)
    assert ruled["arguments"] == {"command": "false [key] PASSWORD=[redacted]"}
    assert ruled["decision"] == "allowed: the rule run_command(false *)"
    assert (ruled["status"], ruled["outcome"]) == ("error", "exit code 1")
    assert ruled["seconds"] > 0
    assert (asked["decision"], asked["status"]) == ("the user: Allow", "ok")
    assert denied["status"] == "rejected"
    assert "rule run_python" in denied["decision"]
    assert await bench.command("history", limit=1) == [denied]
    await bench.ask("/history")
    assert 'run_command {"command": "touch a"} · the user: Allow' in bench.events(Notice)[-1].text


async def test_approval_is_picked_typed_or_set(bench):
    await bench.ask("/approval")
    assert await bench.command("approval") == {"approval": "auto"}
    await bench.tool("write_file", path="a", content="a")
    assert not bench.user.reviews
    await bench.ask("/approval all")
    assert bench.project.settings.approval == "all"
    assert await bench.command("approval", approval="write") == {"approval": "write"}


async def test_what_was_allowed_for_good_can_be_taken_back(start_bench):
    bench = await start_bench(sandbox="off")
    bench.user.answer = lambda question: Answer(question.choices[-1])
    await bench.tool("run_command", command="touch a")
    assert await bench.command("allowed") == ["run_command(touch *)"]
    await bench.ask("/allowed")
    assert await bench.command("allowed") == []
    with pytest.raises(GhostlineError, match="is not among"):
        await bench.command("allowed", forget="x")


async def test_an_unanswered_diff_times_out_too(start_bench, project):
    bench = await start_bench(approvalTimeout=0.01)
    bench.user.verdict = lambda review: asyncio.Event().wait()
    assert "no answer within" in await bench.tool("write_file", path="a", content="a")
    assert not (project / "a").exists()
