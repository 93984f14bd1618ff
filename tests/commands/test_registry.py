"""What a typed line turns out to be: a prompt, a slash command or a shell line."""

import pytest

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import Notice
from tests.support import calls, eventually, says


@pytest.fixture(autouse=True)
def agreeable(model):
    model.otherwise = says("Fine.")


def own_prompt(project, name):
    (folder := project / ".ghostline" / "prompts").mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.md").write_text(f"My own {name}.")


async def test_a_lone_unknown_command_names_the_closest(bench, model, project):
    own_prompt(project, "explain")
    for typed, remedy in {
        "/udno": "mean /undo",
        "/Diff": "mean /diff",
        "/explian": "mean /explain",
        "/zzz": "/help",
    }.items():
        with pytest.raises(GhostlineError, match=remedy):
            await bench.ask(typed)
    assert not model.requests

    for prompt in ("/tmp is full", "/etc/hosts"):
        await bench.ask(prompt)
        assert model.requests[-1].said_by("user")[-1] == prompt


async def test_an_own_prompt_beats_only_a_newer_built_in(bench, model, project):
    for name in ("commit", "keep", "undo"):
        own_prompt(project, name)
        await bench.ask(f"/{name}")

    assert model.requests[-1].said_by("user") == ["My own commit.", "My own keep."]
    assert [each["detail"] for each in await bench.command("complete", text="/commi")] == ["My own commit."]


async def test_clear_and_exit(bench):
    await bench.ask("One.")
    await bench.ask("/clear")
    await bench.ask("/exit")

    assert (bench.session_id, bench.screen.lines, bench.screen.is_closed) == (None, [], True)


async def test_a_typed_shell_line_runs_unasked_in_any_mode_and_the_model_sees_it(start_bench, model, project):
    bench = await start_bench(mode="ask", approval="all")

    assert (await bench.type("!touch made; echo $((6 * 7))")).status == "done"
    assert (await bench.type("! echo $((5 * 5)); exit 3")).error == "Failed: exit code 3"
    assert (project / "made").exists() and not bench.user.questions and not model.requests
    assert [item["text"] for item in bench.screen.items("call")] == ["42\n", "25\n"]

    await bench.type("Why?")
    assert "42" in model.requests[-1].text and "25\n[exit code 3]" in model.requests[-1].text


async def test_a_shell_line_runs_only_from_the_input_and_within_the_rules(start_bench, model, project):
    bench = await start_bench(rules={"deny": ["run_command(mkdir *)"]})

    assert "Denied" in (await bench.type("!mkdir made")).error
    await bench.ask("/retry")
    assert bench.screen.input == "!mkdir made"
    await bench.ask("!touch made")
    for typed in ("/queue !touch made", "/menu !touch made", "![a](made.png)"):
        await bench.type(typed)

    assert len(model.requests) == 4 and not (project / "made").exists()


async def test_the_model_is_still_asked_about_a_line_that_the_user_ran(bench, model):
    await bench.type("!touch made")
    await bench.tool("run_command", command="touch made")

    assert len(bench.user.questions) == 1


async def test_cost(start_bench):
    bench = await start_bench(price={"input": 1000, "output": 2000})
    await bench.ask("/cost")
    await bench.ask("One.")
    await bench.ask("/new")
    await bench.ask("Two.")
    await bench.ask("/cost")

    first, *_, last = (notice.text for notice in bench.events(Notice))
    assert first.startswith("This chat: no model call yet")
    assert last == (
        "This chat: $0.1200 · 1 call · 100 tokens in · 10 out\n"
        "This project, in the last 24 hours: $0.2400 · 2 calls · 200 tokens in · 20 out"
    )


async def test_jobs_are_counted_listed_and_stopped(start_editor, model):
    editor = await start_editor(plugin={"items": True}, approval="auto", sandbox="off")
    model.script(calls("run_command", command="sleep 600", background=True))
    await editor.ask("Serve it.")
    await eventually(lambda: editor.received["status"][-1]["text"].startswith("1 job · "))
    editor.open("a.py", "")
    assert "Stop a background job (1 running)" in await editor.actions("a.py")

    await editor.ask("/jobs")
    await eventually(lambda: "job 1: sleep 600" in editor.screen.lines[-1])
    assert (await editor.ask("/jobs stop 2"))["status"] == "failed"
    await editor.ask("/new")
    await editor.ask("/jobs stop")

    await eventually(lambda: editor.screen.lines == ["Stopped job 1 of “Serve it.”: sleep 600"])
    await eventually(lambda: editor.received["status"][-1]["jobs"] == 0)
