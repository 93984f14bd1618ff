"""The one retry loop. It ends before any tool runs, so no tool can run twice."""

import asyncio
import random
import time
from dataclasses import dataclass

from ghostline_lsp.errors import ContextOverflow, ModelChanged
from ghostline_lsp.events import Emit, Notice, Retry
from ghostline_lsp.messages import AssistantMessage, Request, Role, Usage
from ghostline_lsp.providers.failures import ServiceError, describe, explain
from ghostline_lsp.providers.meter import Meter, Pace
from ghostline_lsp.providers.model import Model
from ghostline_lsp.providers.quirks import learn
from ghostline_lsp.settings import Settings

FIRST_WAIT = 0.5
MAX_WAIT = 60.0
MAX_RECONNECTS = 2
"""A server that is not there at all seldom appears within seconds."""


@dataclass(frozen=True)
class Call:
    """One request, to be answered by whichever model can."""

    request: Request
    role: Role
    meter: Meter
    emit: Emit
    settings: Settings
    pace: Pace

    async def answer(self, model: Model) -> AssistantMessage:
        retries = 0
        while True:
            info = model.info
            try:
                return await self._attempt(model)
            except ServiceError as error:
                reason = describe(error, model.endpoint)
                if error.kind == "overflow":
                    raise ContextOverflow(reason) from None
                if learnt := learn(info, error, sent_tools=bool(self.request.tools)):
                    model.info = learnt
                    self._tell_of_loss(
                        model, info.tools and not learnt.tools, info.images and not learnt.images
                    )
                    continue
                if retries >= self._allowed_retries(error):
                    raise explain(error, model.endpoint, info.model) from None
                seconds = _wait(error, retries)
            retries += 1
            self.emit(Retry(reason, retries + 1, seconds))
            await asyncio.sleep(seconds)

    async def _attempt(self, model: Model) -> AssistantMessage:
        await self.pace.wait(self.settings.requests_per_minute, self.emit)
        name, started = model.info.name, time.monotonic()
        try:
            reply = await model.attempt(self.request, self.emit)
        except ServiceError:
            await self.meter.record(name, self.role, Usage(), time.monotonic() - started, failed=True)
            raise
        seconds = time.monotonic() - started
        spent = await self.meter.record(name, self.role, reply.usage, seconds, failed=False)
        self.emit(spent)
        if (
            self.settings.budget_dollars
            and reply.usage.cost is None
            and spent.round == 1
            and not model.is_local
        ):
            self.emit(Notice(f"{name} has no known price, so `budgetDollars` cannot limit it.", "warning"))
        return reply

    def _allowed_retries(self, error: ServiceError) -> int:
        if error.kind == "unreachable":
            return min(self.settings.max_retries, MAX_RECONNECTS)
        return self.settings.max_retries if error.kind == "passing" else 0

    def _tell_of_loss(self, model: Model, tools: bool, images: bool) -> None:
        name = model.info.name
        if images and any(each.role == "user" and each.images for each in self.request.messages):
            self.emit(Notice(f"{name} takes no images, so they are left out.", "warning"))
        if tools:
            self.emit(Notice(f"{name} cannot call tools, so it will write its edits as text."))
            raise ModelChanged(f"{name} cannot call tools.")


def _wait(error: ServiceError, retries: int) -> float:
    backoff = FIRST_WAIT * 2.0 ** min(retries, 10) * random.uniform(1, 1.25)
    return min(backoff if error.retry_after is None else error.retry_after, MAX_WAIT)
