"""Commands never hang, flood or linger, in the sandbox or outside it."""

import pytest

from ghostline_lsp.events import ToolOutput
from tests.support import calls, eventually, says
from tests.support.sandbox import git, repository, script, sleepers

STUBBORN_TREE = "trap '' TERM; (setsid sleep 600 >/dev/null 2>&1 &); sleep 600 & echo so far; sleep 600"


@pytest.fixture(params=["auto", "off"])
def fence(request):
    if request.param == "auto":
        request.getfixturevalue("sandbox")
    return request.param


@pytest.fixture
async def auto(start_bench, fence):
    return await start_bench(approval="auto", sandbox=fence)


async def test_output_and_errors_come_in_order_as_plain_text(auto):
    command = r"printf '\033[31mred\033[0m\r\n'; printf '1%%\r99%%\n\377\n' >&2; exit 3"
    assert await auto.tool("run_command", command=command) == "red\n99%\n\ufffd\n[exit code 3]"


async def test_long_output_keeps_its_head_and_tail(auto):
    result = await auto.tool("run_command", command="seq 2000000")
    assert result.startswith("1\n2\n")
    assert "\n2000000\n[exit code 0]\n[To see what was left out" in result
    assert "bytes left out" in result
    assert len(result) < 25_000
    assert max(len(event.text) for event in auto.events(ToolOutput)) < 4_100


async def test_stdin_is_closed_and_pagers_are_off(auto, project):
    repository(project, {"a": ""})
    git(project, "config", "core.pager", "sleep 600")
    result = await auto.tool("run_command", command="read x; echo read $?; git var GIT_PAGER; git -p log")
    assert result.startswith("read 1\ncat\ncommit")


async def test_a_child_in_the_background_does_not_hold_the_call(auto, project):
    result = await auto.tool("run_command", command="sleep 600 & setsid sleep 600 >/dev/null 2>&1 & echo up")
    assert result.startswith("up\n[exit code 0]\n[What it started with & was ended")
    await eventually(lambda: not sleepers(project))


async def test_a_time_out_ends_the_whole_tree_and_returns_the_output(auto, project):
    result = await auto.tool("run_command", command=STUBBORN_TREE, timeout=1.5)
    assert result.startswith("so far\n")
    assert "timed out after 1.5 s" in result
    await eventually(lambda: not sleepers(project))


async def test_a_cancel_ends_the_whole_tree_and_keeps_the_output_and_the_journal(auto, model, project):
    model.script(calls("run_command", command=f"touch made; {STUBBORN_TREE}"), says("Stopped."))
    await auto.start("Go.")
    await eventually(lambda: auto.events(ToolOutput) and len(sleepers(project)) == 3)
    await auto.command("cancel")
    await eventually(lambda: not sleepers(project))
    await auto.ask("What happened?")
    assert "so far" in model.requests[-1].tool_results[-1]
    assert "[Created: made]" in model.requests[-1].tool_results[-1]


async def test_a_job_is_started_read_and_stopped(auto, project):
    command = "until [ -e go ]; do sleep 0.01; done; echo ready; touch said; sleep 600"
    assert "job 1 is running" in await auto.tool("run_command", command=command, background=True)
    await auto.tool("run_command", command="touch go")
    await eventually((project / "said").exists)
    assert await auto.tool("check_job", job=1) == "ready\n[job 1 is running]"
    assert await auto.tool("check_job", job=1, stop=True) == "[job 1 was stopped]"
    await eventually(lambda: not sleepers(project))
    assert sorted(path.name for path in project.iterdir()) == ["go", "said"]
    assert "no job 2" in await auto.tool("check_job", job=2)


async def test_a_job_can_be_waited_for(auto):
    await auto.tool("run_command", command="sleep 0.6; exit 4", background=True)
    assert "ended with exit code 4" in await auto.tool("check_job", job=1, wait=60)


async def test_a_job_dies_with_the_server(start_editor, model, project, fence):
    editor = await start_editor(approval="auto", sandbox=fence)
    model.script(calls("run_command", command="sleep 600", background=True), says("Started."))
    await editor.ask("Go.")
    await eventually(lambda: sleepers(project))
    await editor.stop()
    await eventually(lambda: not sleepers(project))
    assert list(project.iterdir()) == []


async def test_commands_get_the_path_of_the_users_shell(auto, home, monkeypatch):
    script(home / "tools/mine", "echo found it")
    (home / ".bash_profile").write_text('echo Welcome; PATH="$HOME/tools:$PATH"\n')
    monkeypatch.setenv("SHELL", "/bin/bash")
    assert await auto.tool("run_command", command="mine") == "found it\n[exit code 0]"


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"command": "ls", "cwd": "missing"}, "does not exist"),
        ({"command": "ls\0"}, "NUL"),
        ({"command": "x" * 100_001}, "Write it to a file"),
    ],
)
async def test_bad_arguments_get_a_clear_error(bench, arguments, error):
    assert error in await bench.tool("run_command", **arguments)


async def test_the_middle_of_long_output_can_be_searched_and_paged(start_bench):
    bench = await start_bench(approval="auto", sandbox="off")
    result = await bench.tool(
        "run_command", command="seq 20000; echo FAILED test_x; echo why; seq 20000; exit 1"
    )

    assert result.endswith("job=1, and search or start_line. It has these lines:\n20001|FAILED test_x]")
    assert await bench.tool("check_job", job=1, search="^wh.") == "20002|why\n[The output has 40,002 lines.]"
    page = await bench.tool("check_job", job=1, start_line=20001)
    assert page.startswith("20001|FAILED test_x\n20002|why\n") and "Go on with start_line=" in page


async def test_a_command_that_outlasts_its_limit_goes_on_until_the_run_ends(
    start_bench, fence, model, project
):
    bench = await start_bench(approval="auto", sandbox=fence, commandTimeout=0.3)
    model.script(
        calls("run_command", command="until [ -e go ]; do sleep 0.05; done; echo late > made; echo end")
    )
    model.script(*[calls("check_job", job=1)] * 6, calls("write_file", path="go", content="x"))

    def wait_for_the_job(request):
        if "is running" in (last := request.tool_results[-1]) or "Created" in last:
            return calls("check_job", job=1, wait=1)
        return says("Done.") if "job 2" in last else calls("run_command", command="sleep 600")

    model.otherwise = wait_for_the_job

    assert (await bench.ask("Go.")).status == "done"
    results = "\n".join(model.requests[-1].tool_results)
    assert "After 0.3 s it goes on" in str(model.requests[0].body["tools"])
    assert "goes on as job 1" in results and "end\n" in results and "job 1 ended with exit code 0" in results
    assert "You have repeated" not in model.requests[-1].text
    assert not sleepers(project)
    await bench.command("undo")
    assert not (project / "made").exists()


async def test_a_variable_that_the_sandbox_removed_is_named(start_bench, sandbox, monkeypatch):
    monkeypatch.setenv("APP_SECRET_KEY", "hunter2")
    monkeypatch.setenv("GROQ_API_KEY", "gsk_4f9a8b7c6d")
    bench = await start_bench(approval="auto")

    result = await bench.tool("run_python", code="import os; os.environ['APP_SECRET_KEY']")
    assert "removed the variable APP_SECRET_KEY" in result and "sandboxVariables" in result
    assert "No command is given GROQ_API_KEY" in await bench.tool("run_command", command="echo $GROQ_API_KEY")
