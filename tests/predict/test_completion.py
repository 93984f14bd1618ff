"""Inline completion, through the real server."""

import json
from threading import Event

import pytest

from tests.support import Reply, eventually, fails, says
from tests.support.completion import complete, request

AREA = "def area(width, height):\r\n    size = '📐'; return ‸\r\n\r\nprint(area(2, 3))\r\n"
PREFIX, SUFFIX = AREA.replace("\r", "").split("‸")
PLUGIN = {"items": True, "suggestions": True}


@pytest.mark.parametrize(
    ("wire", "api", "path", "sent"),
    [
        ("chat", "completions", "/v1/completions", {"prompt": PREFIX, "suffix": SUFFIX, "model": "filler"}),
        ("chat", "infill", "/infill", {"input_prefix": "def area(width, height):\n", "input_suffix": SUFFIX}),
        ("ollama", None, "/api/generate", {"prompt": PREFIX, "suffix": SUFFIX, "model": "filler"}),
        ("anthropic", None, "/v1/messages", {"model": "filler", "max_tokens": 512}),
    ],
)
async def test_each_api_completes_and_is_typed_through(start, model, wire, api, path, sent):
    editor = await start(wire=wire, completionApi=api)
    model.script(says("width * height\n\nprint(area(2, 3))\n"))

    assert await complete(editor, "a.py", AREA) == "width * height"
    assert await complete(editor, "a.py", AREA.replace("‸", "wid‸")) == "th * height"
    assert await complete(editor, "a.py", AREA) == "width * height"

    [asked] = model.requests
    assert (asked.path, {key: asked.body[key] for key in sent}) == (path, sent)


async def test_an_ollama_model_that_cannot_fill_in_is_asked_over_chat(start, model):
    editor = await start(wire="ollama", completionApi=None)
    model.script(fails(400, "filler does not support insert"), says("```python\nx = 1\n```"))

    assert await complete(editor, "a.py", "x = ‸\n") == "1"
    assert "x = <CURSOR/>\n" in model.requests[1].text


async def test_it_is_off_without_a_model(start, model):
    editor = await start(completionModel=None, plugin=PLUGIN)

    assert await complete(editor, "a.py", AREA) == ""
    await eventually(lambda: editor.received["status"])
    assert (model.requests, editor.received["status"][-1]["completion"]) == ([], "off")


async def test_the_context_has_edits_and_open_files_but_nothing_secret(start, model, project):
    editor = await start(rules={"deny": ["read_file(private/**)"]}, env={"OPENAI_API_KEY": "sk-known-key"})
    (project / "settings").write_text("")
    (project / ".env.local").symlink_to("settings")
    hidden = [".env", ".env.local", "private/plan.py", "../outside.py"]
    for name in hidden:
        editor.open(name, "CLASSIFIED = 1\n")
        assert await complete(editor, name, "CLASSIFIED = 2\nMORE = ‸\n") == ""
    editor.open("shapes.py", "# filler\n" * 500 + "def perimeter(side):\n    return 'sk-known-key'\n")
    editor.open("cart.py", "TAX = 1\n")
    editor.type("cart.py", "TAX = 2\n")
    model.otherwise = says("perimeter(2)")

    assert await complete(editor, "a.py", "key = 'sk-kno‸wn-key'\n") == ""
    assert await complete(editor, "a.py", "from shapes import perimeter\nx = ‸\n") == "perimeter(2)"

    [prompt] = [each.body["prompt"] for each in model.requests]
    assert "# def perimeter(side):\n" in prompt
    assert "# -TAX = 1\n# +TAX = 2\n" in prompt
    assert "CLASSIFIED" not in prompt
    assert "sk-known" not in prompt

    (project / ".ghostline").mkdir()
    (project / ".ghostline" / "config.toml").write_text('rules.deny = ["read_file(a.py)"]')
    assert await complete(editor, "a.py", "y = ‸\n") == ""
    assert len(model.requests) == 1


async def test_typing_on_cancels_the_call_and_its_cost_is_in_stats(start, model, shell):
    price = {"input": 1000, "output": 0}
    editor = await start(profiles={"filler": {"model": "small", "price": price}})
    model.script(Reply("late", hold=Event()), says("2"))

    first = request(editor, "a.py", "x = ‸\n")
    await eventually(lambda: model.requests)
    editor.type("a.py", "x = 1 + \n")
    assert not (await first).items
    await eventually(lambda: model.hang_ups)
    assert await complete(editor, "a.py", "x = 1 + ‸\n") == "2"

    await editor.client.shutdown_session()
    [row] = json.loads(shell("stats", "--json").stdout)["models"]
    assert (row["model"], row["calls"]) == ("openai/small (completion)", 2)
    assert row["cost"] == pytest.approx(0.101)


async def test_a_burst_of_keys_is_one_call(start, model):
    editor = await start(completionDelay=1)
    model.script(says("ue"))

    *earlier, last = [request(editor, "a.py", f"x = {typed}‸\n") for typed in ("", "T", "Tr")]

    assert [item.insert_text for item in (await last).items] == ["ue"]
    assert [len((await each).items) for each in earlier] == [0, 0]
    assert len(model.requests) == 1


async def test_a_service_that_is_down_is_told_once_and_rested(start, model):
    editor = await start()
    model.otherwise = fails(503, "overloaded")

    for number in range(3):
        assert await complete(editor, "a.py", f"x{number} = ‸\n") == ""
    assert len(model.requests) < 3
    await editor.command("completion.pause", minutes=0)
    assert await complete(editor, "a.py", "y = ‸\n") == ""
    assert ["overloaded" in message for message in editor.messages] == [True]

    model.otherwise = says("1")
    await editor.command("completion.pause", minutes=0)
    assert await complete(editor, "a.py", "y = ‸\n") == "1"


async def test_it_can_be_off_by_language_or_for_a_moment(start, model):
    editor = await start(plugin=PLUGIN, completionExclude=[".md"], nextEdit=False)
    model.otherwise = says("1")

    def shows(ending):
        return eventually(
            lambda: any(each["text"].endswith(ending) for each in editor.received["status"][-1:])
        )

    await shows("· completion")
    assert await complete(editor, "a.md", "x = ‸\n") == ""
    assert await complete(editor, "a.py", "x = pri‸nt(1)\n") == ""
    await editor.act("Pause completion", "a.py")
    await shows("· completion paused")
    assert await complete(editor, "a.py", "x = ‸\n") == ""
    assert model.requests == []
    await editor.command("completion.pause", minutes=0.001)
    await shows("· completion")
    assert await complete(editor, "a.py", "x = ‸\n") == "1"
