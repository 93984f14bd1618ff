import asyncio
from dataclasses import replace

import pytest

from ghostline_lsp.errors import ContextOverflow, RunStopped
from ghostline_lsp.events import Activity, Retry, Text
from ghostline_lsp.providers import progress
from tests.providers.service import WIRES, Raw, beginning, chat, error, ndjson, says, sse
from tests.support import eventually

OVERLOADED = {"type": "overloaded_error", "message": "Overloaded"}
IN_MID_STREAM = {
    "chat": [sse({"error": OVERLOADED}), chat(finish="error")],
    "responses": [
        sse({"type": "error", "code": "server_error", "message": "Overloaded"}),
        sse({"type": "response.failed", "response": {"error": OVERLOADED}}),
    ],
    "anthropic": [sse({"type": "error", "error": OVERLOADED})],
    "ollama": [ndjson({"error": "Overloaded"})],
}


@pytest.mark.parametrize("wire", WIRES)
async def test_every_passing_fault_is_retried_in_view(wire, service, connect):
    half = beginning(wire, "Half")
    faults = [
        *(error(status, "Busy") for status in (429, 500, 529)),
        Raw(b"<html>Bad gateway</html>", 502),
        half,
        replace(half, then="drop"),
        Raw(half.body + b"event: x\ndata: {garbage\n\n"),
        *(Raw(half.body + fault.body) for fault in IN_MID_STREAM[wire]),
    ]
    asker = connect(wire)
    for fault in faults:
        service.script(fault, says(wire, "Whole"))
        assert (await asker.ask()).text == "Whole"
    assert [retry.attempt for retry in asker.seen(Retry)] == [2] * len(faults)
    assert len(service.bodies) == 2 * len(faults)


@pytest.mark.parametrize("wire", WIRES)
async def test_a_silent_stream_times_out(wire, service, connect):
    service.script(replace(beginning(wire, "Half"), then="hang"))
    with pytest.raises(RunStopped, match="streamTimeout"):
        await connect(wire, streamTimeout=0.1, maxRetries=0).ask()


@pytest.mark.parametrize("wire", WIRES)
@pytest.mark.parametrize(
    ("header", "seconds"), [("30", 30), ("3600", 60), ("Fri, 01 Jan 2100 00:00:00 GMT", 60)]
)
async def test_retry_after_is_honoured_up_to_a_cap_and_can_be_cancelled(
    wire, header, seconds, service, connect
):
    service.script(error(429, "Slow down", {"retry-after": header}))
    asker = connect(wire)
    asking = asyncio.create_task(asker.ask())
    await eventually(lambda: asker.seen(Retry))
    asking.cancel()
    with pytest.raises(asyncio.CancelledError):
        await asking
    assert ([retry.seconds for retry in asker.seen(Retry)], len(service.bodies)) == ([seconds], 1)


@pytest.mark.parametrize("wire", WIRES)
async def test_a_cancel_closes_the_connection(wire, service, connect):
    service.script(replace(beginning(wire, "Half"), then="hang"))
    asker = connect(wire)
    asking = asyncio.create_task(asker.ask())
    await eventually(lambda: asker.seen(Text))
    asking.cancel()
    with pytest.raises(asyncio.CancelledError):
        await asking
    await eventually(service.hung_up.is_set)


async def test_a_slow_start_shows_progress(service, connect, monkeypatch):
    monkeypatch.setattr(progress, "SLOW_SECONDS", 0.01)
    service.script(Raw(b"", then="hang"))
    asker = connect("ollama")
    asking = asyncio.create_task(asker.ask())
    await eventually(lambda: len(asker.seen(Activity)) > 1)
    asking.cancel()
    await asyncio.wait([asking])
    assert "tiny to load" in asker.seen(Activity)[0].text


async def test_retries_come_to_an_end(service, connect):
    service.script(*[error(503, "Busy")] * 9)
    with pytest.raises(RunStopped, match=r"503: Busy.*fallbacks"):
        await connect("chat", maxRetries=3).ask()
    assert len(service.bodies) == 4


@pytest.mark.parametrize(
    ("wire", "fault", "remedy"),
    [
        ("chat", error(401, "Incorrect API key"), "apiKeyEnv"),
        ("anthropic", error(401, "invalid x-api-key", type="authentication_error"), "apiKeyEnv"),
        ("chat", Raw(b'[{"error": {"code": 400, "message": "API key not valid."}}]', 400), "apiKeyEnv"),
        ("responses", error(429, "You exceeded your quota", code="insufficient_quota"), "add credit"),
        ("anthropic", error(400, "Your credit balance is too low"), "add credit"),
        ("chat", error(402, "Pay up"), "add credit"),
        ("responses", error(404, "No.", code="model_not_found"), "Correct the `model`"),
        ("anthropic", error(404, "model: tiny", type="not_found_error"), "Correct the `model`"),
        ("ollama", Raw(b'{"error": "model \'tiny\' not found"}', 404), "ollama pull tiny"),
        ("chat", Raw(b"404 page not found", 404), "/v1"),
        ("chat", error(400, "Odd request"), "Odd request. Check"),
    ],
)
async def test_a_lasting_fault_is_not_retried_and_names_its_remedy(wire, fault, remedy, service, connect):
    service.script(fault)
    with pytest.raises(RunStopped, match=remedy):
        await connect(wire).ask()
    assert len(service.bodies) == 1


@pytest.mark.parametrize("wire", WIRES)
async def test_a_server_that_is_down_is_named(wire, closed_port, connect):
    with pytest.raises(RunStopped, match=f"Cannot reach .* at {closed_port[7:]}.*baseUrl"):
        await connect(wire, baseUrl=closed_port).ask()


async def test_with_no_model_at_all_the_ways_to_get_one_are_named(closed_port, connect, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", closed_port)
    asker = connect()
    await asker.models.warm()
    with pytest.raises(RunStopped, match=r"No model.*ANTHROPIC_API_KEY.*ollama serve.*baseUrl"):
        await asker.ask()


@pytest.mark.parametrize(
    "message",
    [
        "prompt is too long: 9 tokens > 8 maximum",
        "Your input exceeds the context window of this model",
        "This model's maximum context length is 8 tokens. Reduce the length of the messages, images or tools",
        "The input token count (9) exceeds the maximum number of tokens allowed (8)",
        "prompt too long; exceeded max context length by 1 tokens",
        "the request exceeds the available context size",
        "the input length exceeds the context length",
    ],
)
async def test_an_overflow_is_told_apart(message, service, connect):
    service.script(error(400, message))
    with pytest.raises(ContextOverflow):
        await connect("chat").ask()
