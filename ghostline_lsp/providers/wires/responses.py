"""OpenAI's Responses API, with nothing stored at the service."""

import json
from collections.abc import Iterator, Sequence

from ghostline_lsp.messages import AssistantMessage, Message, Request, Stop, ToolSpec, Usage, UserMessage
from ghostline_lsp.providers.base import Endpoint, ModelInfo
from ghostline_lsp.providers.failures import ended_early, from_body
from ghostline_lsp.providers.progress import Progress
from ghostline_lsp.providers.wires.draft import Draft, parse_call
from ghostline_lsp.providers.wires.openai import OpenAiService, data_url
from ghostline_lsp.providers.wires.transcript import NOTHING, Json, Transcripts


class ResponsesProvider(OpenAiService):
    def __init__(self, endpoint: Endpoint, key: str | None) -> None:
        super().__init__(endpoint, key)
        self._transcripts = Transcripts("input", _encode, endpoint.profile.extra_body)

    async def respond(self, request: Request, info: ModelInfo, progress: Progress) -> AssistantMessage:
        profile, quirks = self.endpoint.profile, info.quirks
        reasoning = {} if "no_thinking" in quirks else {"summary": "auto"}
        if profile.reasoning_effort and "no_effort" not in quirks:
            reasoning["effort"] = profile.reasoning_effort
        fields = {
            "model": info.model,
            "stream": True,
            "store": False,
            "instructions": request.system or None,
            "include": None if "no_replay" in quirks else ["reasoning.encrypted_content"],
            "reasoning": reasoning or None,
            "prompt_cache_key": None if "no_prompt_cache" in quirks else request.session_id or None,
            "max_output_tokens": info.output_limit,
            "temperature": None if "no_temperature" in quirks else profile.temperature,
            "tools": [_tool(tool) for tool in request.tools] or None,
        }
        reader = _Reader(Draft(info, progress))
        await self.stream("/responses", self._transcripts.body(request, info, fields), reader.take)
        return reader.finish()


class _Reader:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._items: list[Json] = []
        self._open_calls: dict[str | None, Json] = {}
        self._response: Json | None = None

    def take(self, event: Json) -> None:
        if event.get("delta") or "item" in event:
            self._draft.progress.mark()
        match event.get("type", "").removeprefix("response."):
            case "output_text.delta" | "refusal.delta":
                self._draft.say(event.get("delta"))
            case "reasoning_summary_text.delta" | "reasoning_text.delta":
                self._draft.think(event.get("delta"))
            case "reasoning_summary_part.added" if self._draft.thinking:
                self._draft.think("\n\n")
            case "output_item.added" if event["item"].get("type") == "function_call":
                self._open_calls[event["item"].get("call_id")] = event["item"]
            case "output_item.done":
                self._open_calls.pop(event["item"].get("call_id"), None)
                self._items.append(event["item"])
            case "completed" if event["response"].get("status") == "failed":
                raise from_body(event["response"].get("error"))
            case "completed":
                self._response = event["response"]
            case "incomplete":
                self._response = {**event["response"], "status": "incomplete"}
            case "failed":
                raise from_body(event["response"].get("error"))
            case "error":
                raise from_body(event)

    def finish(self) -> AssistantMessage:
        if self._response is None:
            raise ended_early()
        self._draft.usage = _usage(self._response.get("usage") or {})
        items = self._all_items(self._response.get("output") or [])
        parts = [part for item in items if item.get("type") == "message" for part in item["content"] or ()]
        if not self._draft.tags.written:
            self._draft.say("".join(part.get("text") or part.get("refusal") or "" for part in parts))
        stop = _stop(self._response, parts, self._draft)
        calls = []
        for item in items:
            if item.get("type") == "function_call":
                cut = item.get("status") == "incomplete" or (stop == "length" and item is items[-1])
                call = parse_call(item.get("call_id"), item.get("name"), item.get("arguments") or "", cut=cut)
                calls.append(call)
        while items and items[-1].get("type") == "reasoning":
            items.pop()  # It is refused without the item that would have followed.
        return self._draft.finish(stop, calls, items)

    def _all_items(self, output: list[Json]) -> list[Json]:
        """The finished items, then the calls that were only begun."""
        if not self._items and output:
            return output
        final = {item.get("call_id"): item for item in output}
        cut = {"arguments": "", "status": "incomplete"}
        return [*self._items, *(final.get(key, item | cut) for key, item in self._open_calls.items())]


def _stop(response: Json, parts: list[Json], draft: Draft) -> Stop:
    if any(part.get("type") == "refusal" for part in parts):
        return "refusal"
    if (reason := (response.get("incomplete_details") or {}).get("reason")) == "content_filter":
        return draft.stop_for(reason)
    return "length" if response.get("status") == "incomplete" else "end"


def _usage(usage: Json) -> Usage:
    details = usage.get("input_tokens_details") or {}
    return Usage(
        usage.get("input_tokens") or 0,
        usage.get("output_tokens") or 0,
        details.get("cached_tokens") or 0,
        details.get("cache_write_tokens") or 0,
    )


def _tool(tool: ToolSpec) -> Json:
    # Strict mode would make every optional parameter required.
    declared = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", **declared, "strict": False}


def _encode(messages: Sequence[Message], info: ModelInfo) -> Iterator[Json]:
    for message in messages:
        if message.role == "user":
            yield {"role": "user", "content": _user_content(message, info)}
        elif message.role == "assistant":
            yield from _assistant(message)
        else:
            yield {"type": "function_call_output", "call_id": message.call_id, "output": message.text}


def _user_content(message: UserMessage, info: ModelInfo) -> str | list[Json]:
    if not (info.images and message.images):
        return message.content
    images = [{"type": "input_image", "image_url": data_url(image)} for image in message.images]
    return [{"type": "input_text", "text": message.content}, *images]


def _assistant(reply: AssistantMessage) -> Iterator[Json]:
    if reply.replay:
        calls = iter(reply.calls)
        for item in reply.replay.payload:
            if item.get("type") == "function_call":
                call = next(calls)
                item = {
                    **item,
                    "call_id": call.id,
                    "name": call.name,
                    **({"arguments": "{}"} if call.problem else {}),
                }
            yield item
        return
    if reply.text or not reply.calls:
        yield {"role": "assistant", "content": reply.text or NOTHING}
    for call in reply.calls:
        arguments = json.dumps(call.arguments, ensure_ascii=False)
        yield {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": arguments}
