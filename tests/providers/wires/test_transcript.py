import json
import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ghostline_lsp.messages import (
    AssistantMessage,
    Attachment,
    Image,
    Request,
    ToolCall,
    ToolMessage,
    UserMessage,
)
from ghostline_lsp.providers.base import ModelInfo
from ghostline_lsp.providers.wires.transcript import Transcripts
from tests.providers.service import WIRES, says

INFO = ModelInfo("openai", "tiny", "service", 1000, 100)


def round_with(*ids):
    calls = tuple(ToolCall(each, "read_file", {"path": "a"}) for each in ids)
    return [AssistantMessage("", calls), *(ToolMessage(each, "read_file", "", "error") for each in ids)]


AWKWARD = [
    *(UserMessage("One"), UserMessage("Two \udce9")),
    *round_with("functions.read_file:0", "x" * 80),
    UserMessage("Straight after results"),
    *(AssistantMessage(""), UserMessage("Well?")),
    *round_with("again"),
    *round_with("again"),
]


@pytest.mark.parametrize("wire", WIRES)
async def test_an_awkward_history_from_elsewhere_is_made_valid(wire, service, connect):
    service.script(says(wire, "Done"))
    await connect(wire).ask(*AWKWARD)
    sent = service.bodies[0].get("messages") or service.bodies[0]["input"]
    ids = re.findall(r'"(?:id|call_id|tool_call_id|tool_use_id)": "([^"]*)"', json.dumps(sent))
    first, second, third, fourth = dict.fromkeys(ids)
    assert ids == [first, second, first, second, third, third, fourth, fourth]
    assert all(re.fullmatch(r"\w{1,40}", each) for each in ids)
    assert all(each["content"] or each["tool_calls"] for each in sent if each.get("role") == "assistant")
    if wire == "anthropic":
        assert [(block["type"], block["is_error"]) for block in sent[3]["content"]] == [
            ("tool_result", True)
        ] * 2


@pytest.mark.parametrize("wire", WIRES)
@pytest.mark.parametrize("vision", [True, False])
async def test_images_go_to_models_that_take_them(wire, vision, service, connect):
    service.script(says(wire, "A duck"))
    picture = Attachment("image", "", "duck.png", Image("image/png", "ZHVjaw=="))
    await connect(wire, vision=vision).ask(UserMessage("What is it?", (picture,)))
    assert ("ZHVjaw==" in json.dumps(service.bodies[0])) == vision


def plain(messages, info):
    return [{"message": repr(message)} for message in messages]


TURNS = st.lists(st.sampled_from(["a", "b", "c.1"]), unique=True).map(lambda ids: round_with(*ids))
STEPS = st.lists(TURNS | st.just([UserMessage("Hi")]) | st.integers(1, 4), max_size=12)


@settings(max_examples=150)
@given(STEPS)
def test_a_body_is_the_same_whatever_was_encoded_before(steps):
    kept, turns = Transcripts("messages", plain), [[UserMessage("Start")]]
    for step in steps:
        turns = turns[:step] if isinstance(step, int) else [*turns, step]
        request = Request("", (), tuple(message for turn in turns for message in turn))
        fresh = Transcripts("messages", plain).body(request, INFO, {"model": "tiny"})
        assert kept.body(request, INFO, {"model": "tiny"}) == fresh
        assert len(json.loads(fresh)["messages"]) == len(request.messages)


def test_a_round_encodes_only_the_latest_turns():
    counts = []
    transcripts = Transcripts("messages", lambda turns, info: counts.append(len(turns)) or plain(turns, info))
    request = Request("", (), (UserMessage("Start"),))
    for number in range(50):
        request = replace(request, messages=(*request.messages, *round_with(f"id{number}")))
        transcripts.body(request, INFO, {"model": "tiny"})
    assert max(counts) == 2
