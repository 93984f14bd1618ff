"""Services that enforce their vendors' rules, and refuse in their words. They stand before a scripted model.

The rules are from the vendors' documents and from public reports. The windows and sizes are scaled down.
"""

import base64
import functools
import hashlib
import io
import json
import re
from collections import deque
from dataclasses import replace

import jsonschema
from PIL import Image

from tests.support import fails, says
from tests.support.wires import anthropic as anthropic_stream

POISON = "a phrase that the filter stops"
WINDOW_CHARS = 120_000
NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")


def picture(width, height, kind="PNG"):
    Image.new("L", (width, height), 128).save(output := io.BytesIO(), kind)
    return output.getvalue()


@functools.cache
def opened(data):
    """Its format and its longest side, or nothing."""
    try:
        with Image.open(io.BytesIO(base64.b64decode(data))) as image:
            image.load()
            return image.format.lower(), max(image.size)
    except OSError:
        return None, 0


def within(value):
    """Every object in a JSON value."""
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from within(each)


@functools.cache
def is_valid(schema):
    return jsonschema.Draft202012Validator(jsonschema.Draft202012Validator.META_SCHEMA).is_valid(
        json.loads(schema)
    )


def signature(body, count):
    """Thinking is bound to all that came before it."""
    before = [body.get("system"), body.get("tools"), body["messages"][:count]]
    return hashlib.sha256(json.dumps(before).encode()).hexdigest()


