"""Every shape of stream: the project's own cases, and recordings of real services where they are at hand."""

import json

import pytest

from ghostline_lsp.errors import RunStopped
from ghostline_lsp.events import Text, Thinking
from ghostline_lsp.messages import ToolMessage, UserMessage
from tests.providers.service import WIRES, Raw, says
from tests.providers.wires.streams import CASES
from tests.support import SHARED

STREAMS = SHARED / "streams"
SIGNED = {
    "anthropic-thinking-tool-no-args.sse": "signature",
    "anthropic-redacted-thinking.sse": "data",
    "responses-openai-reasoning-summary-tool.sse": "encrypted_content",
    "chat-openrouter-claude-signed-reasoning.sse": "signature",
    "chat-openrouter-gemini-parallel-tools.sse": "data",
}
PHASES = {"responses-openai-commentary-tool.sse": "commentary"}


def recordings():
    for case in json.loads((STREAMS / "index.json").read_text("utf-8")):
        name = case["file"]
        raw = Raw((STREAMS / name).read_bytes())
        yield case | {"raw": raw, "signed": SIGNED.get(name), "phase": PHASES.get(name)}


def for_each(having="raw"):
    absent = pytest.param({}, id="recordings", marks=pytest.mark.skip("../shared/streams is absent"))
    cases = [*CASES, *(recordings() if STREAMS.is_dir() else ())]
    chosen = [pytest.param(case, id=case["file"]) for case in cases if case.get(having)]
    return pytest.mark.parametrize("case", chosen if STREAMS.is_dir() else [*chosen, absent])


def going_on(reply):
    results = [ToolMessage(call.id, call.name, "ok") for call in reply.calls]
    return UserMessage("Hi"), reply, *results, UserMessage("Go on")


def values_of(key, value):
    if isinstance(value, dict):
        return ([value[key]] if value.get(key) else []) + values_of(key, list(value.values()))
    return [found for item in value for found in values_of(key, item)] if isinstance(value, list) else []


def events_in(raw):
    return [json.loads(line[5:]) for line in raw.body.decode().split("\n") if line.startswith("data: {")]


@for_each()
async def test_a_stream_gives_its_text_calls_and_stop(case, service, connect):
    service.script(case["raw"])
    asker = connect(case["api"], maxRetries=0)
    if "error" in case:
        with pytest.raises(RunStopped) as failure:
            await asker.ask()
        assert case["error"] in str(failure.value)
        return
    reply = await asker.ask()
    assert reply.text == case.get("refusal", case["text"]) == "".join(e.text for e in asker.seen(Text))
    assert reply.thinking == case.get("thinking", "") == "".join(e.text for e in asker.seen(Thinking))
    assert [{"name": c.name, "arguments": c.arguments} for c in reply.calls if not c.problem] == case["calls"]
    cut = [(call["name"], {}) for call in case.get("cut_calls", ())]
    assert [(call.name, call.arguments) for call in reply.calls if call.problem] == cut
    if case["stop"] in ("length", "max_tokens", "incomplete"):
        assert reply.stop == "length"
    else:
        assert reply.stop == ("refusal" if "refusal" in case else "tools" if case["calls"] else "end")

    service.script(says(case["api"], "Done"))
    await asker.ask(*going_on(reply))
    sent = service.bodies[-1].get("messages") or service.bodies[-1]["input"]
    assert all(
        isinstance(text, dict) or isinstance(json.loads(text), dict) for text in values_of("arguments", sent)
    )
    assert all(json.dumps(sent).count(f'"{call.id}"') >= 2 for call in reply.calls)


@for_each("signed")
async def test_signed_reasoning_goes_back_unchanged_and_only_to_its_service(case, services, service, connect):
    wire, key = case["api"], case["signed"]
    events = [event for event in events_in(case["raw"]) if event.get("type") != "response.completed"]
    secret = values_of(key, events)[-1]
    service.script(case["raw"], says(wire, "Done"))
    asker = connect(wire)
    reply = await asker.ask()
    await asker.ask(*going_on(reply))
    assert values_of(key, service.bodies[-1]).count(secret) == 1
    assert json.dumps(reply.thinking)[1:-1] in json.dumps(service.bodies[-1])

    elsewhere = await services()
    for other in WIRES:
        elsewhere.script(says(other, "Done"))
        await connect(other, baseUrl=elsewhere.url).ask(*going_on(reply))
        assert secret not in json.dumps(elsewhere.bodies[-1])


@for_each("phase")
async def test_a_message_keeps_its_phase(case, service, connect):
    service.script(case["raw"], says("responses", "Done"))
    asker = connect("responses")
    await asker.ask(*going_on(await asker.ask()))
    assert values_of("phase", service.bodies[-1]) == [case["phase"]]
