"""Chat Completions, as the many compatible servers speak it."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ghostline_lsp.messages import AssistantMessage, Message, Request, Usage, UserMessage
from ghostline_lsp.providers.base import Endpoint, ModelInfo
from ghostline_lsp.providers.failures import ended_early, from_body
from ghostline_lsp.providers.progress import Progress
from ghostline_lsp.providers.wires.draft import Draft, parse_call
from ghostline_lsp.providers.wires.openai import OpenAiService, data_url
from ghostline_lsp.providers.wires.transcript import NOTHING, Json, Transcripts, function_tool

_REASONING = ("reasoning_content", "reasoning")
_NULLS = ("null", "None", "undefined")
"""What some servers write as a string where a later fragment has no name or id."""
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}
"""What Gemini asks for on a call that it did not make itself."""


class ChatProvider(OpenAiService):
    def __init__(self, endpoint: Endpoint, key: str | None) -> None:
        super().__init__(endpoint, key)
        self._transcripts = Transcripts("messages", _encode, endpoint.profile.extra_body)

    async def respond(self, request: Request, info: ModelInfo, progress: Progress) -> AssistantMessage:
        profile, quirks = self.endpoint.profile, info.quirks
        fields: Json = {
            "model": info.model,
            "stream": True,
            "stream_options": None if "no_usage_option" in quirks else {"include_usage": True},
            "max_completion_tokens" if "completion_tokens" in quirks else "max_tokens": info.output_limit,
            "temperature": None if "no_temperature" in quirks else profile.temperature,
            "reasoning_effort": None if "no_effort" in quirks else profile.reasoning_effort,
            "tools": [function_tool(tool) for tool in request.tools] or None,
        }
        if "cache_on_request" in quirks and "no_prompt_cache" not in quirks:
            fields["cache_control"] = {"type": "ephemeral"}
        system = [{"role": "system", "content": request.system}] if request.system else []
        reader = _Reader(Draft(info, progress))
        body = self._transcripts.body(request, info, fields, system)
        return reader.finish(await self.stream("/chat/completions", body, reader.take))


@dataclass
class _Call:
    index: int | None
    id: str = ""
    name: str = ""
    arguments: str = ""
    extra: Any = None

    def is_followed_by(self, call_id: str, name: str, arguments: str) -> bool:
        """Whether a fragment under the same index, or under none, starts another call."""
        if not name or not self.name:
            return False
        if name != self.name:
            return self.index is None or bool(self.arguments) or call_id not in ("", self.id)
        if call_id and self.id and call_id != self.id:
            return not self.arguments or self.is_whole()
        if arguments:
            return arguments.lstrip().startswith("{") and self.is_whole()
        return self.index is None and not call_id and self.is_whole()

    def is_whole(self) -> bool:
        return self.arguments.rstrip().endswith("}") and not parse_call("", "", self.arguments).problem


class _Reader:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._calls: list[_Call] = []
        self._echoed: Json = {}
        self._reason = ""
        self._refused = False

    def take(self, chunk: Json) -> None:
        if usage := chunk.get("usage") or (chunk.get("x_groq") or {}).get("usage"):
            self._draft.usage = _usage(usage)
        for choice in (chunk.get("choices") or ())[:1]:
            if choice.get("error"):
                raise from_body(choice)
            self._reason = self._reason or choice.get("finish_reason") or ""
            self._take_delta(choice.get("delta") or {})

    def finish(self, done: bool) -> AssistantMessage:
        if not (self._reason or done):
            raise ended_early()
        stop = "refusal" if self._refused else self._draft.stop_for(self._reason)
        if "reasoning_details" in self._echoed:  # They hold the same text, with its signature.
            self._echoed.pop("reasoning", None)
        if self._draft.tags.found:
            self._echoed["content"] = self._draft.tags.written
        calls = [
            parse_call(call.id, call.name, call.arguments, cut=stop == "length" and call is self._calls[-1])
            for call in self._calls
        ]
        replay = {"message": self._echoed, "calls": [call.extra for call in self._calls]}
        return self._draft.finish(stop, calls, replay if calls or self._echoed else None)

    def _take_delta(self, delta: Json) -> None:
        self._draft.think(delta.get("reasoning_content") or delta.get("reasoning"))
        self._take_content(delta.get("content"))
        if refusal := delta.get("refusal"):
            self._refused = True
            self._draft.say(refusal)
        for field in _REASONING:
            if isinstance(reasoning := delta.get(field), str) and (reasoning or field == "reasoning_content"):
                self._echoed[field] = self._echoed.get(field, "") + reasoning
        if extra := delta.get("extra_content"):
            self._echoed["extra_content"] = extra
        for detail in delta.get("reasoning_details") or ():
            _merge_detail(self._echoed.setdefault("reasoning_details", []), detail)
            self._draft.progress.mark()
        for fragment in delta.get("tool_calls") or ():
            self._take_call(fragment)

    def _take_content(self, content: str | list[Json] | None) -> None:
        if not isinstance(content, list):
            self._draft.say(content)
            return
        for part in content:
            self._draft.say(part.get("text"))
            thinking = part.get("thinking") or ""
            self._draft.think(
                thinking if isinstance(thinking, str) else "".join(bit.get("text", "") for bit in thinking)
            )

    def _take_call(self, fragment: Json) -> None:
        function = fragment.get("function") or {}
        index, call_id, name = fragment.get("index"), fragment.get("id") or "", function.get("name") or ""
        call_id, name = ("" if each in _NULLS else each for each in (call_id, name))
        arguments = function.get("arguments") or ""
        arguments = arguments if isinstance(arguments, str) else json.dumps(arguments)
        candidates = [call for call in self._calls if index is None or call.index == index]
        same_id = [call for call in candidates if call_id and call.id == call_id]
        call = next(reversed(same_id or candidates), None)
        if call is None or call.is_followed_by(call_id, name, arguments):
            if not (call_id or name or arguments):
                return
            self._calls.append(call := _Call(index))
        if arguments or name not in ("", call.name):
            self._draft.progress.mark()
        call.id = call.id or call_id
        call.name += "" if name == call.name else name  # It may come in pieces, or with every fragment.
        call.extra = fragment.get("extra_content") or call.extra
        # Some servers open with `{}` as a placeholder, and some close with it.
        if call.arguments == "{}" and arguments.strip():
            call.arguments = arguments
        elif not (arguments == "{}" and call.is_whole()):
            call.arguments += arguments


def _merge_detail(details: list[Json], fragment: Json) -> None:
    """OpenRouter streams a reasoning block's text in fragments, and its signature in one more."""
    last = details[-1] if details else {}
    if not last or "data" in fragment or any(last.get(key) != fragment.get(key) for key in ("type", "index")):
        details.append(dict(fragment))
        return
    for key, value in fragment.items():
        if value:
            last[key] = (last.get(key) or "") + value if key in ("text", "summary") else value


