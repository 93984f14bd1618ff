"""One model at one service: what it can do, and a single attempt at an answer."""

import asyncio
import logging
import time
from dataclasses import replace

from ghostline_lsp.events import Emit, Notice
from ghostline_lsp.messages import AssistantMessage, Request
from ghostline_lsp.providers.base import PATIENCE_SECONDS, Abilities, Endpoint, ModelInfo, Provider
from ghostline_lsp.providers.failures import ServiceError, Unavailable, explain, silent, unreadable_as_error
from ghostline_lsp.providers.fitting.fitter import Fitter
from ghostline_lsp.providers.prices import Listing, find_listing
from ghostline_lsp.providers.progress import Progress
from ghostline_lsp.providers.routing import OLLAMA_PORT
from ghostline_lsp.providers.services import BY_PROVIDER
from ghostline_lsp.providers.text_protocol.calls import with_written_calls
from ghostline_lsp.providers.text_protocol.tools import as_text, from_text
from ghostline_lsp.providers.wires.connect import connect, key_for
from ghostline_lsp.wording import SET_UP

LOCAL_WINDOW = 32_768
"""Ollama takes memory for the whole window, so a model's ceiling is no good default."""
ASSUMED_WINDOW = 128_000
ASSUMED_OUTPUT = 16_000
LOOKUP_PAUSES = (0, 0, 5, 30, 120, 600)
"""Seconds before a look-up is tried again, after each failure in turn."""

NO_MODEL = f"No model is set up. Choose one with {SET_UP}."
CUTS_SILENTLY = (
    "This server looks like Ollama, whose compatible APIs cut a long prompt in silence, often to 4,096 "
    'tokens, since `num_ctx` cannot be sent there. Set `provider` to "ollama".'
)

log = logging.getLogger(__name__)


