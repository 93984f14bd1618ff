"""The server as a process: bad input, odd editors, and its end."""

import asyncio
import json
import subprocess
import sys
from threading import Event

import psutil
import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from ghostline_lsp.server.command_names import COMMAND_NAMES
from ghostline_lsp.server.handlers import COMMANDS
from tests.support import SERVER, calls, eventually, fails, says
from tests.support.machine import is_running


def test_every_command_is_advertised():
    assert sorted(COMMAND_NAMES) == sorted(COMMANDS)


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("server.app", {"pydantic", "sqlite3", "rich"}),
        ("server.backend", {"anthropic", "openai", "ollama", "mcp", "textual", "numpy", "opentelemetry"}),
    ],
)
def test_what_is_not_needed_yet_is_not_imported(module, unwanted):
    code = (
        f"import sys; had = set(sys.modules); import ghostline_lsp.{module}; print(*set(sys.modules) - had)"
    )

    assert not unwanted & set(subprocess.check_output([sys.executable, "-c", code], text=True).split())


async def test_malformed_commands_get_one_clear_message_each_and_the_server_goes_on(start_editor, model):
    editor = await start_editor(wire="ollama")
    cases = [
        ("ghostline.ask", [], "prompt: Field required"),
        ("ghostline.ask", [None], "takes one object: {prompt, uri?"),
        ("ghostline.ask", ["a", "b"], "takes one object"),
        ("ghostline.ask", [" "], "The prompt is empty"),
        ("ghostline.ask", [{"prompt": "x", "mode": "fly"}], "mode: Input should be 'agent'"),
        ("ghostline.ask", [{"prompt": "x", "sessionId": "\ud800"}], "session"),
        ("ghostline.ask", [{"prompt": "x", "range": {"jsonrpc": "2.0"}}], "range.start"),
        ("ghostline.aks", [], "Did you mean ghostline.ask?"),
        ("ghostline.answer", [{"id": 7}], "no longer waiting"),
    ]
    for count, (command, arguments, remedy) in enumerate(cases, 1):
        with pytest.raises(JsonRpcException) as refusal:
            await editor.execute(command, arguments)
        assert remedy in refusal.value.message
        assert editor.messages[count - 1 :] == [f"Ghostline: {refusal.value.message}"]

    model.script(says("Still here."))
    assert (await editor.ask("Hello"))["text"] == "Still here."


@pytest.mark.parametrize(
    ("problem", "remedy"),
    [
        ("no model", "/setup"),
        ("wrong key", "key"),
        ("down", "ollama serve"),
        ("setting", "'auto'"),
    ],
)
async def test_a_run_that_cannot_start_says_why_once(start_editor, model, closed_port, problem, remedy):
    model.script(fails(401, "Incorrect API key"))
    settings = {
        "no model": {"wire": None},
        "down": {"baseUrl": closed_port, "maxRetries": 0},
        "setting": {"approval": "never"},
    }
    editor = await start_editor(**{"wire": "ollama"} | settings.get(problem, {}))
    await editor.command("session.list")
    earlier = len(editor.messages)

    result = await editor.ask("Hello")

    assert result["status"] == "failed" and remedy in result["error"]
    assert editor.messages[earlier:] == [f"Ghostline: {result['error']}"]
    assert len(await editor.command("session.list")) == 1


async def test_the_editors_section_is_followed_as_it_changes(start_editor):
    editor = await start_editor(wire="ollama", plugin=True)

    changed = types.DidChangeConfigurationParams({"ghostline": {"approval": "all", "maxRound": 3}})
    editor.client.workspace_did_change_configuration(changed)

    await eventually(lambda: any(status["approval"] == "all" for status in editor.received["status"]))
    assert "Did you mean 'maxRounds'?" in editor.events[-1]["line"]


async def test_several_folders_are_one_workspace(start_editor, model, project):
    (other := project.with_name("other")).mkdir()
    (other / "b.py").write_text("needle = 1\n")
    editor = await start_editor(wire="ollama", folders=[project, other])
    model.script(
        calls("search_code", query="needle"), calls("read_file", path=str(other / "b.py")), says("Ok.")
    )

    await editor.ask("Find it")

    assert ["needle = 1" in result for result in model.requests[-1].tool_results] == [True, True]
    assert editor.prompts == []


async def test_with_no_folder_the_open_files_folder_is_the_workspace(start_editor, model):
    editor = await start_editor(wire="ollama", folders=[], approval="auto")
    uri = editor.open("lone/a.py", "x = 1\n")
    model.script(calls("edit_file", path="a.py", edits=[{"old": "1", "new": "2"}]), says("Ok."))

    await editor.ask("Two", uri=uri)

    assert editor.text("lone/a.py") == "x = 2\n"


async def test_with_nothing_open_nothing_is_written_or_run(start_editor, model, project, home):
    editor = await start_editor(folders=[], approval="auto")
    model.script(
        calls("write_file", path="hello.py", content="print()\n"),
        calls("run_command", command="touch hello.py"),
        says("Open a folder."),
    )

    await editor.ask("Create hello.py")

    assert ["No folder is open" in result for result in model.requests[-1].tool_results] == [True, True]
    assert [*project.rglob("hello.py"), *home.rglob("hello.py"), *editor.edits] == []


