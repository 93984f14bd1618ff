"""Anthropic's Messages API.

Requests go through the client's own `post`, as bytes. The typed method would walk the whole history in
every round, and the streaming helper turns cut-off arguments into a valid, shorter object.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import Any, cast
from urllib.parse import quote

import anthropic

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.messages import AssistantMessage, Message, Request, ToolMessage, Usage, UserMessage
from ghostline_lsp.providers.base import (
    LOOKUP_SECONDS,
    Abilities,
    Endpoint,
    ModelInfo,
)
from ghostline_lsp.providers.failures import (
    ServiceError,
    ended_early,
    from_body,
    from_cloud,
    from_transport,
    raise_unless_streamed,
)
from ghostline_lsp.providers.network import is_local
from ghostline_lsp.providers.progress import Progress
from ghostline_lsp.providers.wires.anthropic_client import make_client
from ghostline_lsp.providers.wires.draft import Draft, parse_call
from ghostline_lsp.providers.wires.llama_cpp import with_props
from ghostline_lsp.providers.wires.transcript import NOTHING, Json, Transcripts

MAX_OUTPUT_TOKENS = 32_000


class AnthropicProvider:
    def __init__(self, endpoint: Endpoint, key: str | None) -> None:
        self._profile = endpoint.profile
        self._endpoint = endpoint
        self._transcripts = Transcripts("messages", _encode, endpoint.profile.extra_body)
        self._client = make_client(endpoint, key)

    async def models(self) -> list[str]:
        return [entry["id"] for entry in (await self._get("/v1/models?limit=100"))["data"]]

    async def describe(self, model: str) -> Abilities:
        if self._endpoint.is_cloud:  # It has no such page. What the model refuses is learnt.
            return Abilities(thinks=True)
        try:
            facts = await self._get(f"/v1/models/{quote(model, safe='')}")
        except ServiceError as error:
            if error.status != 404 or not is_local(self._endpoint.url):
                raise
            return await with_props(Abilities(), self._endpoint, self._get)
        able = facts.get("capabilities") or {}
        return Abilities(
            facts.get("max_input_tokens"),
            min(facts.get("max_tokens") or 0, MAX_OUTPUT_TOKENS) or None,
            images=able.get("image_input", {}).get("supported", True),
            thinks=able.get("thinking", {}).get("types", {}).get("adaptive", {}).get("supported", False),
        )

    async def respond(self, request: Request, info: ModelInfo, progress: Progress) -> AssistantMessage:
        body = self._transcripts.body(request, info, self._fields(request, info))
        reader = _Reader(Draft(info, progress))
        # A cloud's client moves fields between the body and the address, so it needs them parsed.
        payload: Json = {"body": _for_a_cloud(body, info)} if self._endpoint.is_cloud else {"content": body}
        with _as_service_errors():
            stream = await self._client.post(
                "/v1/messages",
                cast_to=object,
                **payload,
                stream=True,
                stream_cls=anthropic.AsyncStream[object],
            )
            async with stream:
                await raise_unless_streamed(stream.response)
                async for event in stream:
                    reader.take(cast(Json, event))
        return reader.finish()

    async def embed(self, texts: Sequence[str], model: str) -> list[list[float]]:
        raise GhostlineError("Anthropic offers no embeddings. Use the local ones, or another provider.")

    async def aclose(self) -> None:
        await self._client.close()

    async def _get(self, path: str) -> Any:
        with _as_service_errors():
            return await self._client.get(path, cast_to=object, options={"timeout": LOOKUP_SECONDS})

    def _fields(self, request: Request, info: ModelInfo) -> Json:
        quirks, effort = info.quirks, self._profile.reasoning_effort
        thinks = info.thinks and effort != "none" and "no_thinking" not in quirks
        effort = "low" if effort in ("none", "minimal") else effort
        # Otherwise a long argument is held back until it is whole, which looks like silence.
        eager = {} if "no_eager_tools" in quirks else {"eager_input_streaming": True}
        tools = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters, **eager}
            for tool in request.tools
        ]
        return {
            "model": info.model,
            "stream": True,
            "max_tokens": info.output_limit,
            "system": request.system or None,
            "cache_control": None if "no_prompt_cache" in quirks else {"type": "ephemeral"},
            "thinking": {"type": "adaptive", "display": "summarized"} if thinks else None,
            "output_config": {"effort": effort} if effort and "no_effort" not in quirks else None,
            "temperature": None if info.thinks or "no_temperature" in quirks else self._profile.temperature,
            "tools": tools or None,
        }


class _Reader:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._blocks: dict[int, Json] = {}
        self._arguments: dict[int, list[str]] = {}
        self._counts: Json = {}
        self._ending: Json = {}

    def take(self, event: Json) -> None:
        match event.get("type"):
            case "message_start":
                self._count(event["message"].get("usage"))
            case "content_block_start":
                block = self._blocks[event["index"]] = event["content_block"]
                self._draft.progress.mark()
                self._draft.say(block.get("text"))
                self._draft.think(block.get("thinking"))
            case "content_block_delta":
                self._take_delta(event["index"], event["delta"])
            case "message_delta":
                self._count(event.get("usage"))
                self._ending |= {name: value for name, value in event["delta"].items() if value}

    def finish(self) -> AssistantMessage:
        if not (reason := self._ending.get("stop_reason")):
            raise ended_early()
        if reason == "model_context_window_exceeded" and not self._blocks:
            raise ServiceError("the context window is full", code=reason)
        stop = self._draft.stop_for(reason)
        if explanation := self._ending.get("stop_details", {}).get("explanation"):
            self._draft.add_remark(explanation)
        calls = []
        for index, block in self._blocks.items():
            if block["type"] == "tool_use":
                given = json.dumps(block["input"]) if block.get("input") else ""
                arguments = "".join(self._arguments.get(index, ())) or given
                cut = stop == "length" and index == max(self._blocks)
                calls.append(parse_call(block.get("id"), block.get("name"), arguments, cut=cut))
                block["input"] = {}  # The call holds the arguments; they are not stored twice.
        blocks = [block for block in self._blocks.values() if _can_go_back(block, cut=stop == "length")]
        return self._draft.finish(stop, calls, blocks)

    def _take_delta(self, index: int, delta: Json) -> None:
        self._draft.say(delta.get("text"))
        self._draft.think(delta.get("thinking"))
        if fragment := delta.get("partial_json"):
            self._arguments.setdefault(index, []).append(fragment)
            self._draft.progress.mark()
        for name in ("text", "thinking", "signature"):
            if delta.get(name):
                block = self._blocks.setdefault(index, {"type": name})
                block[name] = (block.get(name) or "") + delta[name]

    def _count(self, usage: Json | None) -> None:
        # Later counts are totals, and `input_tokens` leaves out what was cached.
        self._counts |= {name: count for name, count in (usage or {}).items() if count}
        read = self._counts.get("cache_read_input_tokens", 0)
        written = self._counts.get("cache_creation_input_tokens", 0)
        sent = self._counts.get("input_tokens", 0) + read + written
        self._draft.usage = Usage(sent, self._counts.get("output_tokens", 0), read, written)


def _for_a_cloud(body: bytes, info: ModelInfo) -> Json:
    fields: Json = json.loads(body)
    if "cache_on_blocks" in info.quirks and (mark := fields.pop("cache_control", None)):
        fields["messages"][-1]["content"][-1]["cache_control"] = mark
        if isinstance(system := fields.get("system"), str):
            fields["system"] = [{"type": "text", "text": system, "cache_control": mark}]
    return fields


def _can_go_back(block: Json, *, cut: bool) -> bool:
    """Blank text is refused, and so is thinking that was cut off before its signature.

    A compatible server may never sign, and still want its thinking back.
    """
    if block["type"] == "text":
        return bool(block.get("text", "").strip())
    return block["type"] != "thinking" or bool(block.get("signature")) or not cut


def _encode(messages: Sequence[Message], info: ModelInfo) -> Iterator[Json]:
    for role, group in groupby(messages, lambda message: message.role):
        if role == "tool":
            yield {"role": "user", "content": [_result(cast(ToolMessage, result)) for result in group]}
            continue
        for message in group:
            if message.role == "user":
                yield {"role": "user", "content": _user_blocks(message, info)}
            elif message.role == "assistant":
                yield {"role": "assistant", "content": _assistant_blocks(message)}


def _result(result: ToolMessage) -> Json:
    failed = {} if result.status == "ok" else {"is_error": True}
    return {
        "type": "tool_result",
        "tool_use_id": result.call_id,
        "content": result.text or "(empty)",
        **failed,
    }


def _user_blocks(message: UserMessage, info: ModelInfo) -> list[Json]:
    images = [
        {"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": image.base64}}
        for image in (message.images if info.images else ())
    ]
    return [*images, {"type": "text", "text": message.content if message.content.strip() else "(empty)"}]


def _assistant_blocks(reply: AssistantMessage) -> list[Json]:
    uses = ({"type": "tool_use", "id": c.id, "name": c.name, "input": c.arguments} for c in reply.calls)
    blocks: list[Json]
    if reply.replay:
        blocks = [part | next(uses) if part["type"] == "tool_use" else part for part in reply.replay.payload]
    else:
        blocks = [*([{"type": "text", "text": reply.text}] if reply.text.strip() else ()), *uses]
    if not blocks or blocks[-1]["type"].endswith("thinking"):
        blocks.append({"type": "text", "text": NOTHING})
    return blocks


@contextmanager
def _as_service_errors() -> Iterator[None]:
    try:
        yield
    except anthropic.APIStatusError as error:
        status = None if error.status_code == 200 else error.status_code
        raise from_body(error.body, status, error.response.headers) from None
    except anthropic.APIConnectionError as error:
        raise from_transport(error.__cause__ or error) from None
    except Exception as error:
        raise from_cloud(error) or error from None
