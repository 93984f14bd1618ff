"""Every model that the settings name, as the rest of Ghostline sees them."""

import asyncio
import copy
import hashlib
import logging
import time
from collections.abc import Sequence
from dataclasses import replace

from ghostline_lsp.errors import GhostlineError, RunStopped
from ghostline_lsp.events import Emit, Retry, Text, Thinking
from ghostline_lsp.messages import AssistantMessage, Request, Role, Usage
from ghostline_lsp.permissions.secrets.redaction import remember_keys
from ghostline_lsp.providers.base import Endpoint, ModelInfo
from ghostline_lsp.providers.failures import (
    Misconfigured,
    ServiceError,
    Unavailable,
    explain,
    unreadable_as_error,
)
from ghostline_lsp.providers.meter import Meter, Pace
from ghostline_lsp.providers.model import Model
from ghostline_lsp.providers.retries import Call
from ghostline_lsp.providers.routing import chosen, find_endpoint
from ghostline_lsp.settings import Settings
from ghostline_lsp.settings.models import RoleSettings
from ghostline_lsp.store.database import Database
from ghostline_lsp.store.replies import cache_reply, cached_reply

REST_SECONDS = 300
"""For how long a model that was down goes to the back of the line."""

log = logging.getLogger(__name__)


class Models:
    def __init__(self, settings: Settings, database: Database) -> None:
        self._database = database
        self._pace = Pace()
        self._open: dict[Endpoint, Model] = {}
        self._retired: list[Model] = []
        self._opening = asyncio.Lock()
        self.generation = 0
        """Counts the changes after which `info` may give another answer."""
        self.configure(settings)

    def configure(self, settings: Settings) -> None:
        """A request that is under way finishes on the model that it began with."""
        remember_keys(settings)
        self.generation += 1
        self._settings = settings
        self._lines: dict[Role, list[Endpoint]] = {}
        self._down_until: dict[Endpoint, float] = {}

    def reopen(self) -> None:
        """After a key has changed. Nothing is closed yet, since a run may be streaming."""
        self._retired += self._open.values()
        self._open.clear()
        self.configure(self._settings)

    def using(self, reference: str) -> "Models":
        """These models and their connections, but with this one for sub-agents."""
        roles = self._settings.roles
        role = roles.get("subagent", RoleSettings()).model_copy(update={"model": reference})
        models = copy.copy(self)
        models.configure(self._settings.model_copy(update={"roles": {**roles, "subagent": role}}))
        return models

    async def names(self, role: Role) -> list[str]:
        """The models that the role's service lists."""
        model = await self._model(self._line(role)[0])
        try:
            with unreadable_as_error():
                return list(await model.provider.models())
        except ServiceError as error:
            raise explain(error, model.endpoint, model.info.name) from None

    async def warm(self) -> None:
        """Do now whatever would delay the first request. That request reports any failure."""
        try:
            await self.info()
        except GhostlineError as error:
            log.info("No model is ready: %s", error)

    async def info(self, role: Role = "main") -> ModelInfo:
        """The model that the role's next request will go to: a fallback while its own is down."""
        failures = []
        for endpoint in self._line(role):
            try:
                info = (await self._model(endpoint)).info
            except Unavailable as error:
                failures.append(error)
                continue
            prompt = self._settings.roles[role].prompt if role in self._settings.roles else ""
            return replace(info, prompt=prompt) if prompt else info
        raise failures[0]

    async def try_out(self, reference: str | None) -> ModelInfo:
        """The model that a value of `model` would give. Raises if it has no key or cannot be named."""
        return (await self._model(find_endpoint(self._settings, reference))).info

    async def price_basis(self) -> str:
        """Where the main model's price comes from, if not simply from the table."""
        return (await self._model(self._line("main")[0])).listing.basis

    async def respond(self, request: Request, *, role: Role, meter: Meter, emit: Emit) -> AssistantMessage:
        """Raises `ContextOverflow` or `ModelChanged` when the caller should prepare the request again."""
        meter.check()
        call = Call(request, role, meter, emit, self._settings, self._pace)
        failures: list[str] = []
        for endpoint in self._line(role):
            try:
                model = await self._model(endpoint)
                if failures:
                    emit(Retry(f"{failures[0]} Falling back to {model.info.name}.", len(failures) + 1, 0))
                return await (self._cached(call, model) if call.settings.reply_cache else call.answer(model))
            except Unavailable as error:
                failures.append(str(error))
                self._down_until[endpoint] = time.monotonic() + REST_SECONDS
                if isinstance(error, Misconfigured) and (stale := self._open.pop(endpoint, None)):
                    self._retired.append(stale)  # Not closed yet: another run may be streaming from it.
        raise RunStopped(" ".join(dict.fromkeys(failures)))

    async def embed(self, texts: Sequence[str], model: str) -> list[list[float]]:
        """Vectors from an embedding model at the main model's service."""
        main = await self._model(find_endpoint(self._settings, chosen(self._settings)))
        try:
            with unreadable_as_error():
                return await main.provider.embed(texts, model)
        except ServiceError as error:
            raise explain(error, main.endpoint, model) from None

    async def aclose(self) -> None:
        for model in [*self._open.values(), *self._retired]:
            await model.aclose()

    def _line(self, role: Role) -> list[Endpoint]:
        """The role's model, then the fallbacks, with those that were down just now at the end."""
        if role not in self._lines:
            references = (chosen(self._settings, role), *self._settings.fallbacks)
            self._lines[role] = list(dict.fromkeys(find_endpoint(self._settings, r) for r in references))
        return sorted(self._lines[role], key=self._is_down)

    def _is_down(self, endpoint: Endpoint) -> bool:
        return self._down_until.get(endpoint, 0) > time.monotonic()

    async def _model(self, endpoint: Endpoint) -> Model:
        async with self._opening:
            model = self._open.get(endpoint)
            if model is None:
                model = self._open[endpoint] = await Model.open(endpoint)
            await model.look_up()
        return model

    async def _cached(self, call: Call, model: Model) -> AssistantMessage:
        digest = await asyncio.to_thread(_digest, call.request, model)
        if reply := await cached_reply(self._database, digest):
            for event in (Thinking(reply.thinking), Text(reply.text)):
                if event.text:
                    call.emit(event)
            call.emit(await call.meter.record(reply.model, call.role, Usage(), 0, failed=False))
            return reply
        reply = await call.answer(model)
        usable = not reply.is_empty and not any(each.problem for each in reply.calls)
        if usable and reply.stop in ("end", "tools"):
            await cache_reply(self._database, digest, reply)
        return reply


def _digest(request: Request, model: Model) -> str:
    """Of all that the model would see, and of nothing else, such as the session or what a reply cost."""
    digest = hashlib.sha256(ascii((model.endpoint, model.info.name, request.system, request.tools)).encode())
    for message in request.messages:
        if message.role == "assistant":
            digest.update(ascii((message.text, message.calls)).encode())
        else:
            digest.update(
                ascii(message if message.role == "user" else (message.call_id, message.text)).encode()
            )
    return digest.hexdigest()
