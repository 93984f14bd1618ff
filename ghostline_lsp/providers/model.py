"""One model at one service: what it can do, and a single attempt at an answer."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import Activity, Emit, Event, Notice
from ghostline_lsp.messages import AssistantMessage, Request
from ghostline_lsp.providers.base import Abilities, Endpoint, ModelInfo, Provider
from ghostline_lsp.providers.failures import ServiceError, Unavailable, explain
from ghostline_lsp.providers.keys import load_key
from ghostline_lsp.providers.prices import Listing, find_listing
from ghostline_lsp.providers.routing import OLLAMA_PORT
from ghostline_lsp.providers.text_protocol.calls import with_written_calls
from ghostline_lsp.providers.text_protocol.tools import as_text, from_text

DEFAULT_MODELS = {"anthropic": "claude-sonnet-5-6", "openai": "gpt-6.2-sol"}
LOCAL_WINDOW = 32_768
"""Ollama takes memory for the whole window, so a model's ceiling is no good default."""
ASSUMED_WINDOW = 128_000
ASSUMED_OUTPUT = 16_000
SLOW_SECONDS = 2.0

NO_MODEL = (
    "No model is set up. Set ANTHROPIC_API_KEY or OPENAI_API_KEY where the editor starts, start Ollama "
    "(`ollama serve`), or set `baseUrl` and `model`."
)
CUTS_SILENTLY = (
    "This server looks like Ollama, whose compatible APIs cut a long prompt in silence, often to 4,096 "
    'tokens, since `num_ctx` cannot be sent there. Set `provider` to "ollama".'
)

log = logging.getLogger(__name__)


