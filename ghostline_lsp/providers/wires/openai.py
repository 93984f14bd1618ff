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
from ghostline_lsp.providers.base import CONNECT_SECONDS, LOOKUP_SECONDS, NO_KEY, Abilities, Endpoint
from ghostline_lsp.providers.failures import from_body, from_transport
from ghostline_lsp.providers.keys import custom_header_names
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
        private = ["OpenAI-Organization", "OpenAI-Project", *custom_header_names("OPENAI_CUSTOM_HEADERS")]
        headers: dict[str, Any] = {} if endpoint.vendor else dict.fromkeys(private, openai.omit)
        self._client = openai.AsyncOpenAI(
            api_key=key or NO_KEY,
            base_url=endpoint.url,
            default_headers=headers,
            max_retries=0,
            timeout=openai.Timeout(endpoint.timeout, connect=CONNECT_SECONDS),
        )

    async def models(self) -> list[str]:
        listed = sorted(await self._listed(), key=lambda entry: -(entry.get("created") or 0))
        return [entry["id"] for entry in listed if not _NOT_FOR_CHAT.search(entry["id"])]

    async def describe(self, model: str) -> Abilities:
        listed = await self._listed()
        # A server with one model answers to any name.
        entries = [entry for entry in listed if entry["id"] == model or len(listed) == 1]
        facts = {**entries[0], **(entries[0].get("meta") or {})} if entries else {}
        window = next((facts[name] for name in _WINDOW_FIELDS if isinstance(facts.get(name), int)), None)
        return Abilities(window, cuts_silently=facts.get("owned_by") in ("library", "ollama"))

    async def stream(self, path: str, body: bytes, take: Callable[[Json], None]) -> bool:
        """Hand each event to `take`, and return whether the stream was closed with `[DONE]`."""
        with _as_service_errors():
            stream = await self._client.post(
                path, cast_to=object, content=body, options=_OPTIONS, stream=True, stream_cls=_Stream
            )
            async with stream:
                async for event in stream:
                    take(cast(Json, event))
        return stream.done

    async def embed(self, texts: Sequence[str], model: str) -> list[list[float]]:
        body = {"model": model, "input": list(texts), "encoding_format": "float"}
        with _as_service_errors():
            answer: Any = await self._client.post("/embeddings", cast_to=object, body=body, options=_OPTIONS)
        return [entry["embedding"] for entry in answer["data"]]

    async def aclose(self) -> None:
        await self._client.close()

    async def _listed(self) -> list[Json]:
        with _as_service_errors():
            options: openai.RequestOptions = {**_OPTIONS, "timeout": LOOKUP_SECONDS}
            answer: Any = await self._client.get("/models", cast_to=object, options=options)
        return [entry for entry in answer["data"] or () if entry.get("id")]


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