@pytest.mark.parametrize("guessed", [True, False], ids=["the editor names the home folder", "or none"])
async def test_a_file_in_the_home_folder_is_the_whole_workspace(start_editor, model, home, guessed):
    (home / "diary.txt").write_text("one private thought\n")
    editor = await start_editor(folders=[home] if guessed else [], approval="auto")
    uri = editor.open(home / "notes.txt", "one\n")
    model.script(
        calls("edit_file", path="notes.txt", edits=[{"old": "one", "new": "two"}]),
        calls("search_code", query="one"),
        calls("read_file", path="diary.txt"),
        says("Ok."),
    )

    await editor.ask("Change the one thought", uri=uri)

    assert editor.text(home / "notes.txt") == "two\n"
    assert editor.prompts == []
    assert "private" not in model.requests[-1].text
    assert "can be read and edited: notes.txt" in model.requests[-1].tool_results[-1]
    await editor.command("undo")
    assert editor.text(home / "notes.txt") == "one\n"


async def test_the_home_folder_is_a_workspace_on_purpose(start_editor, model, home):
    (home / "diary.txt").write_text("a thought\n")
    for name in ("Visual Studio Code", "Eglot"):
        editor = await start_editor(folders=[home], name=name)
        model.script(calls("read_file", path="diary.txt"), says("Ok."))
        await editor.ask("Read it")
        assert "a thought" in model.requests[-1].tool_results[-1]
        (home / ".ghostline").mkdir(exist_ok=True)  # which an editor that guesses folders needs


async def test_it_answers_during_a_run_and_a_cancelled_request_stops_its_run(start_editor, model):
    editor = await start_editor(wire="ollama")
    editor.open("a.py", "x = 1\n")
    model.script(says("Never ends.", hold=Event()))
    params = types.ExecuteCommandParams("ghostline.ask", [{"prompt": "Go", "wait": True}])
    waiting = editor.client.protocol.send_request(types.WORKSPACE_EXECUTE_COMMAND, params, msg_id="the-ask")
    await eventually(lambda: model.requests)
    assert "Stop" in await editor.actions("a.py")

    editor.client.protocol.notify(types.CANCEL_REQUEST, types.CancelParams("the-ask"))

    with pytest.raises(JsonRpcException):
        await asyncio.wrap_future(waiting)
    await eventually(lambda: model.hang_ups)


async def test_broken_frames_are_dropped_and_the_next_is_read(start_editor):
    editor = await start_editor(wire="ollama")
    wrong_shape = json.dumps({"jsonrpc": "2.0", "method": "textDocument/didOpen", "params": 5}).encode()

    for body in (b"{not json", b"[" * 100_000, b"\xff\xfe", b"null", wrong_shape, b" " * (65 << 20)):
        editor.process.stdin.write(b"Noise\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))

    assert await editor.command("session.list") == []
    assert "over 64 MB" in editor.messages[-1]


@pytest.mark.parametrize("order", ["id method params", "params method id", "id params method"])
def test_a_request_over_the_limit_gets_an_error(project, order):
    members = {"id": 7, "method": "workspace/executeCommand", "params": {"id": 1, "text": "x" * (65 << 20)}}
    body = json.dumps({"jsonrpc": "2.0"} | {name: members[name] for name in order.split()}).encode()

    frame = b"Content-Length: %d\r\n\r\n%s" % (len(body), body)
    output = subprocess.run(SERVER, cwd=project, input=frame, capture_output=True, check=True).stdout

    response = json.loads(output.rpartition(b"\r\n\r\n")[2])
    assert response["id"] == 7
    assert "over 64 MB" in response["error"]["message"]


@pytest.mark.parametrize("ending", ["input closes", "editor dies"])
async def test_no_process_outlives_the_editor(model, project, ending):
    model.script(calls("run_command", command="sleep 600 & touch started; wait"))
    editor = await asyncio.create_subprocess_exec("sleep", "600")
    server = await asyncio.create_subprocess_exec(*SERVER, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
    settings = model.settings("ollama") | {"approval": "auto", "sandbox": "off"}
    opening = {"processId": editor.pid, "rootUri": project.as_uri(), "capabilities": {}}
    for message in (
        {"id": 1, "method": "initialize", "params": opening | {"initializationOptions": settings}},
        {
            "id": 2,
            "method": "workspace/executeCommand",
            "params": {"command": "ghostline.ask", "arguments": ["Go"]},
        },
    ):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    await eventually((project / "started").exists)
    children = psutil.Process(server.pid).children(recursive=True)

    server.stdin.close() if ending == "input closes" else editor.kill()

    assert await server.wait() == 0
    await eventually(lambda: not any(map(is_running, children)))
    if editor.returncode is None:
        editor.kill()
    await editor.wait()