class Model:
    def __init__(
        self, endpoint: Endpoint, key: str | None, provider: Provider, name: str, listing: Listing
    ) -> None:
        self.endpoint = endpoint
        self.provider = provider
        self.listing = listing
        self.fitter = Fitter()
        self.is_local = endpoint.provider == "ollama"
        self._key = key
        self._name = name
        self._replaced: list[Provider] = []
        self._reconnecting = asyncio.Lock()
        self._abilities: Abilities | None = None
        self._lookup: asyncio.Task[None] | None = None
        self._failed_lookups = 0
        self._next_lookup = 0.0
        self._warned = False
        self.info = self._with(Abilities(), self._from_the_table())

    @classmethod
    async def open(cls, endpoint: Endpoint) -> "Model":
        key = await key_for(endpoint)
        provider = await connect(endpoint, key)
        try:
            name = endpoint.profile.model or await _default_model(endpoint, provider)
            return cls(endpoint, key, provider, name, await asyncio.to_thread(find_listing, endpoint, name))
        except BaseException:
            await provider.aclose()
            raise

    async def aclose(self) -> None:
        if self._lookup:
            self._lookup.cancel()
            await asyncio.wait([self._lookup])
        for provider in (*self._replaced, self.provider):
            await provider.aclose()

    async def look_up(self) -> None:
        """Ask the service about the model, until it has answered. A slow answer is taken when it comes."""
        if self._abilities or self._lookup or time.monotonic() < self._next_lookup:
            return
        self._lookup = asyncio.create_task(self._describe())
        await asyncio.wait([self._lookup], timeout=PATIENCE_SECONDS)

    async def renew_key(self, refused: Provider) -> bool:
        """Whether there is now another key than the one that `refused` sent."""
        async with self._reconnecting:
            if self.provider is refused and (key := await key_for(self.endpoint)) != self._key:
                await self._reconnect(self.endpoint, key)
        return self.provider is not refused

    async def switch_to_responses(self) -> None:
        async with self._reconnecting:
            if self.endpoint.wire != "responses":
                await self._reconnect(replace(self.endpoint, wire="responses"), self._key)
                self.info = replace(self.info, service=self._service(), max_tools=None)

    async def attempt(self, request: Request, info: ModelInfo, emit: Emit) -> AssistantMessage:
        sent, offered = await self.fitter.fit(request, info, emit), self.fitter.offered(request, info)
        loading = " to load and read the prompt" if self.is_local else ""
        progress = Progress(emit, f"Waiting for {self._name}{loading}")
        try:
            async with progress.within(self.endpoint.timeout):
                with unreadable_as_error():
                    reply = await self.provider.respond(sent if info.tools else as_text(sent), info, progress)
                    reply = (with_written_calls if info.tools else from_text)(reply, sent.tools)
        except TimeoutError:
            raise silent() from None
        for loss in offered.losses:
            self.fitter.tell(request, loss, emit)
        if not self._warned and self._cuts_silently(request, reply):
            self._warned = True
            emit(Notice(CUTS_SILENTLY, "warning"))
        return replace(offered.restore(reply), usage=self.listing.priced(reply.usage))

    async def _reconnect(self, endpoint: Endpoint, key: str | None) -> None:
        provider = await connect(endpoint, key)
        self._replaced.append(self.provider)  # Not closed yet: another run may be streaming from it.
        self.endpoint, self._key, self.provider = endpoint, key, provider

    async def _describe(self) -> None:
        try:
            with unreadable_as_error():
                self._abilities = await self.provider.describe(self._name)
        except ServiceError as error:
            log.info("Could not look up %s: %s", self._name, error)
            if error.kind in ("address", "request", "model"):
                self._abilities = Abilities()
            elif error.kind != "unreachable":
                pause = LOOKUP_PAUSES[min(self._failed_lookups, len(LOOKUP_PAUSES) - 1)]
                self._failed_lookups, self._next_lookup = self._failed_lookups + 1, time.monotonic() + pause
        else:
            self.info = self._with(self._abilities, self.info)
        finally:
            self._lookup = None

    def _service(self) -> str:
        return f"{self.endpoint.wire} {self.endpoint.host} {self._name}"

    def _from_the_table(self) -> ModelInfo:
        endpoint, profile, rows = self.endpoint, self.endpoint.profile, self.endpoint.rows(self._name)
        limits = [row.max_chat_tools for row in rows if row.max_chat_tools and endpoint.wire == "chat"]
        return ModelInfo(
            endpoint.provider,
            self._name,
            self._service(),
            ASSUMED_WINDOW,
            ASSUMED_OUTPUT,
            tools=profile.tool_calling is not False,
            images=profile.vision is not False,
            quirks=frozenset(quirk for row in rows for quirk in row.quirks),
            max_tools=min(limits, default=None),
        )

    def _with(self, abilities: Abilities, known: ModelInfo) -> ModelInfo:
        """The user's word beats the service's, and what refusals have taught is kept."""
        profile = self.endpoint.profile
        if self.is_local:
            wanted = profile.context_tokens or abilities.usual_context_tokens or LOCAL_WINDOW
            window = min(wanted, abilities.context_tokens or wanted)
        else:
            listed = self.listing.context_tokens or ASSUMED_WINDOW
            window = profile.context_tokens or abilities.context_tokens or listed
        room = profile.output_tokens or min(abilities.output_tokens or ASSUMED_OUTPUT, window // 4 or 1)
        room = min(room, known.output_ceiling or room)
        must_send = profile.output_tokens or self.endpoint.wire == "anthropic"
        return replace(
            known,
            context_tokens=window,
            output_tokens=room,
            output_limit=room if must_send else known.output_limit,
            output_ceiling=known.output_ceiling or profile.output_tokens or abilities.output_tokens,
            tools=known.tools and (abilities.tools or bool(profile.tool_calling)),
            images=known.images and (abilities.images or bool(profile.vision)),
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


async def _default_model(endpoint: Endpoint, provider: Provider) -> str:
    profile = endpoint.profile
    if endpoint.vendor and endpoint.service.default_model:
        return endpoint.service.default_model
    if endpoint.is_cloud:
        raise Unavailable(f"Set `model` to the name that the model has at {endpoint.service.name}.")
    try:
        with unreadable_as_error():
            names = await provider.models()
    except ServiceError as error:
        if not (profile.provider or profile.base_url):
            raise Unavailable(NO_MODEL) from None
        if error.kind in ("unreachable", "certificate", "proxy") or not profile.base_url:
            raise explain(error, endpoint, "none") from None
        return BY_PROVIDER["anthropic"].default_model if endpoint.provider == "anthropic" else "default"
    if names:
        return names[0]
    remedy = "Install one, as with `ollama pull qwen3`" if endpoint.provider == "ollama" else "Set `model`"
    raise Unavailable(f"{endpoint.provider} at {endpoint.host} has no model. {remedy}.")