def anthropic(body):
    for at, tool in enumerate(body.get("tools", ())):
        schema, where = tool["input_schema"], f"tools.{at}.custom.input_schema"
        if schema.keys() & {"anyOf", "oneOf", "allOf"}:
            yield f"{where}: input_schema does not support oneOf, allOf, or anyOf at the top level"
        if not all(re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", name) for name in schema["properties"]):
            yield f"{where}.properties: Property keys should match pattern '^[a-zA-Z0-9_.-]{{1,64}}$'"
        if not is_valid(json.dumps(schema)):
            yield f"{where}: JSON schema is invalid. It must match JSON Schema draft 2020-12"
    blocks = [(at, block) for at, message in enumerate(body["messages"]) for block in message["content"]]
    images, ids = sum(block["type"] == "image" for _, block in blocks), set()
    for at, block in blocks:
        where = f"messages.{at}.content.0"
        if block["type"] == "text" and not block["text"].strip():
            yield "messages: text content blocks must contain non-whitespace text"
        if block["type"] == "tool_use":
            if not re.fullmatch(r"[a-zA-Z0-9_-]+", block["id"]) or len(block["name"]) > 200:
                yield f"{where}.tool_use: String should match pattern '^[a-zA-Z0-9_-]+$'"
            if block["id"] in ids:
                yield f"{where}: `tool_use` ids must be unique"
            ids.add(block["id"])
        if block["type"] == "thinking" and block["signature"] != signature(body, at):
            yield f"{where}: The `thinking` block is bound to a different conversation"
        if block["type"] == "image":
            kind, side = opened(block["source"]["data"])
            if f"image/{kind}" != block["source"]["media_type"]:
                yield "Could not process image"
            if side > (2000 if images > 20 else 8000):
                yield f"{where}.image.source: At least one of the image dimensions exceed max allowed size"
    if body["messages"][-1]["role"] != "user":
        yield "This model does not support assistant message prefill."


def openai(body):
    """What its two formats share."""
    for at, tool in enumerate(body.get("tools", ())):
        function = tool.get("function", tool)
        schema, start = function["parameters"], f"Invalid schema for function '{function['name']}'"
        if schema.get("type") != "object" or schema.keys() & {"anyOf", "oneOf", "allOf", "enum", "not"}:
            yield f"{start}: schema must have type 'object' and not have 'oneOf'/'anyOf' at the top level."
        if any(each.get("type") == "array" and "items" not in each for each in within(schema)):
            yield f"{start}: array schema missing items. (tools[{at}].function.parameters)"
        if not is_valid(json.dumps(schema)):
            yield f"{start}: True is not of type 'array'."
    for url in re.findall(r"data:image/\w+;base64,([^\"]*)", json.dumps(body)):
        if not opened(url)[0]:
            yield "You uploaded an unsupported image. Please make sure your image is valid."
    if POISON in json.dumps(body):
        yield "Invalid prompt: your prompt was flagged as potentially violating our usage policy."


def chat(body):
    yield from openai(body)
    if (count := len(body.get("tools", ()))) > 128:
        yield (
            "Invalid 'tools': array too long. Expected an array with maximum length 128, "
            f"but got an array with length {count} instead."
        )
    for at, message in enumerate(body["messages"]):
        for call in message.get("tool_calls", ()):
            if not NAME.fullmatch(call["function"]["name"]):
                yield f"Invalid 'messages[{at}].tool_calls[0].function.name': string does not match pattern."
            if len(call["id"]) > 40:
                yield f"Invalid 'messages[{at}].tool_calls[0].id': string too long."


def responses(body):
    yield from openai(body)
    items = body["input"]
    for at, (item, following) in enumerate(zip(items, [*items[1:], {}], strict=True)):
        if item.get("type") == "reasoning" and following.get("type") not in ("message", "function_call"):
            yield f"Item '{item['id']}' of type 'reasoning' was provided without its required following item."
        if item.get("type") == "function_call" and not NAME.fullmatch(item["name"]):
            yield f"Invalid 'input[{at}].name': string does not match pattern."


def mistral(body):
    previous = None
    for message in body["messages"]:
        if (previous, message["role"]) == ("tool", "user"):
            yield "Unexpected role 'user' after role 'tool'"
        if message["role"] == "assistant" and not (message["content"] or message.get("tool_calls")):
            yield "Assistant message must have either content or tool_calls, but not none."
        if "reasoning_content" in message:
            yield "body.messages.assistant.reasoning_content: Extra inputs are not permitted"
        for call in message.get("tool_calls", ()):
            if not re.fullmatch(r"[a-zA-Z0-9]{9}", call["id"]):
                yield f"Tool call id was {call['id']} but must be a-z, A-Z, 0-9, with a length of 9."
        previous = message["role"]
    if sum(each.get("type") == "image_url" for each in within(body["messages"])) > 8:
        yield "Total number of images exceeds the maximum allowed of 8."


def ollama(body):
    for each in within(body.get("tools")):
        if isinstance(each.get("required"), bool):
            yield "json: cannot unmarshal bool into Go struct field .tools.function.parameters.required"
    for message in body["messages"]:
        if any(opened(data)[0] not in ("png", "jpeg") for data in message.get("images", ())):
            yield fails(500, "failed to process inputs: image: unknown format")


VENDORS = {
    "anthropic": ("anthropic", anthropic, "prompt is too long: 200251 tokens > 200000 maximum"),
    "responses": ("responses", responses, "Your input exceeds the context window of this model."),
    "chat": ("chat", chat, "17012 tokens of input is longer than the model's context length of 15000"),
    "mistral": ("chat", mistral, "Prompt contains 40123 tokens, too large for model with 32768 maximum"),
    "ollama": ("ollama", ollama, "the input length exceeds the context length"),
}
"""Each as its wire format, its rules and its words for a full window. A model's name says which it is."""


class Strict:
    def __init__(self, model):
        self.replies = deque()
        """For the requests that are accepted. After them, the model says "Fine."."""
        self.refusals = []
        self.accepted = []
        self._model = model
        model.capabilities = ["completion", "tools", "vision"]
        model.otherwise = self._answer

    def settings(self, vendor):
        """Every vendor is a profile, and this one is chosen."""
        profiles = {
            f"at-{name}": self._model.settings(wire) | {"model": name, "contextTokens": 32_768}
            for name, (wire, _, _) in VENDORS.items()
        }
        return {"wire": None, "profiles": profiles, "model": f"at-{vendor}"}

    def _answer(self, request):
        body = request.body
        _, rules, overflow = VENDORS[body["model"]]
        if refusal := overflow if len(request.text) > WINDOW_CHARS else next(rules(body), None):
            self.refusals.append(refusal)
            return fails(400, refusal, type="invalid_request_error") if isinstance(refusal, str) else refusal
        self.accepted.append(request)
        reply = self.replies.popleft() if self.replies and body.get("tools") else says("Fine.")
        if rules is anthropic and reply.thinking:
            stream = "".join(anthropic_stream(reply)).replace(
                "signed", signature(body, len(body["messages"]))
            )
            return replace(reply, body=stream)
        if rules is ollama:  # Its server parses a call, and passes on no other.
            return replace(reply, calls=tuple(each for each in reply.calls if isinstance(each[1], dict)))
        return reply
