"""Whatever a session holds, and whichever service it goes to, the next plain prompt works."""

import json
import random
import sys
import threading
from pathlib import Path

import pytest

from ghostline_lsp.events import Notice
from tests.providers import odd_mcp_server
from tests.providers.strict import POISON, VENDORS, Strict, opened, picture, within
from tests.support import Reply, call, calls, eventually, fails, says

ODD_SERVER = {
    "mcpServers": {"odd": {"command": sys.executable, "args": [str(Path(odd_mcp_server.__file__))]}},
    "mcpWait": 60,
    "approval": "auto",
}
ODD_CALLS = [
    call("read_file", path="long.txt"),
    call("read_file", path="poison.txt"),
    call("read_file", path="absent \udce9"),
    call("functions.read file!", path="a"),
    call("x" * 300),
    call("mcp__odd__query", _top=3),
    ("read_file", '{"path": "lon'),
    ("list_directory", "[1]"),
]
IMAGES = ["@tall.png", "@moving.gif", "@broken.png", "@small.png", " ".join(f"@{n}.png" for n in range(9))]


@pytest.fixture
def strict(model, project):
    files = {
        "tall.png": picture(120, 9000),
        "moving.gif": picture(40, 40, "GIF"),
        "broken.png": picture(40, 40)[:50],
        "small.png": picture(40, 40),
        **{f"{number}.png": picture(10 + number, 10) for number in range(9)},
        "long.txt": "".join(f"Line {number} of the kiln's log.\n" for number in range(900)).encode(),
        "poison.txt": POISON.encode(),
    }
    for name, content in files.items():
        (project / name).write_bytes(content)
    return Strict(model)


def told(bench):
    return " ".join(notice.text for notice in bench.events(Notice))


async def take_a_step(bench, strict, chance):
    thinking = chance.choice(["", "Hmm."])
    match chance.choice(
        ["calls", "calls", "image", "cancel", "compact", "switch", "switch", "cut", "prompt"]
    ):
        case "calls":
            strict.replies.append(calls(*chance.sample(ODD_CALLS, chance.randint(1, 3)), thinking=thinking))
            strict.replies.extend([Reply(thinking=thinking)] * chance.randint(0, 2))
            await bench.ask("Look.")
        case "image":
            await bench.ask(f"See {chance.choice(IMAGES)}")
        case "cancel":
            strict.replies.extend([calls(*chance.sample(ODD_CALLS, 1))] * chance.randint(0, 1))
            strict.replies.append(says("Half of it", hold=threading.Event()))
            run = await bench.start("Begin.")
            await eventually(lambda: not strict.replies or run.done.done())
            await bench.command("cancel")
        case "compact":
            await bench.ask("/compact")
        case "switch":
            await bench.project.override({"model": f"at-{chance.choice(list(VENDORS))}"})
        case "cut":
            strict.replies.append(Reply(chance.choice(["", " ", "Half"]), thinking=thinking, cut=True))
            await bench.ask("Write.")
        case "prompt":
            await bench.ask(chance.choice([POISON, "\x00 \udce9 😀", "word " * 9_000]))
    strict.replies.clear()


@pytest.mark.parametrize("seed", range(10))
async def test_after_any_history_the_next_prompt_works(seed, start_bench, strict):
    chance, vendors = random.Random(seed), list(VENDORS)
    bench = await start_bench(**strict.settings(vendors[seed % len(vendors)]), **ODD_SERVER)
    await bench.ask("Hello.")
    for vendor in chance.sample(vendors, len(vendors)):
        for _ in range(4):
            await take_a_step(bench, strict, chance)
        if chance.random() < 0.7:
            await bench.project.override({"model": f"at-{vendor}"})
        done = await bench.ask("And now?")
        assert (done.status, done.error, done.text) == ("done", None, "Fine."), strict.refusals[-8:]
        assert "And now?" in strict.accepted[-1].text
    # Only a prompt that one service took and another filters costs the whole history.
    assert "everything before" not in told(bench) or any("policy" in str(each) for each in strict.refusals)


async def test_a_tall_image_is_scaled_once_and_never_refused(start_bench, strict, project):
    (project / "page.png").write_bytes(picture(1200, 9000))
    bench = await start_bench(**strict.settings("anthropic"))
    assert [(await bench.ask(prompt)).status for prompt in ("See @page.png", "And?")] == ["done"] * 2
    [source] = [each for each in within(strict.accepted[-1].body) if "media_type" in each]
    assert (opened(source["data"]), strict.refusals) == (("png", 2000), [])
    assert told(bench).count("Scaled page.png from 1200×9000 to 267×2000") == 1


