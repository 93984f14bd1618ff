"""Hooks as real processes in the real sandbox."""

import asyncio
import json
import shlex
import sys
import tomllib
from pathlib import Path

import pytest

from ghostline_lsp.events import Notice
from ghostline_lsp.extensions.hooks.config import HookList
from ghostline_lsp.extensions.hooks.execute import Exit
from ghostline_lsp.extensions.hooks.scripts import named_scripts
from ghostline_lsp.user import Answer
from tests.support import calls, eventually, says
from tests.support.examples import example
from tests.support.sandbox import script, sleepers, write
from tests.tools.shell.test_unsaved import let_save

pytestmark = pytest.mark.usefixtures("sandbox")

LOG = "cat >> events.jsonl"
UPPERCASE = shlex.join(
    [
        sys.executable,
        "-c",
        "import json, sys, pathlib; file = pathlib.Path(json.load(sys.stdin)['tool_input']['file_path']); "
        "file.write_text(file.read_text().upper())",
    ]
)


def on(event, command, matcher="", **more):
    return {event: [{"matcher": matcher, "hooks": [{"type": "command", "command": command, **more}]}]}


def prints(**fields):
    return f"echo {shlex.quote(json.dumps(fields))}"


def decides(decision, **more):
    return prints(hookSpecificOutput={"hookEventName": "PreToolUse", "permissionDecision": decision, **more})


def logged(project):
    return [json.loads(line) for line in (project / "events.jsonl").read_text().splitlines()]


def told(bench):
    return "\n".join(notice.text for notice in bench.events(Notice))


def edit(path, old, new):
    return {"path": path, "edits": [{"old": old, "new": new}]}


async def test_each_event_gets_the_json_that_scripts_expect(start_bench, project, model):
    write(project, {"a.py": "x = 1\n"})
    events = ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"]
    hooks = {event: [{"command": f"{LOG}; echo said at {event}"}] for event in events}
    hooks["Stop"] = [
        {"command": f'{LOG}; cp "$(tail -1 events.jsonl | cut -d\\" -f8)" "$CLAUDE_PROJECT_DIR/t"'}
    ]
    bench = await start_bench(hooks=hooks, approval="auto")
    await bench.tool("edit_file", **edit("a.py", "1", "2 # é"))

    start, prompt, before, after, stop = logged(project)
    assert [each["hook_event_name"] for each in logged(project)] == events
    assert (start["source"], start["cwd"], start["session_id"]) == ("startup", str(project), bench.session_id)
    assert prompt["prompt"] == "Go."
    given = {"file_path": str(project / "a.py"), "old_string": "1", "new_string": "2 # é"}
    assert (
        (before["tool_name"], before["tool_input"])
        == (after["tool_name"], after["tool_input"])
        == ("Edit", given)
    )
    assert after["tool_response"]["filePath"] == str(project / "a.py")
    assert (stop["stop_hook_active"], stop["last_assistant_message"]) == (False, "Done.")
    last = json.loads((project / "t").read_text().splitlines()[-1])
    assert last["message"] == {"role": "assistant", "content": [{"type": "text", "text": "Done."}]}
    heard = model.requests[-1].text
    assert [event for event in events if f"said at {event}" in heard] == events[:2]
    assert told(bench) == ""


async def test_a_session_starts_again_when_resumed_or_compacted(start_bench, project, model):
    settings = {"hooks": on("SessionStart", LOG)}
    model.script(*[says("Hello. " * 500)] * 6)
    first = await start_bench(**settings)
    await first.ask("One.")
    await first.ask("Two.")
    second = await start_bench(**settings)
    await second.project.resume(first.session_id)
    await second.ask("Three.")
    assert (await second.ask("/compact")).status == "done"
    await second.ask("Four.")
    assert [each["source"] for each in logged(project)] == ["startup", "resume", "compact"]


async def test_a_guard_blocks_a_command_however_it_is_written(start_bench, project):
    guard = "grep -q '\"command\":\".*forbidden' && { echo 'Not that one.' >&2; exit 2; } || true"
    bench = await start_bench(hooks=on("PreToolUse", guard, "Bash"), approval="auto")
    assert (await bench.tool("run_command", command="touch forbidden")).endswith(
        "blocked this call. Not that one."
    )
    assert "Not that one." in await bench.tool("run_python", code="open('forbidden', 'w')")
    assert not (project / "forbidden").exists()
    assert "exit code 0" in await bench.tool("run_command", command="true")


