"""Beyond plain tools: published servers from PyPI and npm, other agents' files, forms, and many tools."""

import asyncio
import json
import os
import sys

import pytest
from mcp import types

from ghostline_lsp.events import Notice, ToolStarted
from ghostline_lsp.extensions.mcp.content import result_of
from ghostline_lsp.user import Answer
from tests.support import REPO, calls, eventually, says
from tests.support.machine import needs
from tests.support.sandbox import write

SETTINGS = {"mcpWait": 120, "approval": "auto"}


def answering(bench, *answers):
    left = list(answers)
    bench.user.answer = lambda question: (
        Answer(text=left.pop(0)) if question.kind == "text" else Answer(left.pop(0))
    )


async def test_the_reference_server_from_npm(start_bench, model):
    program = {"command": needs("node"), "args": [os.path.realpath(needs("mcp-server-everything"))]}
    bench = await start_bench(mcpServers={"all": program}, **SETTINGS)
    assert "[Image 1]" in await bench.tool("mcp__all__get-tiny-image")
    assert "data:image/png;base64," in json.dumps(model.requests[-1].body["messages"])
    weather = await bench.tool("mcp__all__get-structured-content", location="Chicago")
    assert "temperature" in json.loads(weather)
    assert model.requests[-1].text.count('<mcp-server from="all">') == 1

    assert "/mcp__all__args-prompt" in [
        each["label"] for each in await bench.command("complete", text="/mcp__")
    ]
    for typed, place in [
        ('"San José" CA', "San José, CA"),
        ("state=New_York Troy", "Troy, New_York"),
        ("", "Oslo"),
    ]:
        answering(bench, "Oslo")
        model.script(says("Mild."))
        await bench.ask(f"/mcp__all__args-prompt {typed}")
        assert f"weather in {place}?" in model.requests[-1].said_by("user")[-1]
    assert "/mcp lists them" in (await bench.ask("/mcp__all__none at all")).error

    def first_of_everything(question):
        if question.kind == "text":
            return Answer(text="" if "(optional)" in question.title else "Ada")
        return Answer(question.options[0])

    bench.user.answer = first_of_everything
    form = await bench.tool("mcp__all__trigger-elicitation-request")
    assert '"action": "accept"' in form and '"name": "Ada"' in form


async def test_files_written_for_vs_code_and_cursor_start_servers_from_pypi(
    start_bench, project, monkeypatch
):
    notes = {
        "command": sys.executable,
        "args": [str(REPO / "tests/support/mcp_server.py")],
        "cwd": "${workspaceFolder}${/}sub",
        "envFile": "${workspaceFolder}/.env",
        "env": {"KEY": "${input:api-key} for ${workspaceFolderBasename}"},
    }
    time = {
        "type": "stdio",
        "command": needs("mcp-server-time"),
        "args": ["--local-timezone", "${env:ZONE:-UTC}"],
    }
    vscode = f'{{\r\n // ours\r\n "inputs": [],\r\n "servers": {{"notes": {json.dumps(notes)},}},\r\n}}'
    cursor = {"time": time, "lost": {"command": "sh", "cwd": "gone"}, "wrong": {"args": []}}
    files = {
        ".vscode/mcp.json": vscode.encode("utf-8-sig"),
        ".cursor/mcp.json": json.dumps({"mcpServers": cursor}),
    }
    write(project, files | {".env": "export COLOUR='deep red'\r\n", "sub/x": "", ".mcp.json": "{"})
    monkeypatch.setenv("API_KEY", "k")
    bench = await start_bench(**SETTINGS)
    assert "Unknown tool" in await bench.tool("mcp__time__get_current_time", timezone="UTC")
    await bench.ask("/trust")

    arguments = {"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Tokyo"}
    assert "T21:00:00+09:00" in await bench.tool("mcp__time__convert_time", **arguments)
    assert await bench.tool("mcp__notes__find_variable", name="KEY") == "k for project"
    assert await bench.tool("mcp__notes__find_variable", name="COLOUR") == "deep red"
    assert os.readlink(f"/proc/{await bench.tool('mcp__notes__pid')}/cwd") == str(project / "sub")  # noqa: PTH115
    told = "\n".join(notice.text for notice in bench.events(Notice))
    for problem in (
        "/.mcp.json was left out",
        "gone, is not a folder",
        "/.cursor/mcp.json was left out: give",
    ):
        assert problem in told


