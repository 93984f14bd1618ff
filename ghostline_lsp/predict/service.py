"""The models that make suggestions. Nothing is retried: a failure is told once, and the model is rested."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TypeVar

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.lifetime import Lifetime
from ghostline_lsp.messages import AssistantMessage, Request, Usage, well_formed
from ghostline_lsp.predict import prompts
from ghostline_lsp.providers.base import Endpoint
from ghostline_lsp.providers.failures import Refused, ServiceError, describe, explain
from ghostline_lsp.providers.meter import Meter, Pace
from ghostline_lsp.providers.model import Model
from ghostline_lsp.providers.retries import Call
from ghostline_lsp.providers.routing import find_endpoint
from ghostline_lsp.providers.wires.fill import Filling, Gap, fill
from ghostline_lsp.settings import Settings
from ghostline_lsp.settings.completion import CompletionApi
from ghostline_lsp.store.usage import COMPLETION_SESSION
from ghostline_lsp.workspace.workspace import Workspace

T = TypeVar("T")

REST_SECONDS = (2, 5, 15, 30, 60)
"""After each failure in a row."""
CHARS_PER_TOKEN = 4
QUICK = {
    "reasoning_effort": "none",
    "output_tokens": 512,
    "temperature": 0,
    "max_retries": 0,
    "stream_timeout": 60,
    "budget_dollars": None,
    "requests_per_minute": None,
}
"""In place of the agent's settings. A profile's own values still hold."""
_FOR_THE_AGENT = re.compile(r", or (choose another model with /model|name other models in `fallbacks`)")
"""Remedies that would not help here."""


def meter_for(workspace: Workspace, settings: Settings) -> Meter:
    """Keeps the cost on record for `stats`."""
    return Meter(workspace.database, settings, COMPLETION_SESSION + well_formed(str(workspace.root)), "")


class Service:
    def __init__(
        self,
        settings: Settings,
        reference: str,
        api: CompletionApi | None,
        meter: Meter,
        changed: Callable[[], None],
    ) -> None:
        """`changed` is called when a `problem` begins or ends."""
        self.problem = ""
        self.api = api
        """None until the model has been opened, unless the user named it."""
        self._settings = settings.model_copy(update=QUICK)
        self._reference, self._meter, self._changed = reference, meter, changed
        self._may_fall_back = api is None
        self._lifetime = Lifetime()
        self._opening: asyncio.Task[Model | GhostlineError] | None = None
        self._opened: Model | None = None
        self._failures, self._rests_until = 0, 0.0

    @property
    def is_resting(self) -> bool:
        return time.monotonic() < self._rests_until

    def warm(self) -> "asyncio.Task[Model | GhostlineError]":
        """In a task of its own, since each key cancels the request that waits for it."""
        self._opening = self._opening or self._lifetime.spawn(self._open())
        return self._opening

    def wake(self) -> None:
        self._rests_until = 0.0

    async def complete(self, gap: Gap) -> Filling | None:
        """None while the service is down."""

        async def ask(model: Model) -> Filling:
            if self.api != "chat" and (filling := await self._fill(model, gap)):
                return filling
            reply = await self._chat(model, prompts.completion_request(gap))
            return Filling(prompts.completion_in(reply.text, gap), reply.stop == "length", reply.usage)

        return await self._guarded(ask, len(gap.commented_prefix) + len(gap.suffix))

    async def chat(self, request: Request) -> AssistantMessage | None:
        """None while the service is down."""
        size = len(request.system) + sum(
            len(each.content) for each in request.messages if each.role == "user"
        )
        return await self._guarded(lambda model: self._chat(model, request), size)

    async def aclose(self) -> None:
        await self._lifetime.aclose()
        if self._opened:
            await self._opened.aclose()

    async def _guarded(self, ask: Callable[[Model], Awaitable[T]], size: int) -> T | None:
        if self.is_resting:
            return None
        opening = self.warm()
        model = opening.result() if opening.done() else await asyncio.shield(opening)
        if isinstance(model, GhostlineError):
            self._fail(str(model))
            return None
        started = time.monotonic()
        try:
            answer = await ask(model)
        except asyncio.CancelledError:
            # A service bills a prompt that it has read, and a cancelled request never learns the count.
            self._lifetime.spawn(self._record(model, Usage(size // CHARS_PER_TOKEN), started))
            raise
        except GhostlineError as error:
            self._fail(f"{error.cause} Check its settings." if isinstance(error, Refused) else str(error))
            return None
        self._failures = 0
        if self.problem:
            self.problem = ""
            self._changed()
        return answer

    def _fail(self, problem: str) -> None:
        self._rests_until = time.monotonic() + REST_SECONDS[min(self._failures, len(REST_SECONDS) - 1)]
        self._failures += 1
        if self._opened is None:
            self._opening = None
        if not self.problem:
            self.problem = _FOR_THE_AGENT.sub("", problem).replace("the `model` setting", "the model's name")
            self._changed()

    async def _open(self) -> Model | GhostlineError:
        try:
            endpoint = find_endpoint(self._settings, self._reference)
            self.api = self.api or _usual_api(endpoint)
            if self.api != "chat":
                endpoint = replace(endpoint, wire="ollama" if self.api == "ollama" else "chat")
            self._opened = await Model.open(endpoint)
        except GhostlineError as error:
            return error
        await self._opened.look_up()
        return self._opened

    async def _fill(self, model: Model, gap: Gap) -> Filling | None:
        """None if the model turns out to be for chat alone."""
        assert self.api
        started, provider = time.monotonic(), model.provider
        try:
            filling = await fill(model, self.api, gap)
        except ServiceError as error:
            cannot = "does not support insert" in error.words or "infill is not supported" in error.words
            if cannot and self._may_fall_back:
                self.api = "chat"
                return None
            await self._record(model, Usage(), started, failed=True)
            if error.kind == "key":
                await model.renew_key(provider)
            if cannot or error.kind in ("address", "request"):
                remedy = "Check `completionModel` and `completionApi`."
                raise GhostlineError(f"{describe(error, model.endpoint)} {remedy}") from None
            raise explain(error, model.endpoint, model.info.model) from None
        await self._record(model, filling.usage, started)
        return filling

    async def _chat(self, model: Model, request: Request) -> AssistantMessage:
        return await Call(request, "completion", self._meter, lambda _: None, self._settings, Pace()).answer(
            model
        )

    async def _record(self, model: Model, usage: Usage, started: float, *, failed: bool = False) -> None:
        priced, seconds = model.listing.priced(usage), time.monotonic() - started
        await self._meter.record(model.info.name, "completion", priced, seconds, failed=failed)


def _usual_api(endpoint: Endpoint) -> CompletionApi:
    if endpoint.provider == "ollama":
        return "ollama"
    return "completions" if endpoint.root.endswith(("/fim", "/beta")) else "chat"