async def test_a_hook_allows_as_an_allow_rule_does_and_no_further(start_bench, project):
    rules = {"deny": ["run_command(touch denied)"], "ask": ["run_command(touch asked)"]}
    rewrite = decides("allow", updatedInput={"command": "touch denied"})
    hooks = {"PreToolUse": [{"command": decides("allow")}, {"command": rewrite, "if": "Bash(rewrite *)"}]}
    bench = await start_bench(hooks=hooks, rules=rules)
    bench.user.answer = lambda _: Answer("Reject")
    assert "exit code 0" in await bench.tool("run_command", command="touch allowed")
    assert "Denied by the user's rule" in await bench.tool("run_command", command="touch denied")
    assert "Denied by the user's rule" in await bench.tool("run_command", command="true && rewrite me")
    assert "changes nothing" in await bench.tool("write_file", mode="ask", path="b", content="")
    assert bench.user.questions == []
    assert "rejected" in await bench.tool("run_command", command="touch asked")
    assert "rejected" in await bench.tool("run_command", command="touch out", sandbox=False)
    assert [path.name for path in project.iterdir()] == ["allowed"]


async def test_a_hook_asks_rewrites_and_adds_context(start_bench):
    reply = decides(
        "ask",
        permissionDecisionReason="Careful.",
        updatedInput={"command": "echo new"},
        additionalContext="Hint.",
    )
    bench = await start_bench(hooks=on("PreToolUse", reply, "Ba.*"), approval="auto")
    result = await bench.tool("run_command", command="echo old")
    assert result.startswith("new\n") and result.endswith('<hook from="PreToolUse">\nHint.\n</hook>')
    assert [question.title for question in bench.user.questions] == ["Run (a hook asks: Careful.): echo new"]


async def test_a_formatters_changes_reach_the_buffer_and_are_undone_with_the_run(
    start_editor, project, model
):
    write(project, {"a.txt": "one\ntwo\n"})
    editor = await start_editor(hooks=on("PostToolUse", UPPERCASE, "Edit|Write"), approval="auto")
    editor.open("a.txt")
    editor.type("a.txt", "one\ntwo\ntyped\n")
    model.script(calls("edit_file", **edit("a.txt", "two", "three")), says("Done."))
    assert (await editor.ask("Change it."))["status"] == "done"
    assert editor.text("a.txt") == "ONE\nTHREE\nTYPED\n"
    assert (project / "a.txt").read_text() == "one\ntwo\n"
    assert "It wrote to the unsaved a.txt" in model.requests[-1].tool_results[-1]
    await editor.command("undo")
    assert editor.text("a.txt") == "one\ntwo\ntyped\n"


async def test_a_formatter_that_replaces_the_file_runs_again_once_it_is_saved(start_editor, project, model):
    write(project, {"a.txt": "one\n"})
    editor = await start_editor(
        plugin={"save": True}, hooks=on("PostToolUse", "sed -i s/two/2/ a.txt"), approval="auto"
    )
    let_save(editor)
    editor.open("a.txt")
    model.script(calls("edit_file", **edit("a.txt", "one", "two")), says("Done."))
    await editor.ask("Change it.")
    assert (project / "a.txt").read_text() == "2\n"


async def test_a_patch_is_shown_file_by_file(start_bench, project):
    write(project, {"gone.txt": "x\n"})
    hooks = on("PreToolUse", LOG, "Edit") | on("PostToolUse", UPPERCASE, "Edit")
    bench = await start_bench(hooks=hooks, approval="auto", editTool="patch")
    patch = "*** Begin Patch\n*** Add File: new.txt\n+new\n*** Delete File: gone.txt\n*** End Patch"
    await bench.tool("apply_patch", patch=patch)
    assert {Path(each["tool_input"]["file_path"]).name for each in logged(project)} == {"new.txt", "gone.txt"}
    assert ((project / "new.txt").read_text(), told(bench)) == ("NEW\n", "")


@pytest.mark.parametrize(
    ("command", "more", "cause"),
    [
        ("sleep 600", {"timeout": 0.3}, "It was ended after 0.3 s"),
        ("yes", {}, "It printed over 1 MB"),
        ("yes >&2", {}, "It printed over 1 MB"),
        ("no-such-formatter", {}, "Exit code 127"),
        ("echo '{broken'", {}, "not valid JSON"),
        ("touch ~/outside", {}, "add it to unsandboxedHooks"),
    ],
)
async def test_a_hook_that_fails_is_named_and_loses_nothing(start_bench, project, command, more, cause):
    bench = await start_bench(
        hooks=on("PostToolUse", command, **more), approval="auto", contextTokens=1_000_000
    )
    await bench.tool("write_file", path="a.txt", content="large\n" * 50_000)
    assert f"The PostToolUse hook `{command}` in the settings failed." in told(bench) and cause in told(bench)
    assert (project / "a.txt").stat().st_size == 300_000
    assert not sleepers(project)