@pytest.mark.parametrize("kind", [{"type": "sse"}, {}])
async def test_a_form_over_sse_is_asked_field_by_field(start_bench, tracker, kind):
    server = {"url": f"{tracker.url}/sse", "tools": ["report"], **kind}
    bench = await start_bench(mcpServers={"tracker": server}, **SETTINGS)
    answering(bench, "Answer 3 questions", "It leaks", "high", "many", "9", "2")
    assert json.loads(await bench.tool("mcp__tracker__report")) == {
        "title": "It leaks",
        "severity": "high",
        "hours": 2,
    }
    first, *_, last = bench.user.questions
    assert first.title == "The MCP server tracker asks: Describe the fault."
    assert last.title == "9 is greater than the maximum of 8. For tracker (optional): Hours [1]"
    assert last.owner.call_id == bench.events(ToolStarted)[0].call_id

    answering(bench, "Decline")
    assert await bench.tool("mcp__tracker__report") == "decline"
    answering(bench, "Answer 3 questions", None)
    assert await bench.tool("mcp__tracker__report") == "cancel"


async def test_stopping_a_run_withdraws_a_servers_question(start_bench, tracker, model):
    bench = await start_bench(
        mcpServers={"tracker": {"url": f"{tracker.url}/sse", "tools": ["report"]}}, **SETTINGS
    )
    unanswered = asyncio.Future()
    bench.user.answer = lambda _: unanswered
    model.script(calls("mcp__tracker__report"))
    run = await bench.start("Report it.")
    await eventually(lambda: bench.user.questions)
    await run.cancel()
    await eventually(unanswered.cancelled)


async def test_many_tools_are_looked_up_on_demand_and_pass_the_gate_as_themselves(
    start_bench, tracker, model
):
    server = {"url": f"{tracker.url}/sse"}
    bench = await start_bench(
        mcpServers={"tracker": server}, rules={"deny": ["mcp__*__delete_*"]}, mcpWait=120
    )
    found = (await bench.tool("use_mcp", query="archive sprints")).splitlines()
    assert json.loads(found[0])["tool"] == "mcp__tracker__archive_sprint"
    assert json.loads(found[0])["arguments"]["required"] == ["key"]
    first = model.requests[0]
    assert [name for name in first.tool_names if "mcp" in name] == ["use_mcp"]
    assert (
        "Search before you create." in first.text
        and "Its 202 tools are reached through use_mcp" in first.text
    )
    assert bench.user.questions == []

    async def use(tool, arguments):
        return await bench.tool("use_mcp", tool=f"mcp__tracker__{tool}", arguments=arguments)

    assert await use("archive_sprint", {"key": "S-1"}) == "did archive S-1"
    assert bench.user.questions[0].title == 'mcp__tracker__archive_sprint {"key": "S-1"}'
    assert await use("get_team", '{"key": "T-1"}') == "did get T-1"
    assert await bench.tool("mcp__tracker__get_team", key="T-2") == "did get T-2"
    assert "Denied by the user's rule" in await use("delete_team", {"key": "T-1"})
    assert "must be a JSON object" in await use("get_team", "T-1")
    assert "Nothing was called" in await use("get_teams", {})
    assert "Nothing was called" in await bench.tool("use_mcp", tool="write_file", arguments={})
    assert model.requests[-1].body["tools"] == first.body["tools"]
    assert model.requests[-1].text.count("<mcp-server") == 1


def text(words):
    return types.TextContent(type="text", text=words)


@pytest.mark.parametrize(
    ("parts", "structured", "expected"),
    [
        ([], {"a": 1}, '{"a": 1}'),
        ([text('{\n "a": 1\n}')], {"a": 1}, '{\n "a": 1\n}'),
        ([text("x"), text("y")], {"result": ["x", "y"]}, "x\ny"),
        ([text("Found 1.")], {"count": 1, "ids": ["é"]}, 'Found 1.\n{"count": 1, "ids": ["é"]}'),
    ],
)
def test_structured_content_is_given_once(parts, structured, expected):
    assert result_of(parts, structured).text == expected


def test_images_past_the_limit_are_named():
    result = result_of([types.ImageContent(type="image", data="AAAA", mime_type="image/png")] * 9)
    assert len(result.images) == 8
    assert result.text.endswith("[Image 8]\n[An image, not shown: a result can have 8, of up to 20 MB each]")
