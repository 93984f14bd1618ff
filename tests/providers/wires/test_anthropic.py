import pytest

from ghostline_lsp.messages import Usage, UserMessage
from tests.providers.service import says, sse

THINKER = {
    "max_input_tokens": 1_000_000,
    "max_tokens": 128_000,
    "capabilities": {"thinking": {"types": {"adaptive": {"supported": True}}}},
}


def ending(reason, usage=None, **rest):
    return {"type": "message_delta", "delta": {"stop_reason": reason, **rest}, "usage": usage}


def thought(**rest):
    block = {"type": "thinking", "thinking": "", **rest}
    return {"type": "content_block_start", "index": 0, "content_block": block}


async def test_a_model_that_thinks_is_steered_by_effort_alone(service, connect):
    service.lookups["/v1/models/tiny"] = THINKER
    service.script(says("anthropic", "Hi"))
    asker = connect("anthropic", baseUrl=f"{service.url}/v1", temperature=0.3, reasoningEffort="high")
    await asker.ask(tools=())
    assert (await asker.models.info()).context_tokens == 1_000_000
    assert service.bodies[0] == {
        "model": "tiny",
        "stream": True,
        "max_tokens": 32_000,
        "system": "Be brief.",
        "cache_control": {"type": "ephemeral"},
        "thinking": {"type": "adaptive", "display": "summarized"},
        "output_config": {"effort": "high"},
        "messages": [{"role": "user", "content": [{"type": "text", "text": "Hi"}]}],
    }


async def test_a_calls_arguments_are_asked_to_stream(service, connect):
    service.script(says("anthropic", "Hi"))
    await connect("anthropic").ask()
    assert [tool["eager_input_streaming"] for tool in service.bodies[0]["tools"]] == [True, True]


async def test_the_prompt_is_the_sum_of_its_parts_and_later_counts_are_totals(service, connect):
    counts = {"input_tokens": 1, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 300}
    start = {"type": "message_start", "message": {"usage": {**counts, "output_tokens": 2}}}
    service.script(sse(start, ending("end_turn", {"input_tokens": None, "output_tokens": 7})))
    assert (await connect("anthropic").ask()).usage == Usage(321, 7, 20, 300)


@pytest.mark.parametrize(
    ("details", "text"), [({"explanation": "No."}, "No."), (None, "The model declined to answer.")]
)
async def test_a_refusal_has_words(details, text, service, connect):
    service.script(sse(ending("refusal", stop_details=details)))
    reply = await connect("anthropic").ask()
    assert (reply.stop, reply.text) == ("refusal", text)


@pytest.mark.parametrize(("block", "kinds"), [({}, ["text"]), ({"signature": "c2ln"}, ["thinking", "text"])])
async def test_a_reply_cut_off_while_thinking_can_go_back(block, kinds, service, connect):
    service.script(sse(thought(**block), ending("max_tokens")), says("anthropic", "Done"))
    asker = connect("anthropic")
    await asker.ask(UserMessage("Hi"), await asker.ask(), UserMessage("Go on"))
    assert [part["type"] for part in service.bodies[1]["messages"][1]["content"]] == kinds


async def test_a_server_that_never_signs_gets_its_thinking_back(service, connect):
    service.script(sse(thought(), ending("end_turn")), says("anthropic", "Done"))
    asker = connect("anthropic")
    await asker.ask(UserMessage("Hi"), await asker.ask(), UserMessage("Go on"))
    assert service.bodies[1]["messages"][1]["content"][0]["type"] == "thinking"