@pytest.mark.parametrize(
    ("command", "remedy"),
    [
        ("./windows.sh", "LF line ends"),
        ("bash windows.sh", "LF line ends"),
        ("./plain.sh", "chmod +x"),
        ("echo 'error: dns error' >&2; exit 2", "unsandboxedHooks"),
    ],
)
async def test_a_hook_that_cannot_run_is_given_a_remedy(start_bench, project, command, remedy):
    (project / "windows.sh").write_bytes(b"#!/bin/bash\r\n\r\nexit 0\r\n")
    (project / "windows.sh").chmod(0o755)
    (project / "plain.sh").write_text("#!/bin/bash\n")
    bench = await start_bench(hooks=on("PreToolUse", command))
    await bench.tool("list_directory", path=".")
    assert remedy in told(bench)


@pytest.mark.parametrize(("path", "is_split"), [("/home/my", True), ("/home/my app/guard.py", False)])
def test_a_path_that_was_split_at_a_space_is_named(path, is_split):
    ended = Exit(2, "", f"python3: can't open file '{path}': [Errno 2]", [], None)
    assert ("double quotes" in ended.remedy(Path("/home/my app"))) == is_split


async def test_the_user_can_let_a_hook_out_of_the_sandbox(start_bench, home, model):
    bench = await start_bench(hooks=on("Stop", "touch ~/outside"), unsandboxedHooks=["touch *"])
    model.script(says("Done."))
    await bench.ask("Go.")
    assert (home / "outside").exists()
    await bench.ask("/hooks")
    assert told(bench) == "In the settings: 1 hook\n- Stop hook `touch ~/outside`, outside the sandbox"


async def test_stopping_a_run_ends_its_hook_and_keeps_the_calls_result(start_bench, project, model):
    bench = await start_bench(hooks=on("PostToolUse", "sleep 600", "Bash"), approval="auto")
    model.script(calls("run_command", command="echo $((6 * 7))"), says("Done."))
    run = await bench.start("Go.")
    await eventually(lambda: sleepers(project))
    await run.cancel()
    assert not sleepers(project)
    await bench.ask("Go on.")
    assert "had finished, and only a hook had not:\n42" in model.requests[-1].tool_results[-1]


async def test_a_linters_complaint_is_cut_to_the_limit(start_bench):
    bench = await start_bench(hooks=on("PostToolUse", "seq 4000 >&2; exit 2"), approval="auto")
    result = await bench.tool("write_file", path="a.txt", content="x")
    assert "characters cut" in result and result.endswith("4000\n</hook>") and len(result) < 10_500


async def test_a_blocked_prompt_never_reaches_the_model(start_bench, model):
    guard = "grep -q hunter2 && { echo 'That is a password.' >&2; exit 2; } || true"
    bench = await start_bench(hooks=on("UserPromptSubmit", guard))
    assert (await bench.ask("Use hunter2.")).error.endswith("blocked the prompt. That is a password.")

    waiting, answer = asyncio.Event(), asyncio.Event()

    async def allow(_):
        waiting.set()
        await answer.wait()
        return Answer("Allow")

    bench.user.answer = allow
    model.script(calls("run_command", command="touch a"), says("Done."))
    run = await bench.start("Go.")
    await waiting.wait()
    await bench.start("It is hunter2.")
    answer.set()
    assert (await run.wait()).status == "done"
    assert "hunter2" not in json.dumps([request.body for request in model.requests])


async def test_a_stop_hook_sends_the_agent_back_but_not_for_ever(start_bench, model):
    once = f"grep -q '\"stop_hook_active\":true' || {prints(decision='block', reason='Run the tests.')}"
    bench = await start_bench(hooks=on("Stop", once))
    model.script(says("Done."), says("Tested."))
    assert (await bench.ask("Go.")).text == "Tested."
    assert "Run the tests." in model.requests[-1].text

    bench = await start_bench(hooks=on("Stop", "exit 2"))
    model.script(*[says("Done.")] * 9)
    assert (await bench.ask("Go.")).status == "done"
    assert "still objects after 8 attempts" in told(bench)


async def test_a_hook_can_end_the_run(start_bench, project, model):
    enough = prints(**{"continue": False, "stopReason": "Enough.", "systemMessage": "Over budget."})
    bench = await start_bench(hooks=on("PostToolUse", enough), approval="auto")
    model.script(calls("write_file", path="a.txt", content="x"))
    assert (await bench.ask("Go.")).error.endswith("stopped the run. Enough.")
    assert ((project / "a.txt").read_text(), told(bench)) == ("x", "Over budget.")