@pytest.mark.parametrize("vendor", ["anthropic", "responses", "chat", "ollama"])
async def test_a_refused_image_is_set_aside_for_good_and_later_ones_are_sent(vendor, start_bench, strict):
    bench = await start_bench(**strict.settings(vendor))
    assert (await bench.ask("See @broken.png")).status == "done"
    assert "set aside: the images" in told(bench)

    later = await start_bench(**strict.settings(vendor))
    await later.command("session.resume", sessionId=bench.session_id)
    assert (await later.ask("See @small.png")).status == "done"
    assert (len(strict.refusals), json.dumps(strict.accepted[-1].body).count("iVBOR")) == (1, 1)


async def test_of_too_many_images_the_latest_stay(start_bench, strict):
    bench = await start_bench(**strict.settings("mistral"))
    for numbers in ("0123", "4567"):
        await bench.ask("See " + " ".join(f"@{number}.png" for number in numbers))
    assert (await bench.ask("See @small.png")).status == "done"
    assert json.dumps(strict.accepted[-1].body).count("iVBOR") == 1
    assert "all images but the latest" in told(bench)


async def test_a_request_of_too_many_bytes_loses_its_images(bench, model, strict):
    model.otherwise = lambda request: (
        fails(413, "Request exceeds the maximum size") if "iVBOR" in str(request.body) else says("Fine.")
    )
    assert (await bench.ask("See @small.png")).status == "done"
    assert "set aside: the images" in told(bench)


async def test_a_filtered_result_is_set_aside(start_bench, strict):
    bench = await start_bench(**strict.settings("chat"))
    strict.replies.append(calls("read_file", path="poison.txt"))
    assert (await bench.ask("Read it.")).status == "done"
    assert "Set aside" in strict.accepted[-1].tool_results[0]
    assert "usage policy" in told(bench)


async def test_refused_thinking_is_dropped_once_and_new_thinking_goes_back(start_bench, model):
    bench = await start_bench(wire="anthropic")
    refusal = fails(400, "messages.1.content.0: Invalid `signature` in `thinking` block")
    model.script(says("One", thinking="Old."), refusal, says("Two", thinking="New."), says("Three"))
    assert [(await bench.ask("Go.")).text for _ in range(3)] == ["One", "Two", "Three"]
    assert [each["thinking"] for each in within(model.requests[-1].body) if "signature" in each] == ["New."]


@pytest.mark.parametrize(
    ("refuses", "loss"),
    [
        (lambda request: request.tool_results, "plain text"),
        (lambda request: "Read it." in request.text, "before"),
    ],
)
async def test_a_refusal_with_no_cause_is_repaired_when_the_user_asks_again(
    refuses, loss, bench, model, project
):
    (project / "AGENTS.md").write_text("Use tabs.")
    model.script(calls("list_directory", path="."), says("Read it."))
    await bench.ask("Go.")
    model.otherwise = lambda request: fails(400, "Bad request") if refuses(request) else says("Fine.")
    assert "ask again" in (await bench.ask("One.")).error
    assert (await bench.ask("Two.")).text == "Fine."
    assert loss in told(bench)
    assert "Use tabs." in model.requests[-1].text


async def test_when_no_repair_helps_nothing_is_lost(bench, model, strict):
    model.otherwise = fails(400, "Odd request")
    for prompt in ("See @small.png", "Again."):
        assert "Odd request" in (await bench.ask(prompt)).error
    model.script(says("Fine."))
    await bench.ask("Now?")
    assert all(part in json.dumps(model.requests[-1].body) for part in ("iVBOR", "Again."))
    assert not told(bench)


async def test_a_refused_summary_does_not_block_the_session(bench, model):
    model.script(says("Said. " * 500))
    await bench.ask("Go.")
    model.otherwise = lambda request: (
        fails(400, "No summaries")
        if not request.tool_names
        else fails(400, "prompt is too long")
        if "Said." in request.text
        else says("Fine.")
    )
    assert [(await bench.ask("And?")).status for _ in range(2)] == ["failed", "done"]
    assert "no summary" in told(bench)


async def test_an_mcp_servers_odd_tools_work_at_every_service(start_bench, strict):
    bench = await start_bench(**strict.settings("chat"), **ODD_SERVER)
    for vendor in ("chat", "responses", "ollama", "anthropic"):
        await bench.project.override({"model": f"at-{vendor}"})
        await bench.ask("Go.")
        [find] = [each for each in within(strict.accepted[-1].body) if each.get("name") == "mcp__odd__find"]
        assert list((find.get("parameters") or find["input_schema"])["properties"]) == ["id", "title"]
    assert ["Property keys" in refusal for refusal in strict.refusals] == [True]
    strict.replies.append(calls("mcp__odd__query", _top=3, where={"a_b_": "c"}))
    await bench.ask("Query.")
    assert '{"$top": 3, "where": {"a[b]": "c"}}' in strict.accepted[-1].tool_results[-1]
