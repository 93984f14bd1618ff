import asyncio
import json
from dataclasses import replace
from types import SimpleNamespace

import pytest

from ghostline_lsp.errors import ContextOverflow, RunStopped
from ghostline_lsp.events import Activity, Retry, Text
from ghostline_lsp.providers import progress, retries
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
PAGE = b"<!DOCTYPE html><html><style>" + b"p {color: red}" * 50 + b"</style><h1>Sign in &amp; go on</h1>"
HTML = {"content-type": "text/html"}


def whole(body):
    return Raw(
        json.dumps(body).encode(), 200, {"content-type": "application/json", "content-encoding": "identity"}
    )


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
        ("chat", error(400, "Budget has been exceeded for this team", {}), "add credit"),
        ("chat", error(403, "This team has no credits left", {}), "add credit"),
        ("chat", error(429, "Limit reached on tokens per day. Try again in 1h2m3s.", {}), "renew"),
        ("chat", error(429, "Retry in 30s.", details=[{"quotaId": "RequestsPerDayPerProject"}]), "renew"),
        ("chat", error(400, "Invalid API key"), "apiKeyEnv"),
        ("responses", error(403, "Your country or region is not supported"), "VPN"),
        ("chat", error(403, "Denied by the firewall's rules"), "VPN"),
        ("chat", error(400, "The model `tiny` has been decommissioned"), "Correct the `model`"),
        ("anthropic", error(400, "Retry with the ID of an inference profile."), "us.tiny"),
        ("chat", error(400, "Unknown field get_rate_limit"), "rate_limit. Check"),
        ("chat", error(410, "The model has reached its end of life"), "Correct the `model`"),
        ("ollama", Raw(b'{"error": "model requires more system memory (9 GiB)"}', 500), "smaller model"),
        *((wire, Raw(PAGE, 403, HTML), "says Sign in & go on. Requests from") for wire in WIRES),
        *((wire, Raw(PAGE, 200, HTML), "says Sign in & go on. Check that `baseUrl`") for wire in WIRES),
        *((wire, whole({"code": 1002, "msg": "Invalid API key"}), "/setup") for wire in WIRES),
        ("chat", whole({"choices": [{"message": {"content": "Hi"}}]}), "Turn streaming on"),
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


