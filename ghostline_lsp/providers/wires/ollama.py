"""Ollama's native API, the only one of its APIs on which the context window can be set."""

import asyncio
import re
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import aclosing, contextmanager
from contextvars import ContextVar
from typing import Any, cast

import httpx
import ollama
import socksio

from ghostline_lsp.messages import AssistantMessage, Message, Request, ToolCall, Usage
from ghostline_lsp.providers.base import CONNECT_SECONDS, LOOKUP_SECONDS, Abilities, Endpoint, ModelInfo
from ghostline_lsp.providers.failures import (
    ServiceError,
    ended_early,
    from_body,
    from_transport,
    raise_unless_streamed,
)
from ghostline_lsp.providers.keys import headers_for
from ghostline_lsp.providers.network import client_options
from ghostline_lsp.providers.progress import Progress
from ghostline_lsp.providers.wires.draft import Draft, new_call_id
from ghostline_lsp.providers.wires.transcript import NOTHING, Json, Transcripts, function_tool

_chat_body: ContextVar[bytes] = ContextVar("chat_body")
_NO_AUTHORIZATION = "none"
"""Holds the header's place. Without one, the SDK sends OLLAMA_API_KEY to any host."""


async def _prepare(request: httpx.Request) -> None:
    """Sends our body for a chat, since the SDK's has no `truncate` and strips the tools' schemas."""
    if request.headers.get("authorization") == _NO_AUTHORIZATION:
        del request.headers["authorization"]
    if request.url.path.endswith("/api/chat"):
        body = _chat_body.get()
        request.stream = httpx.ByteStream(body)
        request.headers["content-length"] = str(len(body))
    elif request.url.path.endswith(("/api/show", "/api/tags")):
        request.extensions["timeout"] = httpx.Timeout(LOOKUP_SECONDS, connect=CONNECT_SECONDS).as_dict()


async def _raise_for_status(response: httpx.Response) -> None:
    """Before the SDK does, since its error has no `Retry-After`."""
    if not response.is_success:
        await response.aread()
        try:
            problem = response.json()
        except ValueError:
            problem = response.text
        raise from_body(problem, response.status_code, response.headers)
    if response.request.url.path.endswith("/api/chat"):
        await raise_unless_streamed(response)


