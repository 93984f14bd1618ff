"""Request bodies, made so that a round encodes only what the history has gained."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ghostline_lsp.messages import AssistantMessage, Message, Request, ToolMessage, ToolSpec
from ghostline_lsp.providers.base import ModelInfo

MAX_CONVERSATIONS = 32
NOTHING = "(no reply)"
"""Stands for an empty reply, which several services refuse to be sent."""

Json = dict[str, Any]
Encoder = Callable[[Sequence[Message], ModelInfo], Iterable[Json]]
"""Turns whole turns into a wire's messages. A reply comes with its results, and with no foreign replay."""

_PORTABLE_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")
_NOT_IN_A_NAME = re.compile(r"[^A-Za-z0-9_-]")
_SHORT_ID = re.compile(r"[A-Za-z0-9]{9}")


@dataclass
class _Settled:
    """The messages before the latest reply, which no later message can alter."""

    messages: tuple[Message, ...] = ()
    encoded: bytearray = field(default_factory=bytearray)
    call_ids: set[str] = field(default_factory=set)
    head: bytes = b""
    """All that comes before the messages, with the tools."""
    head_of: object = None


class Transcripts:
    def __init__(self, key: str, encoder: Encoder, extra: Json | None = None) -> None:
        """`extra` has the user's own fields for every body."""
        self._extra = extra or {}
        self._key = key
        self._encoder = encoder
        self._conversations: dict[tuple[str, str, ModelInfo], _Settled] = {}

    def body(self, request: Request, info: ModelInfo, fields: Json, opening: Sequence[Json] = ()) -> bytes:
        """A JSON object of the `fields` that are not None, and of `opening` and the messages as a list."""
        settled = self._settled(request, info)
        messages, start = request.messages, len(settled.messages)
        replies = (i for i in range(len(messages) - 1, start, -1) if messages[i].role == "assistant")
        cut = next(replies, start)
        call_ids: set[str] = set()
        settled.encoded += self._encode(messages[start:cut], info, settled.call_ids, call_ids)
        settled.call_ids |= call_ids
        settled.messages = messages[:cut]
        latest = self._encode(messages[cut:], info, settled.call_ids, set())
        if settled.head_of != (fields, opening):
            given = _dump(_merged(fields, self._extra))
            settled.head = b"".join((given[:-1], f',"{self._key}":['.encode(), _dump_each(opening)))
            settled.head_of = (fields, opening)
        return b"".join((settled.head, settled.encoded, latest[:-1], b"]}"))

    def _settled(self, request: Request, info: ModelInfo) -> _Settled:
        key = (request.session_id, request.system, info)
        settled = self._conversations.pop(key, None) or _Settled()
        count = len(settled.messages)
        following = request.messages[count : count + 1]
        if request.messages[:count] != settled.messages or [m.role for m in following] != ["assistant"]:
            settled = _Settled()
        self._conversations[key] = settled
        if len(self._conversations) > MAX_CONVERSATIONS:
            del self._conversations[next(iter(self._conversations))]
        return settled

    def _encode(self, turns: Sequence[Message], info: ModelInfo, taken: set[str], used: set[str]) -> bytes:
        fitted: list[Message] = []
        renamed: dict[str, str] = {}
        for message in turns:
            if isinstance(message, AssistantMessage):
                message, renamed = _fit(message, info, taken, used)
            elif isinstance(message, ToolMessage) and message.call_id in renamed:
                message = replace(message, call_id=renamed[message.call_id])
            fitted.append(message)
        return _dump_each(self._encoder(fitted, info))


def function_tool(tool: ToolSpec) -> Json:
    """A tool as Chat Completions and Ollama both declare it."""
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": function}


def portable_name(name: str) -> str:
    """A model may call a tool by any name at all, and services refuse to be sent most of them."""
    return _NOT_IN_A_NAME.sub("_", name)[:64]


def _merged(fields: Json, extra: Json) -> Json:
    merged = dict(fields)
    for name, value in extra.items():
        both_tables = isinstance(value, dict) and isinstance(merged.get(name), dict)
        merged[name] = _merged(merged[name], value) if both_tables else value
    return {name: value for name, value in merged.items() if value is not None}


def _fit(
    reply: AssistantMessage, info: ModelInfo, taken: set[str], used: set[str]
) -> tuple[AssistantMessage, dict[str, str]]:
    """The reply as this service can take it, and the call ids that had to change for that."""
    if reply.replay and (reply.replay.service != info.service or "no_replay" in info.quirks):
        reply = replace(reply, replay=None)
    pattern = _SHORT_ID if "short_ids" in info.quirks else _PORTABLE_ID
    renamed = {}
    for call in reply.calls:
        call_id = call.id
        while not reply.replay and (call_id in taken or call_id in used or not pattern.fullmatch(call_id)):
            seed = f"{call_id} {len(taken) + len(used)}".encode(errors="replace")
            renamed[call.id] = call_id = hashlib.sha256(seed).hexdigest()[:9]
        if call_id not in taken:
            used.add(call_id)
    if renamed or any(call.name != portable_name(call.name) for call in reply.calls):
        calls = tuple(replace(c, id=renamed.get(c.id, c.id), name=portable_name(c.name)) for c in reply.calls)
        reply = replace(reply, calls=calls)
    return reply, renamed


def _dump(value: Json) -> bytes:
    # Half a surrogate pair, as in an undecodable file name, would make the whole request invalid.
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def _dump_each(values: Iterable[Json]) -> bytes:
    return b"".join(_dump(value) + b"," for value in values)