def _usage(usage: Json) -> Usage:
    details = usage.get("prompt_tokens_details") or {}
    prompt = usage.get("prompt_tokens") or 0
    # Gemini and xAI bill reasoning as output, and count it only in the total.
    beyond_the_prompt = (usage.get("total_tokens") or 0) - prompt if prompt else 0
    return Usage(
        prompt,
        max(usage.get("completion_tokens") or 0, beyond_the_prompt),
        details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens") or 0,
        details.get("cache_write_tokens") or 0,
    )


def _encode(messages: Sequence[Message], info: ModelInfo) -> Iterator[Json]:
    previous = "assistant"
    for message in messages:
        if message.role == "user":
            if previous != "assistant" and "alternating_roles" in info.quirks:
                yield {"role": "assistant", "content": NOTHING}
            yield {"role": "user", "content": _user_content(message, info)}
        elif message.role == "assistant":
            yield _assistant(message, info)
        else:
            yield {"role": "tool", "tool_call_id": message.call_id, "content": message.text}
        previous = message.role


def _user_content(message: UserMessage, info: ModelInfo) -> str | list[Json]:
    if not (info.images and message.images):
        return message.content
    images = [{"type": "image_url", "image_url": {"url": data_url(image)}} for image in message.images]
    return [{"type": "text", "text": message.content}, *images]


def _assistant(reply: AssistantMessage, info: ModelInfo) -> Json:
    replay: Json = (
        reply.replay.payload if reply.replay else {"message": {}, "calls": [None] * len(reply.calls)}
    )
    encoded: Json = {"role": "assistant", "content": reply.text or ("" if reply.calls else NOTHING)}
    if "reasoning_required" in info.quirks:
        encoded["reasoning_content"] = ""
    for call, extra in zip(reply.calls, replay["calls"], strict=True):
        function = {"name": call.name, "arguments": json.dumps(call.arguments, ensure_ascii=False)}
        entry = {"id": call.id, "type": "function", "function": function}
        if extra or ("signature_required" in info.quirks and not any(replay["calls"])):
            entry["extra_content"] = extra or _UNSIGNED
        encoded.setdefault("tool_calls", []).append(entry)
    return {**encoded, **replay["message"]}