class OllamaProvider:
    def __init__(self, endpoint: Endpoint, key: str | None) -> None:
        self._profile = endpoint.profile
        self._transcripts = Transcripts("messages", _encode, endpoint.profile.extra_body)
        self._client = ollama.AsyncClient(
            endpoint.root.removesuffix("/v1"),
            event_hooks={"request": [_prepare], "response": [_raise_for_status]},
            follow_redirects=False,
            headers={"authorization": f"Bearer {key}" if key else _NO_AUTHORIZATION, **headers_for(endpoint)},
            params=endpoint.query,
            timeout=httpx.Timeout(endpoint.timeout, connect=CONNECT_SECONDS),
            **client_options(httpx, endpoint.url),
        )

    async def models(self) -> list[str]:
        """Those that can call tools first; otherwise in Ollama's order, the newest first."""
        with _as_service_errors():
            names = [entry.model for entry in (await self._client.list()).models if entry.model]
        able = dict(zip(names, await asyncio.gather(*map(self._capabilities, names)), strict=True))
        chatting = [name for name in names if "completion" in able[name] or "embedding" not in able[name]]
        return sorted(chatting, key=lambda name: "tools" not in able[name])

    async def describe(self, model: str) -> Abilities:
        with _as_service_errors():
            shown = await self._client.show(model)
        facts = shown.modelinfo or {}
        ceiling = next((size for name, size in facts.items() if name.endswith(".context_length")), None)
        chosen = re.search(r"^num_ctx\s+(\d+)", shown.parameters or "", re.MULTILINE)
        able = shown.capabilities or ["tools"]  # An old server does not say.
        return Abilities(
            ceiling,
            usual_context_tokens=int(chosen[1]) if chosen else None,
            tools="tools" in able,
            images="vision" in able,
            thinks="thinking" in able,
        )

    async def respond(self, request: Request, info: ModelInfo, progress: Progress) -> AssistantMessage:
        system = [{"role": "system", "content": request.system}] if request.system else []
        token = _chat_body.set(self._transcripts.body(request, info, self._fields(request, info), system))
        try:
            with _as_service_errors():
                stream = await self._client.chat(info.model, stream=True)
                async with aclosing(cast(AsyncGenerator[ollama.ChatResponse], stream)) as parts:
                    return await _read(parts, Draft(info, progress))
        finally:
            _chat_body.reset(token)

    async def embed(self, texts: Sequence[str], model: str) -> list[list[float]]:
        with _as_service_errors():
            return [list(vector) for vector in (await self._client.embed(model, texts)).embeddings]

    async def generate(self, **fields: Any) -> ollama.GenerateResponse:
        with _as_service_errors():
            return cast(ollama.GenerateResponse, await self._client.generate(**fields))

    async def aclose(self) -> None:
        await self._client.close()  # type: ignore[no-untyped-call]

    async def _capabilities(self, model: str) -> list[str]:
        try:
            with _as_service_errors():
                return (await self._client.show(model)).capabilities or []
        except (ServiceError, ValueError):
            return []

    def _fields(self, request: Request, info: ModelInfo) -> Json:
        profile = self._profile
        options = {
            "num_ctx": info.context_tokens,
            "num_predict": info.output_limit,
            "temperature": profile.temperature,
        }
        return {
            "model": info.model,
            "stream": True,
            # Without these two, the oldest messages are dropped in silence when the window is full.
            "truncate": False,
            "shift": False,
            "think": self._think(info),
            "options": {name: value for name, value in options.items() if value is not None},
            "tools": [function_tool(tool) for tool in request.tools] or None,
        }

    def _think(self, info: ModelInfo) -> bool | str | None:
        effort = self._profile.reasoning_effort
        if not (effort and info.thinks) or "no_thinking" in info.quirks:
            return None
        if effort == "none":
            return False
        return {"minimal": "low", "xhigh": "high", "max": "high"}.get(effort, effort)


async def _read(parts: AsyncGenerator[ollama.ChatResponse], draft: Draft) -> AssistantMessage:
    calls, last = [], None
    async for part in parts:
        draft.think(part.message.thinking)
        draft.say(part.message.content)
        for call in part.message.tool_calls or ():
            calls.append(ToolCall(new_call_id(), call.function.name, dict(call.function.arguments)))
            draft.progress.mark()
        last = part if part.done else last
    if last is None:
        raise ended_early()
    draft.usage = Usage(last.prompt_eval_count or 0, last.eval_count or 0)
    replay = {"thinking": draft.thinking} if draft.thinking else None
    return draft.finish(draft.stop_for(last.done_reason or ""), calls, replay)


def _encode(messages: Sequence[Message], info: ModelInfo) -> Iterator[Json]:
    for message in messages:
        if message.role == "user":
            images = [image.base64 for image in message.images if info.images]
            yield {"role": "user", "content": message.content, **({"images": images} if images else {})}
        elif message.role == "assistant":
            yield _assistant(message)
        else:
            names = {"tool_name": message.name, "tool_call_id": message.call_id}
            yield {"role": "tool", "content": message.text, **names}


def _assistant(reply: AssistantMessage) -> Json:
    calls = [
        {"id": call.id, "function": {"name": call.name, "arguments": call.arguments}} for call in reply.calls
    ]
    return {
        "role": "assistant",
        "content": reply.text or ("" if calls else NOTHING),
        **({"tool_calls": calls} if calls else {}),
        **(reply.replay.payload if reply.replay else {}),
    }


@contextmanager
def _as_service_errors() -> Iterator[None]:
    try:
        yield
    except ollama.ResponseError as error:
        raise from_body(error.error, error.status_code if error.status_code > 0 else None) from None
    except (httpx.HTTPError, ConnectionError, socksio.ProtocolError) as error:
        raise from_transport(error) from None