async def test_with_no_model_at_all_the_set_up_is_named(closed_port, connect, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", closed_port)
    asker = connect()
    await asker.models.warm()
    with pytest.raises(RunStopped, match=r"No model.*/setup.*ghostline-lsp setup"):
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


@pytest.mark.parametrize(
    "fault",
    [
        error(400, "17012 tokens of input is longer than the model's context length of 15000"),
        error(400, "The number of tokens to keep is too high (n_keep: 9000 >= n_ctx: 4096)"),
        error(500, "Context size has been exceeded."),
        sse({"error": {"message": "Context size has been exceeded."}}),
        error(400, "Nein.", code="context_length_exceeded"),
        error(400, "No.", type="exceed_context_size_error"),
        error(400, "Input is too long for requested model."),
        error(400, "input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000"),
        error(422, "`inputs` tokens + `max_new_tokens` must be <= 4096. Given: 5000 `inputs` tokens"),
        error(400, "Prompt exceeds max length"),
        error(422, "`inputs` must have less than 4096 tokens. Given: 5000"),
        error(400, "We counted 9,001 tokens, which does not fit"),
        error(
            400, "Provider returned error", metadata={"raw": '{"error": {"message": "prompt is too long"}}'}
        ),
        Raw(b"<html>413 Request Entity Too Large</html>", 413),
    ],
)
async def test_an_overflow_is_known_however_it_is_worded(fault, service, connect):
    service.script(fault)
    with pytest.raises(ContextOverflow):
        await connect("chat").ask()


@pytest.fixture
def waits(monkeypatch):
    """Retries announce their real waits, and do not sit them out."""
    monkeypatch.setattr(retries, "FIRST_WAIT", 0.5)
    monkeypatch.setattr(retries, "asyncio", SimpleNamespace(sleep=lambda seconds: asyncio.sleep(0)))
    return lambda asker: [retry.seconds for retry in asker.seen(Retry)]


IN_11_SECONDS = "Rate limit on tokens per min: Limit 30000, Used 29000, Requested 6000. Try again in 11s."


@pytest.mark.parametrize(
    ("wire", "fault", "seconds"),
    [
        ("chat", error(429, "Quota exceeded", {}, details=[{"retryDelay": "37s"}]), 37),
        (
            "responses",
            sse({"type": "response.failed", "response": {"error": {"message": IN_11_SECONDS}}}),
            11,
        ),
        ("chat", error(429, "Please try again in 0m4.5s. Need more tokens?", {}), 4.5),
        ("chat", error(429, "Please try again in 250ms.", {}), 0.25),
        ("chat", error(429, "Please retry after 20 seconds.", {}), 20),
        ("chat", error(429, "Limit on requests per day reached. Try again in 8s.", {}), 8),
        ("chat", error(403, "Rate limit reached for this key. Try again in 20s.", {}), 20),
        ("chat", error(400, "Throttled: too many tokens, try again in 3s.", {}), 3),
        ("chat", error(429, "Slow down", {"retry-after-ms": "1500"}), 1.5),
    ],
)
async def test_a_wait_that_the_service_asks_for_is_kept(wire, fault, seconds, service, connect, waits):
    service.script(fault, says(wire, "Hi"))
    await (asker := connect(wire)).ask()
    assert waits(asker) == [seconds]


async def test_with_no_hint_the_retries_of_a_rate_limit_span_a_minute(service, connect, waits):
    service.script(*[error(429, "Slow down", {})] * 5)
    with pytest.raises(RunStopped, match="requestsPerMinute"):
        await (asker := connect("chat")).ask()
    assert 60 <= sum(waits(asker)) <= 75


@pytest.mark.parametrize("status", [413, 429])
async def test_a_request_beyond_a_minutes_quota_goes_to_the_fallback(status, service, connect):
    words = "Request too large on tokens per minute (TPM): Limit 6000, Requested 6294, please reduce it"
    service.script(error(status, words), error(status, words), says("chat", "Hi"))
    with pytest.raises(RunStopped, match=r"Limit 6000.*contextTokens"):
        await connect("chat").ask()
    assert (await connect("chat", fallbacks=["spare"]).ask()).model == "openai/spare"
    assert len(service.bodies) == 3


@pytest.mark.parametrize("raw", ['[{"error": {"message": "The kiln is cold"}}]', "The kiln is cold"])
async def test_a_gateway_gives_the_cause_behind_it(raw, service, connect):
    service.script(error(400, "Provider returned error", metadata={"raw": raw, "provider_name": "Clay"}))
    with pytest.raises(RunStopped, match=r"\(Clay\): The kiln is cold"):
        await connect("chat").ask()


@pytest.mark.parametrize("wire", WIRES)
async def test_a_stream_of_empty_deltas_is_silence_in_view(wire, service, connect, monkeypatch):
    monkeypatch.setattr(progress, "SLOW_SECONDS", 0.02)
    idle = sse({"type": "ping"}) if wire == "anthropic" else beginning(wire, "")
    service.script(replace(idle, then="repeat"))
    with pytest.raises(RunStopped, match="streamTimeout"):
        await (asker := connect(wire, streamTimeout=0.3, maxRetries=0)).ask()
    assert "Waiting for tiny" in asker.seen(Activity)[0].text


@pytest.mark.parametrize(
    ("wire", "piece"),
    [
        ("chat", {"choices": [{"delta": {"tool_calls": [{"index": 0, "function": {"arguments": "a"}}]}}]}),
        ("responses", {"type": "response.function_call_arguments.delta", "delta": "a"}),
        ("anthropic", {"type": "content_block_delta", "index": 0, "delta": {"partial_json": "a"}}),
    ],
)
async def test_a_long_call_is_progress(wire, piece, service, connect, monkeypatch):
    marks = []
    monkeypatch.setattr(progress.Progress, "mark", lambda self: marks.append(1))
    service.script(sse(piece, piece))
    with pytest.raises(RunStopped, match="ended before"):
        await connect(wire, maxRetries=0).ask()
    assert len(marks) == 2
