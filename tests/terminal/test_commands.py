"""The subcommands that look at what runs have left, and at the machine."""

import json
import subprocess
import sys

import pytest

from ghostline_lsp.runtime.configuration import KEYS
from ghostline_lsp.terminal.arguments import SETTING_FLAGS
from tests.support import REPO, call, calls, fails, says


@pytest.fixture
async def session(start_bench, model, project):
    """One that edits a file, fails a read and delegates, in four rounds and one failed request."""
    (project / "a.py").write_text("x = 1\n")
    model.script(
        fails(500, headers={"Retry-After": "0"}),
        calls(call("edit_file", path="a.py", edits=[{"old": "1", "new": "2"}]), call("read_file", path="no")),
        calls("delegate", task="Look around"),
        says("Nothing there."),
        says("It is two now."),
    )
    bench = await start_bench(wire="ollama", approval="auto")
    assert (await bench.ask("Make it two")).status == "done"
    return bench.session_id


def test_sessions_are_listed_shown_exported_imported_and_deleted(shell, session, project):
    assert shell("sessions").stdout.startswith(session)
    assert shell("sessions", "list", "absent").stdout == ""
    shown = shell("sessions", "show").stdout
    assert shown.startswith("❯ Make it two\n") and "It is two now.\n" in shown
    assert "\n✓ Edit a.py  +1 −1\n" in shown and "+x = 2\n" in shown
    assert shell("sessions", "export", session).stdout.startswith("# Make it two\n")
    (project / "saved.json").write_text(shell("sessions", "export", "--json").stdout)

    copy = shell("sessions", "import", "saved.json").stdout.strip()
    shell("sessions", "delete", session)

    assert [each["sessionId"] for each in json.loads(shell("sessions", "--json").stdout)] == [copy]
    assert json.loads(shell("sessions", "show", "--json").stdout)["messages"][-1]["text"] == "It is two now."


def test_undo_keeps_later_changes_and_can_be_redone(shell, model, session, project):
    model.script(says("A later session that changes nothing."))
    shell("run", "Hello")
    (project / "a.py").write_text("x = 2\nmine = 3\n")

    assert (shell("undo").returncode, (project / "a.py").read_text()) == (0, "x = 1\nmine = 3\n")
    assert shell("undo", session).returncode == 1
    assert (shell("undo", "--redo").returncode, (project / "a.py").read_text()) == (0, "x = 2\nmine = 3\n")


def test_replay_shows_each_round_and_changes_nothing(shell, model, session, project):
    (project / "a.py").write_text("x = 1\n")
    asked = len(model.requests)

    shown = shell("replay").stdout
    child = shown.split("ghostline-lsp replay ")[1].split()[0]

    assert "── Round 3 of 3" in shown and "Edited a.py" in shown
    assert "Nothing there." in shell("replay", child).stdout
    assert (len(model.requests), (project / "a.py").read_text()) == (asked, "x = 1\n")
    assert shell("replay", "--round", "4").returncode == 2


def test_replay_waits_between_rounds_on_a_terminal(shell, session):
    with shell.terminal("replay") as terminal:
        terminal.wait_for("Enter for the next round")
        assert "Round 2" not in terminal.screen()
        terminal.type("\r")
        terminal.wait_for("Round 2 of 3")
        terminal.type("q\r")
        terminal.wait_for("exit 0")


def test_replay_prints_what_the_service_received(shell, model, session):
    printed, received = json.loads(shell("replay", "--round", "3").stdout), model.requests[-1].body

    system, *messages = received["messages"]
    assert printed["system"] == system["content"]
    assert [(each["role"], each["content"]) for each in printed["messages"]] == [
        (each["role"], each.get("content", "")) for each in messages
    ]
    assert [tool["name"] for tool in printed["tools"]] == model.requests[-1].tool_names


def test_stats_count_tokens_and_failures_by_model_and_tool(shell, session, project):
    [model] = (found := json.loads(shell("stats", "--json", "--session", session).stdout))["models"]

    assert (model["model"], model["calls"], model["failed"]) == ("ollama/scripted", 5, 1)
    assert (model["inputTokens"], model["outputTokens"]) == (400, 40)
    failures = {tool["tool"]: tool["failed"] for tool in found["tools"]}
    assert failures == {"edit_file": 0, "read_file": 1, "delegate": 0}
    assert ["ollama/scripted", "5", "20%"] == shell("stats").stdout.splitlines()[1].split()[:3]  # noqa: SIM300
    shell.project = project.parent
    assert "Nothing is on record" in shell("stats").stdout
    assert "read_file" in shell("stats", "--all", "--days", "1").stdout


def test_doctor_names_the_model_and_the_log(shell, tmp_path):
    checked = shell("doctor", "--set", f"logFolder={tmp_path}")

    assert checked.returncode == 0
    assert "✓ model    ollama/scripted" in checked.stdout
    assert f"{tmp_path}/ghostline.log" in checked.stdout


def test_doctor_says_what_is_wrong_and_goes_on(shell, home, closed_port):
    (home / ".config/ghostline").mkdir(parents=True)
    (home / ".config/ghostline/config.toml").write_text('aproval = "auto"')

    checked = shell("doctor", OLLAMA_HOST=closed_port, PATH=str(home))

    marks = {line.split()[1]: line[0] for line in checked.stdout.splitlines()[1:]}
    assert marks == {
        **dict.fromkeys(["settings", "ripgrep", "sandbox", "editors"], "!"),
        **dict.fromkeys(["rules", "tools", "store", "log"], "✓"),
        "model": "✗",
    }
    assert (checked.returncode, "Did you mean 'approval'?" in checked.stdout) == (1, True)


def test_doctor_notices_a_model_that_is_not_installed(shell):
    assert "does not list it. It has: scripted." in shell("doctor", "--model", "absent").stdout


def test_a_project_is_trusted_on_a_terminal_after_its_settings_are_shown(shell, project):
    (project / ".ghostline").mkdir()
    (project / ".ghostline/config.toml").write_text('approval = "auto"\n')
    assert "not trusted" in shell("doctor").stdout
    assert shell("trust").returncode == 2

    with shell.terminal("trust") as terminal:
        terminal.wait_for("\n?")
        assert 'approval = "auto"' in terminal.screen()
        terminal.type("y\r")
        terminal.wait_for("exit 0")

    assert "not trusted" not in shell("doctor").stdout


def test_every_flag_stands_for_a_setting():
    assert {key for key, _ in SETTING_FLAGS.values()} <= KEYS


def test_help_loads_no_library():
    code = """if True:
        import sys
        from ghostline_lsp.cli import main
        try:
            main(["--help"])
        finally:
            print(*sys.modules, file=sys.stderr)"""
    helped = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)

    assert "doctor" in helped.stdout
    assert not {"asyncio", "pydantic", "rich", "pygls"} & set(helped.stderr.split())


@pytest.mark.parametrize("editor", ["nvim", "emacs", "helix", "vscode"])
def test_setup_prints_real_paths(shell, editor):
    printed = shell("setup", editor).stdout

    assert "ghostline-lsp" in printed and "{command}" not in printed and "{folder}" not in printed
    assert (str(REPO / "editors" / editor) in printed) == (editor in ("nvim", "emacs"))
