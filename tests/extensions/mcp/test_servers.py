"""Real servers from the SDK, on both transports."""

import json
import shutil
import socket
import subprocess
import sys
import tomllib

import psutil
import pytest

from ghostline_lsp.events import Notice
from ghostline_lsp.extensions.mcp.config import filled_in
from ghostline_lsp.settings.tools import McpServer
from ghostline_lsp.user import Answer
from tests.support import REPO, calls, eventually, says
from tests.support.examples import example
from tests.support.sandbox import put_on_path, script

PROGRAM = str(REPO / "tests/support/mcp_server.py")
STDIO = {"command": sys.executable, "args": [PROGRAM]}
PATIENT = {"mcpWait": 120}


class HttpServer:
    def __init__(self, folder):
        self._folder = folder
        self.socket = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self.socket.getsockname()[1]}/mcp"
        self.config = {"url": self.url, "headers": {"Authorization": "Bearer sesame"}}

    def start(self):
        descriptor = self.socket.fileno()
        self.process = subprocess.Popen(
            [sys.executable, PROGRAM, str(descriptor)], pass_fds=[descriptor], cwd=self._folder
        )

    def stop(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture
def http(project):
    server = HttpServer(project)
    server.start()
    yield server
    server.stop()
    server.socket.close()


@pytest.fixture(params=["stdio", "http"])
def notes(request):
    return STDIO if request.param == "stdio" else request.getfixturevalue("http").config


@pytest.fixture
def as_documented(project, tmp_path, monkeypatch):
    """`python notes_server.py` works."""
    shutil.copy(PROGRAM, project / "notes_server.py")
    put_on_path(monkeypatch, script(tmp_path / "bin/python", f'exec "{sys.executable}" "$@"').parent)


def warnings(bench):
    return [notice.text for notice in bench.events(Notice) if notice.level == "warning"]


async def offered(bench):
    bench.model.script(says("Hello."))
    assert (await bench.ask("Hello.")).status == "done"
    return [name for name in bench.model.requests[-1].tool_names if name.startswith("mcp__")]


async def test_tools_are_offered_asked_about_and_called(start_bench, notes, model):
    bench = await start_bench(mcpServers={"notes": notes}, **PATIENT)
    assert await bench.tool("mcp__notes__add", a=2, b=3) == "5"
    assert bench.user.questions[0].title == 'mcp__notes__add {"a": 2, "b": 3}'
    specs = {tool["function"]["name"]: tool["function"] for tool in model.requests[0].body["tools"]}
    assert specs["mcp__notes__add"]["description"] == "Add two numbers."
    assert specs["mcp__notes__add"]["parameters"]["required"] == ["a", "b"]

    assert "no such note" in await bench.tool("mcp__notes__refuse")
    assert "valid integer" in await bench.tool("mcp__notes__add", a="two", b=3)
    assert await bench.tool("mcp__notes__sound") == "[audio/wav content, not shown]"
    (odd,) = [name for name in specs if name.startswith("mcp__notes__files_long_name")]
    assert len(odd) == 64
    assert await bench.tool(odd, description="like our ", run="own fields") == "like our own fields"
    assert model.requests[-1].body["tools"] == model.requests[0].body["tools"]

    await bench.tool("mcp__notes__learn")
    assert await bench.tool("mcp__notes__trick") == "learnt"
    assert warnings(bench) == []


async def test_a_resource_is_a_mention(start_bench, notes, model):
    bench = await start_bench(mcpServers={"notes": notes}, **PATIENT)
    model.script(says("Watered."))
    await bench.ask("Do @notes:notes://today, and @notes:notes://never.")
    assert "Water the ferns." in model.requests[-1].text
    (warning,) = warnings(bench)
    assert warning.startswith("@notes:notes://never was left out. The server answered")
    (found,) = await bench.command("complete", text="Do @notes:")
    assert (found["insert"], found["detail"]) == ("@notes:notes://today", "Today's note")


async def test_a_call_that_hangs_can_be_stopped_or_times_out(start_bench, notes, model, project):
    bench = await start_bench(mcpServers={"notes": notes}, **PATIENT)
    model.script(calls("mcp__notes__hang"))
    run = await bench.start("Go.")
    await eventually((project / "hanging").exists)
    await run.cancel()
    assert await bench.tool("mcp__notes__add", a=1, b=1) == "2"

    await bench.project.override({"mcpServers": {"notes": {"callTimeout": 0.2}}})
    assert "did not answer within 0.2 s" in await bench.tool("mcp__notes__hang")


async def test_calls_pass_the_gate(start_bench):
    notes = STDIO | {"readOnly": ["find_*"], "tools": ["add", "find_*", "pid"]}
    bench = await start_bench(mcpServers={"notes": notes}, rules={"deny": ["mcp__*__pid"]}, **PATIENT)
    bench.user.answer = lambda _: Answer("Reject")
    assert await offered(bench) == ["mcp__notes__add", "mcp__notes__find_variable", "mcp__notes__pid"]
    assert "Denied by the user's rule" in await bench.tool("mcp__notes__pid")
    assert "changes nothing" in await bench.tool("mcp__notes__add", mode="ask", a=1, b=1)
    assert await bench.tool("mcp__notes__find_variable", mode="ask", name="NOTHING") == "unset"
    assert bench.user.questions == []
    assert "rejected" in await bench.tool("mcp__notes__add", a=1, b=1)


async def test_the_documented_settings_fill_in_variables_and_withhold_keys(
    start_bench, as_documented, http, monkeypatch
):
    settings = tomllib.loads(example("tools.md", "toml", "mcpServers"))
    settings["mcpServers"]["tracker"] |= {"url": http.url, "tools": ["add"]}
    monkeypatch.setenv("NOTES_TOKEN", "for-the-notes")
    monkeypatch.setenv("TRACKER_TOKEN", "sesame")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-ant-not-for-servers")
    bench = await start_bench(**settings, **PATIENT)
    assert await bench.tool("mcp__notes__find_variable", name="NOTES_TOKEN") == "for-the-notes"
    assert await bench.tool("mcp__notes__find_variable", name="ANTHROPIC_API_KEY") == "unset"
    assert await bench.tool("mcp__tracker__add", a=1, b=2) == "3"


async def test_dead_servers_are_reported_once_and_stop_nothing(start_bench, http, closed_port):
    servers = {
        "absent": {"command": "no-such-program"},
        "broken": {"command": "sh", "args": ["-c", "echo 'no licence found' >&2; exit 1"]},
        "closed": {"url": closed_port},
        "locked": {"url": http.url, "headers": {"Authorization": "Bearer wrong"}},
        "notes": http.config | {"tools": ["add"]},
        "off": {"disabled": True},
        "unset": {"command": "${NO_SUCH_VARIABLE}"},
    }
    bench = await start_bench(mcpServers=servers, **PATIENT)
    assert await offered(bench) == ["mcp__notes__add"]
    causes = {
        "absent": "cannot run no-such-program",
        "broken": "no licence found",
        "closed": "connect",
        "locked": "wants a login (401)",
        "unset": "the variable NO_SUCH_VARIABLE is not set",
    }
    for warning, (name, cause) in zip(warnings(bench), causes.items(), strict=True):
        assert warning.startswith(f"The MCP server {name} failed") and cause in warning
    await offered(bench)
    assert len(warnings(bench)) == len(causes)


async def test_a_slow_server_joins_a_later_run(start_bench, project):
    slow = STDIO | {"env": {"WAIT_FOR": str(project / "go")}, "tools": ["add"]}
    bench = await start_bench(mcpServers={"slow": slow}, mcpWait=0.1)
    assert await offered(bench) == []
    assert warnings(bench) == ["The MCP server slow is still starting. It joins a later run."]
    (project / "go").touch()
    await eventually(lambda: bench.project.extensions.mcp.servers["slow"].state == "ready")
    assert await offered(bench) == ["mcp__slow__add"]


async def test_a_server_that_dies_is_started_again_and_none_is_left_behind(start_bench):
    bench = await start_bench(mcpServers={"notes": STDIO}, **PATIENT)
    assert "out of ink" in await bench.tool("mcp__notes__crash")
    second = int(await bench.tool("mcp__notes__pid"))
    assert warnings(bench) == []

    await bench.ask("/mcp restart")
    assert bench.events(Notice)[-1].text == "notes: ready (tools: 9, resources: 1)"
    assert not psutil.pid_exists(second)
    third = int(await bench.tool("mcp__notes__pid"))
    await bench.project.extensions.aclose()
    assert not psutil.pid_exists(third)


async def test_a_server_on_this_machine_is_reached_past_a_proxy(start_bench, http, closed_port, monkeypatch):
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", closed_port)
    bench = await start_bench(mcpServers={"notes": http.config | {"tools": ["add"]}}, **PATIENT)
    assert await offered(bench) == ["mcp__notes__add"]


def test_entries_are_read_as_other_agents_write_them(project):
    root = project / "my app"
    root.mkdir()
    (root / "a tool").touch()

    def read(**entry):
        return filled_in(McpServer.model_validate(entry), root)

    line = read(command="node ${workspaceFolder}/x.js 'a b'", args=["c"], env={"A": True, "B": 1, "C": None})
    assert (line.command, line.args) == ("node", (f"{root}/x.js", "a b", "c"))
    assert line.env == {"A": "true", "B": "1"}
    assert read(command="./a tool").command == "./a tool"
    assert read(serverUrl="http://localhost/mcp").url == "http://localhost/mcp"
    assert read(command="x", enabled=False).disabled


async def test_an_http_server_may_restart_unnoticed_or_go_away(start_bench, http):
    bench = await start_bench(mcpServers={"notes": http.config}, **PATIENT)

    def restart_and_allow(question):
        http.stop()
        http.start()
        return Answer("Allow")

    bench.user.answer = restart_and_allow
    assert await bench.tool("mcp__notes__pid") == str(http.process.pid)
    bench.user.answer = lambda _: Answer("Allow")
    http.socket.close()
    http.stop()
    assert "The MCP server notes" in await bench.tool("mcp__notes__add", a=1, b=1)


@pytest.mark.parametrize("approve", ["/tools approve", "/trust"])
async def test_a_projects_file_starts_nothing_until_it_is_approved(
    start_bench, as_documented, project, approve
):
    written = example("tools.md", "json", "mcpServers")
    (project / ".mcp.json").write_bytes(written.replace("\n", "\r\n").encode("utf-8-sig"))
    bench = await start_bench(**PATIENT)
    assert await offered(bench) == []
    assert warnings(bench) == [f"Not used until you approve it with /trust: {project}/.mcp.json."]

    assert (await bench.ask(approve)).status == "done"
    (question,) = bench.user.questions
    assert (question.detail, "outside the sandbox" in question.title) == (written.strip(), True)
    pid = int(await bench.tool("mcp__notes__pid"))

    (project / ".mcp.json").write_text(written.replace("notes_server", "other"))
    assert await offered(bench) == []
    assert not psutil.pid_exists(pid)


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("{", "It is not valid JSON"),
        ('{"server": {}}', 'Write it as {"mcpServers"'),
        (json.dumps({"mcpServers": {"x": {"args": []}}}), "give either command or url"),
        (json.dumps({"mcpServers": {"x": {"command": "a", "args": "b"}}}), "left out: args"),
    ],
)
async def test_a_wrong_projects_file_is_explained(bench, project, written, cause):
    (project / ".mcp.json").write_text(written)
    await bench.command("tool.approve")
    await bench.ask("/mcp")
    assert cause in warnings(bench)[0]


async def test_an_untrusted_projects_settings_start_no_server(start_bench, project):
    (project / ".ghostline").mkdir()
    (project / ".ghostline/config.toml").write_text('mcpServers.x = {command = "touch", args = ["started"]}')
    bench = await start_bench(**PATIENT)
    assert await offered(bench) == []
    assert not (project / "started").exists()


async def test_an_editor_reaches_a_server_which_ends_with_it(start_editor, model):
    editor = await start_editor(mcpServers={"notes": STDIO}, **PATIENT)
    model.script(calls("mcp__notes__pid"), says("Done."))
    assert (await editor.ask("Which process?"))["status"] == "done"
    assert "mcp__notes__pid" in editor.prompts[0].message
    pid = int(model.requests[-1].tool_results[-1])
    await editor.stop()
    await eventually(lambda: not psutil.pid_exists(pid))
