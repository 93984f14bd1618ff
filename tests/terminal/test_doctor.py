import json
import sys

import pytest

from ghostline_lsp.terminal.commands import doctor
from ghostline_lsp.terminal.proof import prove
from tests.providers import odd_mcp_server
from tests.support import calls, fails, says

EDIT = calls("edit_file", path="a.py", edits=[{"old": "one", "new": "two"}])


def test_a_proof_reports_each_part_and_leaves_nothing_behind(shell, model, project):
    model.capabilities = ["completion", "tools", "vision"]
    model.script(calls("read_file", path="a.py"), EDIT, says("Changed."), says("Green."))
    proved = shell("doctor", "--prove", "--set", "price={input=1000, output=0}")

    for line in (
        "✓ call     read_file, edit_file",
        "✓ edit",
        "✓ rounds   3",
        "✓ image",
        "✓ speed",
        "! cache",
    ):
        assert line in proved.stdout
    assert "! notice" not in proved.stdout
    assert "✓ cost     $0.4000 for 400 tokens in and 40 out, at your price" in proved.stdout.replace("`", "")
    assert (proved.returncode, model.requests[0].tool_names) == (0, ["read_file", "edit_file"])
    assert model.requests[-1].body["messages"][-1]["images"]
    assert (list(project.iterdir()), "doctor" in shell("sessions", "list").stdout) == ([], False)


@pytest.mark.parametrize(
    ("script", "problems"),
    [
        ([fails(401, "Wrong key")], ["call"]),
        ([says("I have changed it."), says("Green")], ["call", "edit", "rounds"]),
        ([EDIT, fails(402, "Unpaid"), fails(402, "Unpaid")], ["rounds", "image"]),
    ],
)
async def test_a_proof_fails_where_the_model_does(script, problems, start_bench, model):
    model.script(*script)
    bench = await start_bench(fallbacks=["spare"])
    assert [
        name async for name, (level, _) in prove(bench.project.settings) if level == "problem"
    ] == problems
    assert {request.body["model"] for request in model.requests} == {"scripted"}


def test_servers_and_what_awaits_approval_are_reported(shell, home, project):
    (home / ".config/ghostline").mkdir(parents=True)
    (home / ".config/ghostline/config.toml").write_text(
        f"mcpWait = 60\n[mcpServers.odd]\ncommand = '{sys.executable}'\nargs = ['{odd_mcp_server.__file__}']"
    )
    (project / ".mcp.json").write_text(
        json.dumps({"mcpServers": {"new": {"command": "touch", "args": ["ran"]}}})
    )
    [line] = [line for line in shell("doctor").stdout.splitlines() if line.startswith("! tools")]
    assert all(part in line for part in ("odd: ready (tools: 4", "/trust", ".mcp.json"))
    assert not (project / "ran").exists()


@pytest.mark.parametrize(
    ("variables", "said"),
    [
        ({"SSL_CERT_FILE": "/gone.pem"}, "✗ model    SSL_CERT_FILE names /gone.pem"),
        ({"ALL_PROXY": "socks://{closed}"}, "✓ model"),
    ],
)
def test_the_network_is_checked_without_a_traceback(variables, said, shell, closed_port):
    variables = {name: value.format(closed=closed_port[7:]) for name, value in variables.items()}
    assert said in shell("doctor", **variables).stdout


async def test_a_check_that_breaks_hides_no_other(bench, monkeypatch):
    async def broken(project):
        raise KeyError("kiln")

    monkeypatch.setattr(doctor, "CHECKS", {"first": broken, "log": doctor.CHECKS["log"]})
    assert [level async for _, (level, _) in doctor._findings(bench.project, False)] == ["problem", "ok"]


def test_wrong_settings_are_the_only_problem_that_is_named(shell, home):
    (file := home / ".config/ghostline/config.toml").parent.mkdir(parents=True)
    file.write_text('[rules]\napproval = "auto"\n')

    printed = " ".join(shell("doctor").stdout.split())

    assert printed.count("✗") == 1
    assert "Move it up" in printed
    assert "model not checked" in printed