class Model:
    def __init__(self, endpoint: Endpoint, provider: Provider, name: str, listing: Listing | None) -> None:
        self.endpoint = endpoint
        self.provider = provider
        self.is_local = endpoint.provider == "ollama"
        self._name = name
        self._listing = listing
        self._abilities: Abilities | None = None
        self._warned = False
        self.info = self._info(Abilities())

    @classmethod
    async def open(cls, endpoint: Endpoint) -> "Model":
        provider = await connect(endpoint)
        try:
            name = endpoint.profile.model or await _default_model(endpoint, provider)
            return cls(endpoint, provider, name, await asyncio.to_thread(find_listing, endpoint, name))
        except BaseException:
            await provider.aclose()
            raise

    async def look_up(self) -> None:
        """Ask the service about the model, until it has once been there to ask."""
        if self._abilities:
            return
        try:
            with unreadable_as_error():
                self._abilities = await self.provider.describe(self._name)
        except ServiceError as error:
            log.info("Could not look up %s: %s", self._name, error)
            if error.kind == "unreachable":
                return
            self._abilities = Abilities()
        self.info = self._info(self._abilities)

    async def attempt(self, request: Request, emit: Emit) -> AssistantMessage:
        info = self.info
        with unreadable_as_error(), self._showing_a_wait(emit) as emit:
            if info.tools:
                reply = with_written_calls(await self.provider.respond(request, info, emit), request.tools)
            else:
                reply = from_text(await self.provider.respond(as_text(request), info, emit), request.tools)
        self._abilities = self._abilities or Abilities()
        if not self._warned and self._cuts_silently(request, reply):
            self._warned = True
            emit(Notice(CUTS_SILENTLY, "warning"))
        return replace(reply, usage=self._listing.priced(reply.usage)) if self._listing else reply

    def _info(self, abilities: Abilities) -> ModelInfo:
        endpoint, profile = self.endpoint, self.endpoint.profile
        if self.is_local:
            wanted = profile.context_tokens or abilities.usual_context_tokens or LOCAL_WINDOW
            window = min(wanted, abilities.context_tokens or wanted)
        else:
            listed = self._listing.model.context_window if self._listing else None
            window = profile.context_tokens or abilities.context_tokens or listed or ASSUMED_WINDOW
        return ModelInfo(
            endpoint.provider,
            self._name,
            service=f"{endpoint.wire} {endpoint.host} {self._name}",
            context_tokens=window,
            output_tokens=profile.output_tokens
            or min(abilities.output_tokens or ASSUMED_OUTPUT, window // 4 or 1),
            tools=abilities.tools if profile.tool_calling is None else profile.tool_calling,
            images=abilities.images if profile.vision is None else profile.vision,
            thinks=abilities.thinks,
        )

    def _cuts_silently(self, request: Request, reply: AssistantMessage) -> bool:
        if self.is_local:
            return False
        if self.endpoint.host.endswith(f":{OLLAMA_PORT}") or (
            self._abilities and self._abilities.cuts_silently
        ):
            return True
        if (counted := reply.usage.input_tokens) not in (2048, 4095, 4096):
            return False
        sent = sum(len(each.content if each.role == "user" else each.text) for each in request.messages)
        return sent > 6 * counted

    @contextmanager
    def _showing_a_wait(self, emit: Emit) -> Iterator[Emit]:
        """Until the first word arrives, say for how long the model has been silent."""
        loop = asyncio.get_running_loop()
        timer: asyncio.TimerHandle
        waiting = f"Waiting for {self._name}{' to load and read the prompt' if self.is_local else ''}"

        def tick(seconds: float) -> None:
            nonlocal timer
            emit(Activity(f"{waiting} ({seconds:.0f} s)"))
            timer = loop.call_later(SLOW_SECONDS, tick, seconds + SLOW_SECONDS)

        def emit_and_stop_ticking(event: Event) -> None:
            timer.cancel()
            emit(event)

        timer = loop.call_later(SLOW_SECONDS, tick, SLOW_SECONDS)
        try:
            yield emit_and_stop_ticking
        finally:
            timer.cancel()


async def connect(endpoint: Endpoint) -> Provider:
    try:
        key = await load_key(endpoint)
    except GhostlineError as error:
        raise Unavailable(str(error)) from None
    return await asyncio.to_thread(_make_provider, endpoint, key)


@contextmanager
def unreadable_as_error() -> Iterator[None]:
    """A server may send anything at all, and that is its failure, not a crash of ours."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        log.debug("Could not read a service's answer", exc_info=True)
        raise ServiceError("its answer was not in the format of this API") from error


def _make_provider(endpoint: Endpoint, key: str | None) -> Provider:
    """Blocking: an SDK takes up to two seconds to import."""
    match endpoint.wire:
        case "anthropic":
            from ghostline_lsp.providers.wires.anthropic import AnthropicProvider

            return AnthropicProvider(endpoint, key)
        case "responses":
            from ghostline_lsp.providers.wires.responses import ResponsesProvider

            return ResponsesProvider(endpoint, key)
        case "chat":
            from ghostline_lsp.providers.wires.chat import ChatProvider

            return ChatProvider(endpoint, key)
        case "ollama":
            from ghostline_lsp.providers.wires.ollama import OllamaProvider

            return OllamaProvider(endpoint, key)


async def _default_model(endpoint: Endpoint, provider: Provider) -> str:
    profile = endpoint.profile
    if endpoint.vendor and endpoint.provider in DEFAULT_MODELS:
        return DEFAULT_MODELS[endpoint.provider]
    try:
        with unreadable_as_error():
            names = await provider.models()
    except ServiceError as error:
        if not (profile.provider or profile.base_url):
            raise Unavailable(NO_MODEL) from None
        if error.kind == "unreachable" or not profile.base_url:
            raise explain(error, endpoint, "none") from None
        return DEFAULT_MODELS["anthropic"] if endpoint.provider == "anthropic" else "default"
    if names:
        return names[0]
    remedy = "Install one, as with `ollama pull qwen3`" if endpoint.provider == "ollama" else "Set `model`"
    raise Unavailable(f"{endpoint.provider} at {endpoint.host} has no model. {remedy}.")
