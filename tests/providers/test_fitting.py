import base64
import io
import json
import random
from dataclasses import replace

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image as Pillow

from ghostline_lsp.errors import RunStopped
from ghostline_lsp.events import Notice
from ghostline_lsp.messages import AssistantMessage, Attachment, Image, Request, ToolSpec, UserMessage
from ghostline_lsp.providers.base import ModelInfo
from ghostline_lsp.providers.fitting import fitter, images
from ghostline_lsp.providers.fitting.schemas import portable, simplified
from ghostline_lsp.providers.fitting.tools import offer
from tests.providers.conftest import TOOLS
from tests.providers.service import error, says
from tests.providers.strict import opened, picture

INFO = ModelInfo("openai", "tiny", "service", 1000, 100)
TEXT, NUMBER = {"type": "string"}, {"type": "number"}


def taking(**properties):
    return {"type": "object", "properties": properties}


def mcp(server, name, **properties):
    return ToolSpec(f"mcp__{server}__{name}", "", taking(**properties))


def names(body):
    return [tool.get("function", tool)["name"] for tool in body["tools"]]


def told(asker):
    return " ".join(notice.text for notice in asker.seen(Notice))


@pytest.mark.parametrize(
    ("given", "fitted"),
    [
        ({}, taking()),
        (taking(a={"type": ["array", "null"]}), taking(a={"type": ["array", "null"], "items": {}})),
        (taking(a={"items": [TEXT, NUMBER]}), taking(a={"items": {"anyOf": [TEXT, NUMBER]}})),
        (taking(a={**TEXT, "required": True}), taking(a=TEXT) | {"required": ["a"]}),
        (taking(a=TEXT) | {"required": ["a", "absent", "a"]}, taking(a=TEXT) | {"required": ["a"]}),
        (taking(a=True, b=False, c="string"), taking(a={}, c=TEXT)),
        (taking(a={"type": "float", "description": None, "exclusiveMinimum": True}), taking(a=NUMBER)),
        (taking(a={"$ref": "#/$defs/absent"}), taking(a={})),
        (taking(required=TEXT, items=TEXT, type=TEXT), taking(required=TEXT, items=TEXT, type=TEXT)),
        (
            {
                "oneOf": [
                    taking(a=TEXT, b=TEXT) | {"required": ["a", "b"]},
                    taking(a=NUMBER) | {"required": ["a"]},
                ]
            },
            taking(a={"anyOf": [TEXT, NUMBER]}, b=TEXT) | {"required": ["a"]},
        ),
        (
            {"allOf": [{"$ref": "#/$defs/A"}, {"required": ["a"]}], "$defs": {"A": taking(a=TEXT)}},
            taking(a=TEXT) | {"required": ["a"], "$defs": {"A": taking(a=TEXT)}},
        ),
    ],
)
def test_a_schema_is_mended(given, fitted):
    assert portable(given) == fitted


