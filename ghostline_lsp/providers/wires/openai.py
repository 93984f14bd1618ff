"""What OpenAI's two wire formats share: the SDK's client, its errors and the list of models.

Requests go through the client's own `post`, as bytes. The typed methods would walk the whole history in
every round, and their helpers garble what compatible servers send.
"""

import re
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, cast

import openai

from ghostline_lsp.messages import Image
from ghostline_lsp.providers.base import LOOKUP_SECONDS, Abilities, Endpoint
from ghostline_lsp.providers.failures import from_body, from_cloud, from_transport, raise_unless_streamed
from ghostline_lsp.providers.network import is_local
from ghostline_lsp.providers.wires.llama_cpp import with_props
from ghostline_lsp.providers.wires.openai_client import make_client
from ghostline_lsp.providers.wires.transcript import Json

_WINDOW_FIELDS = ("n_ctx", "max_model_len", "context_length", "context_window", "max_context_length")
_NOT_FOR_CHAT = re.compile(r"embed|whisper|\btts\b|dall-e|moderation|realtime|transcribe|gpt-image|gpt-audio")
_OPTIONS: openai.RequestOptions = {"security": {"bearer_auth": True}}


class _Stream(openai.AsyncStream[object]):
    """Notes `[DONE]`, which the SDK swallows. It is all that some servers send to mark the end."""

    done = False

    async def _iter_events(self) -> AsyncIterator[Any]:
        async for event in super()._iter_events():
            self.done = event.data.startswith("[DONE]")
            if event.data:
                yield event


class OpenAiService:
    def __init__(self, endpoint: Endpoint, key: str | None) -> None:
        self.endpoint = endpoint
        self._client = make_client(endpoint, key)

    async def models(self) -> list[str]:
        listed = sorted(await self._listed(), key=lambda entry: -(entry.get("created") or 0))
        return [entry["id"] for entry in listed if not _NOT_FOR_CHAT.search(entry["id"])]

    async def describe(self, model: str) -> Abilities:
        if self.endpoint.is_cloud:  # Its list, where it has one, gives no limits.
            return Abilities()
        listed = await self._listed()
        # A server with one model answers to any name.
        entries = [entry for entry in listed if entry["id"] == model or len(listed) == 1]
        facts = {**entries[0], **(entries[0].get("meta") or {})} if entries else {}
        window = next((facts[name] for name in _WINDOW_FIELDS if isinstance(facts.get(name), int)), None)
        owner = facts.get("owned_by")
        abilities = Abilities(window, cuts_silently=owner in ("library", "ollama"))
        if owner == "llamacpp" or (not owner and is_local(self.endpoint.url)):
            return await with_props(abilities, self.endpoint, self._get)
        return abilities

    async def stream(self, path: str, body: bytes, take: Callable[[Json], None]) -> bool:
        """Hand each event to `take`, and return whether the stream was closed with `[DONE]`."""
        with _as_service_errors():
            stream = await self._client.post(
                path, cast_to=object, content=body, options=_OPTIONS, stream=True, stream_cls=_Stream
            )
            async with stream:
                await raise_unless_streamed(stream.response)
                async for event in stream:
                    take(cast(Json, event))
        return stream.done

    async def embed(self, texts: Sequence[str], model: str) -> list[list[float]]:
        body = {"model": model, "input": list(texts), "encoding_format": "float"}
        return [entry["embedding"] for entry in (await self.post("/embeddings", body))["data"]]

    async def post(self, url: str, body: Json) -> Any:
        with _as_service_errors():
            return await self._client.post(url, cast_to=object, body=body, options=_OPTIONS)

    async def aclose(self) -> None:
        await self._client.close()

    async def _listed(self) -> list[Json]:
        answer = await self._get("/models")
        entries = answer if isinstance(answer, list) else answer["data"]  # Together sends a bare list.
        return [entry for entry in entries or () if entry.get("id")]

    async def _get(self, path: str) -> Any:
        with _as_service_errors():
            return await self._client.get(
                path, cast_to=object, options={**_OPTIONS, "timeout": LOOKUP_SECONDS}
            )


def data_url(image: Image) -> str:
    return f"data:{image.media_type};base64,{image.base64}"


@contextmanager
def _as_service_errors() -> Iterator[None]:
    try:
        yield
    except openai.APIStatusError as error:
        raise from_body(error.body, error.status_code, error.response.headers) from None
    except openai.APIConnectionError as error:
        raise from_transport(error.__cause__ or error) from None
    except openai.APIError as error:
        raise from_body(error.body or error.message) from None
    except Exception as error:
        raise from_cloud(error) or error from None