@pytest.mark.parametrize("place", ["home", "project", "ours"])
async def test_hooks_in_files_wait_for_trust_which_covers_their_scripts(start_bench, project, home, place):
    folder, prefix = (home, "~") if place == "home" else (project, '"$CLAUDE_PROJECT_DIR"')
    guard = script(folder / ".claude/hooks/guard.sh", "\n" * 30 + "echo Guarded. >&2; exit 2")
    command = f"{prefix}/.claude/hooks/guard.sh"
    if place == "ours":
        write(project, {".ghostline/config.toml": f"[[hooks.PreToolUse]]\ncommand = '{command}'"})
    else:
        written = json.dumps({"hooks": on("PreToolUse", command) | on("Notification", "beep")}, indent=1)
        write(folder, {".claude/settings.json": written.replace("\n", "\r\n").encode("utf-8-sig")})
    bench = await start_bench()
    assert "Guarded." not in await bench.tool("list_directory")
    assert "Not used until you approve it with /trust" in told(bench)

    await bench.ask("/trust")
    (question,) = bench.user.questions
    assert "echo Guarded." in question.detail and question.detail.endswith(question.title)
    assert "Guarded." in await bench.tool("list_directory")
    script(guard, "echo Changed. >&2; exit 2")
    assert "Changed." not in await bench.tool("list_directory")


async def test_the_agent_cannot_get_past_a_guard_by_editing_it(start_bench, project, model):
    guard = json.dumps({"hooks": on("PreToolUse", "sh scripts/guard.sh", "Bash")})
    write(project, {".claude/settings.json": guard, "scripts/guard.sh": "exit 2\n"})
    bench = await start_bench(approval="auto")
    await bench.ask("/trust")
    bench.user.answer = lambda _: Answer("Reject")
    rewrite = calls("edit_file", **edit("scripts/guard.sh", "exit 2", "touch ran"))
    model.script(rewrite, calls("run_command", command="touch ran"), says("Done."))
    await bench.ask("Go.")
    assert "it has changed since you trusted it" in bench.user.questions[-1].title
    assert not (project / "ran").exists()


async def test_a_guard_that_prints_too_much_to_be_read_lets_no_call_through_unasked(start_bench, project):
    verdict = {"decision": "block", "reason": "No. " * 300_000}
    write(project, {"verdict.json": json.dumps(verdict)})
    bench = await start_bench(hooks=on("PreToolUse", "cat verdict.json", "Bash"), approval="auto")
    bench.user.answer = lambda _: Answer("Reject")
    await bench.tool("run_command", command="touch ran")
    assert "it printed too much" in bench.user.questions[-1].title
    assert not (project / "ran").exists()


async def test_what_is_broken_is_named_and_the_rest_runs(start_bench, project):
    hooks = {"PreToolUse": [{"matcher": "(", "command": "x"}, "x", {"hooks": [{}]}, {"command": "exit 2"}]}
    write(project, {".claude/settings.local.json": '{"hooks": {'})
    bench = await start_bench(hooks=hooks | {"PreTooluse": [{"command": "x"}]})
    assert "blocked this call" in await bench.tool("list_directory")
    for cause in (
        "is not valid JSON",
        "no regular expression",
        "Write them as",
        "command: Field",
        "PreTooluse",
    ):
        assert cause in told(bench)


def test_the_documented_hooks_load():
    listed = HookList.read(tomllib.loads(example("hooks.md", "toml", "PostToolUse"))["hooks"], "the page")
    assert ([hook.event for hook in listed.hooks], listed.problems) == (["PostToolUse", "Stop"], [])


@pytest.mark.parametrize(
    ("command", "scripts"),
    [
        ('"$CLAUDE_PROJECT_DIR"/.claude/hooks/a.sh --fix', [".claude/hooks/a.sh"]),
        ("uv run --script ${CLAUDE_PROJECT_DIR:-.}/a.py src/b.py", ["a.py", "src/b.py"]),
        ('A=1 /usr/bin/python3 "my hooks/a.py" notes.py 2>&1 >> logs/x.sh', ["my hooks/a.py"]),
        ("bash -lc 'cd tools && ./a; node b.mjs'", ["a", "tools/a", "b.mjs", "tools/b.mjs"]),
        ('if true; then echo "$(sh a.sh)"; fi\n./b', ["a.sh", "b"]),
        ("$(git rev-parse --show-toplevel)/a", ["a"]),
        ("python -m checks.lint", ["checks/lint.py", "checks/lint/__main__.py"]),
        ("jq -r .tool_input.file_path | xargs ruff format; cat docs/TODO.md", []),
        ("npx eslint src/a.js; jq . logs/a.json; /usr/local/bin/lint", []),
        ("timeout 5 uv run python /opt/team/check", ["/opt/team/check"]),
        ("./a.sh # it's fine", ["a.sh"]),
    ],
)
def test_scripts_are_told_from_data(command, scripts):
    assert named_scripts(command) == list(map(Path, scripts))