KEYWORDS = st.sampled_from(
    ["type", "properties", "items", "required", "anyOf", "allOf", "$ref", "$defs", "enum", "not", "a"]
)
VALUES = st.recursive(
    st.sampled_from([None, True, False, 1, "array", "object", "a", "#", "#/$defs/a", "#/properties"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYWORDS, inner, max_size=3),
    max_leaves=10,
)


@settings(max_examples=150)
@given(st.dictionaries(KEYWORDS, VALUES, max_size=4))
def test_any_schema_becomes_a_valid_one(schema):
    for fitted in (portable(schema), simplified(portable(schema))):
        jsonschema.Draft202012Validator.check_schema(fitted)
        assert fitted["type"] == "object"


def test_an_alias_never_takes_another_parameters_name():
    tool = mcp("a", "b", **{"$top": TEXT, "_top": TEXT, "@top": TEXT})
    offered = offer([tool], replace(INFO, quirks=frozenset({"plain_parameters"})))
    assert list(offered.tools[0].parameters["properties"]) == ["_top_2", "_top", "_top_3"]
    assert offered.aliases == {tool.name: {"_top_2": "$top", "_top_3": "@top"}}


@pytest.mark.parametrize(
    "refusal",
    [
        "Invalid 'tools': array too long. Expected maximum length 128, but got length 161 instead.",
        "'tools' : maximum number of items is 128",
        "A max of 128 functions are supported",
        None,
    ],
)
async def test_surplus_mcp_tools_are_left_out_by_name(refusal, service, connect, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    service.script(*([error(400, refusal)] if refusal else []), says("chat", "Hi"), says("chat", "Hi"))
    asker = connect("chat") if refusal else connect(provider="openai", api="chat")
    tools = (*(mcp("many", f"t{number}") for number in range(159)), *TOOLS)
    for _ in range(2):
        await asker.ask(tools=tools)
    assert names(service.bodies[-1])[125:] == ["mcp__many__t125", "read_file", "edit_file"]
    assert told(asker).count("left out: mcp__many__t126, ") == 1


@pytest.mark.parametrize(
    "refusal",
    [
        "Invalid schema for function 'mcp__a__Odd': 'uri' is not a valid format for 'temperature'.",
        "tools.2.custom.input_schema: JSON schema is invalid",
        "Unknown name \"format\" at 'tools[0].function_declarations[2].parameters.properties[0].value'",
    ],
)
async def test_a_refused_tool_is_simplified_and_then_left_out(refusal, service, connect):
    service.script(error(400, refusal), error(400, refusal), says("chat", "Hi"))
    asker = connect("chat", temperature=1)
    await asker.ask(tools=(*TOOLS, mcp("a", "Odd", u={**TEXT, "format": "uri"}), mcp("a", "fine")))
    assert ["uri" in json.dumps(body) for body in service.bodies] == [True, False, False]
    assert (names(service.bodies[-1])[2:], service.bodies[-1]["temperature"]) == (["mcp__a__fine"], 1)
    assert "left out: mcp__a__Odd." in told(asker)


@pytest.mark.parametrize("helps", [True, False])
async def test_a_vague_refusal_costs_one_servers_tools_and_only_if_that_helps(helps, service, connect):
    tools, asker = (*TOOLS, mcp("a", "one"), mcp("b", "two")), connect("chat")
    service.script(*[error(400, "Request contains an invalid argument.")] * (3 if helps else 5))
    service.script(says("chat", "Hi"), says("chat", "Hi"))
    if helps:
        await asker.ask(tools=tools)
    else:
        with pytest.raises(RunStopped, match="invalid argument"):
            await asker.ask(tools=tools)
    await asker.ask(tools=tools)
    assert names(service.bodies[-1])[2:] == ["mcp__a__one", *([] if helps else ["mcp__b__two"])]
    assert ("left out: mcp__b__two" in told(asker)) == helps


def encoded(data, media_type="image/png"):
    return Image(media_type, base64.b64encode(data).decode())


@pytest.mark.parametrize(
    ("size", "kind", "expected"),
    [
        ((40, 30), "JPEG", ("jpeg", 40)),
        ((40, 30), "WEBP", ("png", 40)),
        ((9000, 1), "PNG", ("png", 2000)),
        ((100, 2001), "JPEG", ("jpeg", 2000)),
    ],
)
def test_an_image_gets_a_size_and_a_format_that_all_take(size, kind, expected):
    image, _ = images.fit_image(encoded(picture(*size, kind)))
    assert (opened(image.base64), image.media_type) == (expected, f"image/{expected[0]}")


def test_a_heavy_image_is_compressed(monkeypatch):
    monkeypatch.setattr(images, "MAX_BYTES", 20_000)
    Pillow.frombytes("RGB", (300, 300), random.Random(1).randbytes(270_000)).save(
        noise := io.BytesIO(), "PNG"
    )
    image, _ = images.fit_image(encoded(noise.getvalue()))
    assert (image.media_type, len(base64.b64decode(image.base64)) <= 20_000) == ("image/jpeg", True)


async def test_a_round_fits_only_what_is_new(monkeypatch):
    work = []
    monkeypatch.setattr(fitter, "fit_image", lambda image: work.append("image") or (image, ""))
    monkeypatch.setattr(fitter, "offer", lambda *given: work.append("tools") or offer(*given))
    fitting, messages = fitter.Fitter(), (UserMessage("See", (Attachment("image", "", image=encoded(b"")),)),)
    for _ in range(5):
        messages += (AssistantMessage("Yes"), UserMessage("And?"))
        assert (await fitting.fit(Request("", TOOLS, messages), INFO, print)).messages == messages
    assert work == ["image", "tools"]


async def test_a_call_that_the_model_wrote_badly_costs_no_tool(service, connect):
    words = "tool call validation failed: parameters for tool edit_file did not match schema"
    service.script(*[error(400, words, code="tool_use_failed")] * 2, says("chat", "Hi"))
    await (asker := connect("chat")).ask()
    assert (names(service.bodies[-1]), told(asker)) == (["read_file", "edit_file"], "")
